//! The labels and annotations that Rancher and other tools keep for themselves are not the user's.

use drover_core::{
    export::{Format, render},
    plan, undo,
};
use drover_model::{record::Record, secrets_file::Secrets};
use serde_json::json;

use crate::{change, file, rancher, shop, validate};

const HASH: &str = "io.cattle.agent.registration-token-hash";

#[test]
fn an_export_has_only_the_users_labels_and_annotations() {
    let context = rancher("v2.15.0", "");
    let marks = format!(
        "metadata: {{labels: {{env: prod, app.kubernetes.io/managed-by: Helm, provider.cattle.io: k3s, \
                              kustomize.toolkit.fluxcd.io/name: a}}, \
         annotations: {{team: web, {HASH}: 4e0a517f65, helm.sh/resource-policy: keep, meta.helm.sh/release-name: a, \
                        argocd.argoproj.io/sync-options: a, kustomize.toolkit.fluxcd.io/ssa: Merge, \
                        rancher.io/operations-enabled: system-default}}}}"
    );
    let cluster = shop(&context, &marks).cluster();
    assert_eq!(json!([cluster.labels, cluster.annotations]), json!([{"env": "prod"}, {"team": "web"}]));
    let chosen = shop(&context, "metadata: {labels: {app.kubernetes.io/managed-by: platform-team}}");
    assert_eq!(chosen.cluster().labels.len(), 1);
}

#[test]
fn a_file_that_holds_ranchers_hash_plans_to_nothing_and_exports_none() {
    let context = rancher("v2.15.0", "");
    let rotated = [shop(&context, &format!("metadata: {{annotations: {{{HASH}: newer}}}}"))];
    for stale in [format!("annotations: {{{HASH}: 4e0a517f65}}"), format!("unset: [annotations.{HASH}]")] {
        assert!(change(&context, &format!("route: import, {stale}"), "", &rotated).unwrap().is_empty(), "{stale}");
    }

    let inventory =
        validate(&file("v2.15.0", &format!("name: shop, route: import, annotations: {{{HASH}: 4e0a517f65}}"))).unwrap();
    assert!(inventory.warnings().to_string().contains("ignored on 1 cluster"));
    for format in Format::ALL.into_iter().filter(|format| *format != Format::Agent) {
        let output = render(&inventory, &inventory.clusters()[0], &Secrets::default(), format).unwrap();
        assert!(output.files.iter().all(|file| !file.content.contains("4e0a517f65")), "{format:?}");
    }
}

#[test]
fn a_record_that_holds_ranchers_hash_has_nothing_to_undo() {
    let context = rancher("v2.15.0", "");
    let edit =
        json!({"id": "c-7xk2p", "name": "shop", "field": format!("annotations.{HASH}"), "before": "a", "after": "b"});
    let record =
        json!({"kind": "DroverUndoRecord", "version": 1, "rancher": "https://rancher.example.com", "edits": [edit]});
    let record = Record::parse(&record.to_string()).unwrap();
    for now in ["b", "c"] {
        let cluster = shop(&context, &format!("metadata: {{annotations: {{{HASH}: {now}}}}}"));
        let plan::Plan { changes, left_out, .. } =
            undo::plan(&context.server, &record, &Secrets::default(), &[cluster]).plan;
        assert_eq!((changes.len(), left_out.len()), (0, 0));
    }
}
