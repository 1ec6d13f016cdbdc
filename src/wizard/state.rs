//! What the wizard knows. It stores only what the user gave, and derives the rest.

use drover_core::{
    advice::Answers,
    export::{self, Format},
    render::Output,
};
use drover_model::{
    draft::Draft,
    file::{Agent, Cloud, Route, Settings},
    inventory::Inventory,
    secrets_file::{ClusterSecrets, Secrets},
    server::Server,
    tree::{self, Node, Path, Problems},
    version::Version,
};

use super::switching::Aside;
use crate::{
    agents::Agents,
    form::{Form, Slot},
    host::Host,
    page::{Page, Step},
    secrets::SecretsFile,
    ui::*,
};

#[derive(Clone, Copy)]
pub struct Wizard {
    pub answers: RwSignal<Answers>,
    /// The whole cluster file. The form holds the newer copy of the cluster at `index`, and of all but the clusters.
    pub(super) file: RwSignal<Draft>,
    pub index: RwSignal<usize>,
    pub form: Form,
    /// The open cluster's entry in the secrets file. It is never stored.
    pub secrets: Form,
    /// The secrets file that the user has opened, for what all clusters share.
    pub secrets_file: SecretsFile,
    pub(super) aside: StoredValue<Aside>,
    /// Whether Drover chooses the id and token, instead of Rancher.
    pub chooses_identity: RwSignal<bool>,
    /// The Rancher that the page is connected to, whose facts replace the file's.
    pub server: RwSignal<Option<Server>>,
    pub agents: Agents,
    pub inventory: Memo<Result<Inventory, Problems>>,
    pub route: Memo<Route>,
    host: Host,
}

impl Wizard {
    pub fn new() -> Self {
        let (document, server) = (RwSignal::new(Draft::default()), RwSignal::new(None::<Server>));
        let inventory = memo(move || match &*server.read() {
            Some(server) => document.read().validate_for(server),
            None => document.read().validate(),
        });
        let problems = memo(move || {
            inventory.with(|found| found.as_ref().map_or_else(Problems::clone, |valid| valid.warnings().clone()))
        });
        let form = Form::new(document, problems);
        let typed_secrets = RwSignal::new(Draft::from(Node::Null));
        let secret_problems = memo(move || read_secrets(typed_secrets, inventory).err().unwrap_or_default());

        let rancher = form.at(Path::of(&["rancher"]));
        let version = memo(move || {
            let known = server.with(|server| server.as_ref().map(|server| server.version.clone()));
            known
                .or_else(|| rancher.with(|node| node.field("version").as_str().parse().ok()))
                .unwrap_or_else(Version::newest)
        });
        let settings = memo(move || {
            let typed = || {
                rancher.with(|node| {
                    tree::read::<Settings>(node.field("settings"), &Path::root(), &mut Problems::default())
                })
            };
            server.with(|server| server.as_ref().map_or_else(typed, |server| server.settings.clone()))
        });
        let route = form.at(Draft::cluster_path(0).key("route")).text();
        Self {
            answers: RwSignal::default(),
            file: RwSignal::default(),
            index: RwSignal::default(),
            form,
            secrets: Form::new(typed_secrets, secret_problems),
            secrets_file: SecretsFile::get(),
            aside: StoredValue::default(),
            chooses_identity: RwSignal::default(),
            server,
            agents: Agents {
                at: form.at(Draft::cluster_path(0)),
                form,
                version,
                settings,
                present: constant(Agent::ALL.into()),
                open: RwSignal::new(Agent::Cluster),
            },
            inventory,
            route: memo(move || {
                Route::ALL
                    .into_iter()
                    .chain([Route::Existing])
                    .find(|known| route.get().eq_ignore_ascii_case(known.key()))
                    .unwrap_or_default()
            }),
            host: Host::get(),
        }
    }

    pub fn cluster(self) -> Slot {
        self.agents.at
    }

    pub fn rancher(self) -> Slot {
        self.form.at(Path::of(&["rancher"]))
    }

    pub fn secret(self, key: &str) -> Slot {
        self.secrets.at(Path::of(&[key]))
    }

    pub fn is_connected(self) -> bool {
        self.server.with(Option::is_some)
    }

    pub fn cloud(self) -> Option<Cloud> {
        let is_named =
            |cloud: &Cloud| *self.form.document.read().get(&Draft::cluster_path(0).key(cloud.key())) != Node::Null;
        Cloud::ALL.into_iter().find(is_named)
    }

    /// The valid cluster file and secrets, or all that stands in their way.
    pub fn checked(self) -> Result<(Inventory, Secrets), Problems> {
        let mut problems = self.form.check_readable().err().unwrap_or_default();
        problems.extend(self.file.read().clashes(self.index.get(), &self.form.document.read()));
        let inventory = self.inventory.get().map_err(|found| problems.extend(found));
        let own = read_secrets(self.secrets.document, self.inventory).map_err(|found| problems.extend(found));
        let (Ok(inventory), Ok(_), false) = (inventory, own, problems.has_errors()) else { return Err(problems) };
        let Some(cluster) = inventory.clusters().first() else {
            return Err(Problems::one(Path::root(), "has no cluster"));
        };
        let secrets =
            self.secrets_file.with_entry(&cluster.name, self.secrets.document.read().get(&Path::root()).clone())?;
        Ok((inventory, secrets))
    }

    pub fn render(self, format: Format) -> Result<Output, Problems> {
        let needs_token = format == Format::Agent && matches!(self.route.get(), Route::Import | Route::Custom);
        let mut missing = Problems::default();
        if needs_token && *self.secrets.document.read().get(&Path::of(&["token"])) == Node::Null {
            missing.error(Path::of(&["token"]), "required: paste what Rancher showed, or let Drover choose");
        }
        match self.checked() {
            Ok((inventory, secrets)) if missing.is_empty() => {
                export::render(&inventory, &inventory.clusters()[0], &secrets, format)
            }
            checked => Err(missing.into_iter().chain(checked.err().unwrap_or_default()).collect()),
        }
    }

    /// Goes to the field at `path`, in the cluster file or among the secrets.
    pub fn visit(self, path: Path) {
        let is_secret = ["token", "registry", "proxy"].iter().any(|key| path.is_within(&Path::of(&[key])));
        self.host.go(&Page::Add(if self.agents.open_tab_of(&path) { Step::Agents } else { Step::Details }));
        let form = if is_secret { self.secrets } else { self.form };
        form.is_strict.set(true);
        form.focus.set(Some(path));
    }
}

fn read_secrets(
    typed: RwSignal<Draft>,
    inventory: Memo<Result<Inventory, Problems>>,
) -> Result<ClusterSecrets, Problems> {
    let inventory = inventory.read();
    let context = inventory.as_ref().ok().and_then(|valid| Some((valid.clusters().first()?, valid.server())));
    ClusterSecrets::read(typed.read().get(&Path::root()), context)
}
