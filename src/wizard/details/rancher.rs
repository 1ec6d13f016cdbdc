//! The facts about Rancher that the user gives when there is no connection to read them from.

use drover_model::{secret::mask, server::certificate};

use crate::{
    form::{Input, text_field},
    ui::*,
    wizard::Wizard,
};

pub fn rancher(wizard: Wizard) -> View {
    let (rancher, settings) = (wizard.rancher(), wizard.rancher().key("settings"));
    let (url, mode, cacerts) = (rancher.key("url"), settings.key("agent-tls-mode"), settings.key("cacerts"));
    let typed_mode = mode.text();
    let chosen =
        memo(move || Some(typed_mode.get()).filter(|mode| !mode.is_empty()).unwrap_or_else(|| "strict".into()));
    let modes = [
        ("strict", "strict", "Agents trust only the CA below. Rancher's default"),
        ("system-store", "system-store", "Agents also trust the public CAs"),
    ];
    let address = text_field(url, "Rancher address")
        .placeholder("https://rancher.example.com")
        .hint("The setting `server-url`.")
        .write(move |typed| url.set_text(&mask(typed.trim())));
    let fields = (
        div("row", (div("wide", address), text_field(rancher.key("version"), "Rancher version").placeholder("v2.13.8"))),
        cards("Agent TLS mode", &modes, chosen).on_change(move |key| mode.set_text(&key)),
        text_field(cacerts, "CA certificate").input(Input::Lines).placeholder("-----BEGIN CERTIFICATE-----").write(move |typed| cacerts.set_text(&certificate::from_pasted(&typed)))
            .hint("The setting `cacerts`, which Rancher also serves at `/cacerts`. If Rancher has none, leave this empty."),
    );
    section(
        "Rancher",
        "Drover calls no one from here, so copy these from Rancher's About page and Global Settings.",
        fields,
    )
}

pub fn more_settings(wizard: Wizard, needs_token: bool) -> View {
    let settings = wizard.rancher().key("settings");
    let fields = [
        (
            wizard.rancher().key("caChecksum"),
            "CA checksum",
            "What follows `--ca-checksum` in a node command. It is checked against the certificate.",
        ),
        (settings.key("system-default-registry"), "Default registry", "The setting `system-default-registry`."),
        (
            settings.key("install-uuid"),
            "Installation id",
            "The setting `install-uuid`. Rancher adds it itself once the agent connects.",
        ),
        (settings.key("agent-image"), "Agent image", "The setting `agent-image`, if it was changed."),
        (
            settings.key("cluster-agent-default-affinity"),
            "Default affinity of the cluster agent",
            "The setting's JSON, if it was changed.",
        ),
        (
            settings.key("fleet-agent-default-affinity"),
            "Default affinity of the Fleet agent",
            "The setting's JSON, if it was changed.",
        ),
    ];
    let id = wizard.cluster().key("id");
    let is_open = fields.iter().any(|(at, ..)| at.is_set());
    let fields = each(fields, |(at, label, hint)| text_field(at, label).hint(hint).composite());
    let id = when(!needs_token, || text_field(id, "Cluster id").hint("Only if Rancher already has this cluster."));
    fold("More of Rancher's settings", is_open, (fields, id))
}
