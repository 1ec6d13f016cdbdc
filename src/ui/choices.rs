//! Choosing one of a few. These are radio groups, so the arrow keys work. `on_change` hears the chosen key.

use super::*;

/// Large choices under a question. Each has a key, a label and a detail.
pub fn cards(legend: &str, choices: &[(&'static str, &str, &str)], chosen: Memo<String>) -> View {
    let group = unique_id();
    let radios = each(choices, |(key, label, detail)| radio(&group, key, label, detail, chosen));
    el("fieldset.cards", (el("legend", legend), div("", radios)))
}

/// A row of small choices, for switching between views. Each has a key and a label.
pub fn switch(label: &str, choices: &[(&'static str, &str)], chosen: RwSignal<String>) -> View {
    switch_showing(label, choices, memo(move || chosen.get())).on_change(move |key| chosen.set(key))
}

/// A [`switch`] whose state is kept elsewhere.
pub fn switch_showing(label: &str, choices: &[(&'static str, &str)], chosen: Memo<String>) -> View {
    let group = unique_id();
    let radios = each(choices, |(key, label)| radio(&group, key, label, "", chosen));
    div("switch", radios).attr("role", "radiogroup").label(label)
}

fn radio(group: &str, key: &'static str, label: &str, detail: &str, chosen: Memo<String>) -> View {
    let input = input("radio").attr("name", group).attr("value", key).live_prop("checked", move || chosen.get() == key);
    el("label", (input, el("span", (label, when(!detail.is_empty(), || el("small", detail))))))
}
