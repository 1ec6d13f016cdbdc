//! Draws findings and reports, whichever rule they come from.

use drover_core::check::{Finding, Fix, Level, Placed, Report};
use drover_model::draft::Draft;

use crate::{browser, form::Form, ui::*};

/// The findings. With a `form`, whose first cluster they are about, their fixes can be accepted.
pub fn findings(list: &[Finding], form: Option<Form>) -> View {
    let finding = |Finding { severity, seen, cause, next, command: text, fix, .. }: &Finding| {
        let tone = match severity {
            Level::Error => "error",
            Level::Warning => "warning",
            Level::Unsettled => "info",
        };
        let parts = vec![
            el("p", (badge(tone, &sentence(severity.title())), " ", el("b", prose(seen)))),
            paragraph("", cause),
            paragraph("", next),
            when(!text.is_empty(), || command(text)),
            fix.clone().map(|fix| offer(fix, form)).into(),
        ];
        div("", parts).class(&format!("banner stack finding {tone}")).group("Finding")
    };
    each(list, finding)
}

/// A report's findings, or that it has none.
pub fn verdict(report: &Report, form: Option<Form>) -> View {
    match report.unchecked.len() {
        _ if !report.findings.is_empty() => findings(&report.findings, form),
        0 => banner("success", "No findings."),
        unchecked => {
            banner("info", format!("No findings. The report lists {} that could not run.", count(unchecked, "check")))
        }
    }
}

/// The rest of a report, with the way to a ticket.
pub fn background(report: &Report) -> View {
    let list = |title, lines: &[String]| {
        let lines: Vec<&str> = lines.iter().map(String::as_str).collect();
        when(!lines.is_empty(), || fold(title, false, bullets(&lines)))
    };
    let ticket = report.to_ticket();
    let placed = placement(&report.placement, None);
    let download = button("", "Download a report", move || browser::download("drover-report.txt", ticket.as_bytes()));
    vec![
        when(!report.placement.is_empty(), || fold("Where the pods can run", false, placed)),
        list("Images to mirror", &report.images),
        list("Fields that Rancher enforces in the cloud", &report.managed),
        list("Not checked", &report.unchecked),
        div("actions", (download, hint("For a ticket, with secrets removed."))),
    ]
    .into()
}

/// On how many nodes each pod can run, and why. With `only`, it gives the reasons for just the pod of that name.
pub fn placement(list: &[Placed], only: Option<&str>) -> View {
    let (mut badges, mut reasons) = (Vec::new(), Vec::new());
    for placed in list {
        badges.push(badge(if placed.fits.is_empty() { "error" } else { "success" }, &placed.summary()));
        if only.is_none_or(|pod| pod == placed.pod) {
            reasons.extend(placed.details().iter().map(|line| format!("`{}`: {line}", placed.pod)));
        }
    }
    let reasons = bullets(&reasons.iter().map(String::as_str).collect::<Vec<_>>());
    (div("actions", badges), reasons).into()
}

fn offer(fix: Fix, form: Option<Form>) -> View {
    let (text, notices) = (fix.to_yaml(), Notices::get());
    let accept = form.map(|Form { document, .. }| {
        let accept = move || {
            let before = document.get_untracked();
            document.update(|draft| fix.apply(draft, &Draft::cluster_path(0)));
            notices
                .offer_undo("The fix is in the form, and not saved yet.", move || _ = document.try_set(before.clone()));
        };
        div("", button("", "Use this fix", accept))
    });
    (code("Fix", constant(text)), accept).into()
}
