//! Buttons and inputs that are not tied to a document.

use super::*;
use crate::browser;

pub fn button(class: &str, label: impl Into<View>, action: impl Fn() + 'static) -> View {
    idle_button(class, label.into()).on("click", move |_| action())
}

/// A button that does nothing yet.
#[inline(never)]
pub fn idle_button(class: &str, label: View) -> View {
    el("button", label).attr("type", "button").class(class)
}

/// A button that flips `state`, and is labelled with what the next press does.
pub fn flip_button(class: &str, state: RwSignal<bool>, [when_off, when_on]: [&'static str; 2]) -> View {
    button(class, live(move || if state.get() { when_on } else { when_off }), move || state.set(!state.get_untracked()))
}

/// A file's name, and its text or why that cannot be read.
pub type Picked = (String, Result<String, String>);

/// A button that lets the user pick a file. `accept` lists the endings to offer, or is empty for any.
pub fn file_button(class: &'static str, label: &str, accept: &str, open: Function<Picked>) -> View {
    let open = std::rc::Rc::new(open);
    let picker = input("file").class("hidden-control").attr_if(!accept.is_empty(), "accept", accept);
    let picker = picker.on("change", move |event| {
        let (open, input) = (open.clone(), control(&event));
        spawn_local(async move { browser::picked_file(input).await.into_iter().for_each(|file| open.call(file)) });
    });
    View::element("label", class, (label, picker).into())
}

pub fn input(kind: &str) -> View {
    el("input", ()).attr("type", kind)
}

/// A box for code or output, which the browser neither corrects nor remembers.
pub fn text_area(rows: &str) -> View {
    el("textarea", ()).attr("rows", rows).attr("spellcheck", "false").attr("autocomplete", "off")
}

pub fn checkbox(label: &str, state: RwSignal<bool>) -> View {
    switch_box(label, move || state.get(), move |is_on| state.set(is_on))
}

/// A checkbox whose state is kept elsewhere.
pub fn switch_box(label: &str, is_on: impl Fn() -> bool + 'static, switch: impl Fn(bool) + 'static) -> View {
    let input = input("checkbox").live_prop("checked", is_on);
    el("label.check", (input.on("change", move |event| switch(control(&event).checked())), label))
}

pub fn text_input(label: &str, placeholder: &str, text: RwSignal<String>) -> View {
    el("label.field", (label, input("text").attr("placeholder", placeholder).attr("spellcheck", "false").bind(text)))
}

/// An input and a button, which Enter presses too.
pub fn inline_form(input: View, label: &str, submit: impl Fn() + 'static) -> View {
    el("form.inline", (input, el("button", label).attr("type", "submit"))).on("submit", move |event| {
        event.prevent_default();
        submit();
    })
}

/// A drop-down list of keys and their titles. `on_change` hears the chosen key.
pub fn picker(label: &str, options: Vec<(String, String)>, chosen: Memo<String>) -> View {
    let id = unique_id();
    div("field", (el("label", label).attr("for", &id), el("select", choices(options, chosen)).attr("id", &id)))
}

/// The options of a `select`. A chosen key that is not among them is shown as it is.
pub fn choices(options: Vec<(String, String)>, chosen: Memo<String>) -> View {
    live(move || {
        let chosen = chosen.get();
        let option = |key: &str, title: &str| el("option", title).attr("value", key).prop("selected", key == chosen);
        let mut views: Vec<View> = options.iter().map(|(key, title)| option(key, title)).collect();
        if !options.iter().any(|(key, _)| *key == chosen) {
            views.insert(0, option(&chosen, if chosen.is_empty() { "Choose…" } else { &chosen }));
        }
        views
    })
}
