//! Follows each page from top to bottom, as a reader who pastes its blocks would.

use std::{env, fs};

use anyhow::{Context, Result, bail, ensure};

use crate::{
    assert_none, assert_one,
    page::{Block, Page, manual},
    reader::Reader,
};

const WRONG_PAGES: [(&str, &str); 11] = [
    ("```sh\ndrover validate gone.yaml\ntrue\n```", "where 0 is expected"),
    ("```sh exit=1\ndrover schema\n```", "where 1 is expected"),
    ("```sh exit=1\nfalse\ndrover schema\n```", "one command"),
    ("```sh\nkubectl get nodes\n```", "context was not found"),
    ("```sh\ndrover --version\n```\n```text\nanother program\n```", "did not print"),
    ("```yaml title=a.yaml\nversion: 1\nclustres: []\n```\n```sh\ndrover plan a.yaml\n```", "clustres"),
    ("```yaml title=a.yaml\nversion: 1\n```\n```sh skip=why\ndrover plan a.yaml\n```", "no later command"),
    ("```yaml\nversion: 1\n```", "neither run nor marked"),
    ("```bash\ntrue\n```", "neither run nor marked"),
    ("```\ndrover list\n```", "neither run nor marked"),
    ("```sh skip=\ntrue\n```", "neither run nor marked"),
];

#[tokio::test]
async fn examples_run() -> Result<()> {
    let only = env::var("DROVER_PAGE").unwrap_or_default();
    let pages: Vec<Page> = manual().into_iter().filter(|page| page.name.contains(&only)).collect();
    ensure!(!pages.is_empty(), "no page is called {only}");
    let reader = Reader::start().await?;
    assert_none(&faults(&reader, &pages).await);

    for (markdown, words) in WRONG_PAGES {
        assert_one(&faults(&reader, &[Page::parse("wrong.md", markdown)]).await, words);
    }
    Ok(())
}

/// What a block is, by its info string.
enum Kind {
    Script { status: i32 },
    File { name: String },
    Output,
    NotRun,
}

/// The first fault of each page.
async fn faults(reader: &Reader, pages: &[Page]) -> Vec<String> {
    let mut faults = Vec::new();
    for page in pages {
        faults.extend(follow(reader, page).await.err().map(|error| format!("{error:#}")));
    }
    faults
}

async fn follow(reader: &Reader, page: &Page) -> Result<()> {
    let folder = reader.begin().await?;
    let mut printed = String::new();
    for (index, block) in page.blocks.iter().enumerate() {
        let (place, text) = (&block.body.place, &block.body.text);
        match kind(block).with_context(|| place.clone())? {
            Kind::Script { status } => {
                // The shell stops at the first failure, so it would never reach a second command.
                let is_single = text.replace("\\\n", "").lines().count() == 1;
                ensure!(status == 0 || is_single, "{place}: a block with `exit` holds one command");
                let ended;
                (ended, printed) = reader.run(folder.path(), text).await.with_context(|| place.clone())?;
                ensure!(ended == status, "{place}: exit status {ended}, where {status} is expected:\n{printed}");
                println!("{place}\n{text}{printed}");
            }
            Kind::File { name } => {
                let is_used = page.blocks[index..].iter().any(|later| gives_to_drover(later, &name));
                ensure!(is_used, "{place}: no later command gives {name} to drover");
                fs::write(folder.path().join(name), text)?;
            }
            Kind::Output => {
                for line in text.lines().map(str::trim) {
                    ensure!(printed.contains(line), "{place}: the commands did not print `{line}`:\n{printed}");
                }
            }
            Kind::NotRun => {}
        }
    }
    Ok(())
}

fn kind(block: &Block) -> Result<Kind> {
    let words = shlex::split(&block.info).context("a quote is not closed")?;
    let language = words.first().map_or("", String::as_str);
    let marks: Vec<(&str, &str)> =
        words.iter().skip(1).map(|word| word.split_once('=').unwrap_or((word, ""))).collect();
    Ok(match (language, &marks[..]) {
        (_, [("skip", reason)]) if !reason.is_empty() => Kind::NotRun,
        ("sh", []) => Kind::Script { status: 0 },
        ("sh", [("exit", status)]) => Kind::Script { status: status.parse()? },
        ("yaml" | "csv", [("title", name)]) => Kind::File { name: (*name).into() },
        ("text", []) => Kind::Output,
        // A diagram is not an example.
        ("", []) if block.body.text.contains('─') => Kind::NotRun,
        _ => bail!("this block is neither run nor marked with skip=\"REASON\"; see docs/development.md"),
    })
}

fn gives_to_drover(block: &Block, file: &str) -> bool {
    let mut commands = block.body.text.lines().filter(|line| line.starts_with("drover "));
    let has_argument = |line: &str| line.split(['#', '>']).next().unwrap_or(line).split(' ').any(|word| word == file);
    matches!(kind(block), Ok(Kind::Script { .. })) && commands.any(has_argument)
}
