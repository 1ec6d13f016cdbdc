//! The recommendation, with a drawing of who owns what.

use drover_core::advice::{Advice, Layer};
use leptos::prelude::*;

use crate::ui::*;

#[component]
pub fn AdviceCard(advice: Memo<Option<Advice>>, accept: Callback<Advice>) -> impl IntoView {
    let content = move || match advice.get() {
        Some(advice) => recommendation(advice, accept),
        None => view! {
            <p class="eyebrow">"The short version"</p>
            <dl class="primer">
                <dt>"Import"</dt>
                <dd>"Any cluster. Rancher gives access and runs workloads, and you keep administering it."</dd>
                <dt>"Register"</dt>
                <dd>"EKS, AKS and GKE only. Rancher also takes over upgrades and node pools, through the cloud."</dd>
            </dl>
            <p class="muted">"Your recommendation appears here."</p>
        }
        .into_any(),
    };
    view! { <section class="panel advice stack" aria-label="Recommendation" aria-live="polite">{live(content)}</section> }
}

fn recommendation(advice: Advice, accept: Callback<Advice>) -> AnyView {
    let chosen = advice.clone();
    let next = match advice.route {
        Some(_) => button("primary", "Continue", move || accept.run(chosen.clone())),
        None => banner(
            "info",
            "Use Rancher's own form: Cluster Management, then Create. Once connected, Drover edits its agents like any other's.",
        ),
    };
    view! {
        <div><p class="eyebrow">"Recommended"</p><h2>{advice.headline}</h2></div>
        <Ownership layers=advice.layers() />
        <div><h3>"Why"</h3>{bullets(&advice.why)}</div>
        <div><h3>"What you give up"</h3>{bullets(&advice.gives_up)}</div>
        <div>{next}</div>
    }
    .into_any()
}

/// The cluster's layers between its two possible owners, each joined to the one that owns it.
#[component]
fn Ownership(layers: [Layer; 4]) -> impl IntoView {
    let other = layers.iter().find(|layer| !layer.is_ranchers).map(|layer| layer.owner);
    let spoken: Vec<String> = layers.iter().map(|layer| format!("{}: {}", layer.name, layer.owner)).collect();
    let row = |layer: Layer| {
        let through = layer.owner.split_once(", ").map(|(_, how)| view! { <small>{how}</small> });
        view! { <div class="layer" class:ranchers=layer.is_ranchers>{layer.name}{through}</div> }
    };
    view! {
        <div class="ownership" role="img" aria-label=format!("Who owns what. {}.", spoken.join(". "))>
            <div class="owner ranchers">"Rancher"</div>
            <div class="layers">{each(layers, row)}</div>
            <div class="owner" class:idle=other.is_none()>{other.unwrap_or("You")}</div>
        </div>
    }
}
