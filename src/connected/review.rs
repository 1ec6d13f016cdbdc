//! Shows a change, with what it restarts and risks, and makes it when the user says so.

use drover_core::{
    check::Finding,
    plan::{Change, Line, Risk},
};
use drover_rancher::{Error, Saved};

use super::{Connection, conflict::conflict_view, failure};
use crate::{check::findings, ui::*};

/// `change` is nothing while the form has errors, and `undo` is the change that takes the last save back.
/// `is_saving` is set while a save is under way, during which the form must hold still.
pub fn review(
    change: Memo<Option<Change>>,
    undo: Memo<Option<Change>>,
    on_saved: Callback<Saved>,
    is_saving: RwSignal<bool>,
) -> View {
    let connection = Connection::get();
    let (error, accepts_risk) = (RwSignal::new(None::<Error>), RwSignal::new(false));
    let (stranded, allows_no_node) = (RwSignal::new(Vec::<Finding>::new()), RwSignal::new(false));
    // Consent, a conflict and a refusal all belong to the change that they were about.
    effect(move || {
        change.track();
        accepts_risk.set(false);
        allows_no_node.set(false);
        stranded.set(Vec::new());
        error.set(None);
    });
    // A write is not tied to this page: leaving must not cut it in half.
    let save = Callback::new(move |change: Change| {
        if is_saving.get_untracked() {
            return;
        }
        let rancher = connection.rancher();
        is_saving.set(true);
        error.set(None);
        // The way back is never barred.
        let is_guarded = !allows_no_node.get_untracked() && undo.with_untracked(|undo| undo.as_ref() != Some(&change));
        spawn_local(async move {
            let found = if is_guarded { rancher.stranded(&change).await.unwrap_or_default() } else { Vec::new() };
            if found.is_empty() {
                match rancher.apply(&change).await {
                    Ok(saved) => _ = on_saved.try_run(saved),
                    Err(refusal) => _ = error.try_set(Some(refusal)),
                }
            } else {
                stranded.try_set(found);
            }
            is_saving.try_set(false);
        });
    });
    let action =
        move |class: &str, label: &str, change: Change| div("", button(class, label, move || save.run(change.clone())));
    let summary = move || match (change.get(), undo.get()) {
        (Some(change), _) if !change.is_empty() => describe(&change, &change.diff()),
        (_, Some(undo)) => {
            (banner("success", "Saved."), muted("Undoing it would change:"), describe(&undo, &undo.diff())).into()
        }
        (Some(_), None) => muted("No changes. Your edits appear here before anything is saved."),
        (None, None) => muted("Mend the problems above to see the changes."),
    };
    let controls = move || match (error.get(), change.get(), undo.get()) {
        _ if is_saving.get() => waiting("Saving…"),
        (Some(Error::Conflict(conflict)), ..) => conflict_view(*conflict, save),
        (error, Some(change), _) if !change.is_empty() => {
            let is_severe = change.risks().iter().any(|risk| risk.is_severe);
            let label = if change.creation().is_some() { "Create in Rancher" } else { "Save" };
            let go = move || {
                if is_severe && !accepts_risk.get() || !stranded.read().is_empty() && !allows_no_node.get() {
                    div("", idle_button("primary", label.into()).attr("disabled", ""))
                } else {
                    action("primary", label, change.clone())
                }
            };
            let refusal = when(!stranded.read().is_empty(), || {
                vec![
                    banner("error", "Not saved: an agent would have no node."),
                    findings(&stranded.read(), None),
                    checkbox("Save all the same: an autoscaler will add a node", allows_no_node),
                ]
            });
            let consent = when(is_severe, || checkbox("I understand the risk, and have the way back", accepts_risk));
            (error.as_ref().map(failure), refusal, consent, live(go)).into()
        }
        (error, _, undo) => {
            (error.as_ref().map(failure), undo.map(|undo| action("", "Undo the last save", undo))).into()
        }
    };
    (live(summary), div("stack", live(controls)).polite()).into()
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
