//! The pages, and their routes. A route never holds a secret.

#[derive(Clone, PartialEq)]
pub enum Page {
    /// The cluster list when there is a Rancher to talk to, and else the wizard.
    Start,
    Add(Step),
    Connect,
    /// Checks of pasted output.
    Check,
    /// The cluster list, narrowed to these ids if there are any.
    Clusters(Vec<String>),
    Cluster(String),
    Turtles,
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
        let (path, ids) = route.split_once("?ids=").unwrap_or((route, ""));
        let is_id = |id: &&str| drover_core::validate::names::dns_label(id).is_ok();
        let mut parts = path.split('/').filter(|part| !part.is_empty());
        match (parts.next(), parts.next()) {
            (Some("add"), step) => {
                Self::Add(Step::ALL.into_iter().find(|known| Some(known.key()) == step).unwrap_or(Step::Route))
            }
            (Some("check"), _) => Self::Check,
            (Some("cluster-api"), _) => Self::Turtles,
            (Some("connect"), _) => Self::Connect,
            (Some("clusters"), Some(id)) if is_id(&id) => Self::Cluster(id.into()),
            (Some("clusters"), _) => Self::Clusters(ids.split(',').filter(is_id).map(Into::into).collect()),
            _ => Self::Start,
        }
    }

    pub fn route(&self) -> String {
        match self {
            Self::Start => "/".into(),
            Self::Add(step) => format!("/add/{}", step.key()),
            Self::Check => "/check".into(),
            Self::Turtles => "/cluster-api".into(),
            Self::Connect => "/connect".into(),
            Self::Clusters(ids) if ids.is_empty() => "/clusters".into(),
            Self::Clusters(ids) => format!("/clusters?ids={}", ids.join(",")),
            Self::Cluster(id) => format!("/clusters/{id}"),
        }
    }
}

impl Step {
    pub const ALL: [Self; 4] = [Self::Route, Self::Details, Self::Agents, Self::Finish];

    fn key(self) -> &'static str {
        ["route", "details", "agents", "finish"][self as usize]
    }

    pub fn title(self) -> &'static str {
        ["Route", "Details", "Agents", "Finish"][self as usize]
    }
}
