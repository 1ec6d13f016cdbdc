//! Generated text: highlighted, with its secrets masked until the user asks to see them.

use std::time::Duration;

use leptos::{prelude::*, task::spawn_local};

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

pub fn reveal_button() -> AnyView {
    flip_button("quiet", Reveal::get(), ["Show secrets", "Hide secrets"])
}

/// YAML, HCL or a diff. Leptos touches only the lines that differ.
#[component]
pub fn Code(#[prop(into)] text: Signal<String>, label: &'static str, #[prop(optional)] is_diff: bool) -> impl IntoView {
    let lines = live(move || each(text.read().lines(), |line| highlight(line, is_diff)));
    view! { <pre class="code" tabindex="0" role="group" aria-label=label>{lines}</pre> }
}

/// A shell command with a button that copies it whole, whatever `shown` masks.
#[component]
pub fn Command(
    #[prop(into)] text: Signal<String>,
    #[prop(optional, into)] shown: Option<Signal<String>>,
) -> impl IntoView {
    view! { <div class="command"><pre>{live(move || shown.unwrap_or(text).get())}</pre><CopyButton text /></div> }
}

#[component]
pub fn CopyButton(#[prop(into)] text: Signal<String>) -> impl IntoView {
    let (is_copied, notices) = (RwSignal::new(false), Notices::get());
    let copy = move |_| {
        let text = text.get_untracked();
        spawn_local(async move {
            if !browser::copy(&text).await {
                return notices.say("The browser refused the clipboard. Select the text, or download it.");
            }
            is_copied.try_set(true);
            set_timeout(move || _ = is_copied.try_set(false), Duration::from_secs(2));
        });
    };
    view! { <button type="button" aria-live="polite" on:click=copy>{live(move || if is_copied.get() { "Copied" } else { "Copy" })}</button> }
}

fn highlight(line: &str, is_diff: bool) -> impl IntoView + use<> {
    let class = match line.trim_start().chars().next() {
        _ if is_diff && line.starts_with('+') => "added",
        _ if is_diff && line.starts_with('-') => "removed",
        Some('#') => "comment",
        _ if line == "---" => "comment",
        _ => "",
    };
    let key_end = line.find(": ").or_else(|| line.find(" = ")).or_else(|| line.strip_suffix(':').map(str::len));
    let (key, value) = line.split_at(key_end.filter(|_| class != "comment").unwrap_or(0));
    view! { <span class=class><b>{key.to_owned()}</b>{format!("{value}\n")}</span> }
}
