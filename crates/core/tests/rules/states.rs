//! What Rancher's objects do and do not show: a removal, a first connection, a refusal, a deployment.

use drover_core::{
    export, plan,
    status::{
        Summary,
        applied::{self, Progress, Workload, Workloads},
        list::Attention,
    },
};
use drover_model::{rancher::Observed, secret};
use serde_json::json;

use crate::{assert_refused, change, rancher, shop};

const REMOVING: &str = "metadata: {deletionTimestamp: '2027-01-02T09:39:41Z'}";

#[test]
fn a_cluster_is_active_only_once_it_is_connected_and_has_its_agent() {
    let context = rancher("v2.15.0", "");
    let ready = "conditions: [{type: Ready, status: 'True'}, {type: Connected, status: 'True'}]";
    for (object, state, reason) in [
        ("", "active", None),
        ("status: {conditions: [], driver: '', agentImage: ''}", "pending", Some(Attention::NeverConnected)),
        (&format!("status: {{{ready}}}"), "pending", Some(Attention::Pending)),
        (REMOVING, "removing", Some(Attention::Removing)),
    ] {
        let summary = Summary::of(&context.server, &shop(&context, object));
        let reasons: Vec<Attention> =
            Attention::ALL[1..].iter().copied().filter(|own| own.concerns(&summary)).collect();
        assert_eq!((summary.state.as_str(), reasons), (state, Vec::from_iter(reason)), "{object}");
    }
}

#[test]
fn a_cluster_that_is_being_removed_is_not_there() {
    let context = rancher("v2.15.0", "");
    let leaving = shop(&context, REMOVING);
    assert_refused(
        change(&context, "route: import", "", std::slice::from_ref(&leaving)),
        "Rancher is removing this cluster",
    );
    let export = export::cluster_file(&context.server, std::slice::from_ref(&leaving));
    assert!(!export.draft.to_yaml().contains("shop") && export.omissions.len() == 1);

    let both = [leaving, shop(&context, "metadata: {name: c-newer}")];
    assert_eq!(plan::find(&both, "shop").map(Observed::id), Ok("c-newer"));
    assert_eq!(change(&context, "route: import", "", &both).unwrap().base().map(Observed::id), Some("c-newer"));
}

#[test]
fn a_refusal_keeps_its_cause() {
    let context = rancher("v2.15.0", "");
    let cause = "admission webhook policy.example.com denied the request: limits are required";
    let lines: String =
        (0..12).map(|n| format!("clusterrolebinding.rbac.authorization.k8s.io/binding-{n} unchanged ")).collect();
    let condition =
        format!("{{type: AgentDeployed, status: 'False', message: 'Error while applying: {lines}{cause} '}}");
    let connected = "{type: Ready, status: 'True'}, {type: Connected, status: 'True'}";
    let cluster = shop(&context, &format!("status: {{conditions: [{connected}, {condition}]}}"));
    let state = applied::agents(&context.server, &cluster, None, Workloads::default()).remove(0);
    assert_eq!((state.progress, state.detail), (Progress::Failed, format!("Error while applying: {cause}")));

    let long = secret::mask_message(&format!("start {} {cause}", "é ".repeat(900)));
    assert!(long.starts_with("start") && long.ends_with(cause) && long.chars().count() == 600);
}

#[test]
fn only_the_releases_that_overlook_an_override_are_forced() {
    let resources = "{overrideResourceRequirements: {requests: {cpu: '1'}}}";
    let object = format!(
        "spec: {{clusterAgentDeploymentCustomization: {resources}}}, \
         status: {{appliedClusterAgentDeploymentCustomization: {resources}}}"
    );
    for (versions, is_forced) in
        [("2.11.0 2.11.17 2.12.12 2.13.8 2.14.4 2.15.0", true), ("2.10.12 2.12.13 2.13.9 2.14.5 2.15.1 2.16.0", false)]
    {
        for version in versions.split(' ') {
            let context = rancher(version, "");
            let added = "route: import, clusterAgent: {appendTolerations: [{key: a, operator: Exists}]}";
            let change = change(&context, added, "", &[shop(&context, &object)]).unwrap();
            assert_eq!(change.forces_deploy(), is_forced, "{version}");
        }
    }
}

#[test]
fn a_pull_secret_is_applied_only_once_the_agent_has_it() {
    let context = rancher("v2.15.0", "");
    let progress = |hash: &str, workload| {
        let spec = "importedConfig: {privateRegistryURL: mirror.example.com, privateRegistryPullSecrets: [login]}";
        let status =
            format!("agentImage: mirror.example.com/rancher/agent, appliedClusterAgentImagePullSecretsHash: '{hash}'");
        let cluster = shop(&context, &format!("spec: {{{spec}}}, status: {{{status}}}"));
        applied::agents(&context.server, &cluster, None, Workloads { cluster_agent: workload, ..Workloads::default() })
            [0]
        .progress
    };
    let deployment = |secrets| {
        let status = json!({"replicas": 1, "updatedReplicas": 1, "availableReplicas": 1});
        json!({"spec": {"template": {"spec": {"imagePullSecrets": secrets}}}, "status": status})
    };
    let (without, with) = (deployment(json!([])), deployment(json!([{"name": "login-rancher-managed-pull-secret"}])));
    assert_eq!(progress("", Workload::Unseen), Progress::Pending);
    assert_eq!(progress("0a1b", Workload::Seen(&without, &[])), Progress::Pending);
    assert_eq!(progress("0a1b", Workload::Seen(&with, &[])), Progress::Applied);
}

#[test]
fn an_image_override_is_applied_once_rancher_has_deployed_it() {
    let context = rancher("v2.15.0", "");
    let progress = |now: &str, earlier: &str| {
        applied::agents(&context.server, &shop(&context, now), Some(&shop(&context, earlier)), Workloads::default())[0]
            .progress
    };
    let (saved, deployed) = ("spec: {agentImageOverride: own/agent:1}", "status: {agentImage: own/agent:1}");
    assert_eq!(progress(saved, ""), Progress::Pending);
    assert_eq!(progress(&format!("{saved}, {deployed}"), ""), Progress::Applied);
    assert_eq!(progress(deployed, saved), Progress::Pending);
    assert_eq!(progress("", saved), Progress::Applied);
}
