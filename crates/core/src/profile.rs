//! How profiles and a cluster's own settings combine.
//!
//! Profiles apply in the file's order, and the cluster's own values come last. Tolerations add up, variables and
//! resources are replaced one by one, and everything else is replaced whole.

use crate::model::{Agent, Cluster, Customization, EnvVar, Profile};

/// Gives `cluster` the settings of `profiles` wherever it has none of its own.
pub(crate) fn inherit(cluster: &mut Cluster, profiles: &[&Profile]) {
    for profile in profiles.iter().rev() {
        let same_name = |a: &EnvVar, b: &EnvVar| a.name == b.name;
        inherit_list(&mut cluster.agent_env_vars, &profile.agent_env_vars, same_name);
        for agent in Agent::ALL {
            if let Some(base) = profile.agent(agent) {
                inherit_customization(cluster.agent_mut(agent).get_or_insert_default(), base);
            }
        }
    }
}

fn inherit_customization(own: &mut Customization, base: &Customization) {
    inherit_list(&mut own.append_tolerations, &base.append_tolerations, PartialEq::eq);
    inherit_value(&mut own.override_affinity, &base.override_affinity);
    inherit_value(&mut own.replica_count, &base.replica_count);
    inherit_value(&mut own.pod_disruption_budget, &base.pod_disruption_budget);
    if let Some(base) = &base.scheduling_customization {
        let own = own.scheduling_customization.get_or_insert_default();
        inherit_value(&mut own.priority_class, &base.priority_class);
        inherit_value(&mut own.pod_disruption_budget, &base.pod_disruption_budget);
    }
    if let Some(base) = &base.override_resource_requirements {
        let own = own.override_resource_requirements.get_or_insert_default();
        for (own, base) in [(&mut own.requests, &base.requests), (&mut own.limits, &base.limits)] {
            for (name, quantity) in base.iter().flatten() {
                own.get_or_insert_default().entry(name.clone()).or_insert_with(|| quantity.clone());
            }
        }
    }
}

fn inherit_value<T: Clone>(own: &mut Option<T>, base: &Option<T>) {
    if own.is_none() {
        own.clone_from(base);
    }
}

fn inherit_list<T: Clone>(own: &mut Option<Vec<T>>, base: &Option<Vec<T>>, is_same: impl Fn(&T, &T) -> bool) {
    let Some(base) = base else { return };
    let own = own.get_or_insert_default();
    let missing: Vec<T> = base.iter().filter(|item| !own.iter().any(|mine| is_same(mine, item))).cloned().collect();
    own.splice(..0, missing);
}
