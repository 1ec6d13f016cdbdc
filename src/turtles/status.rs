//! What this Rancher has of Turtles, and its Cluster API clusters.

use drover_core::turtles::{Cluster, Part, Status};
use leptos::prelude::*;

use crate::{host::Host, page::Page, ui::*};

/// `import` is given the namespace and name of a cluster that the user picks.
pub fn view(Status { parts, clusters }: &Status, import: impl Fn(&str, &str) + Copy + 'static) -> AnyView {
    if parts.is_empty() {
        return ().into_any();
    }
    let host = Host::get();
    let part = |Part { name, state, is_problem }: &Part| {
        let state = if *is_problem { badge("error", &format!("Problem: {state}")) } else { muted(state) };
        row(name.clone(), vec![state])
    };
    let cluster = |cluster: &Cluster| {
        let Cluster { namespace, name, id, state, owner } = cluster.clone();
        let shown = format!("{namespace}/{name}");
        let owner = match owner.map(|owner| (owner.title(), owner.problem())) {
            Some((title, Some(why))) => vec![badge("error", title), hint(&format!("It {why}."))].into_any(),
            owner => muted(owner.map_or("", |(title, _)| title)),
        };
        let action = match id.is_empty() {
            true => button("", "Import", move || import(&namespace, &name)),
            false => button("", "Open", move || host.go(&Page::Cluster(id.clone()))),
        };
        row(shown, vec![badge(if state == "Active" { "success" } else { "plain" }, state), owner, action])
    };
    let clusters = match clusters.is_empty() {
        true => muted("Rancher's own cluster has no Cluster API clusters."),
        false => {
            table("Cluster API clusters", &["Cluster", "In Rancher", "Fleet owner", "Action"], each(clusters, cluster))
        }
    };
    vec![table("Parts", &["Part", "State"], each(parts, part)), clusters].into_any()
}

fn table(label: &'static str, heads: &[&'static str], rows: Vec<AnyView>) -> AnyView {
    let heads = each(heads, |head| view! { <th scope="col">{*head}</th> });
    view! {
        <div class="scroll" tabindex="0" role="group" aria-label=label>
            <table class="clusters"><thead><tr>{heads}</tr></thead><tbody>{rows}</tbody></table>
        </div>
    }
    .into_any()
}

fn row(name: String, cells: Vec<AnyView>) -> AnyView {
    view! { <tr><th scope="row">{name}</th>{each(cells, |cell| view! { <td>{cell}</td> })}</tr> }.into_any()
}
