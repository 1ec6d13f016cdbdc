//! Edits the agents of a cluster that Rancher has.

use drover_core::{
    ClusterSecrets, Draft, Problems,
    model::Agent,
    plan::{Change, Object, Observed},
    tree::{Node, Path},
    turtles::fleet,
};
use drover_rancher::Saved;
use leptos::prelude::*;

use super::{Connection, Review};
use crate::{
    agents::{AgentEditor, Agents, Proxy, Variables},
    check::{Evidence, diagnosis, live_placement},
    form::{Form, Summary, TextField},
    ui::*,
};

/// What the editor keeps of one cluster. It is held in memory only.
#[derive(Clone)]
pub struct Session {
    /// The cluster as it was loaded, against which other people's edits are noticed.
    pub base: Observed,
    pub saved: Option<Saved>,
    draft: Draft,
    login: Draft,
}

impl Session {
    pub fn is_edited(&self) -> bool {
        self.draft != self.base.draft() || *self.login.get(&Path::root()) != Node::Null
    }

    /// Goes on with any unsaved edits, and else starts from the cluster as it is `now`.
    pub fn resume(earlier: Option<Self>, now: Observed) -> Self {
        match earlier {
            Some(earlier) if earlier.is_edited() => earlier,
            earlier => Self {
                draft: now.draft(),
                login: Node::Null.into(),
                base: now,
                saved: earlier.and_then(|earlier| earlier.saved),
            },
        }
    }
}

#[component]
pub fn Editor(session: Session, latest: RwSignal<Observed>, saved: RwSignal<Option<Saved>>) -> impl IntoView {
    let connection = Connection::get();
    let context = connection.rancher().context().clone();
    let (version, settings) =
        (Signal::stored(context.server.version.clone()), Signal::stored(context.server.settings.clone()));
    let fleet_notice = fleet::settings_notice(session.base.object(Object::Management)).unwrap_or_default();
    let present = Signal::stored(session.base.agents());
    let open = RwSignal::new(session.base.agents().first().copied().unwrap_or(Agent::Cluster));
    let (base, document, login) =
        (RwSignal::new(session.base), RwSignal::new(session.draft), RwSignal::new(session.login));
    let problems = RwSignal::new(Problems::default());
    let (form, secrets) = (Form::new(document, problems.into()), Form::new(login, problems.into()));
    let agents = Agents { form, version, settings, present, open };

    let change = memo(move || {
        form.check_readable()?;
        let inventory = document.read().validate_for(&context.server)?;
        let secrets = ClusterSecrets::read(login.read().get(&Path::root()), None)?;
        let change = Change::edit(&context, &base.read(), &inventory.clusters()[0], &secrets)?;
        Ok::<_, Problems>((change, inventory.warnings().clone()))
    });
    effect(move || {
        problems
            .set(change.with(|change| change.as_ref().map_or_else(Problems::clone, |(_, warnings)| warnings.clone())));
        let session = Session { base: base.get(), saved: saved.get(), draft: document.get(), login: login.get() };
        connection.sessions.update_value(|sessions| _ = sessions.insert(session.base.id().into(), session));
    });

    let start_from = move |cluster: Observed| {
        form.load(cluster.draft());
        secrets.load(Node::Null.into());
        base.set(cluster);
    };
    let on_saved = Callback::new(move |result: Saved| {
        start_from(result.cluster.clone());
        latest.set(result.cluster.clone());
        saved.set(Some(result));
    });
    let is_edited = memo(move || *document.read() != base.read().draft());
    let pending = Signal::derive(move || change.with(|change| change.as_ref().ok().map(|(change, _)| change.clone())));
    let undo = Signal::derive(move || saved.with(|saved| saved.as_ref()?.undo.clone()).filter(|_| !is_edited.get()));
    let overlap = move || {
        let fields = saved.with(|saved| {
            saved
                .iter()
                .flat_map(|saved| &saved.changed_by_others)
                .map(|field| format!("`{field}`"))
                .collect::<Vec<_>>()
        });
        (!fields.is_empty())
            .then(|| {
                banner("warning", format!("Someone else changed {} at the moment of your save.", fields.join(", ")))
            })
            .into_any()
    };
    let discard = move || {
        is_edited.get().then(|| button("quiet", "Discard my edits", move || start_from(latest.get_untracked())))
    };
    let visit = move |path: Path| {
        agents.open_tab_of(&path);
        form.is_strict.set(true);
        form.focus.set(Some(path));
    };
    let (tab, is_saving) = (RwSignal::new("changes".to_owned()), RwSignal::new(false));
    let (variables, registry) = (agents.cluster().key("agentEnvVars"), agents.cluster().key("registry"));
    let evidence = Evidence::new();
    view! {
        {diagnosis(evidence, form, latest, saved)}
        <div class="split">
            <div class="stack" inert=is_saving>
                {live(move || when(open.get() == Agent::Fleet && !fleet_notice.is_empty(), || banner("warning", fleet_notice)))}
                <AgentEditor agents />
                {live_placement(agents, evidence, base)}
                <Fold title="Proxy and variables, for both agents" open=variables.is_set()>
                    <Proxy variables login=secrets.at(Path::of(&["proxy"])) />
                    <Variables at=variables />
                </Fold>
                <Fold title="Private registry" open=registry.is_set()>
                    <TextField at=registry.key("url") label="Registry for this cluster" placeholder="mirror.example.com/docker.io" />
                </Fold>
            </div>
            <section class="panel preview" aria-label="Review">
                <Switch label="What to show" choices=vec![("changes", "Changes"), ("effective", "Effective result")] chosen=tab choose=move |key: &str| tab.set(key.into()) />
                <Summary problems visit />
                <div class="stack grow" hidden=move || tab.get() != "changes">
                    {live(overlap)}
                    <Review change=pending undo on_saved is_saving />
                    <div>{live(discard)}</div>
                </div>
                {live(move || when(tab.get() == "effective", || view! { <Code text=Signal::derive(move || agents.effective(None)) label="Effective result" /> }))}
            </section>
        </div>
    }
}
