//! Text, with the core's `quoted` words set as code.

use super::*;

pub fn prose(text: &str) -> View {
    each(text.split('`').enumerate(), |(index, part)| match index % 2 {
        0 => part.into(),
        _ => el("code", part),
    })
}

/// A paragraph, or nothing for empty text.
pub fn paragraph(class: &'static str, text: &str) -> View {
    when(!text.is_empty(), || View::element("p", class, prose(text)))
}

pub fn muted(text: &str) -> View {
    paragraph("muted", text)
}

pub fn hint(text: &str) -> View {
    paragraph("hint", text)
}

pub fn waiting(text: &str) -> View {
    paragraph("muted waiting", text)
}

/// A box of text. `tone` is `info`, `warning`, `error` or `success`.
pub fn banner(tone: &'static str, text: impl AsRef<str>) -> View {
    fn erased(tone: &str, text: &str) -> View {
        el("p", prose(text)).class(&format!("banner {tone}")).attr_if(tone == "error", "role", "alert")
    }
    erased(tone, text.as_ref())
}

pub fn badge(tone: &'static str, text: &str) -> View {
    el("span", text).class(&format!("badge {tone}"))
}

pub fn bullets(lines: &[&str]) -> View {
    el("ul.bullets", each(lines, |line| el("li", prose(line))))
}

/// A phrase of the core as a sentence of its own. A name such as `minAvailable` keeps its case.
pub fn sentence(phrase: &str) -> String {
    let first = phrase.split([' ', ':', ',', ';']).next().unwrap_or_default();
    let mut text = phrase.to_owned();
    if first.bytes().all(|c| c.is_ascii_lowercase()) {
        text.get_mut(..1).map(str::make_ascii_uppercase);
    }
    text
}

/// A phrase of the core as a whole sentence, with its full stop.
pub fn full_sentence(phrase: &str) -> String {
    sentence(phrase.trim_end_matches('.')) + "."
}
