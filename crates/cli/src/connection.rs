//! Which Rancher to call and how to log in, as every connected command reads it.

use std::{env, path::PathBuf};

use anyhow::{Context, Result, bail};
use drover_model::{
    server::certificate,
    text::{clipboard, json::Json},
};
use drover_ops::{Native, Rancher};
use serde_json::Value;

use crate::{
    files::Source,
    report::{self, UsageError},
};

#[derive(clap::Args)]
#[group(skip)]
#[command(next_help_heading = "Connection (the API token comes from RANCHER_TOKEN, or from `rancher login`)")]
pub struct Args {
    /// Rancher's address
    #[arg(long, env = "RANCHER_URL", hide_env_values = true)]
    url: Option<String>,
    /// Trust only the authorities in this PEM file, for a Rancher with a private CA
    #[arg(long, value_name = "FILE", env = "RANCHER_CA_FILE")]
    ca_file: Option<PathBuf>,
}

/// Runs a connected command to its end.
pub fn block_on(command: impl Future<Output = Result<()>>) -> Result<()> {
    tokio::runtime::Builder::new_current_thread().enable_all().build()?.block_on(command)
}

/// Connects, and passes on what is amiss with that Rancher.
pub async fn open(transport: Native) -> Result<Rancher> {
    let rancher = Rancher::connect(transport).await?;
    rancher.warnings().iter().for_each(report::warn);
    Ok(rancher)
}

impl Args {
    pub async fn open(&self) -> Result<Rancher> {
        open(self.transport()?).await
    }

    /// Whether the user has named a Rancher, or logged in to one.
    pub fn is_given(&self) -> bool {
        !self.transport().is_err_and(|error| error.is::<UsageError>())
    }

    /// A token is only ever sent to the address that came with it.
    pub fn transport(&self) -> Result<Native> {
        let ca = self.ca_file.as_deref().map(Source::read).transpose()?;
        let ca = ca.map(|source| certificate::from_pasted(&source.text));
        // `set NAME="value"` on Windows, and Docker's `--env-file`, keep the quotes.
        let url = self.url.as_deref().filter(|url| !url.is_empty()).map(clipboard::bare);
        match (url, env::var_os("RANCHER_TOKEN").filter(|token| !token.is_empty())) {
            (Some(url), Some(token)) => {
                Ok(Native::new(url, &clipboard::bare(&token.to_string_lossy()).into(), ca.as_deref(), None)?)
            }
            (None, Some(_)) => bail!(UsageError("RANCHER_TOKEN is set, so set RANCHER_URL too".into())),
            (url, None) => saved_login(url, ca.as_deref())?.ok_or_else(|| {
                UsageError("set RANCHER_URL and RANCHER_TOKEN, or log in to this Rancher with `rancher login`".into())
                    .into()
            }),
        }
    }
}

/// The Rancher CLI's login for `url`, or else its current one.
fn saved_login(url: Option<&str>, ca: Option<&str>) -> Result<Option<Native>> {
    let folder =
        env::var_os("RANCHER_CONFIG_DIR").map(PathBuf::from).or_else(|| Some(env::home_dir()?.join(".rancher")));
    let Some(path) = folder.map(|folder| folder.join("cli2.json")).filter(|path| path.exists()) else {
        return Ok(None);
    };
    let file: Value = serde_json::from_str(&Source::read(&path)?.text)
        .with_context(|| format!("{} is not a login file of the Rancher CLI", path.display()))?;
    let servers = file.at("Servers");
    let is_wanted =
        |server: &&Value| url.is_none_or(|url| Native::origin_of(url) == Native::origin_of(server.text("url")));
    let others = servers.as_object().into_iter().flat_map(|all| all.values()).filter(|_| url.is_some());
    let mut candidates = [&servers[file.text("CurrentServer")]].into_iter().chain(others).filter(is_wanted);
    let Some(server) = candidates.find(|server| !server.text("tokenKey").is_empty()) else { return Ok(None) };
    let ca = ca.or(Some(server.text("cacert")).filter(|pem| !pem.is_empty()));
    let proxy = Some(server.text("proxyUrl")).filter(|address| !address.is_empty());
    let login = Native::new(server.text("url"), &server.text("tokenKey").into(), ca, proxy);
    Ok(Some(login.with_context(|| path.display().to_string())?))
}
