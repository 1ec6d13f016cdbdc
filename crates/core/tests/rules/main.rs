//! The core's rules, as tables of small cases.

mod advice;
mod copied;
mod documents;
mod list;
mod mutation;
mod profiles;
mod rollouts;
mod secrets;
mod settings;
mod stored;
mod validation;

use drover_core::{Draft, Inventory, Problems};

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

/// Asserts that there is exactly one problem, and that it says `expected`.
#[track_caller]
fn assert_refused<T: std::fmt::Debug>(result: Result<T, Problems>, expected: &str) {
    let problems = result.expect_err(expected);
    assert!(problems.len() == 1 && problems.to_string().contains(expected), "expected `{expected}`, got:\n{problems}");
}
