//! `drover init`.

use std::path::PathBuf;

use anyhow::{Context, Result, anyhow, bail, ensure};
use drover_model::{
    draft::{Draft, starter},
    file::{Cluster, Rancher, Route, Settings, TlsMode, identity, proxy},
    kubernetes::names,
    secret,
    server::{ServerUrl, certificate},
    text::shell_word,
    tree::{Node, Path, Problems},
    version::Version,
};
use serde_json::json;

use crate::{
    files::{self, Source},
    lock::FileLock,
    report::{self, Output, UsageError},
};

/// Start a cluster file, or add an import to one, with a random id and token
///
/// Both sides can then be rendered before Rancher has heard of the cluster. Applying the Rancher side needs kubectl
/// access to Rancher's own cluster.
#[derive(clap::Args)]
#[command(after_help = "Example:
  drover init shop-eu --url https://rancher.example.com --rancher-version v2.13.8 --ca-file cacerts.pem")]
pub struct Args {
    /// The cluster's name in Rancher
    #[arg(value_parser = |name: &str| names::dns_label(name).map(|()| name.to_owned()))]
    name: String,
    /// Rancher's address, as agents reach it; needed for a new file
    #[arg(long)]
    url: Option<String>,
    /// Rancher's full version, such as v2.13.8
    #[arg(long, value_name = "VERSION")]
    rancher_version: Option<Version>,
    /// Rancher's `cacerts` setting, as a PEM file
    #[arg(long, value_name = "FILE")]
    ca_file: Option<PathBuf>,
    /// Rancher's `agent-tls-mode` is system-store, not strict
    #[arg(long)]
    system_store: bool,
    /// An HTTP proxy for the agents; NO_PROXY is written with it
    #[arg(long, value_name = "URL")]
    proxy: Option<String>,
    /// The cluster file
    #[arg(long, default_value = "clusters.yaml")]
    file: PathBuf,
    /// The secrets file, which gets the token
    #[arg(long, value_name = "FILE", default_value = "secrets.yaml")]
    secrets: PathBuf,
}

pub fn run(args: Args, output: Output) -> Result<()> {
    let is_file = |path| !files::is_stdin(path);
    let are_two_files = is_file(&args.file)
        && is_file(&args.secrets)
        && std::path::absolute(&args.file)? != std::path::absolute(&args.secrets)?
        && !same_file::is_same_file(&args.file, &args.secrets).unwrap_or(false);
    ensure!(are_two_files, UsageError("--file and --secrets must name two files".into()));
    let has_login = args.proxy.as_deref().and_then(secret::login_in_proxy).is_some();
    ensure!(
        !has_login,
        UsageError("--proxy must not hold a login; that goes in the secrets file, under `proxy`".into())
    );

    let rancher = rancher(&args)?;
    // Each file is read, added to and written, which two runs must not do at once.
    let lock = |path: &PathBuf| FileLock::take(path).with_context(|| format!("cannot write {}", path.display()));
    let _locks = (lock(&args.secrets)?, lock(&args.file)?);
    let mut source = Source::read_or_empty(&args.file)?;
    if source.text.trim().is_empty() {
        ensure!(!rancher.url.is_empty(), UsageError(format!("--url is needed to start {}", source.name)));
        source.text = starter::new_file(&rancher);
    }
    let draft = Draft::parse(&source.text).map_err(|found| source.blame(found))?;
    starter::check_same_rancher(&draft, &rancher).map_err(|found| source.blame(found))?;
    let listed = draft.get(&Path::of(&["clusters"])).items();
    if let Some(known) = listed.iter().find(|cluster| cluster.field("name").as_str() == args.name) {
        report::say(format_args!("{} is already in {}; nothing changed", args.name, source.name));
        if args.proxy.is_some() {
            report::say("note: --proxy counts only for a new cluster; edit its `agentEnvVars` in the file");
        }
        return result(&args, known.field("id"), output);
    }

    let id = identity::new_id(Route::Import, &entropy()?);
    let cluster = Cluster {
        name: args.name.clone(),
        route: Some(Route::Import),
        id: Some(id.clone()),
        agent_env_vars: args.proxy.as_deref().map(proxy::variables),
        ..Cluster::default()
    };
    source.text = starter::add_cluster(&source.text, &cluster).map_err(|found| source.blame(found))?;
    let remaining = Draft::parse(&source.text)?.validate().err().unwrap_or_default();
    if let Some(refusal) = remaining.errors().find(|problem| problem.path.is_within(&Draft::cluster_path(listed.len())))
    {
        bail!("cannot add {}: {}", args.name, refusal.message);
    }
    let secrets = Source::read_or_empty(&args.secrets)?;
    let with_token = starter::add_token(&secrets.text, &args.name, &identity::new_token(&entropy()?));
    files::write(&args.secrets, &with_token.map_err(|found| secrets.blame(found))?, true)?;
    files::write(&args.file, &source.text, false)?;

    report::say(format_args!("added {} ({id}) to {}", args.name, source.name));
    report::say(format_args!("added its token to {}; keep that file out of Git", secrets.name));
    next_steps(&args, &source, &secrets, remaining);
    result(&args, &Node::text(&id), output)
}

fn rancher(args: &Args) -> Result<Rancher> {
    let url = args.url.as_deref().map(str::parse::<ServerUrl>).transpose().map_err(|why| anyhow!("--url: {why}"))?;
    let mut settings =
        Settings { agent_tls_mode: args.system_store.then_some(TlsMode::SystemStore), ..Settings::default() };
    if let Some(pem) = args.ca_file.as_deref().map(Source::read).transpose()? {
        settings.cacerts = certificate::from_pasted(&pem.text);
        certificate::check(&settings.cacerts).map_err(|why| anyhow!("{}: {why}", pem.name))?;
    }
    let version = args.rancher_version.as_ref().map(Version::to_string).unwrap_or_default();
    Ok(Rancher { url: url.map(|url| url.to_string()).unwrap_or_default(), version, settings, ..Rancher::default() })
}

fn next_steps(args: &Args, source: &Source, secrets: &Source, remaining: Problems) {
    if remaining.has_errors() {
        report::say(format_args!("still to fill in:\n{}", source.blame(remaining)));
    }
    let (file, secrets) = (shell_word(&source.name), shell_word(&secrets.name));
    let render = format!("drover render {file} --secrets {secrets} --cluster {} --out manifests", args.name);
    report::say(format_args!(
        "next, Rancher's side (it needs kubectl access to Rancher's own cluster):\n  {render} --format rancher"
    ));
    report::say(format_args!("then the cluster's side:\n  {render}"));
}

fn result(args: &Args, id: &Node, output: Output) -> Result<()> {
    match output {
        Output::Json => report::json(&json!({"name": args.name, "id": id, "file": args.file, "secrets": args.secrets})),
        Output::Text => Ok(()),
    }
}

pub fn entropy() -> Result<identity::Entropy> {
    let mut bytes = identity::Entropy::default();
    getrandom::fill(&mut bytes)?;
    Ok(bytes)
}
