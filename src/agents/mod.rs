//! The agent editor, for a new cluster and for one that Rancher already has.

mod affinity;
mod presets;
mod resources;
mod tolerations;
mod variables;

use drover_model::{
    file::{Agent, Customization, Settings},
    inventory::Inventory,
    server::effective,
    text::yaml,
    tree::{self, Path, Problems},
    version::{Capability, Version},
};

use crate::{
    form::{Form, Slot, form_or_yaml, issues, text_field},
    ui::*,
};
pub use variables::{login_fields, proxy_address, proxy_fields, variable_list};

/// What the editor needs to know. The form's document is a cluster file.
#[derive(Clone, Copy)]
pub struct Agents {
    pub form: Form,
    /// The cluster or the profile that is edited.
    pub at: Slot,
    pub version: Memo<Version>,
    pub settings: Memo<Settings>,
    /// The agents that the cluster has.
    pub present: Memo<Vec<Agent>>,
    /// The agent whose tab is open.
    pub open: RwSignal<Agent>,
}

impl Agents {
    /// Whether `path` is edited here. If so, this opens its tab.
    pub fn open_tab_of(self, path: &Path) -> bool {
        let agent = Agent::ALL.into_iter().find(|agent| path.is_within(&self.at.path().key(agent.key())));
        agent.map(|agent| self.open.set(agent)).is_some()
    }

    /// The open agent's pod as YAML. Profiles count once the whole file is valid.
    pub fn effective(self, inventory: Option<&Inventory>) -> String {
        let agent = self.open.get();
        let own: Customization = match inventory.and_then(|inventory| inventory.clusters().first()) {
            Some(cluster) => cluster.agent(agent).cloned().unwrap_or_default(),
            None => {
                let path = self.at.path().key(agent.key());
                self.form.document.with(|draft| tree::read(draft.get(&path), &path, &mut Problems::default()))
            }
        };
        let placement =
            self.settings.with(|settings| effective::placement(agent, Some(&own), &self.version.get(), settings));
        let note = if agent == Agent::Cluster { effective::CONTROL_PLANE_NOTE } else { "" };
        yaml::comment(&format!("{}: Rancher's defaults, with your settings on top.\n{note}", agent.title()))
            + &yaml::to_string(&placement)
    }
}

pub fn agent_editor(agents: Agents) -> View {
    let cluster = agents.at;
    let offered = memo(move || {
        let is_offered = |agent: &Agent| {
            agents.version.with(|version| agent.is_customizable(version))
                || cluster.with(|own| !own.field(agent.key()).entries().is_empty())
        };
        agents.present.get().into_iter().filter(is_offered).collect::<Vec<_>>()
    });
    let open =
        memo(move || Some(agents.open.get()).filter(|open| offered.get().contains(open)).unwrap_or(Agent::Cluster));
    let chosen = memo(move || open.get().key().to_owned());
    let choose = move |key: String| {
        agents.open.set(Agent::ALL.into_iter().find(|agent| agent.key() == key).unwrap_or(Agent::Cluster))
    };
    let tabs = move || {
        let choices: Vec<_> = offered.get().into_iter().map(|agent| (agent.key(), agent.title())).collect();
        switch_showing("Agent", &choices, chosen).on_change(choose)
    };
    let editor = move || {
        let agent = open.get();
        let at = cluster.key(agent.key());
        form_or_yaml(at, "Agent settings as YAML", Function::new(move |()| agent_form(agents, agent, at)))
    };
    div("editor", (div("tabs", live(tabs)), live(editor)))
}

pub fn image_override_field(at: Slot) -> View {
    text_field(at, "Image of the cluster agent")
        .hint("A whole image name, in place of Rancher's. The agent then keeps it when Rancher is upgraded.")
        .into()
}

fn agent_form(agents: Agents, agent: Agent, at: Slot) -> View {
    let about = match agent {
        Agent::Cluster => "Holds the tunnel to Rancher. If it cannot run, Rancher loses the cluster.",
        Agent::Fleet => "Deploys what Fleet assigns to this cluster.",
        Agent::Webhook => "Checks Rancher's own resources inside the cluster.",
    };
    let scheduling = at.key("schedulingCustomization");
    let lacking = move |capability: Capability| agents.version.with(|version| version.require(capability)).err();
    let unavailable = memo(move || agent.scheduling().and_then(lacking).filter(|_| !scheduling.is_set()));
    let availability = move || match (agent, unavailable.get()) {
        (Agent::Webhook, _) => resources::webhook_availability(agents, at),
        (_, Some(why)) => banner("info", format!("This {why}.")),
        (_, None) => resources::scheduling(agents, agent, scheduling),
    };
    (
        muted(about),
        issues(at),
        presets::presets(agents, agent),
        section(
            "Tolerations",
            "Added to Rancher's own, so that the agent may run on tainted nodes.",
            tolerations::tolerations(at.key("appendTolerations")),
        ),
        section(
            "Affinity",
            "An override replaces Rancher's whole default, so it starts as a copy of it.",
            affinity::affinity(agents, agent, at.key("overrideAffinity")),
        ),
        section(
            "Resources",
            "Rancher sets none. Memory use grows with the cluster, so set a limit with care.",
            resources::resources(at.key("overrideResourceRequirements")),
        ),
        fold(
            "Priority and disruption budget",
            scheduling.is_set() || at.key("podDisruptionBudget").is_set(),
            live(availability),
        ),
    )
        .into()
}
