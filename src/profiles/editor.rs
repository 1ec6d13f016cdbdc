//! Choosing a profile, and its form.

use std::rc::Rc;

use drover_core::plan;
use drover_model::{
    file::{Agent, Profile},
    rancher::Observed,
    tree::Node,
};

use super::{Profiles, file};
use crate::{
    agents::{Agents, agent_editor, proxy_address, variable_list},
    form::{Slot, issues, text_field, values_field},
    ui::*,
};

pub fn editor(profiles: Profiles, clusters: Rc<[Observed]>) -> View {
    let (notices, all) = (Notices::get(), profiles.form.at(file::path()));
    let count = memo(move || all.with(|all| all.items().len()));
    let open = memo(move || profiles.index.get().min(count.get().saturating_sub(1)));
    let names = move || {
        let name = |(index, profile): (usize, &Node)| (index.to_string(), profile.field("name").as_str().to_owned());
        choices(all.with(|all| all.items().iter().enumerate().map(name).collect()), constant(open.get().to_string()))
    };
    let chooser = move || {
        el("select.compact", live(names))
            .label("Profile")
            .on_change(move |key| profiles.index.set(key.parse().unwrap_or(0)))
    };
    let remove = move || {
        let mut rest = profiles.form.document.get_untracked();
        rest.set(&file::path().index(open.get_untracked()), Node::Null);
        profiles.replace(rest, "Removed the profile. Its settings stay in Rancher.".into(), notices);
    };
    let is_copying = RwSignal::new(false);
    let actions = (
        live(move || when(count.get() > 1, chooser)),
        button("", "New profile", move || profiles.add(Profile::default()))
            .live_attr("class", move || (count.get() == 0).then_some("primary")),
        flip_button("", is_copying, ["From a cluster…", "Cancel"]),
        live(move || when(count.get() > 0, || button("quiet", "Remove this profile", remove))),
    );
    let source = move || {
        let (clusters, name) = (clusters.clone(), RwSignal::new(String::new()));
        let copy = move || match plan::find(&clusters, name.get_untracked().trim()).map(plan::profile_of) {
            Ok((profile, omissions)) => {
                profiles.add(profile);
                is_copying.set(false);
                let omissions: String = omissions.iter().map(|omission| format!(" {}.", sentence(omission))).collect();
                notices.say(format!("Copied its agent settings. Now say which clusters get them.{omissions}"));
            }
            Err(why) => notices.say(why),
        };
        let name = text_input("The cluster's name or id", "shop-eu", name).effect(|field| _ = field.focus());
        inline_form(name, "Copy its settings", copy)
    };
    let has_any = memo(move || count.get() > 0);
    let content = move || match has_any.get() {
        true => form(profiles, all.index(open.get())),
        false => muted(
            "There is no profile yet. Make one here, or narrow the list under Clusters and choose “Change agents…”.",
        ),
    };
    div("stack", (div("actions", actions), live(move || when(is_copying.get(), &source)), live(content)))
}

fn form(profiles: Profiles, at: Slot) -> View {
    let rancher = profiles.connection.rancher();
    let (version, settings) = (constant(rancher.server().version.clone()), constant(rancher.server().settings.clone()));
    let agents = Agents {
        form: profiles.form,
        at,
        version,
        settings,
        present: constant(Agent::ALL.into()),
        open: profiles.agent,
    };
    let (selector, named, variables) = (at.key("selector"), at.key("clusters"), at.key("agentEnvVars"));
    let is_for_all = move || selector.with(|node| *node != Node::Null && node.as_str().is_empty());
    let aim = move |is_on| selector.set(if is_on { Node::text("") } else { Node::Null });
    let labels = text_field(selector, "For clusters with these labels").placeholder("env=prod,tier in (edge,store)");
    let unset = "Such as `agentEnvVars.NAME`, `clusterAgent.appendTolerations.KEY` or `fleetAgent.overrideAffinity`.";
    (
        issues(at),
        div("row", (text_field(at.key("name"), "Name"), div("wide", labels))),
        switch_box("For any cluster, whatever its labels", is_for_all, aim),
        fold("Only some clusters", named.is_set(), values_field(named, "Names or ids")),
        agent_editor(agents),
        fold(
            "Proxy and variables, for both agents",
            variables.is_set(),
            (proxy_address(variables, None), variable_list(variables)),
        ),
        fold(
            "Remove from the clusters",
            at.key("unset").is_set(),
            (values_field(at.key("unset"), "Settings to remove"), hint(unset)),
        ),
    )
        .into()
}
