//! What the suite is given. The variables have names of their own, so that an everyday login is never used by accident.

use std::{collections::BTreeMap, path::PathBuf};

use anyhow::{Context, Result, bail};

const PREFIX: &str = "DROVER_LIVE_";

pub struct Settings {
    /// Without one, the suite starts the stand-in.
    pub target: Option<Target>,
    /// The journeys to run. None means all.
    pub names: Vec<String>,
}

/// A Rancher, and the throwaway clusters that may be imported into it.
pub struct Target {
    pub url: String,
    pub ca_file: Option<PathBuf>,
    pub admin_token: String,
    pub owner_token: Option<String>,
    pub kubeconfig: PathBuf,
    pub contexts: Vec<String>,
    /// Whether the clusters cannot run an export's Job, so that the suite must run its command.
    pub plays_jobs: bool,
}

impl Settings {
    pub fn read(environment: impl Iterator<Item = (String, String)>) -> Result<Self> {
        let ours = environment.filter_map(|(name, value)| Some((name.strip_prefix(PREFIX)?.to_owned(), value)));
        let mut variables = Variables(ours.collect());
        let names = words(&variables.optional("JOURNEYS").unwrap_or_default());
        // Even an empty variable shows that a real Rancher was meant, so the stand-in must not pass in its place.
        let target = if variables.0.is_empty() { None } else { Some(Target::read(&mut variables)?) };
        if let Some(name) = variables.0.keys().next() {
            bail!("{PREFIX}{name} is not a variable of the live suite; docs/live.md lists them");
        }
        Ok(Self { target, names })
    }
}

impl Target {
    fn read(variables: &mut Variables) -> Result<Self> {
        Ok(Self {
            url: variables.required("URL")?.trim_end_matches('/').to_owned(),
            ca_file: variables.optional("CA_FILE").map(std::path::absolute).transpose()?,
            admin_token: variables.required("TOKEN")?,
            owner_token: variables.optional("OWNER_TOKEN"),
            kubeconfig: variables.required("KUBECONFIG")?.into(),
            contexts: words(&variables.required("CONTEXTS")?),
            plays_jobs: variables.optional("PLAY_JOBS").is_some_and(|value| value == "1"),
        })
    }
}

/// The variables that have not been read yet, without their prefix.
struct Variables(BTreeMap<String, String>);

impl Variables {
    fn optional(&mut self, name: &str) -> Option<String> {
        self.0.remove(name).filter(|value| !value.is_empty())
    }

    fn required(&mut self, name: &str) -> Result<String> {
        self.optional(name).with_context(|| format!("set {PREFIX}{name} too; docs/live.md lists the variables"))
    }
}

fn words(list: &str) -> Vec<String> {
    list.split([',', ' ']).filter(|word| !word.is_empty()).map(String::from).collect()
}
