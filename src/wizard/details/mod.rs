//! The second step: the cluster, and the Rancher that it joins.

mod cloud;
mod identity;
mod rancher;

use drover_model::{
    file::Route,
    setting::PROXY_LOGIN,
    tree::{Node, Path},
    version::Capability,
};

use super::Wizard;
use crate::{
    agents::{image_override_field, login_fields, proxy_fields, variable_list},
    connected::release_picker,
    form::{Input, Slot, form_or_yaml, issues, labels_field, text_field, toggle},
    ui::*,
};

pub fn details_step(wizard: Wizard) -> View {
    let heading = move || match wizard.route.get() {
        Route::Import => "Import a cluster",
        Route::Existing => "Edit a cluster that Rancher has",
        Route::Register => "Register a cloud cluster",
        Route::Capi => "Import a Cluster API cluster",
        Route::Custom => "Create a custom cluster",
    };
    let form = Function::new(move |()| {
        live(move || {
            wizard.index.track();
            details(wizard, wizard.route.get(), wizard.is_connected())
        })
    });
    let form = form_or_yaml(wizard.form.at(Path::root()), "This cluster and its Rancher as YAML", form);
    div("editor", (div("tabs", title(live(heading), "")), form))
}

fn details(wizard: Wizard, route: Route, is_connected: bool) -> View {
    let cluster = wizard.cluster();
    let needs_token = !is_connected && matches!(route, Route::Import | Route::Custom);
    let (variables, registry) = (cluster.key("agentEnvVars"), cluster.key("registry"));
    let image = cluster.key("agentImageOverride");
    let name_hint =
        if route == Route::Capi { "The name of the Cluster API cluster." } else { "What Rancher calls the cluster." };
    let extras = ["description", "labels", "fleetWorkspaceName"].iter().any(|key| cluster.key(key).is_set());
    let release = cluster.key("kubernetesVersion");
    let names = (
        text_field(cluster.key("name"), "Name").placeholder("shop-eu").hint(name_hint),
        when(route == Route::Capi, || text_field(cluster.key("namespace"), "Namespace").placeholder("default")),
        when(route == Route::Custom && is_connected, || release_picker(release)),
        when(route == Route::Custom && !is_connected, || {
            text_field(release, "Kubernetes release")
                .placeholder("v1.33.5+rke2r1")
                .hint("An RKE2 or K3s release that your Rancher offers.")
        }),
    );
    let own = (
        div("row", names),
        issues(cluster.key("route")),
        when(route == Route::Import, || (upgrades(wizard), day2_operations(wizard))),
    );
    // The cluster file says that there is a login, so that whoever opens it without the secrets is asked for that.
    let (login, needs_login) = (wizard.secret("proxy"), cluster.key(PROXY_LOGIN));
    let note_login = move |event: web_sys::Event| match login.is_set() {
        true => needs_login.set(Node::plain("true")),
        false if control(&event).type_() == "checkbox" => needs_login.set(Node::Null),
        false => {}
    };
    let address = div("stack", (proxy_fields(variables, login), issues(needs_login))).on("change", note_login);
    let proxy = (address, variable_list(variables));
    let mirror = (
        text_field(registry.key("url"), "Registry for this cluster")
            .placeholder("mirror.example.com/docker.io")
            .hint("In place of Rancher's default registry. An import needs Rancher 2.11, and a login needs 2.15."),
        login_fields(
            wizard.secret("registry"),
            ["The registry needs a login", "Registry user name", "Registry password"],
        ),
        when(route != Route::Custom, || image_override_field(image)),
    );
    let about = (
        text_field(cluster.key("description"), "Description").input(Input::Text),
        labels_field(cluster.key("labels")),
        text_field(cluster.key("fleetWorkspaceName"), "Fleet workspace").hint("Rancher's default, if left empty."),
    );
    let folds = (
        fold("Proxy and variables", variables.is_set(), proxy),
        fold("Private registry and image", registry.is_set() || image.is_set(), mirror),
        fold("Description, labels and workspace", extras, about),
        when(!is_connected, || rancher::more_settings(wizard, needs_token)),
    );
    (
        when(needs_token, || identity::identity(wizard, route)),
        section("Cluster", "", own),
        when(route == Route::Register, || cloud::cloud_cluster(wizard)),
        when(!is_connected, || rancher::rancher(wizard)),
        div("", folds),
    )
        .into()
}

fn upgrades(wizard: Wizard) -> View {
    let has_switch = memo(move || wizard.agents.version.with(|version| version.has(Capability::VersionManagement)));
    let no_switch = "Rancher 2.10 has no such switch. It upgrades an imported RKE2 or K3s cluster only when someone raises its version there.";
    let notes = move || {
        (
            hint("Rancher installs its upgrade controller on the cluster."),
            live(move || when(!has_switch.get(), || banner("info", no_switch))),
        )
    };
    let label = "Let Rancher upgrade it, if it is RKE2 or K3s";
    opt_in(wizard.cluster().key("versionManagement"), label, notes)
}

fn day2_operations(wizard: Wizard) -> View {
    let field = wizard.cluster().key("day2Operations");
    let is_offered =
        memo(move || field.is_set() || wizard.agents.version.with(|version| version.has(Capability::Day2Operations)));
    let label = "Let Rancher take etcd snapshots and rotate encryption keys, if it is RKE2 or K3s";
    let note = || hint("Rancher installs its system agent on every node. It does so through its upgrade controller.");
    live(move || when(is_offered.get(), || opt_in(field, label, note)))
}

/// Unticking is a choice too, which is written even to a cluster that Rancher has already.
fn opt_in<V: Into<View>>(at: Slot, label: &str, notes: impl Fn() -> V + 'static) -> View {
    div("stack", toggle(at, label, || Node::plain("true"), notes)).on("change", move |_| {
        if !at.is_set() {
            at.set(Node::plain("false"));
        }
    })
}
