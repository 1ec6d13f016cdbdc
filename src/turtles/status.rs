//! What this Rancher has of Turtles, and its Cluster API clusters.

use drover_core::turtles::{Cluster, Part, Status};

use crate::{host::Host, page::Page, ui::*};

/// `import` is given the namespace and name of a cluster that the user picks.
pub fn view(Status { parts, clusters }: &Status, import: impl Fn(&str, &str) + Copy + 'static) -> View {
    if parts.is_empty() {
        return ().into();
    }
    let host = Host::get();
    let part = |Part { name, state, is_problem }: &Part| {
        let state = if *is_problem { badge("error", &format!("Problem: {state}")) } else { muted(state) };
        table_row(name.into(), vec![state])
    };
    let cluster = |cluster: &Cluster| {
        let Cluster { namespace, name, id, state, owner } = cluster.clone();
        let shown = format!("{namespace}/{name}");
        let owner = match owner.map(|owner| (owner.title(), owner.problem())) {
            Some((title, Some(why))) => vec![badge("error", title), hint(&format!("It {why}."))].into(),
            owner => muted(owner.map_or("", |(title, _)| title)),
        };
        let action = match id.is_empty() {
            true => button("", "Import", move || import(&namespace, &name)),
            false => button("", "Open", move || host.go(&Page::Cluster(id.clone()))),
        };
        table_row(shown.into(), vec![badge(if state == "Active" { "success" } else { "plain" }, state), owner, action])
    };
    let clusters = match clusters.is_empty() {
        true => muted("Rancher's own cluster has no Cluster API clusters."),
        false => {
            table("Cluster API clusters", &["Cluster", "In Rancher", "Fleet owner", "Action"], each(clusters, cluster))
        }
    };
    vec![table("Parts", &["Part", "State"], each(parts, part)), clusters].into()
}
