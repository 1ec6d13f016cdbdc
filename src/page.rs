//! The pages, and their routes. A route never holds a secret.

use drover_core::status::list::Query;

#[derive(Clone, PartialEq)]
pub enum Page {
    /// The cluster list when there is a Rancher to talk to, and else the wizard.
    Start,
    Add(Step),
    Connect,
    /// Checks of pasted output.
    Check,
    Clusters(Query),
    Cluster(String),
    Turtles,
    /// Many clusters from one file.
    Import,
    Profiles,
    Rollouts,
}

/// The wizard's steps.
#[derive(Clone, Copy, PartialEq)]
pub enum Step {
    Route,
    Details,
    Agents,
    Finish,
}

impl Page {
    pub fn parse(route: &str) -> Self {
        let (path, query) = route.split_once('?').unwrap_or((route, ""));
        let is_id = |id: &&str| drover_model::kubernetes::names::dns_label(id).is_ok();
        let mut parts = path.split('/').filter(|part| !part.is_empty());
        match (parts.next(), parts.next()) {
            (Some("add"), step) => {
                Self::Add(Step::ALL.into_iter().find(|known| Some(known.key()) == step).unwrap_or(Step::Route))
            }
            (Some("check"), _) => Self::Check,
            (Some("cluster-api"), _) => Self::Turtles,
            (Some("profiles"), _) => Self::Profiles,
            (Some("rollouts"), _) => Self::Rollouts,
            (Some("import"), _) => Self::Import,
            (Some("connect"), _) => Self::Connect,
            (Some("clusters"), Some(id)) if is_id(&id) => Self::Cluster(id.into()),
            (Some("clusters"), _) => Self::Clusters(Query::parse(query)),
            _ => Self::Start,
        }
    }

    pub fn route(&self) -> String {
        match self {
            Self::Start => "/".into(),
            Self::Add(step) => format!("/add/{}", step.key()),
            Self::Check => "/check".into(),
            Self::Turtles => "/cluster-api".into(),
            Self::Profiles => "/profiles".into(),
            Self::Rollouts => "/rollouts".into(),
            Self::Import => "/import".into(),
            Self::Connect => "/connect".into(),
            Self::Clusters(query) => format!("/clusters{}", query.to_address()),
            Self::Cluster(id) => format!("/clusters/{id}"),
        }
    }
}

impl Step {
    pub const ALL: [Self; 4] = [Self::Route, Self::Details, Self::Agents, Self::Finish];

    fn key(self) -> &'static str {
        match self {
            Self::Route => "route",
            Self::Details => "details",
            Self::Agents => "agents",
            Self::Finish => "finish",
        }
    }

    pub fn title(self) -> &'static str {
        match self {
            Self::Route => "Route",
            Self::Details => "Details",
            Self::Agents => "Agents",
            Self::Finish => "Finish",
        }
    }
}
