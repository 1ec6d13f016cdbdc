//! The wizard: from the first question to the files, or to a cluster in Rancher.

mod advice;
mod capi;
mod create;
mod details;
mod finish;
mod kinds;
mod preview;
mod route;
mod state;
mod storage;
mod switching;
mod toolbar;

pub use finish::Task;
use leptos::prelude::*;
pub use state::Wizard;

use crate::{
    agents::AgentEditor,
    check::wizard_placement,
    host::Host,
    page::{Page, Step},
    ui::*,
};

#[component]
pub fn WizardPage(wizard: Wizard, step: Step) -> impl IntoView {
    let content = match step {
        Step::Route => view! { <route::RouteStep wizard /> }.into_any(),
        Step::Details => beside_preview(wizard, Step::Details, view! { <details::DetailsStep wizard /> }.into_any()),
        Step::Agents => {
            let lead = "Optional. The defaults suit a cluster whose nodes have no taints of their own.";
            let form = view! { <Title text="Where should the agents run?" lead /><AgentEditor agents=wizard.agents />{wizard_placement(wizard)} };
            beside_preview(wizard, Step::Agents, form.into_any())
        }
        Step::Finish => view! { <finish::FinishStep wizard /> }.into_any(),
    };
    view! {
        <div class="wizard-bar"><Steps step /><toolbar::Toolbar wizard /></div>
        {content}
    }
}

#[component]
fn Steps(step: Step) -> impl IntoView {
    let host = Host::get();
    let item = move |own: Step| {
        view! {
            <li>
                <button type="button" aria-current=(step == own).then_some("step") on:click=move |_| host.go(&Page::Add(own))>
                    <span aria-hidden="true">{own as usize + 1}</span>{own.title()}
                </button>
            </li>
        }
    };
    view! { <nav class="steps" aria-label="Steps"><ol>{each(Step::ALL, item)}</ol></nav> }
}

fn beside_preview(wizard: Wizard, step: Step, form: AnyView) -> AnyView {
    let host = Host::get();
    let (back, next) = (Step::ALL[step as usize - 1], Step::ALL[step as usize + 1]);
    let go_on = move || {
        wizard.form.is_strict.set(true);
        host.go(&Page::Add(next));
    };
    view! {
        <div class="split">
            <div class="stack">
                {form}
                <div class="actions footer">{button("", "Back", move || host.go(&Page::Add(back)))}{button("primary", "Continue", go_on)}</div>
            </div>
            <preview::Preview wizard step />
        </div>
    }
    .into_any()
}
