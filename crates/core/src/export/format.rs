//! The table of formats. A new format is a row here, and the two functions that the row names.

use drover_model::{file::Route, tree::Problems};

use crate::render::{Output, Request, sides};

/// Applying a rendered object would create the cluster wherever it is missing, which this route must never do.
const EXISTING: &str = "A cluster on route `existing` is only edited, by `drover apply`, so it has no files.";

macro_rules! formats {
    ($($name:ident $key:literal $title:literal $description:literal $check:path, $render:path;)*) => {
        /// What to render.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Format {
            $(#[doc = $description] $name,)*
        }

        impl Format {
            /// Every format.
            pub const ALL: [Self; [$($key),*].len()] = [$(Self::$name),*];

            /// The format's name on the command line.
            pub fn key(self) -> &'static str {
                match self {
                    $(Self::$name => $key,)*
                }
            }

            /// The format's name for people.
            pub fn title(self) -> &'static str {
                match self {
                    $(Self::$name => $title,)*
                }
            }

            /// What it is, in a line.
            pub fn description(self) -> &'static str {
                match self {
                    $(Self::$name => $description,)*
                }
            }

            pub(crate) fn check(self, request: &Request) -> Result<(), Problems> {
                let missing = request.missing_secret().filter(|_| !self.is_export());
                match self {
                    _ if request.cluster.route() == Route::Existing => Ok(()),
                    _ if let Some(missing) = missing => request.refuse(&missing.to_string()),
                    $(Self::$name => $check(request),)*
                }
            }

            pub(crate) fn render(self, request: &Request) -> Output {
                match self {
                    _ if request.cluster.route() == Route::Existing => Output { files: vec![], notes: vec![EXISTING] },
                    $(Self::$name => $render(request),)*
                }
            }
        }
    };
}

formats! {
    Agent "agent" "Agent" "The agent manifest, or a custom cluster's node commands" sides::check_agent, sides::agent_output;
    Rancher "rancher" "Rancher" "The objects for Rancher's own cluster" sides::check_rancher, sides::rancher_output;
    Terraform "terraform" "Terraform" "A module for Terraform or OpenTofu" super::terraform::check, super::terraform::render;
    Helm "helm" "Helm" "Helm charts for Rancher's own cluster and for the agent" super::gitops::check, super::helm::render;
    Kustomize "kustomize" "Kustomize" "Kustomizations for Rancher's own cluster and for the agent" super::gitops::check, super::gitops::kustomize;
    ArgoCd "argocd" "Argo CD" "The kustomizations, with Argo CD's Applications" super::gitops::check, super::gitops::argocd;
    Flux "flux" "Flux" "The kustomizations, with Flux's objects that apply them" super::gitops::check, super::gitops::flux;
}

impl Format {
    /// Whether this is a folder of files meant for Git, which make no sense as one stream.
    pub fn is_export(self) -> bool {
        !matches!(self, Self::Agent | Self::Rancher)
    }
}
