//! Controls for one value.

use drover_core::{Problem, Severity, tree::Node};
use leptos::{ev, html, prelude::*};
use wasm_bindgen::JsCast;

use super::Slot;
use crate::ui::*;

/// What a text field holds.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum Input {
    /// A name or an address, where spaces at either end are a slip.
    #[default]
    Word,
    /// Text that is kept exactly.
    Text,
    Number,
    Password,
    Lines,
    SecretLines,
}

#[component]
pub fn TextField(
    at: Slot,
    label: &'static str,
    #[prop(optional)] hint: &'static str,
    #[prop(optional)] placeholder: &'static str,
    #[prop(optional)] input: Input,
    /// Stores what was typed, where that takes more than setting the field.
    #[prop(optional, into)]
    write: Option<Callback<String>>,
    /// The text to show, where that is not simply the field's.
    #[prop(optional, into)]
    read: Option<Signal<String>>,
    /// Whether the field also stands for what lies inside its path.
    #[prop(optional)]
    is_composite: bool,
) -> impl IntoView {
    let value = read.unwrap_or_else(|| at.text().into());
    let store = move |typed: String| match (write, input) {
        (Some(write), _) => write.run(typed),
        (_, Input::Number) if !typed.trim().is_empty() => at.set(Node::plain(typed.trim())),
        (_, Input::Word | Input::Number) => at.set_text(typed.trim()),
        _ => at.set_text(&typed),
    };
    // While the user types, the control shows their text and not its tidied form.
    let shown = RwSignal::new(value.get_untracked());
    let last_stored = StoredValue::new(value.get_untracked());
    effect(move || {
        if value.with(|value| last_stored.with_value(|last| last != value)) {
            last_stored.set_value(value.get_untracked());
            shown.set(value.get_untracked());
        }
    });
    let on_input = move |event: ev::Event| {
        shown.set(event_target_value(&event));
        store(shown.get_untracked());
        last_stored.set_value(value.get_untracked());
    };
    // Leaving a page by the Back button fires this on a field that is already gone.
    let on_change = move |_| _ = shown.try_get_untracked().map(|_| shown.set(value.get_untracked()));
    let revealed = Reveal::get();
    frame(at, label, hint, is_composite, &move |Control { id, notes, is_invalid }| {
        match input {
        Input::Lines | Input::SecretLines => view! {
            <textarea id=id aria-describedby=notes aria-invalid=is_invalid placeholder=placeholder rows="3"
                class:secret=move || input == Input::SecretLines && !revealed.get() && !shown.with(String::is_empty)
                autocomplete="off" spellcheck="false" prop:value=shown on:input=on_input on:change=on_change />
        }
        .into_any(),
        _ => view! {
            <input id=id aria-describedby=notes aria-invalid=is_invalid placeholder=placeholder
                type=move || if input == Input::Password && !revealed.get() { "password" } else { "text" }
                autocomplete="off" autocapitalize="off" spellcheck="false" prop:value=shown on:input=on_input on:change=on_change />
        }
        .into_any(),
    }
    })
}

/// A choice among `options`. An empty value reads as `unset`, and a value that is not offered is shown as it is.
#[component]
pub fn SelectField(
    at: Slot,
    label: &'static str,
    options: &'static [&'static str],
    #[prop(optional)] unset: &'static str,
) -> impl IntoView {
    let value = at.text();
    let unset = Some((String::new(), unset.to_owned())).filter(|_| !unset.is_empty());
    let options: Vec<_> = unset.into_iter().chain(options.iter().map(|key| ((*key).into(), (*key).into()))).collect();
    let choose = move |event| at.set_text(&event_target_value(&event));
    frame(at, label, "", false, &move |Control { id, notes, is_invalid }| {
        view! {
            <select id=id aria-describedby=notes aria-invalid=is_invalid on:change=choose>
                {choices(options.clone(), value.into())}
            </select>
        }
        .into_any()
    })
}

/// Switches a whole value on and off. What was in it comes back when it is switched on again.
#[component]
pub fn Toggle(
    at: Slot,
    label: &'static str,
    /// The value to start from.
    #[prop(into)]
    fresh: Callback<(), Node>,
    children: ChildrenFn,
) -> impl IntoView {
    let is_on = memo(move || at.with(|node| *node != Node::Null && node.as_str() != "false"));
    let switch = move |wants_on| {
        at.form.shelve(&at.path());
        if wants_on {
            at.form.unshelve(&at.path(), fresh.run(()));
            if !is_on.get_untracked() {
                at.set(fresh.run(()));
            }
        }
    };
    view! {
        {switch_box(label, is_on.into(), Box::new(switch))}
        {live(move || when(is_on.get(), || children()))}
        <Issues at />
    }
}

/// The problems of a list or a map as a whole.
#[component]
pub fn Issues(at: Slot) -> impl IntoView {
    let problems = problems_at(at, false);
    let element = NodeRef::<html::Div>::new();
    take_focus(at, false, element);
    view! { <div class="issues" tabindex="-1" node_ref=element>{live(move || messages(&problems.get()))}</div> }
}

/// The attributes that tie a control to its label and its notes.
struct Control {
    id: String,
    notes: String,
    is_invalid: Signal<&'static str>,
}

fn frame(
    at: Slot,
    label: &'static str,
    hint: &'static str,
    is_composite: bool,
    control: &dyn Fn(Control) -> AnyView,
) -> AnyView {
    let (id, notes) = (unique_id(), unique_id());
    let was_visited = RwSignal::new(false);
    let found = problems_at(at, is_composite);
    // An empty field is not scolded before the user has been there.
    let is_due = move || {
        was_visited.get()
            || at.form.is_strict.get()
            || at.with(|node| !node.as_str().is_empty() || is_composite && *node != Node::Null)
    };
    let problems = memo(move || if is_due() { found.get() } else { Vec::new() });
    let has_error =
        move || problems.with(|problems| problems.iter().any(|problem| problem.severity == Severity::Error));
    let is_invalid = Signal::derive(move || if has_error() { "true" } else { "false" });
    let element = NodeRef::<html::Div>::new();
    take_focus(at, is_composite, element);
    view! {
        <div class="field" node_ref=element on:change=move |_| was_visited.set(true)>
            <label for=id.clone()>{label}</label>
            {control(Control { id, notes: notes.clone(), is_invalid })}
            <div id=notes.clone() aria-live="polite">
                {live(move || messages(&problems.get()))}
                {paragraph("hint", hint)}
            </div>
        </div>
    }
    .into_any()
}

fn problems_at(at: Slot, is_composite: bool) -> Memo<Vec<Problem>> {
    let path = at.path();
    let is_here = move |problem: &&Problem| problem.path == path || is_composite && problem.path.is_within(&path);
    memo(move || at.form.problems.with(|problems| problems.iter().filter(&is_here).cloned().collect()))
}

fn messages(problems: &[Problem]) -> Vec<AnyView> {
    each(problems, |problem| message(problem.severity, &sentence(&problem.message)))
}

pub(super) fn message(severity: Severity, text: &str) -> AnyView {
    paragraph(if severity == Severity::Error { "message error" } else { "message warning" }, text)
}

/// Focuses the control inside `element` when the form asks for its path, opening any fold around it.
fn take_focus(at: Slot, is_composite: bool, element: NodeRef<html::Div>) {
    let path = at.path();
    effect(move || {
        let is_wanted =
            at.form.focus.get().is_some_and(|wanted| wanted == path || is_composite && wanted.is_within(&path));
        let element = element.get().filter(|_| is_wanted)?;
        at.form.focus.set(None);
        // The step's title takes the focus first, when the step appears.
        request_animation_frame(move || {
            while let Ok(Some(fold)) = element.closest("details:not([open])") {
                _ = fold.set_attribute("open", "");
            }
            let control = element.query_selector("input, select, textarea").ok().flatten();
            _ = control.unwrap_or_else(|| element.into()).unchecked_into::<web_sys::HtmlElement>().focus();
        });
        Some(())
    });
}
