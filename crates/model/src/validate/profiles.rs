//! Checks the profiles.

use std::collections::HashSet;

use super::{customization, env_vars, one_of};
use crate::{
    file::{
        Agent, Cluster, Profile,
        profile::{self, Scoped},
    },
    kubernetes::names,
    setting::entry,
    tree::{Node, Path, Problems},
    version::Version,
};

/// The most values that profiles may give to all clusters together. A long text counts once for each [`VALUE_BYTES`].
const MAX_GIVEN: usize = 8_000_000;
const VALUE_BYTES: usize = 32;

/// Checks the `profiles` that were read from `document`, and spells their settings as Rancher does.
pub(super) fn check(
    profiles: Vec<Profile>,
    document: &Node,
    version: &Version,
    problems: &mut Problems,
) -> Vec<Scoped> {
    let lists_clusters = document.entries().iter().any(|(key, _)| key == "clusters");
    let (mut seen, mut checked) = (HashSet::new(), Vec::new());
    for (index, mut profile) in profiles.into_iter().enumerate() {
        let path = Path::of(&["profiles"]).index(index);
        problems.check(path.key("name"), names::dns_label(&profile.name));
        if !seen.insert(profile.name.clone()) {
            problems.error(path.key("name"), "another profile has this name");
        }
        env_vars(profile.agent_env_vars.as_deref().unwrap_or_default(), &path.key("agentEnvVars"), problems);
        for agent in Agent::ALL {
            if let Some(settings) = profile.agent_mut(agent) {
                customization(agent, settings, version, &path.key(agent.key()), problems);
                settings.normalize();
            }
        }
        for (index, name) in profile.unset.iter().enumerate() {
            problems.check(path.key("unset").index(index), entry::check_name(name));
        }
        if let Some(scope) = &profile.scope {
            problems.check(path.key("scope"), one_of(scope, &profile::SCOPES));
        }
        if document.get(&path).entries().iter().any(|(key, value)| key == "clusters" && *value == Node::Null) {
            let choice = "is empty; write [] for no cluster, or remove it to go by the selector alone";
            problems.error(path.key("clusters"), choice);
        }
        let selector = profile.selector.as_deref().or(profile.clusters.as_ref().map(|_| ""));
        let selector = selector.ok_or("required; `selector: \"\"` matches every cluster".into());
        let selector = problems.check(path.key("selector"), selector.and_then(str::parse)).unwrap_or_default();
        checked.push(Scoped::new(profile, selector, lists_clusters));
    }
    checked
}

/// Each cluster gets a copy of what its profiles hold, so a small file could take all memory.
pub(super) fn check_total(profiles: &[Scoped], document: &Node, clusters: &[Cluster]) -> Result<(), Problems> {
    let mut given = 0;
    for (scoped, written) in profiles.iter().zip(document.field("profiles").items()) {
        let size = values(written) - values(written.field("clusters"));
        given += size
            .saturating_mul(clusters.iter().filter(|cluster| scoped.matches_listed(cluster)).count())
            .min(MAX_GIVEN + 1);
        if given > MAX_GIVEN {
            let message = "give the clusters more than the limit of 8 million values or 256 MB of text; split the file";
            return Err(Problems::one(Path::of(&["profiles"]), message));
        }
    }
    Ok(())
}

fn values(node: &Node) -> usize {
    let children = node.items().iter().chain(node.entries().iter().map(|(_, value)| value));
    1 + node.as_str().len() / VALUE_BYTES + children.map(values).sum::<usize>()
}
