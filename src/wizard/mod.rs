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

pub use finish::file_task;
pub use state::Wizard;

use crate::{
    agents::agent_editor,
    check::wizard_placement,
    host::Host,
    page::{Page, Step},
    ui::*,
};

pub fn wizard_page(wizard: Wizard, step: Step) -> View {
    let content = match step {
        Step::Route => route::route_step(wizard),
        Step::Details => beside_preview(wizard, Step::Details, details::details_step(wizard)),
        Step::Agents => {
            let lead = "Optional. The defaults suit a cluster whose nodes have no taints of their own.";
            let form =
                (title("Where should the agents run?", lead), agent_editor(wizard.agents), wizard_placement(wizard));
            beside_preview(wizard, Step::Agents, form.into())
        }
        Step::Finish => finish::finish_step(wizard),
    };
    (div("wizard-bar", (steps(step), toolbar::toolbar(wizard))), content).into()
}

fn steps(step: Step) -> View {
    let host = Host::get();
    let item = move |own: Step| {
        let number = el("span", (own as usize + 1).to_string()).attr("aria-hidden", "true");
        let link = button("", (number, own.title()), move || host.go(&Page::Add(own)));
        el("li", link.attr_if(step == own, "aria-current", "step"))
    };
    el("nav.steps", el("ol", each(Step::ALL, item))).label("Steps")
}

fn beside_preview(wizard: Wizard, step: Step, form: View) -> View {
    let host = Host::get();
    let (back, next) = (Step::ALL[step as usize - 1], Step::ALL[step as usize + 1]);
    let go_on = move || {
        wizard.form.is_strict.set(true);
        host.go(&Page::Add(next));
    };
    let footer = (button("", "Back", move || host.go(&Page::Add(back))), button("primary", "Continue", go_on));
    div("split", (div("stack", (form, div("actions footer", footer))), preview::preview(wizard, step)))
}
