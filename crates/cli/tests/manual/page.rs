//! Reads a Markdown page into its code, links and headings.

use std::{
    fs,
    path::{Path, PathBuf},
};

use pulldown_cmark::{CodeBlockKind, Event, Options, Parser, Tag, TagEnd};

#[derive(Default)]
pub struct Page {
    /// The path within the repository.
    pub name: String,
    pub blocks: Vec<Block>,
    pub inline_code: Vec<Span>,
    pub links: Vec<Span>,
    pub headings: Vec<String>,
}

/// Some text, and where it is, as `FILE:LINE`.
pub struct Span {
    pub place: String,
    pub text: String,
}

pub struct Block {
    /// What follows the opening fence.
    pub info: String,
    pub body: Span,
}

pub fn repository() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..")
}

pub fn manual() -> Vec<Page> {
    let files = fs::read_dir(repository().join("docs")).unwrap().map(|entry| entry.unwrap().file_name());
    let mut topics: Vec<String> =
        files.map(|file| format!("docs/{}", file.display())).filter(|name| name.ends_with(".md")).collect();
    topics.sort();
    ["README.md", "CHANGELOG.md"].into_iter().chain(topics.iter().map(String::as_str)).map(Page::read).collect()
}

impl Page {
    pub fn read(name: &str) -> Self {
        Self::parse(name, &fs::read_to_string(repository().join(name)).unwrap())
    }

    pub fn parse(name: &str, markdown: &str) -> Self {
        let mut page = Self { name: name.into(), ..Self::default() };
        // The text since the last block or heading began.
        let mut gathered = String::new();
        let mut info = String::new();
        for (event, range) in Parser::new_ext(markdown, Options::ENABLE_TABLES).into_offset_iter() {
            let span = |text: &str| {
                let line = markdown[..range.start].matches('\n').count() + 1;
                Span { place: format!("{name}:{line}"), text: text.into() }
            };
            match event {
                Event::Start(Tag::CodeBlock(kind)) => {
                    info = if let CodeBlockKind::Fenced(info) = kind { info.into_string() } else { String::new() };
                    gathered.clear();
                }
                Event::End(TagEnd::CodeBlock) => page.blocks.push(Block { info: info.clone(), body: span(&gathered) }),
                Event::Start(Tag::Heading { .. }) => gathered.clear(),
                Event::End(TagEnd::Heading(_)) => page.headings.push(gathered.clone()),
                Event::Start(Tag::Link { dest_url, .. } | Tag::Image { dest_url, .. }) => {
                    page.links.push(span(&dest_url));
                }
                Event::Code(code) => {
                    gathered.push_str(&code);
                    page.inline_code.push(span(&code));
                }
                Event::Text(text) => gathered.push_str(&text),
                _ => {}
            }
        }
        page
    }
}
