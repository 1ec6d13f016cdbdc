//! `drover advise`.

use std::{
    io::{self, IsTerminal},
    path::PathBuf,
};

use anyhow::{Result, anyhow, bail};
use clap::{Arg, ArgMatches, Command, builder::PossibleValue};
use drover_core::advice::{self, ASPECTS, Advice, Answers, QUESTIONS, Question, WORKLOADS};
use drover_model::file::OptIn;
use serde_json::json;

use crate::{
    files::Source,
    report::{self, Output, UsageError},
};

/// Say whether to import, register or create a cluster, and why
///
/// In a terminal, it asks what the flags leave open.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  drover advise
  kubectl --context prod get nodes | drover advise --from - --owner terraform")]
pub struct Args {
    /// Recognise the distribution in saved output of `kubectl get nodes` or `kubectl version`; - is standard input
    #[arg(long, value_name = "FILE", conflicts_with = "distribution")]
    from: Option<PathBuf>,
    #[command(flatten)]
    answers: Flags,
}

pub fn run(Args { from, answers: Flags(mut answers) }: Args, output: Output) -> Result<()> {
    if let Some(source) = from.as_deref().map(Source::read).transpose()? {
        let found = advice::recognise(&source.text).map_err(|why| anyhow!("{}: {why}", source.name))?;
        report::say(format_args!("recognised {} from {}", found.distribution, found.evidence));
        answers.set("distribution", found.distribution);
    }
    if answers.get("exists").is_empty() && !answers.get("distribution").is_empty() {
        answers.set("exists", "yes");
    }
    while let Some(question) = answers.next_question() {
        answers.set(question.id, ask(question)?);
    }
    let Some(advice) = advice::advise(&answers) else { bail!("a question is still open") };
    match output {
        Output::Json => report::json(&json!(advice)),
        Output::Text => report::data(describe(&advice)),
    }
}

fn ask(question: &Question) -> Result<&'static str> {
    let ids: Vec<&str> = question.choices.iter().map(|choice| choice.id).collect();
    let unanswered = || UsageError(format!("{} Answer with --{} {}", question.prompt, question.id, ids.join("|")));
    if !io::stdin().is_terminal() {
        return Ok(question.default.ok_or_else(unanswered)?);
    }
    report::say(format_args!("\n{}", question.prompt));
    for (number, choice) in (1..).zip(question.choices) {
        report::say(format!("  {number}) {:<30} {}", choice.label, choice.detail).trim_end());
    }
    for line in io::stdin().lines() {
        let line = line?;
        let by_number = line.trim().parse::<usize>().ok().and_then(|number| ids.get(number.checked_sub(1)?));
        match by_number.or_else(|| ids.iter().find(|id| id.eq_ignore_ascii_case(line.trim()))) {
            Some(id) => return Ok(id),
            None => report::say(format_args!("Type a number from 1 to {}.", ids.len())),
        }
    }
    bail!(unanswered())
}

fn describe(advice: &Advice) -> String {
    let route = advice.route.map(|route| format!(" (route: {})", route.key())).unwrap_or_default();
    let chosen = OptIn::ALL.into_iter().filter(|opt_in| advice.opts_in(*opt_in));
    let opt_in: String = chosen.map(|opt_in| format!("\nSet `{}: true` on it.\n", opt_in.key())).collect();
    let list = |lines: &[&str]| lines.iter().map(|line| format!("  - {line}\n")).collect::<String>();
    let facts: String =
        ASPECTS.iter().zip(advice.kind.facts()).map(|(aspect, fact)| format!("  {aspect:<28}{fact}\n")).collect();
    format!(
        "{}{route}\n{opt_in}\nWhy\n{}\nWhat you give up\n{}\nKind: {}\n{facts}\n{WORKLOADS}\n",
        advice.headline,
        list(&advice.why),
        list(&advice.gives_up),
        advice.kind.title(),
    )
}

/// One flag for each question.
struct Flags(Answers);

impl clap::Args for Flags {
    fn augment_args(command: Command) -> Command {
        command.args(QUESTIONS.iter().map(|question| {
            let choices = question.choices.iter().map(|choice| PossibleValue::new(choice.id).help(choice.label));
            Arg::new(question.id)
                .long(question.id)
                .value_name("ANSWER")
                .help(question.prompt)
                .value_parser(choices.collect::<Vec<_>>())
        }))
    }

    fn augment_args_for_update(command: Command) -> Command {
        Self::augment_args(command)
    }
}

impl clap::FromArgMatches for Flags {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        let mut flags = Self(Answers::default());
        flags.update_from_arg_matches(matches).map(|()| flags)
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        for question in &QUESTIONS {
            matches.get_one::<String>(question.id).into_iter().for_each(|choice| self.0.set(question.id, choice));
        }
        Ok(())
    }
}
