//! Shows any task's plan, and carries it out when the user says so.

use drover_core::turtles::{Plan, Task};
use leptos::prelude::*;

use crate::{
    connected::{Connection, Work},
    ui::*,
};

#[component]
pub fn Planned(
    task: Task,
    /// Whether steps are being carried out, during which the form must hold still.
    #[prop(optional)]
    is_running: RwSignal<bool>,
    /// Hears, whenever a run ends or none is needed, whether the task is done.
    on_end: Callback<bool>,
) -> impl IntoView {
    let connection = Connection::get();
    let (plan, again) = (RwSignal::new(None::<Plan>), Trigger::new());
    let work = Work::new(Box::new(move || {
        again.track();
        plan.set(None);
        let (rancher, task) = (connection.rancher(), task.clone());
        Box::pin(async move {
            let planned = rancher.plan_turtles(&task).await?;
            if planned.steps.is_empty() {
                on_end.run(true);
            }
            plan.set(Some(planned));
            Ok(())
        })
    }));
    let content = move || plan.get().map(|plan| steps(plan, is_running, on_end, again)).into_any();
    vec![work.view("Making the plan…"), live(content)]
}

/// A plan's notes and risks.
pub fn remarks(plan: &Plan) -> Vec<AnyView> {
    let notes = plan.notes.iter().map(|note| banner("info", note));
    notes.chain(plan.risks.iter().map(|risk| banner("warning", risk))).collect()
}

fn steps(plan: Plan, is_running: RwSignal<bool>, on_end: Callback<bool>, again: Trigger) -> AnyView {
    let (connection, remarks) = (Connection::get(), remarks(&plan));
    if plan.steps.is_empty() {
        return vec![remarks.into_any(), banner("success", "Nothing needs changing.")].into_any();
    }
    let (count, has_risks) = (plan.steps.len(), !plan.risks.is_empty());
    let (done, why, failure) = (RwSignal::new(0), RwSignal::new(String::new()), RwSignal::new(String::new()));
    let rows = each(plan.steps.iter().enumerate(), |(index, step)| {
        let state = move || match done.get() {
            done if index < done => badge("success", "Done"),
            done if index == done && is_running.get() => waiting(&sentence(&why.get())),
            _ => ().into_any(),
        };
        let text = step.detail();
        let parts = vec![
            paragraph("", &step.title),
            hint(&step.target.to_string()),
            when(!text.is_empty(), || view! { <Code text label="What is written" /> }),
            live(state),
        ];
        view! { <li><div>{parts}</div></li> }
    });
    let end = move |message: String| {
        on_end.run(message.is_empty());
        failure.set(message);
        is_running.set(false);
    };
    let run = move || {
        let steps = plan.steps.clone();
        // Leaving the page stops the run between two requests, and the next plan goes on from there.
        Work::new(Box::new(move || {
            let (rancher, steps) = (connection.rancher(), steps.clone());
            Box::pin(async move {
                let mut message = String::new();
                for (step, number) in steps.iter().zip(1..) {
                    why.set("working…".into());
                    if let Err(error) = rancher.carry_out(step, &|reason| why.set(reason.into())).await {
                        message = format!("Stopped at step {number}: {error}.");
                        break;
                    }
                    done.set(number);
                }
                end(message);
                Ok(())
            })
        }));
        let stop = button("", "Stop", move || end("Stopped. What was done stays done.".into()));
        view! { <div class="actions">{stop}{muted("Keep this page open.")}</div> }.into_any()
    };
    let accepts = RwSignal::new(false);
    let go = move || match accepts.get() || !has_risks {
        true => view! { <div>{button("primary", "Carry out the plan", move || is_running.set(true))}</div> }.into_any(),
        false => muted("Tick the box to go on."),
    };
    let controls = move || match failure.get() {
        _ if is_running.get() => run(),
        failure if !failure.is_empty() => vec![
            banner("error", failure),
            view! { <div>{button("", "Plan again", move || again.notify())}</div> }.into_any(),
        ]
        .into_any(),
        _ if done.get() == count => banner("success", "Every step is done."),
        _ => vec![when(has_risks, || checkbox("I understand the risks", accepts)), live(go)].into_any(),
    };
    view! { <ol class="tasks" aria-label="Steps of the plan">{rows}</ol>{remarks}<div class="stack" aria-live="polite">{live(controls)}</div> }
        .into_any()
}
