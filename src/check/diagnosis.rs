//! What is wrong with a cluster that Rancher has, from Rancher's tunnel and from what the user pastes.

use drover_core::{
    check::{self, DUMP_COMMAND, Known, LOG_COMMAND, Level, Question},
    status::timeline,
};
use drover_model::rancher::Observed;
use drover_ops::{Saved, diagnose};

use super::{Evidence, findings};
use crate::{
    connected::{Connection, Work},
    form::Form,
    ui::*,
};

/// Fills `evidence`, and does so again after anyone's edit and whenever the cluster reaches another stage.
pub fn diagnosis(
    evidence: Evidence,
    form: Option<Form>,
    latest: RwSignal<Observed>,
    saved: RwSignal<Option<Saved>>,
) -> View {
    let (connection, again) = (Connection::get(), Trigger::new());
    // The cluster as it was when its evidence was read, since a newer one would disagree with that.
    let seen = RwSignal::new(None::<Observed>);
    let stage =
        memo(move || timeline::stages(&latest.read()).into_iter().map(|stage| stage.detail + "\n").collect::<String>());
    let settings = memo(move || latest.read().draft());
    let work = Work::new(Box::new(move || {
        // A memo follows nothing until it is read.
        stage.with(|_| ());
        settings.with(|_| ());
        saved.track();
        again.track();
        let (rancher, cluster) = (connection.rancher(), latest.get_untracked());
        Box::pin(async move {
            let (cluster, snapshot) = diagnose::survey(&rancher, &cluster).await?;
            seen.set(Some(cluster));
            evidence.start_from(snapshot);
            Ok(())
        })
    }));
    let report = move || {
        let (rancher, seen) = (connection.rancher(), seen.get()?);
        let known = Known { server: Some(rancher.server()), observed: Some(&seen), ..Known::default() };
        let mut report = check::run(Question::After, &evidence.snapshot.read(), known);
        let all = report.findings.len();
        // The page follows a save in a place of its own.
        report.findings.retain(|finding| finding.rule != "not-applied" || finding.severity != Level::Unsettled);
        let is_behind = report.findings.len() < all;
        Some((report, is_behind))
    };
    let more = (
        evidence.input(&[DUMP_COMMAND, LOG_COMMAND]),
        div("", button("", "Read the cluster again", move || again.notify())),
        live(move || report().map(|(report, _)| findings::background(&report))),
    );
    // An agent that is still behind is no clean bill of health, though no rule has found the cause.
    let verdict = move || {
        let (report, is_behind) = report()?;
        Some(match report.findings.is_empty() && is_behind && saved.read().is_none() {
            true => muted("The checks found no fault. If an agent stays pending, add kubectl output or its log below."),
            false => findings::verdict(&report, form),
        })
    };
    let content = (
        work.view("Checking the cluster…"),
        live(verdict),
        fold("Add kubectl output or a log, or get a report", false, more),
    );
    el("section.stack.diagnosis", content).label("Checks")
}
