//! Profiles: agent settings for many clusters, how far Rancher has drifted from them, and the way to a rollout.

mod drift;
mod editor;
mod file;

use std::rc::Rc;

use drover_model::{draft::Draft, file::Agent, rancher::Observed, tree::Path};
use drover_ops::Depth;

use crate::{
    connected::{Connection, Work},
    form::{Form, open_button, summary},
    secrets::SecretsFile,
    ui::*,
};

pub use file::Target;

/// What the parts of the page share.
#[derive(Clone, Copy)]
struct Profiles {
    form: Form,
    /// Which profile is open.
    index: RwSignal<usize>,
    agent: RwSignal<Agent>,
    /// Whether the rest of the file is left out of the plan, as when the user has come to make one change.
    is_alone: RwSignal<bool>,
    connection: Connection,
    secrets: SecretsFile,
}

pub fn profiles_page() -> View {
    let (connection, notices) = (Connection::get(), Notices::get());
    let server = connection.rancher().server().clone();
    let restored = file::restore(&server);
    let document = RwSignal::new(restored.clone());
    let problems = memo(move || match document.read().validate_for(&server) {
        Ok(inventory) => inventory.warnings().clone(),
        Err(problems) => problems,
    });
    let form = Form::new(document, problems);
    let profiles = Profiles {
        form,
        index: RwSignal::new(0),
        agent: RwSignal::new(Agent::Cluster),
        is_alone: RwSignal::new(false),
        connection,
        secrets: SecretsFile::get(),
    };
    if let Some(target) = connection.target.try_update_value(Option::take).flatten() {
        profiles.aim_at(&target);
    }
    profiles.keep_saving(&restored);

    let clusters = Loaded::<Rc<[Observed]>>::new();
    let kept = clusters.clone();
    let work = Work::new(Box::new(move || {
        let (rancher, kept) = (connection.rancher(), kept.clone());
        Box::pin(async move {
            kept.set(rancher.clusters_with_settings(Depth::Settings, &|_| true).await?.into());
            Ok(())
        })
    }));
    let has_any = memo(move || {
        ["profiles", "clusters"].iter().any(|key| !document.read().get(&Path::of(&[key])).items().is_empty())
    });
    let content = move || {
        let clusters = clusters.get()?;
        let visit = move |path: Path| {
            profiles.open_place(&path);
            form.is_strict.set(true);
            form.focus.set(Some(path));
        };
        let editor = editor::editor(profiles, clusters.clone());
        let panel = move || {
            let drift = div("stack grow", untrack(|| drift::drift(profiles, clusters.clone())));
            el("section.panel.preview", (summary(problems, Function::new(visit)), drift)).label("Drift")
        };
        Some(div("split", (editor, live(move || when(has_any.get(), &panel)))))
    };
    let open = move |(file, message): (Draft, String)| profiles.replace(file, message, notices);
    let save =
        move || form.save("profiles.yaml", &document.get_untracked(), Some(connection.rancher().server()), notices);
    let files = div(
        "actions end",
        (open_button(Function::new(open)), profiles.secrets.open_button(|| ()), button("quiet", "Save file", save)),
    );
    let lead = "Agent settings for many clusters. Nothing changes until you roll them out.";
    div(
        "stack page",
        (
            div("inline", (div("stack", title("Profiles", lead)), files)),
            work.view("Reading the clusters…"),
            live(content),
        ),
    )
}
