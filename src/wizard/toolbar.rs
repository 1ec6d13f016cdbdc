//! Opening and saving the cluster file, and choosing among its clusters.

use drover_core::{
    Draft, Position,
    advice::Answers,
    tree::{Node, Path},
};

use super::Wizard;
use crate::{
    browser,
    host::Host,
    page::{Page, Step},
    ui::*,
};

pub fn toolbar(wizard: Wizard) -> View {
    let (host, notices) = (Host::get(), Notices::get());
    let replace = move |file: Draft, step: Step, message: String| {
        let (put_back, answers) = (wizard.load(file, 0), wizard.answers.get_untracked());
        wizard.answers.set(Answers::default());
        host.go(&Page::Add(step));
        notices.offer_undo(message, move || {
            put_back();
            wizard.answers.set(answers.clone());
        });
    };
    let open = move |(name, text): Picked| {
        let has_comments =
            text.as_ref().is_ok_and(|text| text.lines().any(|line| line.starts_with('#') || line.contains(" # ")));
        let caveat = if has_comments { " Saving writes a copy without its comments." } else { "" };
        match text.and_then(|text| cluster_file(&text)) {
            Ok(file) => replace(file, Step::Details, format!("Opened {name}.{caveat}")),
            Err(why) => notices.say(format!("Cannot open {name}: {why}")),
        }
    };
    let actions = (
        cluster_picker(wizard),
        file_button("button quiet", "Open file", ".yaml,.yml,.json,.txt", Function::new(open)),
        button("quiet", "Save file", move || save(wizard, notices)),
        button("quiet", "Start over", move || replace(Draft::default(), Step::Route, "Cleared the draft.".into())),
    );
    div("actions", actions)
}

fn cluster_picker(wizard: Wizard) -> View {
    let typed = wizard.cluster().key("name").text();
    let names = memo(move || wizard.names());
    let (notices, refresh) = (Notices::get(), Trigger::new());
    let switch = move |index: String| match is_readable(wizard, notices) {
        true => wizard.switch_to(index.parse().unwrap_or(usize::MAX)),
        false => refresh.notify(),
    };
    let options = move || {
        let title = |(index, name): (usize, &String)| {
            let name = if index == wizard.index.get() { typed.get() } else { name.clone() };
            (index.to_string(), if name.is_empty() { "Unnamed cluster".into() } else { name })
        };
        names.read().iter().enumerate().map(title).chain([("new".into(), "Add another…".into())]).collect()
    };
    // Thousands of options would make typing a name slow, so they are drawn anew only when the list is opened.
    let is_useful = memo(move || !typed.with(String::is_empty) || names.with(Vec::len) > 1);
    let list = move || {
        refresh.track();
        let is_short = names.with(Vec::len) < 100;
        choices(if is_short { options() } else { untrack(options) }, constant(wizard.index.get().to_string()))
    };
    live(move || {
        when(is_useful.get(), || {
            el("select.compact", live(list)).label("Cluster").on_change(switch).on("focus", move |_| refresh.notify())
        })
    })
}

fn cluster_file(text: &str) -> Result<Draft, String> {
    let explain = |problems: drover_core::Problems| {
        let place = problems[0].position.map(|Position { line, column }| format!("line {line}, column {column}: "));
        format!("{}{problems}", place.unwrap_or_default())
    };
    let file = Draft::parse(text).map_err(explain)?;
    file.check_outline().map_err(explain)?;
    match file.get(&Path::of(&["clusters"])) {
        Node::List(_) | Node::Null => Ok(file),
        _ => Err("its `clusters` is not a list".into()),
    }
}

/// Whether the file has all that was typed. If not, this says so.
fn is_readable(wizard: Wizard, notices: Notices) -> bool {
    let is_readable = untrack(|| wizard.form.check_readable()).is_ok();
    if !is_readable {
        notices.say("First mend or drop the YAML that cannot be read yet. It would be lost.");
    }
    is_readable
}

fn save(wizard: Wizard, notices: Notices) {
    if !is_readable(wizard, notices) {
        return;
    }
    let file = untrack(|| wizard.whole());
    browser::download("clusters.yaml", file.to_yaml().as_bytes());
    let checked = match wizard.server.get_untracked() {
        Some(server) => file.validate_for(&server),
        None => file.validate(),
    };
    let left_out = if file == file.without_secrets() { "" } else { " A secret that was typed into it is left out." };
    let unfinished =
        checked.err().and_then(|problems| Some(format!(" It is not valid yet: {}", problems.errors().next()?)));
    notices.say(format!("Saved clusters.yaml.{left_out}{}", unfinished.unwrap_or_default()));
}
