//! The commands with dumps alone.

use serde_json::{Value, json};

use crate::{Drover, RANCHER};

#[test]
fn check_reads_what_powershell_saves_and_its_fix_ends_the_finding() {
    let drover = Drover::offline();
    let dump = "PS> kubectl get node a -o yaml\r\napiVersion: v1\r\nkind: Node\r\nmetadata: {name: a, labels: {kubernetes.io/os: linux}}\r\n\
                spec: {taints: [{key: dedicated, value: platform, effect: NoSchedule}]}\r\n";
    drover.write("nodes", format!("\u{feff}{dump}").encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>());
    let mut cluster = json!({"name": "shop", "route": "import"});
    let describe =
        |cluster: &Value| drover.write("clusters.yaml", format!("version: 1\n{RANCHER}\nclusters: [{cluster}]"));
    describe(&cluster);
    let result: Value =
        serde_json::from_str(&drover.run("check clusters.yaml --from nodes -o json").is(1, "4 findings").out).unwrap();
    for finding in result["findings"].as_array().unwrap() {
        assert!(["rule", "severity", "seen", "cause", "next"].iter().all(|key| finding[key].is_string()));
        cluster.as_object_mut().unwrap().extend(finding["fix"].as_object().cloned().unwrap_or_default());
    }
    describe(&cluster);
    drover.run("check clusters.yaml --from nodes").is(1, "Helm operations: no node").is(1, "1 finding\n");
    drover.run("check clusters.yaml --from nodes --ignore no-node").is(0, "Cluster agent: 1 of 1 node");
}

#[test]
fn doctor_writes_a_ticket_without_secrets() {
    let drover = Drover::offline();
    drover.write("log", "level=info msg=\"Connecting to wss://r/v3/connect with token starting with bcdfghjkl\"\n\
                         level=error msg=\"Failed to connect to proxy. Empty dialer response\" error=\"connection refused\"\n");
    drover.run("doctor --from log --report ticket.txt").is(1, "[connection-refused]");
    let ticket = std::fs::read_to_string(drover.folder.path().join("ticket.txt")).unwrap();
    assert!(ticket.contains("with token starting with •") && !ticket.contains("bcdfghjkl"), "{ticket}");
}

#[test]
fn wrong_calls_and_bad_dumps_are_refused() {
    let drover = Drover::offline();
    drover.run("check").is(2, "--from DUMP");
    drover.run("check --from a --context b").is(2, "cannot be used with");
    drover.run("check - --from -").is(2, "standard input");
    drover.run("check --from a --ignore nonsense").is(2, "nonsense");
    drover.run("doctor").is(2, "RANCHER_URL");
    drover.run("doctor --from absent").is(1, "cannot read absent");
    std::fs::File::create(drover.folder.path().join("huge")).unwrap().set_len((512 << 20) + 1).unwrap();
    drover.run("check --from huge").is(1, "512 MiB");
    drover.write(
        "clusters.yaml",
        format!("version: 1\n{RANCHER}\nclusters: [{{name: a, route: import}}]")
            .replace("rancher.example.com", "localhost:9443"),
    );
    drover.run("check clusters.yaml --from absent").is(1, "dial its own pod");
}
