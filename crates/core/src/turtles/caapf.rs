//! What Drover adds for the Cluster API add-on provider for Fleet (CAAPF), and takes away with it.

use drover_model::text::{json::Json, yaml};
use serde_json::{Value, json};

use super::{Action, CAAPF_CONTROLLER, Found, Kind, Planner, Target, found::place, step::nested};

/// CAAPF's namespace, with the built-in Turtles.
const HOME: &str = "fleet-addon-system";
/// The name of CAAPF's FleetAddonConfig, and of the ConfigMap from which the operator creates it.
const CONFIG: &str = "fleet-addon-config";
/// CAAPF's settings without the host network. A ConfigMap that begins with this very text is taken for Drover's.
const SETTINGS: &str = include_str!("caapf.yaml");
/// The name of Drover's ClusterRole for CAAPF, and of its binding.
const RIGHT: &str = "drover-caapf-psa";
/// The binding that Turtles' charts have from 0.22, as they spell it.
const CHARTS_BINDING: &str = "cappf-controller-psa";
/// The role in that binding. Neither Turtles' charts nor Fleet's define it, so it may be absent.
const CHARTS_ROLE: &str = "fleet-controller-psa";

/// The objects that tell whether CAAPF is complete.
pub(super) fn objects() -> [Target; 6] {
    [role(RIGHT), binding(RIGHT), role(CHARTS_ROLE), binding(CHARTS_BINDING), config_map(), config()]
}

/// Declares CAAPF directly, since the chart that has it from Turtles 0.25 is not in the public repository.
pub(super) fn add(planner: &mut Planner) {
    planner.need("Create CAAPF's namespace", Kind::NAMESPACE.named("", HOME), Action::Ensure(Value::Null));
    write_settings(planner);
    grant_right(planner, HOME);
    let spec =
        json!({"name": "rancher-fleet", "type": "addon", "additionalManifests": {"name": CONFIG, "namespace": HOME}});
    planner.then("Add CAAPF", Kind::PROVIDER.named(HOME, "fleet"), Action::Ensure(json!({"spec": spec})));
    planner.await_controller(HOME, CAAPF_CONTROLLER);
}

/// Waits for a CAAPF that is there or that Turtles' chart brings, and gives it what it lacks.
pub(super) fn complete(planner: &mut Planner) {
    let found = planner.found;
    let home = match found.caapf() {
        Value::Null => found.controller().namespace,
        provider => place(provider).0.into(),
    };
    grant_right(planner, &home);
    planner.await_controller(&home, CAAPF_CONTROLLER);
    if is_drovers(found) && manifests(found) == SETTINGS {
        // The ConfigMap comes last, since its text is what tells the next run that this is still to do.
        move_to_host_network(planner);
        write_settings(planner);
    }
}

/// Deletes the provider, and then what Drover added for it.
pub(super) fn remove(planner: &mut Planner) {
    let home = match planner.found.caapf() {
        Value::Null => HOME,
        provider => place(provider).0,
    };
    planner.need("Remove CAAPF", Kind::PROVIDER.named(home, "fleet"), Action::Delete);
    planner.need("Wait for CAAPF to go", Kind::DEPLOYMENT.named(home, CAAPF_CONTROLLER), Action::AwaitGone);
    remove_additions(planner);
}

/// Deletes what Drover added for a CAAPF that is gone.
pub(super) fn remove_additions(planner: &mut Planner) {
    if planner.release.has_caapf_that_edits_namespaces() {
        planner.need("Delete CAAPF's `updatepsa` binding", binding(RIGHT), Action::Delete);
        planner.need("Delete CAAPF's `updatepsa` role", role(RIGHT), Action::Delete);
    }
    if manifests(planner.found).starts_with(SETTINGS) {
        planner.need("Delete CAAPF's settings", config(), Action::Delete);
        planner.need("Delete the ConfigMap of CAAPF's settings", config_map(), Action::Delete);
    }
}

/// Whether Drover declared the provider, and not a chart or the user.
pub(super) fn is_drovers(found: &Found) -> bool {
    place(found.caapf()).0 == HOME && manifests(found).starts_with(SETTINGS)
}

/// Whether CAAPF is declared with no binding at all for the `updatepsa` right.
pub(super) fn lacks_binding(found: &Found) -> bool {
    let has_binding = [RIGHT, CHARTS_BINDING].into_iter().any(|name| !found.get(&binding(name)).is_null());
    !found.caapf().is_null() && found.release().has_caapf_that_edits_namespaces() && !has_binding
}

/// CAAPF edits a cluster's namespace before it lets the cluster go. Where Pod Security admission is in use, Rancher's
/// webhook refuses that without this right, and the deletion hangs (rancher/turtles issue 1572).
fn grant_right(planner: &mut Planner, home: &str) {
    let found = planner.found;
    let has_it_from_chart = !found.get(&binding(CHARTS_BINDING)).is_null() && !found.get(&role(CHARTS_ROLE)).is_null();
    if has_it_from_chart || !planner.release.has_caapf_that_edits_namespaces() {
        return;
    }
    let rule = json!({"apiGroups": ["management.cattle.io"], "resources": ["projects"], "verbs": ["updatepsa"]});
    planner.need("Create CAAPF's `updatepsa` role", role(RIGHT), Action::Ensure(json!({"rules": [rule]})));
    let fields = json!({
        "roleRef": {"apiGroup": "rbac.authorization.k8s.io", "kind": "ClusterRole", "name": RIGHT},
        "subjects": [{"kind": "ServiceAccount", "name": CAAPF_CONTROLLER, "namespace": home}],
    });
    let title = "Give CAAPF that role, without which deleting a cluster can hang";
    planner.need(title, binding(RIGHT), Action::Ensure(fields));
}

fn write_settings(planner: &mut Planner) {
    // `spec.cluster` is the last mapping of the text, so these lines join it.
    let more: String = yaml::to_string(&host_network()).lines().map(|line| format!("    {line}\n")).collect();
    let fields = nested(&["data", "manifests"], format!("{SETTINGS}{more}").into());
    planner.need("Write CAAPF's settings", config_map(), Action::Ensure(fields));
}

/// Edits the FleetAddonConfig itself, since the operator does not notice a change to the ConfigMap.
fn move_to_host_network(planner: &mut Planner) {
    let current = planner.found.get(&config()).at("spec.cluster");
    let has_users_choice = current.at("hostNetwork").is_boolean();
    if has_users_choice {
        return;
    }
    let mut fields = host_network();
    // A patch would replace the whole list.
    if !current.items("agentEnvVars").is_empty() {
        fields = json!({"hostNetwork": true});
        planner.note(
            "CAAPF's `agentEnvVars` are yours, and stay as they are. Its agents listen on the nodes' ports 8080 and \
             8081 unless you set `FLEET_AGENT_METRICS_BIND_ADDRESS` and `FLEET_AGENT_PROBE_BIND_ADDRESS` there.",
        );
    }
    let patch = Action::Patch(nested(&["spec", "cluster"], fields));
    planner.then("Put CAAPF's Fleet agents on the host network", config(), patch);
    let risk = "Each of CAAPF's Fleet agents restarts on its node's network. It cannot start where a policy forbids \
                that in `cattle-fleet-system`.";
    planner.plan.risks.push(risk.into());
}

/// On the host network, an agent can start before its cluster has a network plugin, and so can install one. Its ports
/// move as in Turtles 0.27's chart, since other programs on a node often take 8080 and 8081.
fn host_network() -> Value {
    json!({
        "hostNetwork": true,
        "agentEnvVars": [
            {"name": "FLEET_AGENT_METRICS_BIND_ADDRESS", "value": ":18080"},
            {"name": "FLEET_AGENT_PROBE_BIND_ADDRESS", "value": ":18081"},
        ],
    })
}

fn manifests(found: &Found) -> &str {
    found.get(&config_map()).text("data.manifests")
}

fn config_map() -> Target {
    Kind::CONFIG_MAP.named(HOME, CONFIG)
}

fn config() -> Target {
    Kind::FLEET_ADDON_CONFIG.named("", CONFIG)
}

fn role(name: &str) -> Target {
    Kind::CLUSTER_ROLE.named("", name)
}

fn binding(name: &str) -> Target {
    Kind::CLUSTER_ROLE_BINDING.named("", name)
}
