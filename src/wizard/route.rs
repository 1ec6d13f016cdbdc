//! The first step: the questions, or a route chosen outright.

use drover_core::advice::{self, Advice, Question};
use drover_model::{
    file::{OptIn, Route},
    tree::Node,
};

use super::{Wizard, advice::advice_card, kinds::kinds};
use crate::{
    host::Host,
    page::{Page, Step},
    ui::*,
};

pub fn route_step(wizard: Wizard) -> View {
    let host = Host::get();
    let is_expert = RwSignal::new(false);
    let opt_ins = OptIn::ALL.map(|opt_in| (opt_in, wizard.cluster().key(opt_in.key())));
    let advice = memo(move || match is_expert.get() {
        true => Some(Advice::for_route(wizard.route.get())),
        false => wizard.answers.with(advice::advise),
    });
    let accept = Callback::new(move |advice: Advice| {
        wizard.follow(&advice);
        if !is_expert.get_untracked() {
            for (opt_in, field) in opt_ins {
                field.set(if advice.opts_in(opt_in) { Node::plain("true") } else { Node::Null });
            }
        }
        host.go(&Page::Add(Step::Details));
    });
    let question = move |question: &'static Question| {
        let is_asked = memo(move || wizard.answers.read().asked().iter().any(|asked| asked.id == question.id));
        live(move || when(is_asked.get(), || ask(wizard, question)))
    };
    let questions = move || match is_expert.get() {
        true => routes(wizard),
        false => each(&advice::QUESTIONS, question),
    };
    let lead = "Rancher has five kinds of cluster, and they differ in who stays in charge. A few questions find yours.";
    let skip = flip_button("link", is_expert, ["Skip the questions: I know my route", "Answer the questions instead"]);
    let form = div("stack", (title("Import or register?", lead), live(questions), div("", skip)));
    (div("split route", (form, advice_card(advice, accept))), kinds(advice)).into()
}

fn ask(wizard: Wizard, question: &'static Question) -> View {
    let choices: Vec<_> = question.choices.iter().map(|choice| (choice.id, choice.label, choice.detail)).collect();
    let chosen = memo(move || wizard.answers.with(|answers| answers.get(question.id).to_owned()));
    let choose = move |choice: String| wizard.answers.update(|answers| answers.set(question.id, &choice));
    (
        cards(question.prompt, &choices, chosen).on_change(choose),
        when(question.id == "distribution", || recognise(wizard)),
    )
        .into()
}

fn recognise(wizard: Wizard) -> View {
    let outcome = RwSignal::new(None);
    let read = move |pasted: String| {
        let found = Some(advice::recognise(&pasted)).filter(|_| !pasted.trim().is_empty());
        if let Some(Ok(found)) = &found {
            wizard.answers.update(|answers| answers.set("distribution", found.distribution));
        }
        outcome.set(found);
    };
    let verdict = move || {
        outcome.get().map(|found| match found {
            Ok(found) => banner("success", format!("Recognised from {}.", found.evidence)),
            Err(why) => banner("warning", format!("Not recognised: {why}.")),
        })
    };
    let field =
        (el("span", prose("Output of `kubectl get nodes` or `kubectl version`")), text_area("3").on_input(read));
    let summary = el("summary", "Not sure? Paste what kubectl prints");
    el("details.aside", (summary, el("label.field", field), div("", live(verdict)).polite()))
}

fn routes(wizard: Wizard) -> View {
    let describe = |route: Route| match route {
        Route::Import | Route::Existing => (route.key(), "Import", "Any existing cluster"),
        Route::Register => (route.key(), "Register", "EKS, AKS, GKE or ACK, run by Rancher"),
        Route::Capi => (route.key(), "Cluster API", "Through Rancher Turtles"),
        Route::Custom => (route.key(), "Custom", "Machines with no Kubernetes"),
    };
    let choose = move |key: String| {
        Route::ALL
            .into_iter()
            .filter(|route| route.key() == key)
            .for_each(|route| wizard.follow(&Advice::for_route(route)))
    };
    let chosen = memo(move || wizard.route.get().key().to_owned());
    cards("Which route?", &Route::ALL.map(describe), chosen).on_change(choose)
}
