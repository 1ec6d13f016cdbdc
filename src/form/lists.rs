//! Controls for several values.

use drover_model::tree::Node;
use wasm_bindgen::JsCast;

use super::{Input, Slot, issues, text_field};
use crate::ui::*;

/// A list whose items each get a row, with buttons to add and remove them.
///
/// `noun` is what one item is called, in lower case, and `fresh` is a new item as YAML.
pub fn list(at: Slot, noun: &'static str, fresh: &'static str, row: fn(Slot) -> View) -> View {
    items(at, noun, fresh, row, false)
}

/// A [`list`] whose items hold lists of their own, and so get a box each.
pub fn nested_list(at: Slot, noun: &'static str, fresh: &'static str, row: fn(Slot) -> View) -> View {
    items(at, noun, fresh, row, true)
}

fn items(at: Slot, noun: &'static str, fresh: &'static str, row: fn(Slot) -> View, is_nested: bool) -> View {
    let count = memo(move || at.with(|node| node.items().len()));
    let focus = move |press: web_sys::Event, selector: &'static str| {
        let Ok(Some(list)) = control(&press).closest(".list") else { return };
        request_animation_frame(move || {
            if let Ok(Some(control)) = list.query_selector(selector) {
                _ = control.unchecked_into::<web_sys::HtmlElement>().focus();
            }
        });
    };
    let item = move |index: usize| {
        let item = at.index(index);
        let remove = move |press| {
            item.set(Node::Null);
            focus(press, ":scope > button");
        };
        let name = format!("{noun} {}", index + 1);
        let (outer, inner) = if is_nested { ("item nested", "stack") } else { ("item", "row") };
        let remove = idle_button("quiet remove", "×".into()).label(&format!("Remove {name}")).on("click", remove);
        div(outer, (div(inner, row(item)), remove, issues(item))).group(&name)
    };
    let add = move |press| {
        let item = drover_model::tree::parse(fresh).unwrap_or_default();
        at.form.document.update(|document| document.set(&at.path().index(usize::MAX), item));
        focus(press, ":scope > .item:nth-last-child(1 of .item) input");
    };
    let add = idle_button("add", ("Add ", noun).into()).on("click", add);
    div("list", (live(move || each(0..count.get(), item)), issues(at), add))
}

/// A list of words, separated by commas.
pub fn values_field(at: Slot, label: &'static str) -> View {
    let read = memo(move || at.with(|node| node.items().iter().map(Node::as_str).collect::<Vec<_>>().join(", ")));
    let write = move |typed: String| {
        let values: Vec<Node> =
            typed.split(',').map(str::trim).filter(|value| !value.is_empty()).map(Node::text).collect();
        at.set(if values.is_empty() { Node::Null } else { Node::List(values) });
    };
    text_field(at, label).read(read).write(write).composite().placeholder("a, b").into()
}

/// Labels, as `key=value` lines.
pub fn labels_field(at: Slot) -> View {
    let line = |(key, value): &(_, Node)| format!("{key}={}", value.as_str());
    let read = memo(move || at.with(|node| node.entries().iter().map(line).collect::<Vec<_>>().join("\n")));
    let write = move |typed: String| {
        let mut labels = Node::Null;
        for pair in typed.split(['\n', ',']).map(str::trim).filter(|pair| !pair.is_empty()) {
            let (key, value) = pair.split_once(['=', ':']).unwrap_or((pair, ""));
            labels.set(&drover_model::tree::Path::of(&[key.trim()]), Node::text(value.trim()));
        }
        at.set(labels);
    };
    text_field(at, "Labels")
        .hint("One `key=value` on each line.")
        .input(Input::Lines)
        .read(read)
        .write(write)
        .composite()
        .into()
}
