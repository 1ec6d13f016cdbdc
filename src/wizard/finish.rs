//! The last step, without a connection: the files, and the commands that put them to use.

use drover_core::{
    Problems,
    model::Route,
    render::{File, Format, Output, Usage},
    tree::{Node, Path},
    yaml,
};
use leptos::prelude::*;

use super::{
    Wizard,
    preview::{FileView, Remaining},
};
use crate::{
    browser,
    ui::{Command, Notices, Reveal, RevealButton, Switch, Title, banner, button},
};

#[component]
pub fn FinishStep(wizard: Wizard) -> impl IntoView {
    let tool = RwSignal::new("kubectl".to_owned());
    let exports = || Format::ALL.into_iter().filter(|format| !matches!(format, Format::Agent | Format::Rancher));
    let choices =
        [("kubectl", "kubectl")].into_iter().chain(exports().map(|format| (format.key(), format.key()))).collect();
    let content = move || match exports().find(|format| format.key() == tool.get()) {
        Some(format) => view! { <Export wizard format /> }.into_any(),
        None => view! { <WithKubectl wizard /> }.into_any(),
    };
    view! {
        <div class="stack column">
            <Title text="Put it to use" />
            <Switch label="Tool" choices chosen=tool choose=move |key: &str| tool.set(key.into()) />
            {content}
        </div>
    }
}

#[component]
fn WithKubectl(wizard: Wizard) -> impl IntoView {
    let both = Memo::new(move |_| Ok::<_, Problems>((wizard.render(Format::Agent)?, wizard.render(Format::Rancher)?)));
    let problems = Memo::new(move |_| both.get().err().unwrap_or_else(|| wizard.form.problems.get()));
    let tasks = move || {
        let (agent, rancher) = both.get().ok()?;
        let (inventory, _) = wizard.checked().ok()?;
        let cluster = &inventory.clusters()[0];
        // A cluster that the user made in Rancher's own form needs this side only for what was added here.
        let is_in_rancher = matches!(cluster.route(), Route::Import | Route::Custom) && !wizard.chooses_identity.get();
        let rancher = if is_in_rancher && !cluster.has_settings() { Output::default() } else { rancher };
        let notes: Vec<_> = agent.notes.iter().chain(&rancher.notes).map(|note| banner("info", *note)).collect();
        let stock_default = "Rancher's own form lets it upgrade RKE2 and K3s by default. Apply the Rancher side, from the preview, to switch that off.";
        let upgrades = (rancher.files.is_empty() && wizard.answers.with(|answers| answers.is_rke2_or_k3s()))
            .then(|| banner("info", stock_default));
        let tasks: Vec<_> =
            rancher.files.into_iter().chain(agent.files).map(|file| view! { <li><Task file /></li> }).collect();
        Some(view! { {notes}{upgrades}<ol class="tasks">{tasks}</ol><SaveSecrets wizard name=cluster.name.clone() /> })
    };
    view! { <Remaining wizard problems />{tasks} }
}

/// One file, and how it is used.
#[component]
pub fn Task(file: File) -> impl IntoView {
    let (title, about, context_label) = match file.usage {
        Usage::Bootstrap => (
            "Put the agent on the cluster",
            "The command does nothing if the agent is already there. Never `kubectl apply` this file: a second apply disconnects the cluster.",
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
    let how = match file.get_value().usage {
        Usage::NodeCommands(commands) => {
            let revealed = Reveal::get();
            let node = |node: drover_core::render::NodeCommand| {
                let text = node.command.clone();
                let shown = Signal::derive(move || {
                    if revealed.get() { node.command.clone() } else { file.read_value().mask(&node.command) }
                });
                view! { <h3>{node.role}</h3><Command text shown /> }
            };
            view! { <div><RevealButton /></div>{commands.into_iter().map(node).collect_view()} }.into_any()
        }
        _ => {
            let context = RwSignal::new(String::new());
            // An empty name would mean the current context, which Drover never implies.
            let named = move || {
                Some(context.get().trim().to_owned())
                    .filter(|name| !name.is_empty())
                    .unwrap_or_else(|| "CONTEXT".into())
            };
            let download = move |_| file.with_value(|file| browser::download(&file.name, file.content.as_bytes()));
            view! {
                <div class="inline">
                    <button type="button" class="primary" on:click=download>"Download " {file.read_value().name.clone()}</button>
                    <label class="field">{context_label}<input type="text" placeholder="From kubectl config get-contexts" spellcheck="false" bind:value=context /></label>
                </div>
                <Command text=Signal::derive(move || file.read_value().command(&named()).unwrap_or_default()) />
                <details class="aside"><summary>"Show the file"</summary><FileView file=Memo::new(move |_| Some(file.get_value())) /></details>
            }
            .into_any()
        }
    };
    view! { <div class="stack"><h2>{title}</h2><p class="muted">{crate::ui::prose(about)}</p>{how}</div> }
}

#[component]
fn SaveSecrets(wizard: Wizard, name: String) -> impl IntoView {
    let own = wizard.secrets.at(Path::root());
    let save = move || {
        browser::download(
            "secrets.yaml",
            yaml::to_string(&Node::Map(vec![(name.as_str().into(), own.peek())])).as_bytes(),
        )
    };
    own.peek().entries().first().map(|_| {
        view! {
            <div class="actions footer">
                <p class="muted">"With the cluster file and this, " <code>"drover render"</code> " gives the same bytes. Keep it out of Git."</p>
                {button("", "Save secrets file", save)}
            </div>
        }
    })
}

/// The files of one export, for a tool that applies them again and again.
#[component]
fn Export(wizard: Wizard, format: Format) -> impl IntoView {
    let notices = Notices::get();
    let output = Memo::new(move |_| wizard.render(format));
    let problems = Memo::new(move |_| output.get().err().unwrap_or_else(|| wizard.form.problems.get()));
    let files = move |Output { files, notes }: Output| {
        let files = StoredValue::new(files);
        let open =
            RwSignal::new(files.read_value().iter().position(|file| file.name.ends_with("README.md")).unwrap_or(0));
        let download = move || match files.with_value(|files| browser::zip(files)) {
            Ok(archive) => browser::download(&format!("{}.zip", format.key()), &archive),
            Err(error) => notices.say(format!("Cannot build the archive: {error}")),
        };
        let option = |(index, file): (usize, File)| view! { <option value=index selected=index == open.get_untracked()>{file.name}</option> };
        view! {
            {notes.into_iter().map(|note| banner("info", note)).collect_view()}
            <div class="inline">
                {button("primary", "Download all as zip", download)}
                <label class="field">
                    "File to show"
                    <select on:change=move |event| open.set(event_target_value(&event).parse().unwrap_or(0))>
                        {files.get_value().into_iter().enumerate().map(option).collect_view()}
                    </select>
                </label>
            </div>
            <div><FileView file=Memo::new(move |_| files.read_value().get(open.get()).cloned()) /></div>
        }
    };
    view! {
        <p class="muted">{format.description()} ". Safe to apply twice, and no file holds a secret."</p>
        <Remaining wizard problems />
        {move || output.get().ok().map(files)}
    }
}
