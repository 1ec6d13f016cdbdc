//! The answer for one cluster, as data and as text for a terminal or a ticket.

use drover_model::{
    file::{Cluster, proxy},
    secret::{scrub, variable},
    text::shell_word,
};
use serde::Serialize;

use super::{Case, Finding, Placed, Question, rules::cloud, snapshot::ALL_PODS};
use crate::render;

/// How many of a log's last lines a ticket gets.
const TICKET_LINES: usize = 40;

/// What the rules made of one cluster.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct Report {
    /// The cluster's name; empty if it is not known.
    pub name: String,
    /// What is, or may be, wrong.
    pub findings: Vec<Finding>,
    /// Where each of Rancher's pods can run.
    pub placement: Vec<Placed>,
    /// The images that the cluster must be able to pull.
    pub images: Vec<String>,
    /// The fields of a cloud cluster that Rancher enforces.
    pub managed: Vec<String>,
    /// What could not be checked, and why.
    pub unchecked: Vec<String>,
    /// Whether some of the evidence was asked for and could not be read.
    #[serde(skip)]
    pub is_incomplete: bool,
    /// Versions and the end of each log, for a ticket.
    #[serde(skip)]
    background: Vec<String>,
}

impl Report {
    pub(super) fn new(case: &Case<'_>, findings: Vec<Finding>) -> Self {
        let mut report = Self {
            name: scrub(case.name()),
            findings: finish(case, findings),
            placement: case.trials.iter().map(|trial| trial.placed()).collect(),
            unchecked: unchecked(case),
            is_incomplete: !case.snapshot.gaps.is_empty(),
            ..Self::default()
        };
        if case.question != Question::Placement {
            (report.managed, report.background) = (cloud::managed(case), background(case));
        }
        if case.question == Question::Before && case.knows_version {
            report.images = images(case);
        }
        report
    }

    /// The report for a terminal.
    pub fn to_text(&self) -> String {
        let mut text: String = self.findings.iter().map(Finding::to_text).collect();
        let placement = self.placement.iter().flat_map(|placed| {
            [placed.summary()].into_iter().chain(placed.details().into_iter().map(|line| format!("  {line}")))
        });
        section(&mut text, "Where the pods can run", &placement.collect::<Vec<_>>());
        section(&mut text, "Images to mirror", &self.images);
        section(&mut text, "Fields that Rancher enforces in the cloud", &self.managed);
        section(&mut text, "Not checked", &self.unchecked);
        match (self.findings.is_empty(), self.unchecked.is_empty()) {
            (true, true) => text + "No findings.\n",
            (true, false) => text + "No findings in what was checked.\n",
            (false, _) => text,
        }
    }

    /// The report with versions and the end of each log, to paste into a ticket.
    pub fn to_ticket(&self) -> String {
        // A fix repeats a whole setting, and any variable in it may be a secret.
        let mut report = self.clone();
        report.findings.iter_mut().for_each(|finding| finding.fix = None);
        let mut text = format!("Drover {} report\n\n{}\n", env!("CARGO_PKG_VERSION"), report.to_text().trim_end());
        text.push('\n');
        section(&mut text, "Background, with secrets removed", &self.background);
        text
    }
}

impl Finding {
    /// The finding as a paragraph for a terminal.
    pub fn to_text(&self) -> String {
        let Self { rule, seen, cause, next, .. } = self;
        let indented = |text: &str| text.lines().map(|line| format!("    {line}\n")).collect::<String>();
        let fix = self.fix.as_ref().map(|fix| format!("  fix, under the cluster:\n{}", indented(&fix.to_yaml())));
        let (severity, command, fix) = (self.severity.title(), indented(&self.command), fix.unwrap_or_default());
        format!("{severity} [{rule}]: {seen}\n  cause: {cause}\n  next: {next}\n{command}{fix}\n")
    }
}

/// Removes secrets from the findings, and writes the cluster's name and id into their commands.
pub(super) fn finish(case: &Case<'_>, mut findings: Vec<Finding>) -> Vec<Finding> {
    for finding in &mut findings {
        [&mut finding.seen, &mut finding.cause, &mut finding.next].into_iter().for_each(|text| *text = scrub(text));
        for (placeholder, value) in [("CLUSTER_NAME", case.name()), ("CLUSTER_ID", case.id())] {
            if !value.is_empty() {
                finding.command = finding.command.replace(placeholder, &shell_word(value));
            }
        }
        finding.command = finding.command.replace(|c: char| c.is_control() && c != '\n', " ");
    }
    findings
}

fn section(text: &mut String, title: &str, lines: &[String]) {
    if !lines.is_empty() {
        *text += &format!("{title}:\n  {}\n\n", lines.join("\n  "));
    }
}

fn unchecked(case: &Case<'_>) -> Vec<String> {
    let (snapshot, is_placed) = (case.snapshot, !case.trials.is_empty());
    let is_after = case.question == Question::After;
    let is_before = case.question == Question::Before;
    let variables = case.cluster.as_ref().map_or(&[][..], Cluster::env_vars);
    let has_proxy =
        variables.iter().any(|entry| variable::names_proxy(&entry.name) && !proxy::value_of(entry).is_empty());
    let notes = [
        (is_placed && !snapshot.has(ALL_PODS), "Free capacity: other pods were not seen, so nodes count as empty."),
        (is_placed && !case.knows_version, "Rancher's version is not known, so the newest one's defaults are used."),
        (is_after && case.observed.is_none(), "What Rancher believes: its cluster object was not seen."),
        (
            case.question == Question::Before && !snapshot.has("Namespace"),
            "Pod Security and leftovers of an earlier Rancher: namespaces were not seen.",
        ),
        (is_before, "The way to Rancher: its name, its certificate and any firewall were not tried from the cluster."),
        (is_before && has_proxy, "The proxy: its address and its login were not tried."),
        (is_before, "Pulling the images: the registry was not tried from the cluster."),
    ];
    let malformed = case.malformed.iter().map(|fault| scrub(&format!("{fault}.")));
    let notes = notes.into_iter().filter(|(holds, _)| *holds).map(|(_, note)| note.into());
    snapshot
        .gaps
        .iter()
        .filter(|_| case.question != Question::Placement)
        .map(|gap| scrub(gap))
        .chain(malformed)
        .chain(notes)
        .collect()
}

fn images(case: &Case<'_>) -> Vec<String> {
    let cluster = case.cluster.clone().unwrap_or_default();
    let registry = render::pull_secret::registry(&case.server, &cluster).trim_end_matches('/');
    let prefix = if registry.is_empty() { String::new() } else { format!("{registry}/") };
    let image = |name: &str, setting: &str| {
        // A chart's version ends with that of its program, as in `110.0.0+up0.16.0`.
        match case.snapshot.setting(setting).unwrap_or_default() {
            "" => format!("{prefix}rancher/{name} (Rancher's setting `{setting}` has the tag)"),
            whole if name == "shell" => format!("{prefix}{whole}"),
            chart => format!("{prefix}rancher/{name}:v{}", chart.rsplit("+up").next().unwrap_or(chart)),
        }
    };
    let mut images = vec![render::agent::image(&case.server, &cluster)];
    images.extend(cluster.agent_image_override.clone());
    images.extend(render::agent::charts_image(&case.server, &cluster));
    images.extend([
        image("fleet-agent", "fleet-version"),
        image("rancher-webhook", "rancher-webhook-version"),
        image("shell", "shell-image"),
    ]);
    images
}

fn background(case: &Case<'_>) -> Vec<String> {
    let version = if case.knows_version { case.server.version.to_string() } else { String::new() };
    let facts = [
        ("Cluster", case.name()),
        ("Id", case.id()),
        ("Kind", case.kind().map_or("", |kind| kind.title())),
        ("Rancher", &version),
        ("Server URL", case.url().unwrap_or_default()),
        ("Agent image", case.agent().string("image")),
    ];
    let mut lines: Vec<String> = facts
        .iter()
        .filter(|(_, value)| !value.is_empty())
        .map(|(name, value)| scrub(&format!("{name}: {value}")))
        .collect();
    for log in &case.snapshot.logs {
        // Anything else that was pasted may be a secret in a form that cannot be told.
        let is_logged = |line: &&String| ["level=", "INFO:", "WARN:", "ERROR:"].iter().any(|mark| line.contains(mark));
        let logged: Vec<&String> = log.iter().filter(is_logged).collect();
        lines.extend(logged[logged.len().saturating_sub(TICKET_LINES)..].iter().map(|line| scrub(line)));
    }
    lines
}
