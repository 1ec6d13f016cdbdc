//! Opening and saving the cluster file, and choosing among its clusters.

use drover_core::advice::Answers;
use drover_model::{draft::Draft, tree::Node};

use super::Wizard;
use crate::{
    form::open_button,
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
    let open = move |(file, message)| replace(file, Step::Details, message);
    let save = move || {
        wizard.form.save("clusters.yaml", &untrack(|| wizard.whole()), wizard.server.get_untracked().as_ref(), notices);
    };
    let take_secrets = move || {
        let name = wizard.cluster().key("name").peek();
        match untrack(|| wizard.secrets_file.entry(name.as_str())) {
            Node::Null => {
                notices.say("That file has no entry for this cluster's name, so only its shared secrets are used.")
            }
            entry => wizard.secrets.load(entry.into()),
        }
    };
    let actions = (
        cluster_picker(wizard),
        open_button(Function::new(open)),
        wizard.secrets_file.open_button(take_secrets),
        button("quiet", "Save file", save),
        button("quiet", "Start over", move || replace(Draft::default(), Step::Route, "Cleared the draft.".into())),
    );
    div("actions", actions)
}

fn cluster_picker(wizard: Wizard) -> View {
    let typed = wizard.cluster().key("name").text();
    let names = memo(move || wizard.names());
    let (notices, refresh) = (Notices::get(), Trigger::new());
    let switch = move |index: String| match wizard.form.is_readable(notices) {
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
