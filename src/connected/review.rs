//! Shows a change, with what it restarts and risks, and makes it when the user says so.

use drover_core::{
    check::Finding,
    plan::{Change, Line, Risk},
};
use drover_rancher::{Error, Saved};
use leptos::{prelude::*, task::spawn_local};

use super::{Connection, conflict::ConflictView, failure};
use crate::{check::findings, ui::*};

#[component]
pub fn Review(
    /// Nothing while the form has errors.
    change: Signal<Option<Change>>,
    /// The change that takes the last save back.
    #[prop(optional)]
    undo: Signal<Option<Change>>,
    on_saved: Callback<Saved>,
    /// Whether a save is under way, during which the form must hold still.
    #[prop(optional)]
    is_saving: RwSignal<bool>,
) -> impl IntoView {
    let connection = Connection::get();
    let (error, accepts_risk) = (RwSignal::new(None::<Error>), RwSignal::new(false));
    let (stranded, allows_no_node) = (RwSignal::new(Vec::<Finding>::new()), RwSignal::new(false));
    // Consent, a conflict and a refusal all belong to the change that they were about.
    let current = memo(move || change.get());
    effect(move || {
        current.track();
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
    let action = move |class, label, change: Change| {
        view! { <div>{button(class, label, move || save.run(change.clone()))}</div> }.into_any()
    };
    let summary = move || match (current.get(), undo.get()) {
        (Some(change), _) if !change.is_empty() => describe(&change),
        (_, Some(undo)) => {
            view! { {banner("success", "Saved.")}{muted("Undoing it would change:")}{describe(&undo)} }.into_any()
        }
        (Some(_), None) => muted("No changes. Your edits appear here before anything is saved."),
        (None, None) => muted("Mend the problems above to see the changes."),
    };
    let controls = move || match (error.get(), current.get(), undo.get()) {
        _ if is_saving.get() => waiting("Saving…"),
        (Some(Error::Conflict(conflict)), ..) => view! { <ConflictView conflict=*conflict save /> }.into_any(),
        (error, Some(change), _) if !change.is_empty() => {
            let is_severe = change.risks().iter().any(|risk| risk.is_severe);
            let label = if change.creation().is_some() { "Create in Rancher" } else { "Save" };
            let go = move || {
                if is_severe && !accepts_risk.get() || !stranded.read().is_empty() && !allows_no_node.get() {
                    view! { <div><button type="button" class="primary" disabled>{label}</button></div> }.into_any()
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
            view! { {error.as_ref().map(failure)}{refusal}{when(is_severe, || checkbox("I understand the risk, and have the way back", accepts_risk))}{live(go)} }.into_any()
        }
        (error, _, undo) => {
            view! { {error.as_ref().map(failure)}{undo.map(|undo| action("", "Undo the last save", undo))} }.into_any()
        }
    };
    view! { {live(summary)}<div class="stack" aria-live="polite">{live(controls)}</div> }
}

pub(super) fn diff(lines: &[Line], label: &'static str) -> AnyView {
    let text: String = lines.iter().map(|line| format!("{line}\n")).collect();
    view! { <Code text label is_diff=true /> }.into_any()
}

fn describe(change: &Change) -> AnyView {
    let restarts: Vec<&str> = change.restarts().iter().map(|agent| agent.title()).collect();
    let restarts = (!restarts.is_empty()).then(|| banner("info", format!("This restarts: {}.", restarts.join(", "))));
    let risks: Vec<AnyView> = change.risks().into_iter().map(risk).collect();
    view! { {diff(&change.diff(), "Changes")}{restarts}{risks} }.into_any()
}

fn risk(Risk { is_severe, what, way_back, command }: Risk) -> AnyView {
    view! {
        <div class=if is_severe { "banner stack warning" } else { "banner stack info" }>
            <p>{prose(what)}</p>
            <p><b>"The way back: "</b>{prose(way_back)}</p>
            {command.map(|text| view! { <Command text /> })}
        </div>
    }
    .into_any()
}
