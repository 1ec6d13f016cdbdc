//! Buttons and inputs that are not tied to a document.

use leptos::prelude::*;

use super::{each, live};

pub fn button(class: &'static str, label: &'static str, action: impl Fn() + 'static) -> AnyView {
    fn erased(class: &'static str, label: &'static str, action: Box<dyn Fn()>) -> AnyView {
        view! { <button type="button" class=class on:click=move |_| action()>{label}</button> }.into_any()
    }
    erased(class, label, Box::new(action))
}

/// A button that flips `state`, and is labelled with what the next press does.
pub fn flip_button(class: &'static str, state: RwSignal<bool>, [when_off, when_on]: [&'static str; 2]) -> AnyView {
    let label = live(move || if state.get() { when_on } else { when_off });
    view! { <button type="button" class=class on:click=move |_| state.set(!state.get_untracked())>{label}</button> }
        .into_any()
}

pub fn checkbox(label: &'static str, state: RwSignal<bool>) -> AnyView {
    switch_box(label, state.into(), Box::new(move |is_on| state.set(is_on)))
}

/// A checkbox whose state is kept elsewhere.
pub fn switch_box(label: &'static str, is_on: Signal<bool>, switch: Box<dyn Fn(bool)>) -> AnyView {
    let on_change = move |event| switch(event_target_checked(&event));
    view! { <label class="check"><input type="checkbox" prop:checked=is_on on:change=on_change />{label}</label> }
        .into_any()
}

pub fn text_input(label: &'static str, placeholder: &'static str, text: RwSignal<String>) -> AnyView {
    let on_input = move |event| text.set(event_target_value(&event));
    view! {
        <label class="field">{label}<input type="text" placeholder=placeholder spellcheck="false" prop:value=text on:input=on_input /></label>
    }
    .into_any()
}

/// An input and a button, which Enter presses too.
pub fn inline_form(input: AnyView, label: &'static str, submit: Box<dyn Fn()>) -> AnyView {
    let on_submit = move |event: leptos::ev::SubmitEvent| {
        event.prevent_default();
        submit();
    };
    view! { <form class="inline" on:submit=on_submit>{input}<button type="submit">{label}</button></form> }.into_any()
}

/// A drop-down list of keys and their titles.
pub fn picker(
    label: &'static str,
    options: Vec<(String, String)>,
    chosen: Signal<String>,
    choose: Box<dyn Fn(String)>,
) -> AnyView {
    let id = super::unique_id();
    let on_change = move |event| choose(event_target_value(&event));
    view! {
        <div class="field">
            <label for=id.clone()>{label}</label>
            <select id=id on:change=on_change>{choices(options, chosen)}</select>
        </div>
    }
    .into_any()
}

/// The options of a `select`. A chosen key that is not among them is shown as it is.
pub fn choices(options: Vec<(String, String)>, chosen: Signal<String>) -> AnyView {
    live(move || {
        let chosen = chosen.get();
        let title = if chosen.is_empty() { "Choose…".into() } else { chosen.clone() };
        let other = (!options.iter().any(|(key, _)| *key == chosen)).then(|| (chosen.clone(), title));
        each(options.iter().cloned().chain(other), |(key, title)| {
            let is_chosen = key == chosen;
            view! { <option value=key prop:selected=is_chosen>{title}</option> }
        })
    })
}
