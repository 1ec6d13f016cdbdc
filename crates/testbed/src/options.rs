//! What kind of Rancher the test bed plays.

use std::path::PathBuf;

use clap::{ArgAction, Parser};

use crate::setup::samples;
use crate::version::Version;

/// Real etcd and kube-apiserver behind a thin stand-in for Rancher.
#[derive(Debug, Clone, Parser)]
#[command(name = "testbed")]
pub struct Options {
    /// The Rancher release to play.
    #[arg(long = "rancher-version", default_value_t = Version::NEWEST)]
    pub version: Version,
    /// How many clusters to start with, besides `local`: one of each kind first, then plain imports.
    #[arg(long, default_value_t = samples::KINDS)]
    pub samples: usize,
    /// Whether to start a second API server as a downstream cluster.
    #[arg(long, default_value_t = true, action = ArgAction::Set)]
    pub downstream: bool,
    /// The loopback port to listen on; 0 takes a free one.
    #[arg(long, default_value_t = 0)]
    pub port: u16,
    /// The `server-url` setting. Nothing dials it.
    #[arg(long, default_value = "https://rancher.example.com")]
    pub server_url: String,
    /// Another setting's value.
    #[arg(long = "setting", value_name = "NAME=VALUE", value_parser = pair)]
    pub settings: Vec<(String, String)>,
    /// A feature flag's value.
    #[arg(long = "feature", value_name = "NAME=BOOLEAN", value_parser = switch)]
    pub features: Vec<(String, bool)>,
    /// A label for the agent's namespace, which makes the manifest differ from what the settings imply.
    #[arg(long = "namespace-label", value_name = "KEY=VALUE", value_parser = pair)]
    pub namespace_labels: Vec<(String, String)>,
    /// How long the controllers take over each step that a client has to wait for.
    #[arg(long, default_value_t = 300)]
    pub step_millis: u64,
    /// Whether to play Rancher's chart repositories and apps, Turtles and Cluster API.
    #[arg(long)]
    pub turtles: bool,
    /// A built Rancher dashboard to serve at /dashboard.
    #[arg(long, value_name = "DIR")]
    pub dashboard: Option<PathBuf>,
    /// The files of UI plugins, as DIR/NAME/VERSION/plugin/FILE, to serve at /v1/uiplugins.
    #[arg(long, value_name = "DIR")]
    pub plugins: Option<PathBuf>,
}

impl Default for Options {
    fn default() -> Self {
        Self::parse_from(["testbed"])
    }
}

fn pair(text: &str) -> Result<(String, String), String> {
    let (name, value) = text.split_once('=').ok_or("expected a name, `=` and a value")?;
    Ok((name.to_owned(), value.to_owned()))
}

fn switch(text: &str) -> Result<(String, bool), String> {
    let (name, value) = pair(text)?;
    Ok((name, value.parse().map_err(|_| "expected `true` or `false` after `=`")?))
}
