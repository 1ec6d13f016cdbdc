//! The pages, and their routes. A route never holds a secret.

#[derive(Clone, PartialEq)]
pub enum Page {
    Add(Step),
}

/// The wizard's steps.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub enum Step {
    Route,
    Details,
    Agents,
    Finish,
}

impl Page {
    pub fn parse(route: &str) -> Self {
        let mut parts = route.split('/').filter(|part| !part.is_empty());
        match (parts.next(), parts.next()) {
            (Some("add"), step) => {
                Self::Add(Step::ALL.into_iter().find(|known| Some(known.key()) == step).unwrap_or(Step::Route))
            }
            _ => Self::Add(Step::Route),
        }
    }

    pub fn route(&self) -> String {
        match self {
            Self::Add(step) => format!("/add/{}", step.key()),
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
