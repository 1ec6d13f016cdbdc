//! The first step: the questions, or a route chosen outright.

use drover_core::{
    advice::{self, Advice, Question},
    model::Route,
    tree::Node,
};
use leptos::prelude::*;

use super::{Wizard, advice::AdviceCard, kinds::Kinds};
use crate::{
    host::Host,
    page::{Page, Step},
    ui::*,
};

#[component]
pub fn RouteStep(wizard: Wizard) -> impl IntoView {
    let host = Host::get();
    let is_expert = RwSignal::new(false);
    let opt_in = wizard.cluster().key("versionManagement");
    let advice = memo(move || match is_expert.get() {
        true => Some(Advice::for_route(wizard.route.get())),
        false => wizard.answers.with(advice::advise),
    });
    let accept = Callback::new(move |advice: Advice| {
        wizard.follow(&advice);
        if !is_expert.get_untracked() {
            opt_in.set(if advice.version_management { Node::plain("true") } else { Node::Null });
        }
        host.go(&Page::Add(Step::Details));
    });
    let ask = move |question: &'static Question| {
        let is_asked = memo(move || wizard.answers.read().asked().iter().any(|asked| asked.id == question.id));
        live(move || when(is_asked.get(), || view! { <Ask wizard question /> }))
    };
    let questions = move || match is_expert.get() {
        true => view! { <Routes wizard /> }.into_any(),
        false => each(&advice::QUESTIONS, ask).into_any(),
    };
    view! {
        <div class="split route">
            <div class="stack">
                <Title text="Import or register?" lead="Rancher has five kinds of cluster, and they differ in who stays in charge. A few questions find yours." />
                {live(questions)}
                <div>
                    {flip_button("link", is_expert, ["Skip the questions: I know my route", "Answer the questions instead"])}
                </div>
            </div>
            <AdviceCard advice accept />
        </div>
        <Kinds chosen=Signal::derive(move || advice.get().map(|advice| advice.kind)) />
    }
}

#[component]
fn Ask(wizard: Wizard, question: &'static Question) -> impl IntoView {
    let choices = question.choices.iter().map(|choice| (choice.id, choice.label, choice.detail)).collect();
    let chosen = Signal::derive(move || wizard.answers.with(|answers| answers.get(question.id).to_owned()));
    let choose = move |choice| wizard.answers.update(|answers| answers.set(question.id, choice));
    view! {
        <Cards legend=question.prompt choices chosen choose />
        {when(question.id == "distribution", || view! { <Recognise wizard /> })}
    }
}

#[component]
fn Recognise(wizard: Wizard) -> impl IntoView {
    let outcome = RwSignal::new(None);
    let read = move |event| {
        let pasted = event_target_value(&event);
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
    view! {
        <details class="aside">
            <summary>"Not sure? Paste what kubectl prints"</summary>
            <label class="field">
                <span>"Output of " <code>"kubectl get nodes"</code> " or " <code>"kubectl version"</code></span>
                <textarea rows="3" spellcheck="false" autocomplete="off" on:input=read />
            </label>
            <div aria-live="polite">{live(verdict)}</div>
        </details>
    }
}

#[component]
fn Routes(wizard: Wizard) -> impl IntoView {
    let describe = |route: Route| match route {
        Route::Import | Route::Existing => (route.key(), "Import", "Any existing cluster"),
        Route::Register => (route.key(), "Register", "EKS, AKS or GKE, run by Rancher"),
        Route::Capi => (route.key(), "Cluster API", "Through Rancher Turtles"),
        Route::Custom => (route.key(), "Custom", "Machines with no Kubernetes"),
    };
    let choose = move |key| {
        Route::ALL
            .into_iter()
            .filter(|route| route.key() == key)
            .for_each(|route| wizard.follow(&Advice::for_route(route)))
    };
    let chosen = Signal::derive(move || wizard.route.get().key().to_owned());
    view! { <Cards legend="Which route?" choices=Route::ALL.map(describe).into() chosen choose /> }
}
