//! Generated text: highlighted, with its secrets masked until the user asks to see them.

use std::time::Duration;

use super::*;
use crate::browser;

/// Whether secrets are shown.
#[derive(Clone, Copy)]
pub struct Reveal(pub RwSignal<bool>);

impl Reveal {
    pub fn get() -> RwSignal<bool> {
        expect_context::<Self>().0
    }
}

pub fn reveal_button() -> View {
    flip_button("quiet", Reveal::get(), ["Show secrets", "Hide secrets"])
}

/// YAML or HCL. Only the lines that differ are touched when it changes.
pub fn code(label: &str, text: Memo<String>) -> View {
    highlighted(label, text, false)
}

/// Lines that start with `+`, `-` or a space.
pub fn code_diff(label: &str, text: String) -> View {
    highlighted(label, constant(text), true)
}

/// A shell command with a button that copies it.
pub fn command(text: &str) -> View {
    let text = constant(text.to_owned());
    live_command(text, text)
}

/// A shell command with a button that copies it whole, whatever `shown` masks.
pub fn live_command(text: Memo<String>, shown: Memo<String>) -> View {
    div("command", (el("pre", live(move || shown.get())), copy_button(text)))
}

pub fn copy_button(text: Memo<String>) -> View {
    let (is_copied, notices) = (RwSignal::new(false), Notices::get());
    let copy = move || {
        let text = text.get_untracked();
        spawn_local(async move {
            if !browser::copy(&text).await {
                return notices.say("The browser refused the clipboard. Select the text, or download it.");
            }
            is_copied.try_set(true);
            set_timeout(move || _ = is_copied.try_set(false), Duration::from_secs(2));
        });
    };
    button("", live(move || if is_copied.get() { "Copied" } else { "Copy" }), copy).polite()
}

fn highlighted(label: &str, text: Memo<String>, is_diff: bool) -> View {
    let lines = live(move || each(text.read().lines(), |line| highlight(line, is_diff)));
    el("pre.code", lines).attr("tabindex", "0").group(label)
}

fn highlight(line: &str, is_diff: bool) -> View {
    let class = match line.trim_start().chars().next() {
        _ if is_diff && line.starts_with('+') => "added",
        _ if is_diff && line.starts_with('-') => "removed",
        Some('#') => "comment",
        _ if line == "---" => "comment",
        _ => "",
    };
    let key_end = line.find(": ").or_else(|| line.find(" = ")).or_else(|| line.strip_suffix(':').map(str::len));
    let (key, value) = line.split_at(key_end.filter(|_| class != "comment").unwrap_or(0));
    el("span", (el("b", key), format!("{value}\n"))).class(class)
}
