//! The checks, from pasted text to findings.

mod dumps;
mod evidence;
mod placement;
mod secrets;
mod situations;

use drover_core::check::{Known, Question, Report, Snapshot, run};
use drover_model::draft::Draft;

/// The report on `evidence`. `cluster` is the rest of a cluster's line in a cluster file; empty for no file.
fn report(question: Question, cluster: &str, evidence: &str) -> Report {
    report_for("v2.15.0", question, cluster, evidence)
}

fn report_for(version: &str, question: Question, cluster: &str, evidence: &str) -> Report {
    let mut snapshot = Snapshot::default();
    snapshot.read(evidence).unwrap();
    if cluster.is_empty() {
        return run(question, &snapshot, Known::default());
    }
    let inventory = file(version, cluster).validate().unwrap();
    let known = Known { server: Some(inventory.server()), cluster: inventory.clusters().first(), ..Known::default() };
    run(question, &snapshot, known)
}

fn file(version: &str, cluster: &str) -> Draft {
    let rancher = format!(
        "{{url: 'https://rancher.example.com', version: {version}, settings: {{agent-tls-mode: system-store}}}}"
    );
    Draft::parse(&format!("version: 1\nrancher: {rancher}\nclusters: [{{name: shop, route: import, {cluster}}}]"))
        .unwrap()
}

fn rules(report: &Report) -> Vec<&str> {
    report.findings.iter().map(|finding| finding.rule).collect()
}
