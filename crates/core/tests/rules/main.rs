//! The core's rules, as tables of small cases.

mod advice;
mod bookkeeping;
mod copied;
mod documents;
mod list;
mod manifests;
mod mutation;
mod profiles;
mod risks;
mod rollouts;
mod secrets;
mod settings;
mod states;
mod stored;
mod validation;

use drover_core::plan::{self, Change, Context};
use drover_model::{
    draft::Draft,
    inventory::Inventory,
    rancher::{Lookup, Observed},
    secrets_file::Secrets,
    text::yaml,
    tree::{self, Problems},
};
use serde_json::json;

const CA: &str = include_str!("../../../../tests/fixtures/ca.pem");
const TOKEN: &str = "bcdfghjklmnpqrstvwxz2456789bcdfghjklmnpqrstvwxz2456789";

/// A file for Rancher `version` with one cluster, whose fields are given in YAML's flow style.
fn file(version: &str, cluster: &str) -> String {
    let rancher = format!("{{url: 'https://rancher.example.com', version: {version}, settings: {{cacerts: {CA:?}}}}}");
    format!("version: 1\nrancher: {rancher}\nclusters:\n- {{{cluster}}}\n")
}

fn validate(text: &str) -> Result<Inventory, Problems> {
    Draft::parse(text)?.validate()
}

/// A connection to Rancher `version` with more of the file's `rancher` section, in YAML's flow style.
fn rancher(version: &str, more: &str) -> Context {
    let facts = format!("url: rancher.example.com, version: {version}, caChecksum: {}, {more}", "a".repeat(64));
    let server = validate(&format!("version: 1\nrancher: {{{facts}}}\nclusters: []")).unwrap().server().clone();
    Context { server, reaches_local: true, allows_scheduling: true }
}

/// The active import `shop`, with more of its management object in YAML's flow style.
fn shop(context: &Context, more: &str) -> Observed {
    let conditions = ["Ready", "Connected", "AgentDeployed"].map(|kind| json!({"type": kind, "status": "True"}));
    let status = json!({"conditions": conditions, "driver": "imported", "agentImage": "rancher/rancher-agent:v2.15.0"});
    let metadata = json!({"name": "c-7xk2p", "state": {"name": "active"}});
    let mut object = json!({"metadata": metadata, "spec": {"displayName": "shop"}, "status": status});
    for (section, fields) in yaml::value(&tree::parse(&format!("{{{more}}}")).unwrap()).as_object().unwrap() {
        for (key, value) in fields.as_object().unwrap() {
            object[section][key] = value.clone();
        }
    }
    Observed::new(&context.server.version, object, Lookup::NotRead, Lookup::NotRead).unwrap()
}

/// The change that a file with one entry for `shop` plans, given the clusters that Rancher has.
fn change(context: &Context, entry: &str, secrets: &str, observed: &[Observed]) -> Result<Change, Problems> {
    let inventory =
        Draft::parse(&format!("version: 1\nclusters: [{{name: shop, {entry}}}]"))?.validate_for(&context.server)?;
    Ok(plan::plan(context, &inventory, &Secrets::parse(secrets, Some(&inventory), &|_| None)?, observed)?
        .changes
        .remove(0))
}

/// Asserts that there is exactly one problem, and that it says `expected`.
#[track_caller]
fn assert_refused<T: std::fmt::Debug>(result: Result<T, Problems>, expected: &str) {
    let problems = result.expect_err(expected);
    assert!(problems.len() == 1 && problems.to_string().contains(expected), "expected `{expected}`, got:\n{problems}");
}
