//! Checks the facts about Rancher.

use super::affinity;
use crate::{
    file::{Agent, Rancher, Settings, TlsMode},
    kubernetes::names,
    server::{Server, ServerUrl, certificate, effective},
    tree::{Path, Problems},
    version::{Capability, Version},
};

/// The server, unless this adds an error to `problems`.
pub(crate) fn server(rancher: Rancher, problems: &mut Problems) -> Option<Server> {
    let errors_before = problems.errors().count();
    let path = Path::of(&["rancher"]);
    let url = problems.check(path.key("url"), rancher.url.parse());
    let version: Option<Version> = problems.check(path.key("version"), rancher.version.parse());
    if let Some(notice) = version.as_ref().and_then(Version::newer_notice) {
        problems.warn(path.key("version"), notice);
    }
    let assumed = version.clone().unwrap_or_else(Version::newest);
    let ca_checksum = trust(&rancher, &path, problems);
    settings(&rancher.settings, &assumed, &path.key("settings"), problems);
    let namespace_options = rancher.namespace_options.filter(|options| options.enabled);
    if let Some(options) = &namespace_options {
        let path = path.key("namespaceOptions");
        problems.check(path.clone(), assumed.require(Capability::NamespaceOptions));
        options.labels.iter().for_each(|labels| names::labels(labels, &path.key("labels"), problems));
        options.annotations.iter().for_each(|notes| names::annotations(notes, &path.key("annotations"), problems));
    }
    let Rancher { settings, features, .. } = rancher;
    let server = Server { url: url?, version: version?, ca_checksum, settings, features, namespace_options };
    (problems.errors().count() == errors_before).then_some(server)
}

/// Checks that a file which names a Rancher names the one that we are connected to.
pub(super) fn check_same(stated: &Rancher, known: &Server, problems: &mut Problems) {
    let path = Path::of(&["rancher"]);
    if !stated.url.is_empty()
        && let Some(url) = problems.check(path.key("url"), stated.url.parse::<ServerUrl>())
        && !url.is_same_server(&known.url)
    {
        problems.error(path.key("url"), format!("this file is for {url}, but you are connected to {}", known.url));
    }
    let (ours, theirs) = (&stated.settings.install_uuid, &known.settings.install_uuid);
    if !ours.is_empty() && ours != theirs {
        let message = format!("this file is for another installation of Rancher; the connected one is {theirs}");
        problems.error(path.key("settings").key("install-uuid"), message);
    }
}

/// Checks that an agent could trust this Rancher, and returns the CA checksum.
fn trust(rancher: &Rancher, path: &Path, problems: &mut Problems) -> String {
    let stated = rancher.ca_checksum.trim().to_ascii_lowercase();
    let cacerts = &rancher.settings.cacerts;
    let cacerts_path = path.key("settings").key("cacerts");
    let is_checksum = stated.len() == 64 && stated.bytes().all(|c| c.is_ascii_hexdigit());
    if !stated.is_empty() && !is_checksum {
        problems.error(path.key("caChecksum"), "must be the 64 hexadecimal digits that follow --ca-checksum");
    }
    if cacerts.trim().is_empty() {
        if stated.is_empty() && rancher.settings.agent_tls_mode.unwrap_or_default() == TlsMode::Strict {
            let fix = "give Rancher's `cacerts` setting, or use `agent-tls-mode: system-store` if Rancher does";
            problems.error(cacerts_path, format!("strict TLS needs a CA certificate; {fix}"));
        }
        return stated;
    }
    let actual = certificate::checksum(cacerts);
    if problems.check(cacerts_path, certificate::check(cacerts)).is_some() && is_checksum && stated != actual {
        let fix = "copy both from Rancher again, since any changed byte counts";
        problems.error(path.key("caChecksum"), format!("does not match the certificate, which has {actual}; {fix}"));
    }
    actual
}

fn settings(settings: &Settings, version: &Version, path: &Path, problems: &mut Problems) {
    if !settings.system_default_registry.is_empty() {
        problems.check(path.key("system-default-registry"), names::registry(&settings.system_default_registry));
    }
    if !settings.system_default_registry_pull_secrets.is_empty() {
        problems.check(path.key("system-default-registry-pull-secrets"), version.require(Capability::PullSecrets));
    }
    problems.check(path.key("agent-image"), names::image(&settings.agent_image));
    problems.check(path.key("charts-image"), names::image(&settings.charts_image));
    if version.has(Capability::ChartsImage) && settings.charts_image.is_empty() {
        let message = "copy this setting from Rancher; without it the first agent lacks Rancher's charts";
        problems.warn(path.key("charts-image"), message);
    }
    problems.check(path.key("fleet-default-workspace-name"), names::dns_label(settings.default_workspace()));
    for (agent, key) in
        [(Agent::Cluster, "cluster-agent-default-affinity"), (Agent::Fleet, "fleet-agent-default-affinity")]
    {
        match effective::affinity_setting(agent, settings, &path.key(key)) {
            Ok(value) => value.iter().for_each(|value| affinity::check(value, &path.key(key), problems)),
            Err(unreadable) => problems.extend(unreadable),
        }
    }
}

impl Server {
    /// Checks the facts, whether typed by a user or read from Rancher.
    ///
    /// # Errors
    /// Whatever would stop an agent from connecting, at the paths of the cluster file.
    pub fn new(rancher: Rancher) -> Result<Self, Problems> {
        let mut problems = Problems::default();
        server(rancher, &mut problems).ok_or(problems)
    }
}
