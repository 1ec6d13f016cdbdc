//! What Rancher adds to each pod, and which fix is the smallest. The CLI's tests compare with the real scheduler.

use drover_core::check::{Question::Before, Report};

use crate::{evidence::*, report, report_for};

fn counts(report: &Report) -> Vec<usize> {
    report.placement.iter().map(|placed| placed.fits.len()).collect()
}

#[test]
fn control_plane_taints_count_as_each_version_has_them() {
    let server = node("a", "node-role.kubernetes.io/control-plane: 'true'", &["CriticalAddonsOnly=true:NoExecute"]);
    assert_eq!(counts(&report_for("v2.14.0", Before, "id: c-7xk2p", &server)), [0, 0, 1, 1]);
    assert_eq!(counts(&report_for("v2.15.0", Before, "id: c-7xk2p", &server)), [0, 0, 0, 1]);
    // Drover's own manifest has the features too, so it takes the webhook to show that the agent has connected.
    let bootstrapped = server + &agent(FEATURES);
    assert_eq!(counts(&report(Before, "id: c-7xk2p", &bootstrapped)), [0, 0, 0, 1]);
    let webhook = in_system(
        "apps/v1",
        "Deployment",
        "rancher-webhook",
        "spec: {template: {spec: {containers: [{name: webhook}]}}}",
    );
    assert_eq!(counts(&report(Before, "id: c-7xk2p", &(bootstrapped + &webhook))), [1, 0, 0, 1]);
    let kubeadm = node("a", "beta.kubernetes.io/os: linux", &["node-role.kubernetes.io/control-plane:NoSchedule"]);
    assert_eq!(counts(&report_for("v2.10.12", Before, "id: c-7xk2p", &kubeadm)), [1, 0, 0, 0]);
    assert_eq!(counts(&report_for("v2.11.0", Before, "id: c-7xk2p", &kubeadm)), [1, 0, 0, 1]);
}

#[test]
fn the_fix_is_the_narrowest_and_keeps_what_is_there() {
    let nodes = node("two", "", &["a=1:NoSchedule", "b=2:NoSchedule"])
        + &node("gpu", "", &["nvidia.com/gpu:NoSchedule"])
        + &node("sick", "", &["node.kubernetes.io/disk-pressure:NoSchedule"])
        + &node("one", "", &["dedicated=platform:NoSchedule", "old:NoExecute"]);
    let found = report(Before, "clusterAgent: {appendTolerations: [{key: old, operator: Exists}]}", &nodes);
    let expected = serde_json::json!({"clusterAgent": {"appendTolerations": [
        {"key": "old", "operator": "Exists"},
        {"key": "dedicated", "operator": "Equal", "value": "platform", "effect": "NoSchedule"},
    ]}});
    assert_eq!(serde_json::json!(found.findings[0].fix), expected);
    for taint in ["node.kubernetes.io/not-ready:NoSchedule", "weave.works/kured-node-reboot:NoSchedule"] {
        let sick = report(Before, "id: c-7xk2p", &node("sick", "", &[taint]));
        assert!(sick.findings.len() == 4 && sick.findings.iter().all(|finding| finding.fix.is_none()));
    }
}

#[test]
fn the_fleet_agent_of_the_oldest_release_requests_twice() {
    let (settings, nodes) =
        ("fleetAgent: {overrideResourceRequirements: {requests: {cpu: 1500m}}}", node("a", "", &[]));
    assert_eq!(counts(&report_for("v2.11.0", Before, settings, &nodes))[1], 1);
    assert!(report_for("v2.10.12", Before, settings, &nodes).to_text().contains("cpu: 1000m"));
}

#[test]
fn images_keep_the_registrys_path() {
    let evidence = node("a", "", &[]) + &setting("fleet-version", "110.0.0+up0.16.0");
    let images = report(Before, "registry: {url: harbor.example.com/docker.io}", &evidence).images;
    assert_eq!(
        images[..2],
        ["rancher-agent:v2.15.0", "fleet-agent:v0.16.0"]
            .map(|name| format!("harbor.example.com/docker.io/rancher/{name}"))
    );
}
