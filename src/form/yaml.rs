//! A form and a YAML view of the same value.

use drover_core::{
    Position, Problem, Problems,
    tree::{self, Node},
    yaml,
};
use leptos::prelude::*;

use super::Slot;
use crate::ui::*;

/// Shows its children, or the value at `at` as YAML.
#[component]
pub fn FormOrYaml(at: Slot, label: &'static str, children: ChildrenFn) -> impl IntoView {
    let is_unreadable = move || at.form.unreadable.with(|texts| texts.contains_key(&at.path()));
    let view = RwSignal::new(if untrack(is_unreadable) { "yaml" } else { "form" }.to_owned());
    let discard = move || at.form.unreadable.update(|texts| _ = texts.remove(&at.path()));
    // A problem that no field has claimed by the next frames lies in something that only the YAML shows.
    effect(move || {
        let wanted = at.form.focus.get().filter(|wanted| wanted.is_within(&at.path()))?;
        let fall_back = move || {
            if at.form.focus.try_get_untracked() == Some(Some(wanted)) && view.try_set("yaml".into()).is_none() {
                at.form.focus.set(None);
            }
        };
        request_animation_frame(move || request_animation_frame(fall_back));
        Some(())
    });
    let shown = memo(move || (view.get() == "yaml", view.get() == "form" && is_unreadable()));
    let content = move || {
        match shown.get() {
        (true, _) => view! { <YamlEditor at label /> }.into_any(),
        (_, true) => view! {
            {banner("warning", "The YAML that you typed cannot be read yet. Mend it in the YAML view, or drop that edit.")}
            <div>{button("", "Drop the YAML edit", discard)}</div>
        }
        .into_any(),
        _ => children(),
    }
    };
    view! {
        <div class="view-switch">
            <Switch label="View" choices=vec![("form", "Form"), ("yaml", "YAML")] chosen=view choose=move |key: &str| view.set(key.into()) />
        </div>
        <div class="stack">{live(content)}</div>
    }
}

#[component]
fn YamlEditor(at: Slot, label: &'static str) -> impl IntoView {
    let written = |node: &Node| if *node == Node::Null { String::new() } else { yaml::to_string(node) };
    let pending = at.form.unreadable.with_untracked(|texts| texts.get(&at.path()).cloned());
    let text = RwSignal::new(pending.unwrap_or_else(|| written(&at.peek())));
    let value = memo(move || at.with(Node::clone));
    let parsed = memo(move || text.with(|text| tree::parse(text)));
    // Follows changes made elsewhere, such as an opened file or an undo.
    let seen = StoredValue::new(value.get_untracked());
    effect(move || {
        let now = value.get();
        if now != seen.get_value() && parsed.with_untracked(|parsed| parsed.as_ref().ok() != Some(&now)) {
            text.set(written(&now));
        }
        seen.set_value(now);
    });
    let edit = move |event| {
        text.set(event_target_value(&event));
        let read = parsed.get_untracked();
        at.form.unreadable.update(|texts| match &read {
            Ok(_) => _ = texts.remove(&at.path()),
            Err(_) => _ = texts.insert(at.path(), text.get_untracked()),
        });
        read.into_iter().for_each(|node| at.set(node));
    };
    let problems = move || {
        parsed.get().err().unwrap_or_else(|| {
            let base = at.path();
            let inside = |problem: Problem| Some(Problem { path: problem.path.relative_to(&base)?, ..problem });
            at.form.problems.get().into_iter().filter_map(inside).collect::<Problems>().locate(&text.get())
        })
    };
    let message = |problem: Problem| {
        let place = problem.position.map(|Position { line, column }| format!("Line {line}, column {column}: "));
        super::fields::message(problem.severity, &format!("{}{problem}", place.unwrap_or_default()))
    };
    view! {
        <textarea class="yaml" aria-label=label rows="22" wrap="off" spellcheck="false" autocomplete="off" prop:value=text on:input=edit />
        <div aria-live="polite">{live(move || each(problems(), message))}</div>
    }
}
