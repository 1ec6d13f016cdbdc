//! Choosing one of a few. Both are radio groups, so the arrow keys work.

use leptos::prelude::*;

use super::{unique_id, when};

/// A choice's key, label and detail.
type Choice = (&'static str, &'static str, &'static str);

/// Large choices under a question.
#[component]
pub fn Cards(
    legend: &'static str,
    choices: Vec<Choice>,
    #[prop(into)] chosen: Signal<String>,
    #[prop(into)] choose: Callback<&'static str>,
) -> impl IntoView {
    view! {
        <fieldset class="cards">
            <legend>{legend}</legend>
            <div>{radios(choices, chosen, choose)}</div>
        </fieldset>
    }
}

/// A row of small choices, for switching between views.
#[component]
pub fn Switch(
    label: &'static str,
    choices: Vec<(&'static str, &'static str)>,
    #[prop(into)] chosen: Signal<String>,
    #[prop(into)] choose: Callback<&'static str>,
) -> impl IntoView {
    let choices = choices.into_iter().map(|(key, label)| (key, label, "")).collect();
    view! { <div class="switch" role="radiogroup" aria-label=label>{radios(choices, chosen, choose)}</div> }
}

fn radios(choices: Vec<Choice>, chosen: Signal<String>, choose: Callback<&'static str>) -> Vec<AnyView> {
    let group = unique_id();
    let radio = |(key, label, detail): Choice| {
        view! {
            <label>
                <input type="radio" name=group.clone() prop:checked=move || chosen.get() == key on:change=move |_| choose.run(key) />
                <span>{label}{when(!detail.is_empty(), || view! { <small>{detail}</small> })}</span>
            </label>
        }
        .into_any()
    };
    choices.into_iter().map(radio).collect()
}
