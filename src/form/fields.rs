//! Controls for one value.

use drover_model::tree::{Node, Problem, Severity};
use wasm_bindgen::JsCast;

use super::Slot;
use crate::ui::*;

/// A choice among `options`. An empty value reads as `unset`, and a value that is not offered is shown as it is.
pub fn select_field(at: Slot, label: &str, options: &[&str], unset: &str) -> View {
    let unset = Some((String::new(), unset.to_owned())).filter(|_| !unset.is_empty());
    let options: Vec<_> = unset.into_iter().chain(options.iter().map(|key| ((*key).into(), (*key).into()))).collect();
    frame(at, label, "", false, el("select", choices(options, at.text())).on_change(move |key| at.set_text(&key)))
}

/// Switches a whole value on and off. What was in it comes back when it is switched on again.
///
/// `fresh` gives the value to start from, and `content` the controls that show while it is on.
pub fn toggle<V: Into<View>>(
    at: Slot,
    label: &str,
    fresh: impl Fn() -> Node + 'static,
    content: impl Fn() -> V + 'static,
) -> View {
    erased_toggle(at, label, Function::new(move |()| fresh()), Function::new(move |()| content().into()))
}

fn erased_toggle(at: Slot, label: &str, fresh: Function<(), Node>, content: Function<(), View>) -> View {
    let is_on = memo(move || at.with(|node| *node != Node::Null && node.as_str() != "false"));
    let switch = move |wants_on| {
        at.form.shelve(&at.path());
        if wants_on {
            at.form.unshelve(&at.path(), fresh.call(()));
            if !is_on.get_untracked() {
                at.set(fresh.call(()));
            }
        }
    };
    (switch_box(label, move || is_on.get(), switch), live(move || when(is_on.get(), || content.call(()))), issues(at))
        .into()
}

/// The problems of a list or a map as a whole.
pub fn issues(at: Slot) -> View {
    let problems = problems_at(at, false);
    takes_focus(at, false, div("issues", live(move || messages(&problems.get()))).attr("tabindex", "-1"))
}

/// Ties a control to its label and its notes.
pub(super) fn frame(at: Slot, label: &str, hint: &str, is_composite: bool, control: View) -> View {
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
    let control = control.attr("id", &id).attr("aria-describedby", &notes);
    let control = control.live_attr("aria-invalid", move || Some(if has_error() { "true" } else { "false" }));
    let notes = div("", (live(move || messages(&problems.get())), paragraph("hint", hint))).attr("id", &notes).polite();
    let field = div("field", (el("label", label).attr("for", &id), control, notes));
    takes_focus(at, is_composite, field.on("change", move |_| was_visited.set(true)))
}

fn problems_at(at: Slot, is_composite: bool) -> Memo<Vec<Problem>> {
    let path = at.path();
    let is_here = move |problem: &&Problem| problem.path == path || is_composite && problem.path.is_within(&path);
    memo(move || at.form.problems.with(|problems| problems.iter().filter(&is_here).cloned().collect()))
}

fn messages(problems: &[Problem]) -> View {
    each(problems, |problem| message(problem.severity, &sentence(&problem.message)))
}

pub(super) fn message(severity: Severity, text: &str) -> View {
    paragraph(if severity == Severity::Error { "message error" } else { "message warning" }, text)
}

/// Focuses the control inside `view` when the form asks for its path, opening any fold around it.
fn takes_focus(at: Slot, is_composite: bool, view: View) -> View {
    let path = at.path();
    view.effect(move |element| {
        let is_wanted =
            at.form.focus.get().is_some_and(|wanted| wanted == path || is_composite && wanted.is_within(&path));
        if !is_wanted {
            return;
        }
        at.form.focus.set(None);
        // The step's title takes the focus first, when the step appears.
        request_animation_frame(move || {
            while let Ok(Some(fold)) = element.closest("details:not([open])") {
                _ = fold.set_attribute("open", "");
            }
            let control = element.query_selector("input, select, textarea").ok().flatten();
            _ = control.unwrap_or_else(|| element.into()).unchecked_into::<web_sys::HtmlElement>().focus();
        });
    })
}
