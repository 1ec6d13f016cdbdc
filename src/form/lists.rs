//! Controls for several values.

use drover_core::tree::Node;
use leptos::{html, prelude::*};
use wasm_bindgen::JsCast;

use super::{Input, Issues, Slot, TextField};
use crate::ui::*;

/// A list whose items each get a row, with buttons to add and remove them.
#[component]
pub fn List(
    at: Slot,
    /// What one item is called, in lower case.
    noun: &'static str,
    /// A new item, as YAML.
    fresh: &'static str,
    row: fn(Slot) -> AnyView,
    /// Whether items hold lists of their own, and so get a box each.
    #[prop(optional)]
    is_nested: bool,
) -> impl IntoView {
    let count = memo(move || at.with(|node| node.items().len()));
    let list = NodeRef::<html::Div>::new();
    let focus = move |selector: &'static str| {
        let Some(list) = list.get_untracked() else { return };
        request_animation_frame(move || {
            if let Ok(Some(control)) = list.query_selector(selector) {
                _ = control.unchecked_into::<web_sys::HtmlElement>().focus();
            }
        });
    };
    let item = move |index: usize| {
        let item = at.index(index);
        let remove = move |_| {
            item.set(Node::Null);
            focus(":scope > button");
        };
        view! {
            <div class="item" class:nested=is_nested role="group" aria-label=format!("{noun} {}", index + 1)>
                <div class=if is_nested { "stack" } else { "row" }>{row(item)}</div>
                <button type="button" class="quiet remove" aria-label=format!("Remove {noun} {}", index + 1) on:click=remove>"×"</button>
                <Issues at=item />
            </div>
        }
    };
    let add = move |_| {
        let item = drover_core::tree::parse(fresh).unwrap_or_default();
        at.form.document.update(|document| document.set(&at.path().index(usize::MAX), item));
        focus(":scope > .item:nth-last-child(1 of .item) input");
    };
    view! {
        <div class="list" node_ref=list>
            {live(move || each(0..count.get(), item))}
            <Issues at />
            <button type="button" class="add" on:click=add>"Add " {noun}</button>
        </div>
    }
}

/// A list of words, separated by commas.
#[component]
pub fn ValuesField(at: Slot, label: &'static str) -> impl IntoView {
    let read = memo(move || at.with(|node| node.items().iter().map(Node::as_str).collect::<Vec<_>>().join(", ")));
    let write = move |typed: String| {
        let values: Vec<Node> =
            typed.split(',').map(str::trim).filter(|value| !value.is_empty()).map(Node::text).collect();
        at.set(if values.is_empty() { Node::Null } else { Node::List(values) });
    };
    view! { <TextField at label read write is_composite=true placeholder="a, b" /> }
}

/// Labels, as `key=value` lines.
#[component]
pub fn LabelsField(at: Slot) -> impl IntoView {
    let line = |(key, value): &(_, Node)| format!("{key}={}", value.as_str());
    let read = memo(move || at.with(|node| node.entries().iter().map(line).collect::<Vec<_>>().join("\n")));
    let write = move |typed: String| {
        let mut labels = Node::Null;
        for pair in typed.split(['\n', ',']).map(str::trim).filter(|pair| !pair.is_empty()) {
            let (key, value) = pair.split_once(['=', ':']).unwrap_or((pair, ""));
            labels.set(&drover_core::tree::Path::of(&[key.trim()]), Node::text(value.trim()));
        }
        at.set(labels);
    };
    view! { <TextField at label="Labels" hint="One `key=value` on each line." input=Input::Lines read write is_composite=true /> }
}
