//! What a release has stored must open in every later one.

use drover_core::plan::{Observed, undo};
use serde_json::{Value, json};

use crate::{file, validate};

#[test]
fn an_undo_record_of_format_1_opens() {
    let record = r#"{"kind": "DroverUndoRecord", "version": 1, "rancher": "https://rancher.example.com", "edits": [
        {"id": "c-abcde", "name": "a", "field": "description", "before": "old", "after": "new"}]}"#;
    let inventory = validate(&file("2.15.0", "name: a, route: import")).unwrap();
    let server = inventory.server();
    let cluster = json!({"metadata": {"name": "c-abcde"}, "spec": {"displayName": "a", "description": "new"}});
    let observed = [Observed::new(&server.version, cluster, Value::Null, Value::Null)];
    let plan = undo::plan(server, &serde_json::from_str(record).unwrap(), &observed).unwrap();
    let diff: Vec<String> = plan.changes[0].diff().iter().map(ToString::to_string).collect();
    assert_eq!(diff, ["- description: new", "+ description: old"]);
}
