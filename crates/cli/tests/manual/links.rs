//! Relative links lead to a file, and their anchors to a heading.

use std::path::Path;

use crate::{
    assert_none, assert_one,
    page::{Page, Span, manual, repository},
};

#[test]
fn links_resolve() {
    assert_none(&manual().iter().flat_map(broken_links).collect::<Vec<_>>());
}

#[test]
fn the_readme_leads_to_every_page() {
    let pages = manual();
    let (readme, others) = pages.split_first().unwrap();
    let lost = others.iter().filter(|page| !readme.links.iter().any(|link| link.text == page.name));
    assert_none(&lost.map(|page| format!("README.md has no link to {}", page.name)).collect::<Vec<_>>());
}

#[test]
fn broken_links_are_found() {
    for (markdown, words) in [
        ("[a](gone.md)", "no such file"),
        ("![a](images/gone.png)", "no such file"),
        ("[a](cli.md#gone)", "no such heading"),
        ("# Why `init`?\n[a](#why-init) [b](#why)", "#why: no such heading"),
    ] {
        assert_one(&broken_links(&Page::parse("docs/wrong.md", markdown)), words);
    }
}

fn broken_links(page: &Page) -> Vec<String> {
    let relative = page.links.iter().filter(|link| !link.text.contains("://"));
    relative.filter_map(|link| Some(format!("{}: {}: {}", link.place, link.text, fault(page, link)?))).collect()
}

fn fault(page: &Page, link: &Span) -> Option<&'static str> {
    let (file, anchor) = link.text.split_once('#').unwrap_or((&link.text, ""));
    let target = Path::new(&page.name).with_file_name(file);
    if !repository().join(&target).exists() {
        return Some("no such file");
    }
    let has_anchor = |page: &Page| page.headings.iter().any(|heading| anchor_of(heading) == anchor);
    let is_found = match file {
        _ if anchor.is_empty() => true,
        "" => has_anchor(page),
        _ => has_anchor(&Page::read(target.to_str().unwrap())),
    };
    (!is_found).then_some("no such heading")
}

/// The anchor that GitHub gives a heading.
fn anchor_of(heading: &str) -> String {
    heading.to_lowercase().replace(' ', "-").chars().filter(|c| c.is_alphanumeric() || "-_".contains(*c)).collect()
}
