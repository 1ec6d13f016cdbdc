//! Edits the agents of a cluster that Rancher has.

use drover_core::{plan::Change, turtles::fleet};
use drover_model::{
    draft::Draft,
    file::Agent,
    rancher::Observed,
    secrets_file::ClusterSecrets,
    tree::{Node, Path, Problems},
};
use drover_ops::Saved;
use leptos::prelude::ImmediateEffect;

use super::{Connection, Saving, Work, review};
use crate::{
    agents::{Agents, agent_editor, image_override_field, proxy_fields, variable_list},
    check::{Evidence, diagnosis, live_placement},
    form::{Form, summary, text_field},
    host::Host,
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
    /// A change that was sent, and not seen to be saved, with the form as it was then.
    unconfirmed: Option<(Change, Draft)>,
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
                unconfirmed: None,
                saved: earlier.and_then(|earlier| earlier.saved),
            },
        }
    }
}

pub fn editor(session: Session, latest: RwSignal<Observed>, saved: RwSignal<Option<Saved>>) -> View {
    let connection = Connection::get();
    let context = connection.rancher().context().clone();
    let (version, settings) = (constant(context.server.version.clone()), constant(context.server.settings.clone()));
    let fleet_notice = fleet::settings_notice(&session.base).unwrap_or_default();
    let present = constant(session.base.agents());
    let open = RwSignal::new(session.base.agents().first().copied().unwrap_or(Agent::Cluster));
    let (base, document, login) =
        (RwSignal::new(session.base), RwSignal::new(session.draft), RwSignal::new(session.login));
    let (unconfirmed, sent_draft) = session.unconfirmed.unzip();
    let saving = Saving { unconfirmed: RwSignal::new(unconfirmed), ..Saving::default() };
    let sent_draft = StoredValue::new(sent_draft);
    effect(move || {
        if saving.is_running.get() {
            sent_draft.set_value(Some(document.get_untracked()));
        }
    });
    // This runs as part of an edit, before anything is planned or drawn.
    let host = Host::get();
    ImmediateEffect::new_scoped(move || {
        let (base, document) = (base.read(), document.read());
        host.keep_for_recovery(base.id(), (*document != base.draft()).then(|| document.to_stored()).as_deref());
    });
    let found = RwSignal::new(Problems::default());
    let problems = memo(move || found.get());
    let (form, secrets) = (Form::new(document, problems), Form::new(login, problems));
    let agents = Agents { form, at: form.at(Draft::cluster_path(0)), version, settings, present, open };

    let change = memo(move || {
        form.check_readable()?;
        let inventory = document.read().validate_for(&context.server)?;
        let secrets = ClusterSecrets::read(login.read().get(&Path::root()), None)?;
        let change = Change::edit(&context, &base.read(), &inventory.clusters()[0], &secrets)?;
        Ok::<_, Problems>((change, inventory.warnings().clone()))
    });
    effect(move || {
        found.set(change.with(|change| change.as_ref().map_or_else(Problems::clone, |(_, warnings)| warnings.clone())));
        saving.is_running.track();
        let unconfirmed =
            saving.unconfirmed.get().map(|change| (change, sent_draft.get_value().unwrap_or_else(|| document.get())));
        let session =
            Session { base: base.get(), saved: saved.get(), draft: document.get(), login: login.get(), unconfirmed };
        connection.sessions.update_value(|sessions| _ = sessions.insert(session.base.id().into(), session));
    });

    let start_from = move |cluster: Observed| {
        saving.unconfirmed.set(None);
        form.load(cluster.draft());
        secrets.load(Node::Null.into());
        base.set(cluster);
    };
    let on_saved = Callback::new(move |result: Saved| {
        start_from(result.cluster.clone());
        latest.set(result.cluster.clone());
        saved.set(Some(result));
    });
    // The next read settles a save whose answer was lost. What was typed since then stays in the form.
    effect(move || {
        let Some(change) = saving.unconfirmed.get().filter(|_| !saving.is_running.get()) else { return };
        let Some(result) = Saved::found(connection.rancher().server(), &change, &latest.read()) else { return };
        let typed = document.get_untracked();
        on_saved.run(result);
        if sent_draft.get_value().is_some_and(|sent| sent != typed) {
            document.set(typed);
        }
    });
    let confirming = Work::new(Box::new(move || {
        let is_wanted = saving.unconfirmed.read().is_some() && !saving.is_running.get();
        let (rancher, id) = (connection.rancher(), base.read_untracked().id().to_owned());
        saving.is_absent.set(false);
        Box::pin(async move {
            if is_wanted {
                let now = rancher.cluster_once_reachable(&id).await?;
                saving.is_absent.set(true);
                latest.set(now);
            }
            Ok(())
        })
    }));
    let is_edited = memo(move || *document.read() != base.read().draft());
    let pending = memo(move || change.with(|change| change.as_ref().ok().map(|(change, _)| change.clone())));
    let last = memo(move || saved.get().filter(|_| !is_edited.get()));
    let overlap = move || {
        let fields = saved.with(|saved| {
            saved
                .iter()
                .flat_map(|saved| &saved.changed_by_others)
                .map(|field| format!("`{field}`"))
                .collect::<Vec<_>>()
        });
        (!fields.is_empty()).then(|| {
            banner("warning", format!("Someone else changed {} at the moment of your save.", fields.join(", ")))
        })
    };
    let (tab, is_saving) = (RwSignal::new("changes".to_owned()), saving.is_running);
    let discard = move || {
        (is_edited.get() && !is_saving.get())
            .then(|| button("quiet", "Discard my edits", move || start_from(latest.get_untracked())))
    };
    let visit = move |path: Path| {
        agents.open_tab_of(&path);
        form.is_strict.set(true);
        form.focus.set(Some(path));
    };
    let (variables, registry) = (agents.at.key("agentEnvVars"), agents.at.key("registry"));
    let evidence = Evidence::new();
    let proxy = (proxy_fields(variables, secrets.at(Path::of(&["proxy"]))), variable_list(variables));
    let image = agents.at.key("agentImageOverride");
    let mirror = (
        text_field(registry.key("url"), "Registry for this cluster").placeholder("mirror.example.com/docker.io"),
        image_override_field(image),
    );
    let fields = (
        live(move || when(open.get() == Agent::Fleet && !fleet_notice.is_empty(), || banner("warning", fleet_notice))),
        agent_editor(agents),
        live_placement(agents, evidence, base),
        fold("Proxy and variables, for both agents", variables.is_set(), proxy),
        fold("Private registry and image", registry.is_set() || image.is_set(), mirror),
    );
    let changes = (live(overlap), review(pending, last, on_saved, saving), confirming.view(""), div("", live(discard)));
    let panel = (
        switch("What to show", &[("changes", "Changes"), ("effective", "Effective result")], tab),
        summary(problems, Function::new(visit)),
        div("stack grow", changes).live_attr("hidden", move || (tab.get() != "changes").then_some("")),
        live(move || when(tab.get() == "effective", || code("Effective result", memo(move || agents.effective(None))))),
    );
    let fields = div("stack", fields).live_attr("inert", move || is_saving.get().then_some(""));
    (
        diagnosis(evidence, Some(form), latest, saved),
        div("split", (fields, el("section.panel.preview", panel).label("Review"))),
    )
        .into()
}
