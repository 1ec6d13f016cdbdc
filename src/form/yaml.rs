//! A form and a YAML view of the same value.

use drover_model::{
    text::yaml,
    tree::{self, Node, Position, Problem, Problems},
};

use super::Slot;
use crate::ui::*;

/// Shows the controls of `form`, or the value at `at` as YAML.
pub fn form_or_yaml(at: Slot, label: &'static str, form: Function<(), View>) -> View {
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
    let content = move || match shown.get() {
        (true, _) => yaml_editor(at, label),
        (_, true) => (
            banner(
                "warning",
                "The YAML that you typed cannot be read yet. Fix it in the YAML view, or drop that edit.",
            ),
            div("", button("", "Drop the YAML edit", discard)),
        )
            .into(),
        _ => form.call(()),
    };
    (div("view-switch", switch("View", &[("form", "Form"), ("yaml", "YAML")], view)), div("stack", live(content)))
        .into()
}

fn yaml_editor(at: Slot, label: &'static str) -> View {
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
    let edit = move |typed| {
        text.set(typed);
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
    let editor = text_area("22").class("yaml").label(label).attr("wrap", "off").live_prop("value", move || text.get());
    (editor.on_input(edit), div("", live(move || each(problems(), message))).polite()).into()
}
