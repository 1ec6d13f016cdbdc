//! Every subcommand and flag that a page names is in `--help`, whether or not its example is run.

use std::{collections::BTreeMap, process::Command};

use clap::CommandFactory;

use crate::{
    DROVER, assert_none, assert_one,
    page::{Page, manual},
};

/// Helm's and kubectl's flags, which pages name without their command.
const FOREIGN_FLAGS: &str = "--force-conflicts --take-ownership";
const TASKS: &str = include_str!("../../../xtask/src/main.rs");

#[test]
fn commands_and_flags_exist() {
    let help = Help::of(&[]);
    assert_none(&manual().iter().flat_map(|page| unknown_words(page, &help)).collect::<Vec<_>>());

    for (markdown, words) in [
        ("`drover aply FILE`", "no subcommand aply"),
        ("`drover turtles instal`", "no subcommand instal"),
        ("| Command |\n|---|\n| `drover plan --yes` |", "no flag --yes"),
        ("`connect --al`", "no flag --al"),
        ("`--no-wave`", "no command has --no-wave"),
        ("```sh skip=why\ncat a | drover check \\\n  --form - # --not-this\n```", "no flag --form"),
    ] {
        assert_one(&unknown_words(&Page::parse("wrong.md", markdown), &help), words);
    }
}

/// What one command's `--help` lists.
struct Help {
    flags: Vec<String>,
    subcommands: BTreeMap<String, Help>,
}

fn unknown_words(page: &Page, help: &Help) -> Vec<String> {
    let others = format!("{FOREIGN_FLAGS} {TASKS} {}", drover_testbed::Options::command().render_help());
    let scripts = page.blocks.iter().filter(|block| block.info.starts_with("sh")).map(|block| &block.body);
    let mut faults = Vec::new();
    for span in page.inline_code.iter().chain(scripts) {
        let joined = span.text.replace("\\\n", " ");
        let lines = joined.lines().map(|line| line.split(" #").next().unwrap_or(line));
        for command in lines.flat_map(|line| line.split(['|', ';', '&', '('])) {
            let words: Vec<&str> = command.split_whitespace().collect();
            let fault = match words[..] {
                ["drover", ref rest @ ..] => help.fault(rest),
                [first, ..] if help.subcommands.contains_key(first) => help.fault(&words),
                [first, ..] if first.starts_with("--") => flag(first)
                    .filter(|name| !help.has_anywhere(name) && !others.split_whitespace().any(|word| word == *name))
                    .map(|name| format!("no command has {name}")),
                _ => None,
            };
            faults.extend(fault.map(|fault| format!("{}: `{}`: {fault}", span.place, command.trim())));
        }
    }
    faults
}

impl Help {
    fn of(path: &[&str]) -> Self {
        let output = Command::new(DROVER).args(path).arg("--help").output().unwrap();
        assert!(output.status.success(), "{path:?}");
        let text = String::from_utf8(output.stdout).unwrap();
        // Descriptions are indented further than what they describe, and may name other commands' flags.
        let entries = text.lines().filter(|line| line.starts_with("  -") || line.starts_with("      --"));
        let flags = entries.flat_map(|line| line.split_whitespace().map_while(flag)).map(String::from).collect();
        let listed = text.lines().skip_while(|line| *line != "Commands:").take_while(|line| !line.is_empty());
        let names = listed.filter_map(|line| line.strip_prefix("  ")?.split(' ').next());
        let subcommands = names
            .filter(|name| !["", "help"].contains(name))
            .map(|name| (name.into(), Self::of(&[path, &[name]].concat())))
            .collect();
        Self { flags, subcommands }
    }

    fn fault(&self, words: &[&str]) -> Option<String> {
        let (first, rest) = words.split_first()?;
        if let Some(subcommand) = self.subcommands.get(*first) {
            return subcommand.fault(rest);
        }
        if !self.subcommands.is_empty() && first.starts_with(char::is_lowercase) {
            return Some(format!("no subcommand {first}"));
        }
        let mut flags = words.iter().copied().filter_map(flag);
        flags.find(|name| !self.flags.iter().any(|known| known == name)).map(|name| format!("no flag {name}"))
    }

    fn has_anywhere(&self, name: &str) -> bool {
        self.flags.iter().any(|known| known == name) || self.subcommands.values().any(|help| help.has_anywhere(name))
    }
}

/// The flag in a word such as `-y,` or `--wait[=SECONDS]`. A value such as `-progress` has none.
fn flag(word: &str) -> Option<&str> {
    let name = word.split(['=', '[', ',']).next()?;
    (name.starts_with("--") || name.starts_with('-') && name.len() == 2).then_some(name)
}
