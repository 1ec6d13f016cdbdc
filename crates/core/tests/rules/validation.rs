//! What a cluster file may say. Kubernetes' own rules are checked against its API server, in the CLI's tests.

use drover_model::{
    server::{ServerUrl, certificate},
    version::{Capability, Version},
};

use crate::{CA, assert_refused, file, validate};

#[test]
fn refuses_clusters_that_rancher_would() {
    for (version, cluster, expected) in [
        ("2.15.0", "name: Shop, route: import", "name: `Shop` may hold only lower-case"),
        ("2.15.0", "name: local, route: import", "Rancher's own cluster"),
        ("2.15.0", "name: c-abcde, route: custom, kubernetesVersion: v1.33.5+k3s1", "for ids"),
        ("2.15.0", "name: a, route: imprt", "did you mean `import`?"),
        ("2.15.0", "name: a, route: import, id: shop", "not an id"),
        ("2.15.0", "name: a, route: import, token: abc", "secrets go in the secrets file"),
        ("2.15.0", "name: a, route: import, clusterAgent: {tolerations: []}", "did you mean `appendTolerations`?"),
        ("2.15.0", "name: a, route: import, labels: [a]", "must be a map, not a list"),
        ("2.15.0", "name: a, route: import, registry: {url: 'https://r.example.com'}", "write `r.example.com`"),
        ("2.15.0", "name: a, route: import, namespace: b", "belongs to route `capi`"),
        ("2.15.0", "name: a, route: register", "needs `eks`, `aks`, `gke` or `ack`"),
        (
            "2.15.0",
            "name: a, route: register, eks: {name: a, region: b, credential: 'c:d', nodeGroups: []}",
            "unknown key",
        ),
        (
            "2.15.0",
            "name: a, route: register, gke: {name: a, projectID: b, credential: 'c:d'}",
            "the region or the zone",
        ),
        ("2.15.0", "name: ab, route: custom, kubernetesVersion: v1.33.5", "RKE2 or K3s release"),
        (
            "2.15.0",
            "name: ab, route: custom, kubernetesVersion: v1.33.5+k3s1, fleetAgent: {appendTolerations: [{operator: Exists}]}",
            "without a key",
        ),
        ("2.15.0", "name: a, route: import, agentEnvVars: [{name: A}, {name: A}]", "set twice"),
        ("2.15.0", "name: a, route: import, webhook: {replicaCount: 0}", "at least 1"),
        (
            "2.15.0",
            "name: a, route: import, webhook: {podDisruptionBudget: {minAvailable: 1, maxUnavailable: 1}}",
            "exactly one",
        ),
        ("2.15.0", "name: a, route: import, webhook: {podDisruptionBudget: {minAvailable: 101%}}", "0% to 100%"),
        (
            "2.15.0",
            "name: a, route: import, clusterAgent: {schedulingCustomization: {priorityClass: {value: 1000000001}}}",
            "must be from",
        ),
        (
            "2.14.4",
            "name: a, route: import, webhook: {replicaCount: 2}",
            "needs Rancher 2.15.0 or later; this is v2.14.4",
        ),
        (
            "2.13.8",
            "name: a, route: import, fleetAgent: {schedulingCustomization: {priorityClass: {value: 1}}}",
            "2.14.0",
        ),
        ("2.10.12", "name: a, route: import, registry: {url: r.example.com}", "2.11.0"),
        ("2.9.3", "name: a, route: import", "supports Rancher 2.10"),
        ("2.10", "name: a, route: import", "`2.10` is not a full version"),
        ("2.15.0", "name: a, route: import}\n- {name: a, route: capi", "clusters[0] has this name too"),
    ] {
        assert_refused(validate(&file(version, cluster)), expected);
    }
}

#[test]
fn warns_of_what_is_valid_but_probably_not_meant() {
    for (version, settings, expected) in [
        (
            "2.15.0",
            "agentEnvVars: [{name: https_proxy, value: 'p:80'}, {name: NO_PROXY, value: '10.43.0.0/16,.local'}]",
            "lacks .svc, so",
        ),
        ("2.15.0", "agentEnvVars: [{name: A, value: 'https://me:secret@example.com'}]", "looks like a secret"),
        ("2.15.0", "clusterAgent: {overrideResourceRequirements: {limits: {memory: 512m}}}", "written Mi"),
    ] {
        let inventory = validate(&file(version, &format!("name: a, route: import, {settings}"))).unwrap();
        assert_refused(Err::<(), _>(inventory.warnings().clone()), expected);
    }
    let newer = validate(&file("2.99.1", "name: a, route: import")).unwrap().warnings().to_string();
    assert!(newer.contains("v2.99.1 is newer than Drover knows") && newer.contains("charts-image"), "{newer}");
}

#[test]
fn server_addresses() {
    for text in [
        "https://r.example.com",
        "r.example.com/",
        " https://r.example.com/dashboard/c/_/manager#x ",
        "HTTPS://r.example.com/v3",
    ] {
        assert_eq!(text.parse::<ServerUrl>().unwrap().as_str(), "https://r.example.com");
    }
    let loopback = [
        "localhost:9443",
        "LOCALHOST.",
        "r.localhost",
        "127.8.0.1",
        "127.1",
        "0.0.0.0",
        "[::1]:443",
        "[::ffff:127.0.0.1]",
    ];
    let others = [
        ("http://r", "https://"),
        ("r/rancher", "under a path"),
        ("me:pw@r", "password"),
        ("r:99999", "port"),
        ("a b", "not a web"),
    ];
    for (text, expected) in loopback.map(|host| (host, "loopback")).into_iter().chain(others) {
        let message = text.parse::<ServerUrl>().unwrap_err();
        assert!(message.contains(expected), "{text}: {message}");
    }
}

#[test]
fn certificates() {
    let lines: Vec<&str> = CA.lines().collect();
    for (text, expected) in [
        (format!("{CA}{}", CA.replace("CERTIFICATE", "EC PRIVATE KEY")), "private key"),
        (lines[..lines.len() - 1].join("\n"), "whole"),
        ([&lines[..2], &lines[3..]].concat().join("\n"), "a line of it is missing"),
        (lines.join(" "), "cacerts: |"),
    ] {
        let message = certificate::check(&text).unwrap_err();
        assert!(message.contains(expected), "{message}");
    }
    for pasted in [
        CA.replace('\n', "\r\n"),
        CA.replace('\n', "\r"),
        format!("\n  {}", CA.replace('\n', "\n  ")),
        format!("{{\"id\": \"cacerts\", \"value\": {:?}}}", CA.trim()),
    ] {
        assert_eq!(certificate::checksum(&certificate::from_pasted(&pasted)), certificate::checksum(CA));
    }
    let stated = |checksum: &str| validate(&file(&format!("2.15.0, caChecksum: {checksum}"), "name: a, route: import"));
    assert!(stated(&certificate::checksum(CA).to_uppercase()).is_ok());
    assert_refused(stated(&"ab".repeat(32)), "does not match the certificate");
}

#[test]
fn a_backported_change_follows_each_release_line() {
    let has = |version: &str| version.parse::<Version>().unwrap().has(Capability::NamedCredentials);
    let versions = ["2.10.4", "2.10.5", "2.11.0", "2.11.0-rc3", "2.11.1", "2.11-1a2b3c-head", "2.12.0", "3.0.0"];
    assert_eq!(versions.map(has), [false, true, false, false, true, true, true, true]);
}
