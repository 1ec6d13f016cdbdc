//! How profiles and a cluster's own settings combine.
//!
//! Profiles apply in the file's order, and the cluster's own values come last. Tolerations add up, variables and
//! resources are replaced one by one, and everything else is replaced whole.

use crate::file::{Agent, Cluster, Customization, EnvVar, Profile};

/// Where an item goes that both lists have.
#[derive(Clone, Copy, PartialEq)]
pub enum Order {
    /// With the cluster's other items, after the inherited ones.
    Own,
    /// Where the inherited list has it, so that a list which already has everything does not change.
    Inherited,
}

/// Gives `cluster` the settings of `profiles` wherever it has none of its own.
pub fn inherit(cluster: &mut Cluster, profiles: &[&Profile], order: Order) {
    for profile in profiles.iter().rev() {
        let same_name = |a: &EnvVar, b: &EnvVar| a.name == b.name;
        inherit_list(&mut cluster.agent_env_vars, &profile.agent_env_vars, order, same_name);
        for agent in Agent::ALL {
            if let Some(base) = profile.agent(agent) {
                inherit_customization(cluster.agent_mut(agent).get_or_insert_default(), base, order);
            }
        }
    }
}

fn inherit_customization(own: &mut Customization, base: &Customization, order: Order) {
    if order == Order::Inherited {
        // `Equal` is the default operator, and respelling it would restart the agent for nothing.
        for mine in own.append_tolerations.iter_mut().flatten() {
            let mut respelled = mine.clone();
            respelled.operator = match mine.operator.as_deref() {
                None => Some("Equal".into()),
                Some("Equal") => None,
                Some(_) => continue,
            };
            if base.tolerations().contains(&respelled) {
                *mine = respelled;
            }
        }
    }
    inherit_list(&mut own.append_tolerations, &base.append_tolerations, order, PartialEq::eq);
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

fn inherit_list<T: Clone>(own: &mut Option<Vec<T>>, base: &Option<Vec<T>>, order: Order, is_same: fn(&T, &T) -> bool) {
    let Some(base) = base else { return };
    let (mine, mut list) = (own.take().unwrap_or_default(), Vec::new());
    for item in base {
        match mine.iter().find(|mine| is_same(mine, item)) {
            None => list.push(item.clone()),
            Some(mine) if order == Order::Inherited => list.push(mine.clone()),
            Some(_) => {}
        }
    }
    for item in mine {
        if order == Order::Own || !base.iter().any(|other| is_same(other, &item)) {
            list.push(item);
        }
    }
    *own = Some(list);
}
