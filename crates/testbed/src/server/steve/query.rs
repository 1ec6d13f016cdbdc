//! The `filter` and `sort` parameters of Steve's lists.

use std::sync::Arc;

use serde_json::Value;

use super::types::Type;
use crate::json::Json;
use crate::model::state;
use crate::rancher::Rancher;
use crate::server::call::{Call, Refusal};

/// What answers a list.
#[derive(Clone, Copy, PartialEq)]
pub enum Engine {
    Kubernetes,
    /// The SQL cache of 2.10 and 2.11.
    EarlySql,
    Sql,
}

impl Engine {
    pub fn of(rancher: &Rancher) -> Self {
        match (rancher.feature("ui-sql-cache"), rancher.version.since(12)) {
            (false, _) => Self::Kubernetes,
            (true, false) => Self::EarlySql,
            (true, true) => Self::Sql,
        }
    }
}

/// Keeps the objects that pass every `filter`, each a list of alternatives, and puts them in `sort` order.
pub fn filter_and_sort(call: &Call, engine: Engine, kind: &Type, objects: &mut Vec<Arc<Value>>) -> Result<(), Refusal> {
    let check = |path: &str| match engine == Engine::Kubernetes || is_indexed(kind, path) {
        true => Ok(()),
        false => Err(Refusal::new(
            422,
            "InvalidBodyContent",
            format!("column is invalid [{path}]: supplied column is invalid"),
        )),
    };
    for filter in call.parameters("filter").filter(|filter| !filter.is_empty()) {
        let tests: Vec<_> = alternatives(filter).map(|test| Test::parse(test, engine)).collect();
        tests.iter().try_for_each(|test| check(test.path))?;
        objects.retain(|object| tests.iter().any(|test| test.passes(object)));
    }
    for key in call.parameter("sort").rsplit(',').filter(|key| !key.is_empty()) {
        let path = key.trim_start_matches('-');
        check(path)?;
        if path == key {
            objects.sort_by_cached_key(|object| field(object, path));
        } else {
            objects.sort_by_cached_key(|object| std::cmp::Reverse(field(object, path)));
        }
    }
    Ok(())
}

struct Test<'a> {
    path: &'a str,
    values: Vec<&'a str>,
    is_exact: bool,
    is_negated: bool,
}

impl<'a> Test<'a> {
    fn parse(test: &'a str, engine: Engine) -> Self {
        let operators = [" NOTIN ", " notin ", " IN ", " in ", "!=", "!~", "=", "~"];
        let split = operators.into_iter().find_map(|operator| Some((operator, test.split_once(operator)?)));
        let (operator, (path, values)) = split.unwrap_or(("!=", (test, "")));
        let is_exact = if engine == Engine::Sql { !operator.contains('~') } else { values.starts_with('\'') };
        let values =
            values.trim_matches(['(', ')', ' ']).split(',').map(|value| value.trim().trim_matches(['"', '\'']));
        let is_negated = operator.starts_with('!') || operator.eq_ignore_ascii_case(" notin ");
        Self { path: path.trim(), values: values.collect(), is_exact, is_negated }
    }

    fn passes(&self, object: &Value) -> bool {
        let actual = field(object, self.path);
        self.is_negated
            != self.values.iter().any(|value| if self.is_exact { actual == *value } else { actual.contains(value) })
    }
}

/// Splits a filter at the commas that are outside parentheses.
fn alternatives(filter: &str) -> impl Iterator<Item = &str> {
    let mut is_inside = false;
    filter.split(move |character| {
        is_inside = character == '(' || is_inside && character != ')';
        character == ',' && !is_inside
    })
}

/// The text of a field such as `spec.displayName` or `metadata.labels[env]`.
fn field(object: &Value, path: &str) -> String {
    let value = match (path, path.split_once('[')) {
        ("id", _) => return object.key(),
        ("metadata.state.name", _) => return state::summary(object).text("name").to_owned(),
        ("status.connected", _) => return (state::condition(object, "Ready") == "True").to_string(),
        (_, Some((map, key))) => &object.at(map)[key.trim_matches([']', '"'])],
        _ => object.at(path),
    };
    if value.is_string() || value.is_null() { value.text("").to_owned() } else { value.to_string() }
}

/// The cache has a column for only some fields. That is checked for clusters, and only against the common columns.
fn is_indexed(kind: &Type, path: &str) -> bool {
    let own: &[_] = match kind.id.as_str() {
        "management.cattle.io.cluster" => &[
            "spec.displayName",
            "spec.internal",
            "spec.fleetWorkspaceName",
            "status.provider",
            "status.driver",
            "status.connected",
        ],
        "provisioning.cattle.io.cluster" => &["status.clusterName", "status.provider"],
        _ => return true,
    };
    let prefixes = ["metadata.", "status.info.", "status.allocatable.", "status.requested."];
    path == "id" || own.contains(&path) || prefixes.iter().any(|prefix| path.starts_with(prefix))
}
