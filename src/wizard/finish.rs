//! The last step, without a connection: the files, and the commands that put them to use.

use drover_core::{
    export::Format,
    render::{self, File, Output, Usage},
};
use drover_model::{
    file::Route,
    text::yaml,
    tree::{Node, Path, Problems},
};

use super::{
    Wizard,
    preview::{file_view, remaining},
};
use crate::{browser, ui::*};

pub fn finish_step(wizard: Wizard) -> View {
    let uses_api = untrack(|| wizard.is_connected());
    let first = if uses_api { ("api", "Rancher's API") } else { ("kubectl", "kubectl") };
    let tool = RwSignal::new(first.0.to_owned());
    let exports = || Format::ALL.into_iter().filter(|format| format.is_export());
    let choices: Vec<_> = [first].into_iter().chain(exports().map(|format| (format.key(), format.title()))).collect();
    let content = move || match exports().find(|format| format.key() == tool.get()) {
        Some(format) => export(wizard, format),
        None if uses_api && wizard.route.get() == Route::Capi => super::capi::import(wizard),
        None if uses_api => super::create::create(wizard),
        None => with_kubectl(wizard),
    };
    div("stack column", (title("Put it to use", ""), switch("Tool", &choices, tool), live(content)))
}

fn with_kubectl(wizard: Wizard) -> View {
    let both = memo(move || {
        let agent = wizard.render(Format::Agent)?;
        let (inventory, _) = wizard.checked()?;
        let cluster = &inventory.clusters()[0];
        // A cluster that the user made in Rancher's own form needs this side only for what was added here.
        let is_in_rancher = matches!(cluster.route(), Route::Import | Route::Custom) && !wizard.chooses_identity.get();
        let rancher = if is_in_rancher && !cluster.has_settings() {
            Output::default()
        } else {
            wizard.render(Format::Rancher)?
        };
        Ok::<_, Problems>((agent, rancher))
    });
    let problems = memo(move || both.get().err().unwrap_or_else(|| wizard.form.problems.get()));
    let tasks = move || {
        let (agent, rancher) = both.get().ok()?;
        let notes: Vec<_> = agent
            .notes
            .iter()
            .chain(rancher.notes.iter().filter(|note| !agent.notes.contains(note)))
            .map(|note| banner("info", *note))
            .collect();
        let stock_default = "Rancher's own form lets it upgrade RKE2 and K3s by default. Drover writes only what you chose, so switch that off in Rancher if you do not want it.";
        let is_left_to_rancher = wizard.route.get() == Route::Import
            && !wizard.chooses_identity.get()
            && !wizard.cluster().key("versionManagement").is_set();
        let upgrades = (is_left_to_rancher && wizard.answers.with(|answers| answers.is_rke2_or_k3s()))
            .then(|| banner("info", stock_default));
        // An agent that connects gets Rancher's settings in place of its own, so Rancher must have them first.
        let context = RwSignal::new(String::new());
        let first = rancher.files.iter().find(|file| matches!(file.usage, Usage::RancherObjects)).cloned();
        let after = memo(move || first.as_ref().and_then(|file| file.command(&or_placeholder(context, file))));
        let rancher_tasks = rancher.files.into_iter().map(|file| el("li", task(file, context, constant(None))));
        let agent_tasks = agent.files.into_iter().map(|file| el("li", task(file, RwSignal::default(), after)));
        let tasks: Vec<_> = rancher_tasks.chain(agent_tasks).collect();
        Some((notes, upgrades, el("ol.tasks", tasks), save_secrets(wizard)))
    };
    (remaining(wizard, problems), live(tasks)).into()
}

/// One file, and how it is used.
pub fn file_task(file: File) -> View {
    task(file, RwSignal::default(), constant(None))
}

/// The context that was typed for a file. An empty one would mean the current context, which Drover never implies.
fn or_placeholder(context: RwSignal<String>, file: &File) -> String {
    match context.read().trim() {
        "" if matches!(file.usage, Usage::RancherObjects) => "LOCAL".into(),
        "" => "CONTEXT".into(),
        typed => typed.into(),
    }
}

/// As [`file_task`]. Its command runs only once the command `after` has succeeded, which is safe to repeat.
fn task(file: File, context: RwSignal<String>, after: Memo<Option<String>>) -> View {
    let (title, about, context_label) = match file.usage {
        Usage::Bootstrap => (
            "Put the agent on the cluster",
            "The command replaces an agent that has never connected, and leaves any other as it is. Never `kubectl apply` this file yourself: a second apply puts back its token and settings, in place of those that Rancher gave the agent.",
            "Context of the cluster",
        ),
        Usage::NodeCommands(_) => (
            "Run one command on each machine",
            "Nothing starts until etcd, the control plane and the workers each have a machine.",
            "",
        ),
        Usage::CapiPatch { .. } => (
            "Label the Cluster API cluster",
            "Rancher Turtles then imports it and installs the agent.",
            "Context of the Cluster API management cluster",
        ),
        _ => (
            "Tell Rancher about the cluster",
            "This needs kubectl access to Rancher's own cluster. Without it, connect with `drover serve` instead.",
            "Context of Rancher's own cluster",
        ),
    };
    let file = StoredValue::new(file);
    let how: View =
        match file.get_value().usage {
            Usage::NodeCommands(commands) => {
                let revealed = Reveal::get();
                let node =
                    |node: drover_core::render::NodeCommand| {
                        let text = node.command.clone();
                        let shown = memo(move || {
                            if revealed.get() { node.command.clone() } else { file.read_value().mask(&node.command) }
                        });
                        (el("h3", node.role), live_command(constant(text), shown))
                    };
                (div("", reveal_button()), each(commands, node)).into()
            }
            _ => {
                let download = move || file.with_value(|file| browser::download(&file.name, file.content.as_bytes()));
                let download = button("primary", ("Download ", &file.read_value().name), download);
                let text = memo(move || {
                    let file = file.read_value();
                    let own = file.command(&or_placeholder(context, &file));
                    after.get().into_iter().chain(own).collect::<Vec<_>>().join(" &&\n")
                });
                let shown = (el("summary", "Show the file"), file_view(memo(move || Some(file.get_value()))));
                let context = text_input(context_label, "From kubectl config get-contexts", context);
                (div("inline", (download, context)), live_command(text, text), el("details.aside", shown)).into()
            }
        };
    div("stack", (el("h2", title), muted(about), how))
}

fn save_secrets(wizard: Wizard) -> View {
    let name = wizard.cluster().key("name").peek().as_str().to_owned();
    let own = wizard.secrets.at(Path::root());
    let save = move || {
        browser::download(
            "secrets.yaml",
            yaml::to_string(&Node::Map(vec![(name.as_str().into(), own.peek())])).as_bytes(),
        )
    };
    when(!own.peek().entries().is_empty(), || {
        let why = muted("With the cluster file and this, `drover render` gives the same bytes. Keep it out of Git.");
        div("actions footer", (why, button("", "Save secrets file", save)))
    })
}

/// The files of one export, for a tool that applies them again and again.
fn export(wizard: Wizard, format: Format) -> View {
    let notices = Notices::get();
    let output = memo(move || wizard.render(format));
    let problems = memo(move || output.get().err().unwrap_or_else(|| wizard.form.problems.get()));
    let files = move |Output { files, notes }: Output| {
        let files = StoredValue::new(files);
        let names: Vec<_> = files.read_value().iter().map(|file| (file.name.clone(), file.name.clone())).collect();
        let open = RwSignal::new(names.first().map(|(name, _)| name.clone()).unwrap_or_default());
        let download = move || match files.with_value(|files| render::archive(files)) {
            Ok(archive) => browser::download(&format!("{}.tar", format.key()), &archive),
            Err(error) => notices.say(format!("Cannot build the archive: {error}")),
        };
        let picker = picker("File to show", names, memo(move || open.get())).on_change(move |name| open.set(name));
        let file = memo(move || files.read_value().iter().find(|file| file.name == open.get()).cloned());
        (
            each(notes, |note| banner("info", note)),
            div("inline", (button("primary", "Download all", download), picker)),
            div("", file_view(file)),
        )
    };
    let about = el("p.muted", (format.description(), ". Safe to apply twice, and no file holds a secret."));
    (about, remaining(wizard, problems), live(move || output.get().ok().map(files))).into()
}
