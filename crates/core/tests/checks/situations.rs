//! Situations that users have met, each with the findings that it must give and no others.

use drover_core::check::{
    Known,
    Question::{self, After, Before},
    Snapshot, rule_ids, run,
};

use crate::{evidence::*, file, report, rules};

/// The question, the cluster's settings, the evidence, the rules that answer, and what the report says.
type Situation = (Question, &'static str, String, &'static [&'static str], &'static [&'static str]);

const PROXY: &str =
    "agentEnvVars: [{name: HTTP_PROXY, value: 'proxy.example.com:3128'}, {name: NO_PROXY, value: '10.0.0.0/8'}]";
const AKS: &str =
    "aksConfig: {imported: true, clusterName: a, kubernetesVersion: 1.34.1, tags: null, nodePools: [{name: system}]}";
const CAPI: &str = "labels: {cluster-api.cattle.io/owned: '', cluster-api.cattle.io/capi-cluster-owner: edge, \
                    cluster-api.cattle.io/capi-cluster-owner-ns: stores}";

#[rustfmt::skip]
fn before() -> Vec<Situation> {
    let plain = node("a", "", &[]);
    let namespace = |metadata: &str, rest| object("v1", "Namespace", &format!("name: cattle-system, {metadata}"), rest);
    let token = |url: &str| object("management.cattle.io/v3", "ClusterRegistrationToken", "name: default-token, namespace: c-7xk2p", &format!("status: {{manifestUrl: '{url}'}}"));
    let hooks = object("admissionregistration.k8s.io/v1", "ValidatingWebhookConfiguration", "name: rancher.cattle.io", "");
    let mode = object("management.cattle.io/v3", "Setting", "name: agent-tls-mode", "value: ''\ndefault: strict");
    let holder = object("catalog.cattle.io/v1", "App", "name: old, namespace: cattle-system, finalizers: [wrangler.cattle.io/app]", "");
    let api = object("v1", "Service", "name: kubernetes, namespace: default", "spec: {clusterIP: 172.20.0.1}");
    let id = "id: c-7xk2p";
    let job = |rest| object("batch/v1", "Job", "name: cattle-cleanup-x7b2k, namespace: default", rest);
    vec![
        (Before, "", setting("server-url", "https://localhost:9443") + &plain, &["server-url"], &["dial its own pod"]),
        (Before, "", mode + &setting("cacerts", "") + &plain, &["strict-without-ca"], &["system-store"]),
        (Before, PROXY, plain.clone(), &["no-proxy"], &["10.0.0.0/8,.svc,.cluster.local"]),
        (Before, PROXY, api + &plain, &["no-proxy"], &[".cluster.local,172.20.0.0/16"]),
        (Before, id, node("a", "", &["dedicated=platform:NoSchedule"]), &["no-node"; 4], &["value: platform", "Helm operations: no node", "taint node a"]),
        (Before, id, node("a", "", &["pool=steady:NoSchedule"]) + &node("b", "karpenter.sh/capacity-type: spot", &[]), &["spot-only"; 3], &["only on spot nodes", "value: steady"]),
        (Before, "clusterAgent: {overrideAffinity: {}}", plain.clone() + &node("w", "", &[]).replace("linux", "windows"), &["windows-nodes"], &["NotIn"]),
        (Before, "", token("") + &plain, &["token-not-ready"], &["no URL yet"]),
        (Before, "", token("https://rancher.example.com/v3/import/{token}_c-7xk2p.yaml") + &plain, &["token-not-ready"], &["literal `{token}`"]),
        (Before, id, node("gk3-shop-pool-1", "", &[]), &["autopilot"], &["override is not enough"]),
        (Before, id, node("a", "eks.amazonaws.com/compute-type: fargate", &["eks.amazonaws.com/compute-type=fargate:NoSchedule"]), &["fargate-only"], &["Fargate profile"]),
        (Before, id, plain.replace("status: {", "status: {nodeInfo: {kubeletVersion: v1.29.3}, "), &["kubernetes-version"], &["1.34 to 1.36"]),
        (Before, id, namespace("labels: {pod-security.kubernetes.io/enforce: restricted}", "") + &plain, &["pod-security"], &["for you to approve"]),
        (Before, id, agent(FEATURES) + &in_system("v1", "Secret", "cattle-credentials-1a2b3c", "data: {namespace: Yy1vdGhlcg==}") + &plain, &["other-cluster"], &["error [", "`c-other`"]),
        (Before, id, agent(FEATURES) + &plain, &["other-cluster"], &["unsettled ["]),
        (Before, id, agent("").replace("rancher.example", "old.example") + &plain, &["other-server"], &["another Rancher"]),
        (Before, id, job("") + &plain, &["cleanup-job"], &["error [", "Job `default/cattle-cleanup-x7b2k`", "grep /cattle-cleanup- | xargs"]),
        (Before, id, object("v1", "Pod", "name: cattle-cleanup-x7b2k-9q, namespace: default", "status: {phase: Pending}") + &plain, &["cleanup-job"], &["Pod `default/"]),
        (Before, id, job("status: {conditions: [{type: Failed, status: 'True'}]}") + &plain, &[], &[]),
        (Before, id, in_system("v1", "Service", "rancher", "") + &plain, &["hosts-rancher"], &["--ignore hosts-rancher"]),
        (Before, id, namespace("", "status: {phase: Terminating}") + &holder + &plain, &["namespace-terminating"], &["App `old`", "wrangler.cattle.io/app", "app.catalog.cattle.io/old"]),
        (Before, id, hooks.clone() + &object("v1", "Namespace", "name: kube-system", "") + &object("v1", "Namespace", "name: default", "") + &plain, &["leftover-webhooks"], &["error [", "in this order"]),
        (Before, id, hooks.clone() + &object("v1", "Namespace", "name: default", "") + &object("v1", "Service", "name: kubernetes, namespace: default", "") + &plain, &["leftover-webhooks"], &["unsettled ["]),
        (Before, id, hooks + &plain, &["leftover-webhooks"], &["unsettled ["]),
        (Before, id, "NAME STATUS\na Ready".into(), &["nodes-unknown"], &["-o json"]),
    ]
}

#[rustfmt::skip]
fn after() -> Vec<Situation> {
    let running = pod("", "ready: true, state: {running: {}}");
    let killed = "ready: true, lastState: {terminated: {reason: OOMKilled}}";
    let resources = "overrideResourceRequirements: {requests: {cpu: 1}}";
    let added = format!("clusterAgentDeploymentCustomization: {{appendTolerations: [{{key: a, operator: Exists}}], {resources}}}");
    let applied = format!("{ACTIVE}, appliedClusterAgentDeploymentCustomization: {{{resources}}}");
    let upstream = format!("{ACTIVE}, aksStatus: {{upstreamSpec: {{kubernetesVersion: 1.35.0, tags: {{a: b}}, nodePools: [{{name: system}}, {{name: batch}}]}}}}");
    let fleet = object("fleet.cattle.io/v1alpha1", "Cluster", "name: edge, namespace: stores", "");
    let external = format!("{CAPI}, annotations: {{provisioning.cattle.io/externally-managed: 'true'}}");
    let refused = "conditions: [{type: Provisioned, status: 'False', message: 'Getting static credential is not allowed because this cluster is set to disable local accounts.'}]";
    let other = in_system("apps/v1", "Deployment", "other", "");
    let webhook = in_system("apps/v1", "Deployment", "rancher-webhook", "spec: {template: {spec: {containers: [{name: webhook}]}}}");
    let credentials = |owner: &str| in_system("v1", "Secret", "cattle-credentials-1a2b3c", &format!("data: {{namespace: '{owner}'}}"));
    vec![
        (After, "", management("", "", WAITING) + &running, &["undiagnosed"], &["unsettled [", "Created in Rancher", "Waiting for API", "logs -l app=cattle-cluster-agent"]),
        (After, "", running + "Waiting for API to be available", &["undiagnosed"], &["pod is running", " logs "]),
        (After, "", pod("", "state: {waiting: {reason: CrashLoopBackOff}}"), &["undiagnosed"], &["logs --previous"]),
        (After, "", management("", "", WAITING) + &other, &["agent-missing"], &["drover connect shop --context"]),
        (After, "", setting("system-default-registry", "harbor.example.com/docker.io") + &agent(FEATURES) + &webhook, &["agent-image"], &["harbor.example.com/docker.io/rancher/rancher-agent:v2.15.0"]),
        (After, "", setting("server-url", "https://new.example.com") + &agent(FEATURES), &["other-server"], &["left behind"]),
        (After, "", setting("cacerts", "new") + &agent("{name: CATTLE_CA_CHECKSUM, value: 0a1b}"), &["ca-checksum"], &["`0a1b`", "stale"]),
        (After, "", setting("agent-tls-mode", "strict") + &agent(&format!("{FEATURES}, {{name: STRICT_VERIFY, value: 'false'}}")) + &webhook, &["tls-mode"], &["strict"]),
        (After, "", management("", "clusterAgentDeploymentCustomization: {appendTolerations: [{value: a}]}", WAITING), &["invalid-setting"], &["appendTolerations"]),
        (After, "", management("", "clusterAgentDeploymentCustomization: {appendTolerations: [{value: a}]}", LOST), &["invalid-setting", "undiagnosed"], &["It is not Active"]),
        (After, "", management("deletionTimestamp: '2027-01-02T09:39:41Z'", "", LOST) + &agent(""), &["removing"], &["Wait until it is gone"]),
        (After, "", management("", "", &format!("{ACTIVE}, appliedAgentEnvVars: []")) + &agent(&format!("{FEATURES}, {{name: HTTPS_PROXY, value: 'http://127.0.0.1:9'}}")), &["agent-proxy"], &["`HTTPS_PROXY` is not", "force.deploy=true"]),
        (After, "", pod("limits: {memory: 256Mi}", killed), &["out-of-memory"], &["`256Mi`, is too low", "no one limit", "memory: 512Mi"]),
        (After, "", pod("", killed), &["out-of-memory"], &["its node ran out"]),
        (After, "", management("", &added, &applied), &["not-applied"], &["saved but not applied", "c-7xk2p io.cattle.agent.force.deploy"]),
        (After, "", management("", "", LOST) + &agent(""), &["bootstrap-reapplied"], &["force.deploy=true"]),
        (After, "", management("", "", ACTIVE) + &agent(FEATURES) + &credentials(""), &["bootstrap-reapplied"], &["warning [", "manifest's token", "force.deploy=true"]),
        (After, "", management("", "", ACTIVE) + &agent(FEATURES).replace("cattle-credentials-1a2b3c", "drover-credentials"), &["bootstrap-reapplied"], &["warning ["]),
        (After, "", management("", "", ACTIVE) + &agent(FEATURES) + &credentials("Yy03eGsycA=="), &[], &[]),
        // Drover's manifest has the features too, so they do not show that an agent has connected.
        (After, "", agent(FEATURES), &["undiagnosed"], &["Nothing shows that the agent is connected"]),
        (After, "", management("", "", WAITING) + &agent(FEATURES), &["undiagnosed"], &["It is not Active"]),
        (After, "", management("", "", WAITING) + &agent(FEATURES) + &webhook, &["other-cluster"], &["has connected"]),
        (After, "", agent(FEATURES) + &webhook, &[], &[]),
        (After, "", management("", AKS, &upstream), &["cloud-drift"; 2], &["lacks: `batch`", "1.34.1", "1.35.0", "aksConfig.nodePools"]),
        (After, "", management("", "aksConfig: {imported: true}", refused), &["aks-local-accounts"], &["Leave them disabled", "`import`"]),
        (After, "", management(CAPI, "fleetWorkspaceName: fleet-default", ACTIVE) + &fleet, &["fleet-owner"], &["two Fleet clusters"]),
        (After, "", management(&external, "", ACTIVE) + &fleet.replace("edge", "other"), &["fleet-owner"], &["no Fleet cluster"]),
        (After, "", management(&external, "", ACTIVE), &["fleet-owner"], &["unsettled ["]),
        (After, "", management("", "", ACTIVE) + &agent(FEATURES).replace("rancher/rancher-agent:v2.15.0", "docker.io/rancher/rancher-agent:v2.15.0@sha256:0a1b") + &setting("server-version", "v2.15.0"), &[], &[]),
        (After, "", management("", "", ACTIVE) + "shop 3m Warning Failed pod/web-1 Failed to pull image web: not found", &[], &[]),
        (After, "", management("", "", ACTIVE) + "level=error msg=\"pods web is forbidden: violates PodSecurity\"", &[], &[]),
        (After, "", management("", "", ACTIVE) + "level=error msg=\"git fetch: The requested URL returned error: 503\"", &[], &[]),
    ]
}

#[rustfmt::skip]
fn messages() -> Vec<Situation> {
    let fatal = |message: &str| format!("time=\"2026-03-02T09:21:48Z\" level=fatal msg=\"{message}\"");
    let dial = |error| tunnel("Empty dialer response", error);
    let pull = |why: &str| event("Pod", &format!("Failed to pull image \"rancher/rancher-agent:v2.15.0\": {why}"));
    let rows: Vec<(String, &[&str], &[&str])> = vec![
        (ping("Could not resolve host: rancher.example.com"), &["dns"], &["cluster's DNS"]),
        (dial("dial tcp: lookup rancher.example.com on 10.43.0.10:53: read udp: i/o timeout"), &["dns"], &[]),
        (ping("Failed to connect to rancher.example.com port 443: Connection refused"), &["connection-refused"], &[]),
        (ping("Failed to connect to rancher.example.com port 443 after 130000 ms: Connection timed out"), &["connection-timeout"], &[]),
        (ping("Failed to connect to rancher.example.com port 443 after 131072 ms: Couldn't connect to server"), &["connection-timeout"], &[]),
        (ping("Failed to connect to rancher.example.com port 443 after 3 ms: Couldn't connect to server"), &["connection-refused"], &[]),
        (dial("dial tcp 10.0.0.9:443: connect: no route to host"), &["no-route"], &[]),
        (ping("Could not resolve proxy: proxy.example.com"), &["http-proxy"], &["If the cluster is disconnected", "--print | kubectl"]),
        (ping("Failed to connect to proxy.example.com port 3128 after 2 ms: Couldn't connect to server"), &["http-proxy"], &[]),
        (fatal("Get https://10.43.0.1:443/version: x509: certificate signed by unknown authority"), &["agent-crash"], &[]),
        (ping("The requested URL returned error: 503"), &["rancher-unavailable"], &[]),
        (handshake("400 Bad Request", "cluster not found"), &["websocket"], &["knows no cluster"]),
        (handshake("400 Bad Request", "Error during upgrade for host"), &["websocket"], &["WebSocket headers"]),
        (handshake("401 Unauthorized", "failed authentication"), &["websocket"], &["does not accept"]),
        (handshake("403 Forbidden", "<html>"), &["websocket"], &["firewall"]),
        (handshake("502 Bad Gateway", "<html>"), &["rancher-unavailable"], &[]),
        (handshake("418 Teapot", ""), &["tunnel"], &["unsettled [", "418"]),
        (ping("Could not resolve host: x") + "INFO: https://rancher.example.com/ping is accessible\n" + &dial("connection refused"), &["connection-refused"], &[]),
        (dial("i/o timeout") + "level=info msg=\"Connecting to proxy\"", &["connection-timeout"], &["unsettled ["]),
        ("level=error msg=\"Strict CA verification is enabled but encountered error finding root CA\"".into(), &["strict-without-ca"], &["system-store"]),
        ("ERROR: Configured cacerts checksum (0a1b) does not match given --ca-checksum (2c3d)".into(), &["ca-checksum"], &["0a1b", "2c3d", "is stale"]),
        ("ERROR: Value from https://r/v3/settings/cacerts does not look like an x509 certificate ()".into(), &["invalid-cacerts"], &[]),
        (fatal("Certificate chain is not complete, please check"), &["certificate-authority"], &[]),
        (fatal("Server certificate is not valid, please check"), &["certificate-dates"], &[]),
        (fatal("Get https://r: x509: certificate is valid for ingress.local, not r"), &["certificate-name"], &[]),
        (fatal("something new"), &["agent-crash"], &["unsettled ["]),
        ("Error from server: [denied by autogke-node-affinity-selector-limitation] beta.kubernetes.io/os".into(), &["autopilot"], &["not enough"]),
        (event("ReplicaSet", "Error creating: pods \"x\" is forbidden: violates PodSecurity \"restricted:latest\""), &["pod-security"], &["enforce=privileged"]),
        (event("ReplicaSet", "pods \"cattle-cluster-agent-x\" is forbidden: exceeded quota: compute"), &["admission"], &[]),
        (pull("401 Unauthorized"), &["image-pull"], &["wants a login"]),
        (pull("not found"), &["image-pull"], &["does not have"]),
        (pod("", "state: {waiting: {reason: ImagePullBackOff}}"), &["image-pull"], &["unsettled ["]),
        (event("Pod", "Failed to create pod sandbox: no IP addresses"), &["pod-network"], &[]),
        (event("Pod", "MountVolume.SetUp failed for volume: secret \"cattle-credentials-1\" not found"), &["credentials-missing"], &[]),
        (event("Pod", "0/3 nodes are available: 3 node(s) had untolerated taint"), &["unschedulable"], &["unsettled ["]),
    ];
    rows.into_iter().map(|(evidence, rules, says)| (After, "", evidence, rules, says)).collect()
}

#[test]
fn each_situation_has_its_finding_and_each_rule_a_situation() {
    let (mut unused, mut faults) = (rule_ids(), Vec::new());
    for (question, cluster, evidence, expected, says) in [before(), after(), messages()].concat() {
        let report = report(question, cluster, &evidence);
        let text = report.to_text();
        if rules(&report) != expected || !says.iter().all(|fragment| text.contains(fragment)) {
            faults.push(format!("expected {expected:?} saying {says:?} for:\n{evidence}\n{text}"));
        }
        unused.retain(|rule| !expected.contains(rule));
    }
    assert!(faults.is_empty(), "{}", faults.join("\n=====\n"));
    assert_eq!(unused, [""; 0]);
}

#[test]
fn a_wrapped_log_has_the_findings_of_the_whole_one() {
    let as_terminal = |line: &str, width: usize| -> Vec<String> {
        line.chars().collect::<Vec<_>>().chunks(width).map(String::from_iter).collect()
    };
    let as_email = |line: &str, width: usize| {
        let mut lines = Vec::<String>::new();
        for word in line.split(' ') {
            match lines.last_mut().filter(|last| last.len() + word.len() < width) {
                Some(last) => *last += &format!(" {word}"),
                None => lines.push(word.into()),
            }
        }
        lines
    };
    let logs =
        messages().into_iter().filter(|row| ["time=", "level=", "ERROR:"].iter().any(|start| row.2.starts_with(start)));
    let mut faults = Vec::new();
    for (.., log, expected, _) in logs {
        let terminals = (60..=132).map(|width| log.lines().flat_map(|line| as_terminal(line, width)).collect());
        let emails = [72, 76, 78].map(|width| log.lines().flat_map(|line| as_email(line, width)).collect::<Vec<_>>());
        for lines in terminals.chain(emails) {
            let pasted = format!("$ kubectl logs agent\n{}\nme@laptop:~$ ", lines.join("\n"));
            let report = report(After, "", &pasted);
            if rules(&report) != expected || report.to_text().contains("laptop") {
                faults.push(format!("expected {expected:?}, not {:?}, for:\n{pasted}", rules(&report)));
            }
        }
    }
    assert!(faults.is_empty(), "{}", faults.join("\n=====\n"));
}

#[test]
fn a_failed_handshake_gets_no_advice_on_http_proxies() {
    for status in ["400 Bad Request", "403 Forbidden", "502 Bad Gateway", "200 OK"] {
        let finding = report(After, "", &handshake(status, "")).findings.remove(0);
        assert!(!format!("{} {}", finding.cause, finding.next).to_lowercase().contains("proxy"), "{finding:?}");
    }
}

#[test]
fn a_toleration_with_no_key_needs_exists() {
    assert!(file("v2.15.0", "clusterAgent: {appendTolerations: [{effect: NoSchedule}]}").validate().is_err());
}

#[test]
fn an_old_pod_that_is_connected_does_not_hide_why_the_new_one_fails() {
    let refused = ping("Failed to connect to 127.0.0.1 port 9 after 0 ms: Couldn't connect to server");
    for (container, expected) in
        [("state: {waiting: {reason: CrashLoopBackOff}}", &["http-proxy"][..]), ("ready: true", &[])]
    {
        let objects = node("a", "", &[]) + &management("", "", ACTIVE) + &agent(FEATURES) + &pod("", container);
        let mut snapshot = Snapshot::default();
        for evidence in [&objects, &refused, "level=info msg=\"Connected to proxy\"\n"] {
            snapshot.read(evidence).unwrap();
        }
        assert_eq!(rules(&run(After, &snapshot, Known::default())), expected, "{container}");
    }
}

#[test]
fn healthy_clusters_give_no_finding() {
    let recovered = ping("Could not resolve host: rancher.example.com")
        + &handshake("502 Bad Gateway", "")
        + "level=error msg=\"unable to read CA file from /etc/kubernetes/ssl/certs/serverca: no such file\"\n\
           level=info msg=\"Connecting to proxy\"\nlevel=info msg=\"Starting /v1, Kind=Service controller\"\n\
           level=error msg=\"error syncing cattle-system/a: admission webhook b denied the request\"\n\
           level=error msg=\"Failed to read API for groups metrics.k8s.io: dial tcp 10.43.2.1:443: connection refused\"\n";
    let running = agent(FEATURES) + &pod("", "ready: true") + &event("Pod", "0/1 nodes are available") + &recovered;
    let role = "node-role.kubernetes.io/control-plane";
    let worker = node("worker", "", &[]);
    let layouts = [
        node("k3s", &format!("{role}: 'true'"), &[]),
        node("kubeadm", &format!("{role}: ''"), &[&format!("{role}:NoSchedule")]) + &worker,
        node("rke2", &format!("{role}: 'true'"), &["CriticalAddonsOnly=true:NoExecute"]) + &worker,
        node("all-spot", "eks.amazonaws.com/capacityType: SPOT", &[]),
        node("linux", "", &["cattle.io/os=linux:PreferNoSchedule"]) + &node("win", "", &[]).replace("linux", "windows"),
        node(
            "fargate",
            "eks.amazonaws.com/compute-type: fargate",
            &["eks.amazonaws.com/compute-type=fargate:NoSchedule"],
        ) + &worker,
    ];
    let upstream = format!(
        "{ACTIVE}, aksStatus: {{upstreamSpec: {{kubernetesVersion: 1.34.1, nodePools: [{{name: system, count: 3}}]}}}}"
    );
    for nodes in &layouts {
        assert_eq!(report(Before, "id: c-7xk2p", nodes).findings, []);
        for rancher in [String::new(), management("", "", ACTIVE), management("", AKS, &upstream)] {
            assert_eq!(report(After, "", &format!("{nodes}{rancher}{running}")).findings, []);
        }
    }
}
