//! Shows a change, with what it restarts and risks, and makes it when the user says so.

use drover_core::{
    check::Finding,
    diff::Line,
    plan::{Change, Risk},
};
use drover_model::record::State;
use drover_ops::{
    Blocker, Consents, Error, Rancher, Saved,
    change::{self, Choices, Outcome},
};

use super::{Connection, conflict::conflict_view, failure};
use crate::{check::findings, ui::*};

/// The save that is under way, or whose end is not known.
#[derive(Clone, Copy, Default)]
pub struct Saving {
    /// While it is set, the form must hold still.
    pub is_running: RwSignal<bool>,
    /// The change that Rancher may have, though it was not seen to.
    pub unconfirmed: RwSignal<Option<Change>>,
    /// Whether the cluster has been read since then, and lacked it. A write that is slow may still arrive.
    pub is_absent: RwSignal<bool>,
}

/// What the checks of the last try have found, and what the user has agreed to. It all belongs to one change.
#[derive(Clone, Copy, Default)]
struct Attempt {
    error: RwSignal<Option<Error>>,
    stranded: RwSignal<Vec<Finding>>,
    /// The severe risks that the checks added to the change's own.
    risks: RwSignal<Vec<String>>,
    accepts_risks: RwSignal<bool>,
    allows_no_node: RwSignal<bool>,
}

/// `change` is nothing while the form has errors, and `last` is the last save unless the form has been edited since.
pub fn review(
    change: Memo<Option<Change>>,
    last: Memo<Option<Saved>>,
    on_saved: Callback<Saved>,
    saving: Saving,
) -> View {
    let (connection, notices, attempt) = (Connection::get(), Notices::get(), Attempt::default());
    let undo = memo(move || last.get()?.undo);
    effect(move || {
        change.with(|_| ());
        undo.with(|_| ());
        attempt.reset();
    });
    // A write is not tied to this page: leaving must not cut it in half.
    let save = Callback::new(move |change: Change| {
        if saving.is_running.get_untracked() {
            return;
        }
        let rancher = connection.rancher();
        saving.is_running.set(true);
        attempt.error.set(None);
        let in_doubt = saving.unconfirmed.try_update(|unconfirmed| unconfirmed.replace(change.clone())).flatten();
        spawn_local(async move {
            match attempt.run(&rancher, &change, notices).await {
                Ok(Some(outcome)) => conclude(outcome, attempt, saving, on_saved),
                held => {
                    attempt.error.try_set(held.err());
                    saving.unconfirmed.try_set(in_doubt);
                }
            }
            saving.is_running.try_set(false);
        });
    });
    let summary = move || match (change.get(), last.get()) {
        (Some(change), _) if !change.is_empty() => describe(&change, &change.diff()),
        (_, Some(Saved { undo: Some(undo), .. })) => {
            let (done, next) = match undo.is_undo() {
                true => ("Saved.", "Undoing it would change:"),
                false => ("The last save is taken back.", "Making it again would change:"),
            };
            (banner("success", done), muted(next), describe(&undo, &undo.diff())).into()
        }
        (_, Some(_)) => banner("info", "Nothing was saved. The form shows what Rancher has."),
        (Some(_), None) => muted("No changes. Your edits appear here before anything is saved."),
        (None, None) => muted("Fix the problems above to see the changes."),
    };
    let doubt = move || {
        let is_in_doubt = !saving.is_running.get() && saving.unconfirmed.read().is_some();
        when(is_in_doubt, || match saving.is_absent.get() {
            true => banner("warning", "Rancher does not have your last change. Save it again."),
            false => banner(
                "warning",
                "Your last change may have been saved. This page says so once it can read the cluster.",
            ),
        })
    };
    let controls =
        move || match (attempt.error.get(), change.get().filter(|change| !change.is_empty()).or_else(|| undo.get())) {
            _ if saving.is_running.get() => waiting("Saving…"),
            (Some(Error::Conflict(conflict)), _) => conflict_view(*conflict, save),
            (error, next) => {
                let is_last_save = next == undo.get();
                (error.as_ref().map(failure), next.map(|next| attempt.consent(next, is_last_save, save))).into()
            }
        };
    (live(summary), div("stack", (live(doubt), live(controls))).polite()).into()
}

impl Attempt {
    fn reset(self) {
        self.error.set(None);
        self.stranded.set(Vec::new());
        self.risks.set(Vec::new());
        self.accepts_risks.set(false);
        self.allows_no_node.set(false);
    }

    /// Saves the change, unless its checks find something that the user has yet to see and agree to.
    async fn run(self, rancher: &Rancher, change: &Change, notices: Notices) -> Result<Option<Outcome>, Error> {
        let seen_risks = self.risks.get_untracked();
        let consents = Consents {
            accepts_risks: self.accepts_risks.get_untracked(),
            allows_no_node: self.allows_no_node.get_untracked(),
            ..Consents::default()
        };
        let proposal = change::prepare_edit(rancher, change).await?;
        let schedule = proposal.schedule(&Choices::default())?;
        let is_shown = |risk: &&String| change.risks().iter().any(|own| own.what == risk.as_str());
        let risks: Vec<String> =
            schedule.review().severe_risks.iter().filter(|risk| !is_shown(risk)).cloned().collect();
        let accepts_risks = consents.accepts_risks && risks.iter().all(|risk| seen_risks.contains(risk));
        match change::save(rancher, &proposal, Consents { accepts_risks, ..consents }).await {
            Err(Error::Blocked(Blocker::NoNode(_) | Blocker::SevereRisks)) => {
                self.stranded.try_set(proposal.stranded().into_iter().map(|(finding, _)| finding.clone()).collect());
                self.risks.try_set(risks);
                self.accepts_risks.try_set(accepts_risks);
                Ok(None)
            }
            outcome => {
                if !schedule.review().not_checked.is_empty() {
                    notices.say(format!("Not checked: {}", schedule.review().not_checked.join(" ")));
                }
                outcome.map(Some)
            }
        }
    }

    /// What the user must agree to before `change` is saved, and the button.
    fn consent(self, change: Change, is_last_save: bool, save: Callback<Change>) -> View {
        let (class, label) = match (is_last_save, change.is_undo()) {
            _ if change.creation().is_some() => ("primary", "Create in Rancher"),
            (true, true) => ("", "Undo the last save"),
            (true, false) => ("", "Make it again"),
            (false, _) => ("primary", "Save"),
        };
        let (stranded, risks) = (self.stranded.get(), self.risks.get());
        let has_risks = !risks.is_empty() || change.risks().iter().any(|risk| risk.is_severe);
        let has_no_node = !stranded.is_empty();
        let refusal = when(has_no_node, || {
            let consent = checkbox("Save all the same: an autoscaler will add a node", self.allows_no_node);
            (banner("error", "Not saved: an agent would have no node."), findings(&stranded, None), consent)
        });
        let is_held = move || has_risks && !self.accepts_risks.get() || has_no_node && !self.allows_no_node.get();
        let go = button(class, label, move || save.run(change.clone()))
            .live_attr("disabled", move || is_held().then_some(""));
        let risks = each(&risks, |risk| banner("warning", format!("Not saved yet. {risk}")));
        (refusal, risks, when(has_risks, || risk_consent(self.accepts_risks)), div("", go)).into()
    }
}

/// Passes on what was read back, or shows why the change is not known to be saved.
fn conclude(outcome: Outcome, attempt: Attempt, saving: Saving, on_saved: Callback<Saved>) {
    let Some(cluster) = outcome.clusters.first() else { return };
    let is_in_doubt =
        !cluster.is_new && (cluster.state == State::Unknown || cluster.is_saved && outcome.error.is_some());
    if !is_in_doubt {
        saving.unconfirmed.try_set(None);
    }
    match (&cluster.saved, &cluster.error) {
        (Some(saved), _) if outcome.is_success() => _ = on_saved.try_run(saved.clone()),
        (_, Some(error)) if cluster.state != State::Unknown || !cluster.is_new => {
            _ = attempt.error.try_set(Some(error.clone()))
        }
        _ => _ = attempt.error.try_set(Some(Error::Refused(outcome.headline()))),
    }
}

/// The one consent to severe risks.
pub fn risk_consent(accepts: RwSignal<bool>) -> View {
    checkbox("I understand the risk and have saved any rollback command", accepts)
}

/// The checks that could not run.
pub fn not_checked(sentences: &[String]) -> View {
    each(sentences, |sentence| banner("info", format!("Not checked: {sentence}")))
}

pub(super) fn diff(lines: &[Line], label: &'static str) -> View {
    let text: String = lines.iter().map(|line| format!("{line}\n")).collect();
    code_diff(label, text)
}

/// A change's `lines`, with what it restarts and risks.
pub fn describe(change: &Change, lines: &[Line]) -> View {
    let restarts: Vec<&str> = change.restarts().iter().map(|agent| agent.title()).collect();
    let restarts = (!restarts.is_empty()).then(|| banner("info", format!("This restarts: {}.", restarts.join(", "))));
    (diff(lines, "Changes"), restarts, each(change.risks(), risk)).into()
}

fn risk(Risk { is_severe, what, way_back, command: text }: Risk) -> View {
    let class = if is_severe { "banner stack warning" } else { "banner stack info" };
    div(
        class,
        (el("p", prose(what)), el("p", (el("b", "The way back: "), prose(way_back))), text.as_deref().map(command)),
    )
}
