//! Text, with the core's `quoted` words set as code.

use leptos::prelude::*;

use super::each;

pub fn prose(text: &str) -> Vec<AnyView> {
    each(text.split('`').enumerate(), |(index, part)| match index % 2 {
        0 => part.to_owned().into_any(),
        _ => view! { <code>{part.to_owned()}</code> }.into_any(),
    })
}

/// A paragraph, or nothing for empty text.
pub fn paragraph(class: &'static str, text: &str) -> AnyView {
    super::when(!text.is_empty(), || view! { <p class=class>{prose(text)}</p> })
}

pub fn muted(text: &str) -> AnyView {
    paragraph("muted", text)
}

pub fn hint(text: &str) -> AnyView {
    paragraph("hint", text)
}

pub fn waiting(text: &str) -> AnyView {
    paragraph("muted waiting", text)
}

/// A box of text. `tone` is `info`, `warning`, `error` or `success`.
pub fn banner(tone: &'static str, text: impl AsRef<str>) -> AnyView {
    let role = (tone == "error").then_some("alert");
    view! { <p class=format!("banner {tone}") role=role>{prose(text.as_ref())}</p> }.into_any()
}

pub fn badge(tone: &'static str, text: &str) -> AnyView {
    view! { <span class=format!("badge {tone}")>{text.to_owned()}</span> }.into_any()
}

pub fn bullets(lines: &[&str]) -> AnyView {
    view! { <ul class="bullets">{each(lines, |line| view! { <li>{prose(line)}</li> })}</ul> }.into_any()
}

/// A phrase of the core as a sentence of its own. A name such as `minAvailable` keeps its case.
pub fn sentence(phrase: &str) -> String {
    let first = phrase.split([' ', ':', ',']).next().unwrap_or_default();
    let mut text = phrase.to_owned();
    if first.bytes().all(|c| c.is_ascii_lowercase()) {
        text.get_mut(..1).map(str::make_ascii_uppercase);
    }
    text
}
