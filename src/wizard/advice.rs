//! The recommendation, with a drawing of who owns what.

use drover_core::advice::{Advice, Layer};

use crate::ui::*;

pub fn advice_card(advice: Memo<Option<Advice>>, accept: Callback<Advice>) -> View {
    let content = move || match advice.get() {
        Some(advice) => recommendation(advice, accept),
        None => primer(),
    };
    el("section.panel.advice.stack", live(content)).label("Recommendation").polite()
}

fn primer() -> View {
    let terms = (
        el("dt", "Import"),
        el("dd", "Any cluster. Rancher gives access and runs workloads, and you keep administering it."),
        el("dt", "Register"),
        el("dd", "EKS, AKS and GKE only. Rancher also takes over upgrades and node pools, through the cloud."),
    );
    (el("p.eyebrow", "The short version"), el("dl.primer", terms), muted("Your recommendation appears here.")).into()
}

fn recommendation(advice: Advice, accept: Callback<Advice>) -> View {
    let chosen = advice.clone();
    let next = match advice.route {
        Some(_) => button("primary", "Continue", move || accept.run(chosen.clone())),
        None => banner(
            "info",
            "Use Rancher's own form: Cluster Management, then Create. Once connected, Drover edits its agents like any other's.",
        ),
    };
    (
        div("", (el("p.eyebrow", "Recommended"), el("h2", advice.headline))),
        ownership(advice.layers()),
        div("", (el("h3", "Why"), bullets(&advice.why))),
        div("", (el("h3", "What you give up"), bullets(&advice.gives_up))),
        div("", next),
    )
        .into()
}

/// The cluster's layers between its two possible owners, each joined to the one that owns it.
fn ownership(layers: [Layer; 4]) -> View {
    let other = layers.iter().find(|layer| !layer.is_ranchers).map(|layer| layer.owner);
    let spoken: Vec<String> = layers.iter().map(|layer| format!("{}: {}", layer.name, layer.owner)).collect();
    let row = |layer: Layer| {
        let through = layer.owner.split_once(", ").map(|(_, how)| el("small", how));
        div("", (layer.name, through)).class(if layer.is_ranchers { "layer ranchers" } else { "layer" })
    };
    let other = div("", other.unwrap_or("You")).class(if other.is_none() { "owner idle" } else { "owner" });
    div("ownership", (div("owner ranchers", "Rancher"), div("layers", each(layers, row)), other))
        .attr("role", "img")
        .label(&format!("Who owns what. {}.", spoken.join(". ")))
}
