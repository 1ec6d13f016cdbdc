//! The facts about Rancher that the user gives when there is no connection to read them from.

use drover_core::{certificate, redact::redact};
use leptos::prelude::*;

use crate::{
    form::{Input, TextField},
    ui::*,
    wizard::Wizard,
};

#[component]
pub fn Rancher(wizard: Wizard) -> impl IntoView {
    let (rancher, settings) = (wizard.rancher(), wizard.rancher().key("settings"));
    let (url, mode, cacerts) = (rancher.key("url"), settings.key("agent-tls-mode"), settings.key("cacerts"));
    let typed_mode = mode.text();
    let chosen = Signal::derive(move || {
        Some(typed_mode.get()).filter(|mode| !mode.is_empty()).unwrap_or_else(|| "strict".into())
    });
    let modes = vec![
        ("strict", "strict", "Agents trust only the CA below. Rancher's default"),
        ("system-store", "system-store", "Agents also trust the public CAs"),
    ];
    view! {
        <Section title="Rancher" lead="Drover calls no one from here, so copy these from Rancher's About page and Global Settings.">
            <div class="row">
                <div class="wide">
                    <TextField at=url label="Rancher address" placeholder="https://rancher.example.com" hint="The setting `server-url`."
                        write=move |typed: String| url.set_text(&redact(typed.trim())) />
                </div>
                <TextField at=rancher.key("version") label="Rancher version" placeholder="v2.13.8" />
            </div>
            <Cards legend="Agent TLS mode" choices=modes chosen choose=move |key| mode.set_text(key) />
            <TextField at=cacerts label="CA certificate" input=Input::Lines placeholder="-----BEGIN CERTIFICATE-----"
                write=move |typed: String| cacerts.set_text(&certificate::from_pasted(&typed))
                hint="The setting `cacerts`, which Rancher also serves at `/cacerts`. If Rancher has none, leave this empty." />
        </Section>
    }
}

#[component]
pub fn MoreSettings(wizard: Wizard, needs_token: bool) -> impl IntoView {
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
    view! {
        <Fold title="More of Rancher's settings" open=fields.iter().any(|(at, ..)| at.is_set())>
            {each(fields, |(at, label, hint)| view! { <TextField at label hint is_composite=true /> })}
            {when(!needs_token, || view! { <TextField at=id label="Cluster id" hint="Only if Rancher already has this cluster." /> })}
        </Fold>
    }
}
