//! The second step: the cluster, and the Rancher that it joins.

mod cloud;
mod identity;
mod rancher;

use drover_core::{
    Capability,
    model::Route,
    tree::{Node, Path},
};
use leptos::prelude::*;

use super::Wizard;
use crate::{
    agents::{LoginFields, Proxy, Variables},
    connected::ReleasePicker,
    form::{FormOrYaml, Input, Issues, LabelsField, TextField, Toggle},
    ui::*,
};

#[component]
pub fn DetailsStep(wizard: Wizard) -> impl IntoView {
    let title = move || {
        match wizard.route.get() {
            Route::Import => "Import a cluster",
            Route::Existing => "Edit a cluster that Rancher has",
            Route::Register => "Register a cloud cluster",
            Route::Capi => "Import a Cluster API cluster",
            Route::Custom => "Create a custom cluster",
        }
        .to_owned()
    };
    view! {
        <div class="editor">
            <div class="tabs"><Title text=Signal::derive(title) /></div>
            <FormOrYaml at=wizard.form.at(Path::root()) label="This cluster and its Rancher as YAML">
                {live(move || {
                    wizard.index.track();
                    view! { <Details wizard route=wizard.route.get() is_connected=wizard.is_connected() /> }
                })}
            </FormOrYaml>
        </div>
    }
}

#[component]
fn Details(wizard: Wizard, route: Route, is_connected: bool) -> impl IntoView {
    let cluster = wizard.cluster();
    let needs_token = !is_connected && matches!(route, Route::Import | Route::Custom);
    let (variables, registry) = (cluster.key("agentEnvVars"), cluster.key("registry"));
    let name_hint =
        if route == Route::Capi { "The name of the Cluster API cluster." } else { "What Rancher calls the cluster." };
    let extras = ["description", "labels", "fleetWorkspaceName"].iter().any(|key| cluster.key(key).is_set());
    view! {
        {when(needs_token, || view! { <identity::Identity wizard route /> })}
        <Section title="Cluster">
            <div class="row">
                <TextField at=cluster.key("name") label="Name" placeholder="shop-eu" hint=name_hint />
                {when(route == Route::Capi, || view! { <TextField at=cluster.key("namespace") label="Namespace" placeholder="default" /> })}
                {when(route == Route::Custom && is_connected, || view! { <ReleasePicker at=cluster.key("kubernetesVersion") /> })}
                {when(route == Route::Custom && !is_connected, || view! {
                    <TextField at=cluster.key("kubernetesVersion") label="Kubernetes release" placeholder="v1.33.5+rke2r1"
                        hint="An RKE2 or K3s release that your Rancher offers." />
                })}
            </div>
            <Issues at=cluster.key("route") />
            {when(route == Route::Import, || view! { <Upgrades wizard /> })}
        </Section>
        {when(route == Route::Register, || view! { <cloud::CloudCluster wizard /> })}
        {when(!is_connected, || view! { <rancher::Rancher wizard /> })}
        <div>
            <Fold title="Proxy and variables" open=variables.is_set()>
                <Proxy variables login=wizard.secret("proxy") />
                <Variables at=variables />
            </Fold>
            <Fold title="Private registry" open=registry.is_set()>
                <TextField at=registry.key("url") label="Registry for this cluster" placeholder="mirror.example.com/docker.io"
                    hint="In place of Rancher's default registry. An import needs Rancher 2.11, and a login needs 2.15." />
                <LoginFields at=wizard.secret("registry") labels=["The registry needs a login", "Registry user name", "Registry password"] />
            </Fold>
            <Fold title="Description, labels and workspace" open=extras>
                <TextField at=cluster.key("description") label="Description" input=Input::Text />
                <LabelsField at=cluster.key("labels") />
                <TextField at=cluster.key("fleetWorkspaceName") label="Fleet workspace" placeholder="fleet-default" />
            </Fold>
            {when(!is_connected, || view! { <rancher::MoreSettings wizard needs_token /> })}
        </div>
    }
}

#[component]
fn Upgrades(wizard: Wizard) -> impl IntoView {
    let has_switch = memo(move || wizard.agents.version.with(|version| version.has(Capability::VersionManagement)));
    let no_switch = "Rancher 2.10 has no such switch. It upgrades an imported RKE2 or K3s cluster only when someone raises its version there.";
    view! {
        <Toggle at=wizard.cluster().key("versionManagement") label="Let Rancher upgrade it, if it is RKE2 or K3s" fresh=|()| Node::plain("true")>
            <p class="hint">"Rancher installs its upgrade controller on the cluster."</p>
            {live(move || when(!has_switch.get(), || banner("info", no_switch)))}
        </Toggle>
    }
}
