//! Shows any task's plan, and carries it out when the user says so.

use drover_core::turtles::{Plan, Task};
use drover_ops::{
    Consents, Event,
    turtles::{self, Proposal, STEP_TIMEOUT},
};

use crate::{
    connected::{Connection, Work},
    ui::*,
};

/// `is_running` is set while steps are being carried out, during which the form must hold still. `on_end` hears,
/// whenever a run ends or none is needed, whether the task is done.
pub fn planned(task: Task, is_running: RwSignal<bool>, on_end: Callback<bool>) -> View {
    let connection = Connection::get();
    let (plan, again) = (RwSignal::new(None::<Proposal>), Trigger::new());
    let work = Work::new(Box::new(move || {
        again.track();
        plan.set(None);
        let (rancher, task) = (connection.rancher(), task.clone());
        Box::pin(async move {
            let planned = turtles::prepare(&rancher, &task).await?;
            if planned.plan().steps.is_empty() {
                on_end.run(true);
            }
            plan.set(Some(planned));
            Ok(())
        })
    }));
    let content = move || plan.get().map(|plan| steps(plan, is_running, on_end, again));
    (work.view("Making the plan…"), live(content)).into()
}

/// A plan's notes and risks.
pub fn remarks(plan: &Plan) -> Vec<View> {
    let notes = plan.notes.iter().map(|note| banner("info", note));
    notes.chain(plan.risks.iter().map(|risk| banner("warning", risk))).collect()
}

fn steps(proposal: Proposal, is_running: RwSignal<bool>, on_end: Callback<bool>, again: Trigger) -> View {
    let plan = proposal.plan();
    let (connection, remarks) = (Connection::get(), remarks(plan));
    if plan.steps.is_empty() {
        return vec![remarks.into(), banner("success", "Nothing needs changing.")].into();
    }
    let (count, review) = (plan.steps.len(), proposal.review());
    let (accepts, has_risks) = (RwSignal::new(false), !review.severe_risks.is_empty());
    let consents = move || Consents { accepts_risks: accepts.get(), ..Consents::default() };
    let may_run = memo(move || review.check(consents()).is_ok());
    let (done, why, failure) = (RwSignal::new(0), RwSignal::new(String::new()), RwSignal::new(String::new()));
    let rows = each(plan.steps.iter().enumerate(), |(index, step)| {
        let state = move || match done.get() {
            done if index < done => badge("success", "Done"),
            done if index == done && is_running.get() => waiting(&sentence(&why.get())),
            _ => ().into(),
        };
        let text = step.detail();
        let parts = vec![
            paragraph("", &step.title),
            hint(&step.target.to_string()),
            when(!text.is_empty(), || code("What is written", constant(text))),
            live(state),
        ];
        el("li", div("", parts))
    });
    let end = move |message: String| {
        on_end.run(message.is_empty());
        failure.set(message);
        is_running.set(false);
    };
    let run = move || {
        let proposal = proposal.clone();
        // Leaving the page stops the run between two requests, and the next plan goes on from there.
        Work::new(Box::new(move || {
            let (rancher, proposal, consents) = (connection.rancher(), proposal.clone(), untrack(consents));
            Box::pin(async move {
                let show_progress = |event: Event<'_>| match event {
                    Event::Step(index) => {
                        done.set(index);
                        why.set("working…".into());
                    }
                    Event::Waiting(reason) => why.set(reason.into()),
                    _ => {}
                };
                match turtles::run(&rancher, &proposal, consents, STEP_TIMEOUT, &show_progress).await {
                    Ok(()) => {
                        done.set(count);
                        end(String::new());
                    }
                    Err(error) => end(full_sentence(&error.to_string())),
                }
                Ok(())
            })
        }));
        let stop = button("", "Stop", move || end("Stopped. What was done stays done.".into()));
        div("actions", (stop, muted("Keep this page open.")))
    };
    let go = move || match may_run.get() {
        true => div("", button("primary", "Carry out the plan", move || is_running.set(true))),
        false => muted("Tick the box to go on."),
    };
    let controls = move || match failure.get() {
        _ if is_running.get() => run(),
        failure if !failure.is_empty() => {
            vec![banner("error", failure), div("", button("", "Plan again", move || again.notify()))].into()
        }
        _ if done.get() == count => banner("success", "Every step is done."),
        _ => vec![when(has_risks, || checkbox("I understand the risks", accepts)), live(go)].into(),
    };
    (el("ol.tasks", rows).label("Steps of the plan"), remarks, div("stack", live(controls)).polite()).into()
}
