//! Checks an affinity as the API server does when a Deployment is created.

use k8s_openapi::{
    api::core::v1::{NodeAffinity, NodeSelectorTerm, PodAffinityTerm, WeightedPodAffinityTerm},
    apimachinery::pkg::apis::meta::v1::LabelSelector,
};

use super::{each, one_of};
use crate::{
    file::Affinity,
    kubernetes::names,
    server::effective::{PREFERRED, REQUIRED},
    tree::{Path, Problems},
};

/// The operators of a requirement on a node's labels.
pub const NODE_OPERATORS: [&str; 6] = ["In", "NotIn", "Exists", "DoesNotExist", "Gt", "Lt"];
/// The operators of a requirement on a pod's or a namespace's labels.
pub const LABEL_OPERATORS: [&str; 4] = ["In", "NotIn", "Exists", "DoesNotExist"];

pub(super) fn check(affinity: &Affinity, path: &Path, problems: &mut Problems) {
    if let Some(rules) = &affinity.node_affinity {
        nodes(rules, &path.key("nodeAffinity"), problems);
    }
    if let Some(rules) = &affinity.pod_affinity {
        let required = &rules.required_during_scheduling_ignored_during_execution;
        pods(required, &rules.preferred_during_scheduling_ignored_during_execution, &path.key("podAffinity"), problems);
    }
    if let Some(rules) = &affinity.pod_anti_affinity {
        let preferred = &rules.preferred_during_scheduling_ignored_during_execution;
        pods(
            &rules.required_during_scheduling_ignored_during_execution,
            preferred,
            &path.key("podAntiAffinity"),
            problems,
        );
    }
}

fn nodes(rules: &NodeAffinity, path: &Path, problems: &mut Problems) {
    if let Some(required) = &rules.required_during_scheduling_ignored_during_execution {
        let path = path.key(REQUIRED).key("nodeSelectorTerms");
        if required.node_selector_terms.is_empty() {
            problems.error(path.clone(), "needs at least one term");
        }
        for (index, term) in required.node_selector_terms.iter().enumerate() {
            if term.match_expressions.iter().chain(&term.match_fields).all(Vec::is_empty) {
                problems.warn(path.index(index), "a term with no conditions matches no node");
            }
            node_term(term, true, &path.index(index), problems);
        }
    }
    for (path, term) in each(&rules.preferred_during_scheduling_ignored_during_execution, path.key(PREFERRED)) {
        weight(term.weight, &path, problems);
        // The API server does not check the values of a preference.
        node_term(&term.preference, false, &path.key("preference"), problems);
    }
}

fn node_term(term: &NodeSelectorTerm, check_values: bool, path: &Path, problems: &mut Problems) {
    for (path, rule) in each(&term.match_expressions, path.key("matchExpressions")) {
        requirement(&rule.key, &rule.operator, &rule.values, &NODE_OPERATORS, &path, problems);
        if check_values {
            all(&rule.values, names::label_value, path.key("values"), problems);
        }
    }
    for (path, rule) in each(&term.match_fields, path.key("matchFields")) {
        problems.check(path.key("key"), one_of(&rule.key, &["metadata.name"]));
        problems.check(path.key("operator"), one_of(&rule.operator, &["In", "NotIn"]));
        if rule.values.as_ref().map_or(0, Vec::len) != 1 {
            problems.error(path.key("values"), "needs exactly one node name");
        }
        all(&rule.values, names::dns_subdomain, path.key("values"), problems);
    }
}

fn pods(
    required: &Option<Vec<PodAffinityTerm>>,
    preferred: &Option<Vec<WeightedPodAffinityTerm>>,
    path: &Path,
    problems: &mut Problems,
) {
    for (path, term) in each(required, path.key(REQUIRED)) {
        pod_term(term, &path, problems);
    }
    for (path, term) in each(preferred, path.key(PREFERRED)) {
        weight(term.weight, &path, problems);
        pod_term(&term.pod_affinity_term, &path.key("podAffinityTerm"), problems);
    }
}

fn pod_term(term: &PodAffinityTerm, path: &Path, problems: &mut Problems) {
    for (key, selector) in [("labelSelector", &term.label_selector), ("namespaceSelector", &term.namespace_selector)] {
        selector.iter().for_each(|selector| label_selector(selector, &path.key(key), problems));
    }
    all(&term.namespaces, names::dns_label, path.key("namespaces"), problems);
    problems.check(path.key("topologyKey"), names::label_key(&term.topology_key));
    for (key, keys) in [("matchLabelKeys", &term.match_label_keys), ("mismatchLabelKeys", &term.mismatch_label_keys)] {
        all(keys, names::label_key, path.key(key), problems);
        if term.label_selector.is_none() && keys.iter().flatten().next().is_some() {
            problems.error(path.key(key), "needs a labelSelector beside it");
        }
    }
    for (path, key) in each(&term.match_label_keys, path.key("matchLabelKeys")) {
        // Kubernetes adds one use of the key to the selector itself, so it objects only to a second one.
        let uses = term.label_selector.as_ref().map_or(0, |selector| {
            let in_expressions = selector.match_expressions.iter().flatten().filter(|rule| rule.key == *key).count();
            in_expressions + usize::from(selector.match_labels.as_ref().is_some_and(|labels| labels.contains_key(key)))
        });
        if uses > 1 {
            problems.error(path, "is also used in the labelSelector");
        } else if term.mismatch_label_keys.as_ref().is_some_and(|keys| keys.contains(key)) {
            problems.error(path, "is also in mismatchLabelKeys");
        }
    }
}

fn label_selector(selector: &LabelSelector, path: &Path, problems: &mut Problems) {
    selector.match_labels.iter().for_each(|labels| names::labels(labels, &path.key("matchLabels"), problems));
    for (path, rule) in each(&selector.match_expressions, path.key("matchExpressions")) {
        requirement(&rule.key, &rule.operator, &rule.values, &LABEL_OPERATORS, &path, problems);
        all(&rule.values, names::label_value, path.key("values"), problems);
    }
}

fn requirement(
    key: &str,
    operator: &str,
    values: &Option<Vec<String>>,
    operators: &[&str],
    path: &Path,
    problems: &mut Problems,
) {
    problems.check(path.key("key"), names::label_key(key));
    if problems.check(path.key("operator"), one_of(operator, operators)).is_none() {
        return;
    }
    let need = match (operator, values.as_ref().map_or(0, Vec::len)) {
        ("In" | "NotIn", 0) => "needs at least one value",
        ("Exists" | "DoesNotExist", 1..) => "takes no values",
        ("Gt" | "Lt", 0 | 2..) => "needs exactly one value",
        _ => return,
    };
    problems.error(path.key("values"), format!("{operator} {need}"));
}

fn weight(weight: i32, term: &Path, problems: &mut Problems) {
    if !(1..=100).contains(&weight) {
        problems.error(term.key("weight"), "must be from 1 to 100");
    }
}

fn all(list: &Option<Vec<String>>, check: fn(&str) -> Result<(), String>, path: Path, problems: &mut Problems) {
    for (path, text) in each(list, path) {
        problems.check(path, check(text));
    }
}
