//! Sets Turtles up: by its chart up to Rancher 2.12, and by a feature from 2.13.

use drover_model::{
    kubernetes::names,
    text::{json::Json, wording::quoted},
};
use serde_json::Value;

use super::{
    Action, CAPI_CONTROLLER, CHART, Chart, EMBEDDED, EMBEDDED_NAMESPACE, Found, Kind, Planner, Release, Target, caapf,
    found::{key, place, served_from},
    step::{merge, nested},
};

/// The Cluster API features that Drover turns on.
pub(super) const FEATURES: [&str; 3] = ["CLUSTER_TOPOLOGY", "EXP_CLUSTER_RESOURCE_SET", "EXP_MACHINE_POOL"];
const REPOSITORY: &str = "https://rancher.github.io/turtles";
const OPERATOR: &str = "cluster-api-operator";
/// The release of cert-manager that Turtles 0.24 is tested with.
const CERT_MANAGER: &str = "v1.16.3";

/// The user's choices. Empty text means the default.
#[derive(Clone, Default, PartialEq)]
pub struct Install {
    /// The chart's version.
    pub version: String,
    /// Whether the user runs the Cluster API operator and its providers.
    pub has_own_operator: bool,
    /// Offline, whether cert-manager must be installed too. Connected, that is looked up.
    pub lacks_cert_manager: bool,
    /// The user's own variables Secret.
    pub secret: String,
    /// More variables, by name. They may be secrets.
    pub variables: Vec<(String, String)>,
    /// Whether CAAPF owns Fleet, if the user has chosen.
    pub caapf: Option<bool>,
}

pub(super) fn plan(planner: &mut Planner, options: &Install) -> Result<(), String> {
    let found = planner.found;
    let is_new = found.app().is_null() && !found.release().is_built_in();
    let chosen = Release::choose(&options.version, &found.rancher)?;
    let release = if is_new { chosen } else { found.release() };
    if !options.version.is_empty() && chosen != release {
        return Err(format!("Turtles {release} is installed, and Drover does not change its version; use Helm"));
    } else if is_new && found.has_turtles() {
        return Err("Turtles runs here without a Helm release, so whatever installed it must finish the job".into());
    }
    planner.release = release;
    let is_deployed = release.is_built_in() || found.app().text("status.summary.state") == "deployed";
    let has_own_operator = options.has_own_operator || !is_new && !found.own_operator().is_null();
    check(found, options, release, has_own_operator)?;
    let uses_caapf = fleet_choice(found, options, release, is_deployed)?;

    if release.is_built_in() {
        planner.note("This Rancher has Turtles built in, so there is no chart to install.");
        planner.set_feature("turtles", true);
        planner.await_controller(release.namespace(), super::CONTROLLER);
        planner.await_controller(release.capi_namespace(), CAPI_CONTROLLER);
        if options.caapf == Some(true) {
            super::migrate::enable_caapf(planner);
        } else if !found.caapf().is_null() {
            caapf::complete(planner);
        }
        return variables(planner, options);
    }
    if !is_deployed {
        cert_manager(planner, options);
    }
    if has_own_operator {
        planner.note(
            "Your operator keeps its providers. Set `CLUSTER_TOPOLOGY`, `EXP_CLUSTER_RESOURCE_SET` and \
             `EXP_MACHINE_POOL` in their Secret. Do not install or upgrade Turtles with the dashboard's default \
             values, which add a second operator.",
        );
    } else {
        variables(planner, options)?;
    }
    // Only a first install runs the hooks that clear the way, so after a failed one Drover has to.
    if !is_new {
        clear_the_way(planner, "");
    }
    if !is_deployed {
        planner.note(
            "Rancher restarts, and cannot provision its own RKE2 and K3s clusters until the new Cluster API \
             controller runs.",
        );
        let values = values(options, release, has_own_operator, uses_caapf);
        chart(planner, "Install Turtles", release, values);
    }
    if is_new {
        let others = Kind::WEBHOOKS.iter().map(|(kind, name)| found.any(*kind, name)).filter(|own| !own.is_null());
        let others = others.map(served_from).filter(|namespace| *namespace != EMBEDDED_NAMESPACE);
        let others: Vec<String> = others.map(Into::into).collect();
        planner.risk("The chart deletes two webhook configurations by name, and here they serve", &others);
        let is_other = |own: &&Value| place(own).1 == CAPI_CONTROLLER && place(own).0 != EMBEDDED_NAMESPACE;
        let others = found.all(Kind::DEPLOYMENT).iter().filter(is_other).filter(|_| !has_own_operator);
        planner.risk(
            "Turtles brings a Cluster API controller, and one runs already",
            &others.map(key).collect::<Vec<_>>(),
        );
        clear_the_way(planner, " (if the chart's hook did not)");
    }
    await_controllers(planner, release, has_own_operator, !is_deployed);
    if uses_caapf {
        caapf::complete(planner);
    }
    if release.always_annotates() {
        planner.note(&format!("Turtles {release} always leaves Fleet to CAAPF; 0.15 to 0.19 can leave it to Rancher."));
    }
    Ok(())
}

/// The variables Secret: the one that the core provider names, or else the one that it will.
pub(super) fn secret(found: &Found, options: &Install) -> Target {
    let provider = found.any(Kind::PROVIDER, "cluster-api");
    let namespace = if provider.is_null() { found.release().capi_namespace() } else { place(provider).0 };
    let names = [provider.text("spec.configSecret.name"), &options.secret];
    Kind::SECRET.named(namespace, names.into_iter().find(|name| !name.is_empty()).unwrap_or("capi-env-variables"))
}

/// Installs Turtles' chart, or upgrades its release.
pub(super) fn chart(planner: &mut Planner, title: &str, release: Release, values: Value) {
    let repository = repository(planner, CHART, REPOSITORY);
    let chart = Chart { repository, url: REPOSITORY.into(), name: CHART, version: release.to_string(), values };
    planner.then(&format!("{title} {release}"), planner.found.app_target(), Action::Install(chart));
}

/// The values that set a feature gate, in a chart that users install.
pub(super) fn gate_values(gate: &str, is_on: bool) -> Value {
    nested(&["rancherTurtles", "features", gate, "enabled"], is_on.into())
}

fn check(found: &Found, options: &Install, release: Release, has_own_operator: bool) -> Result<(), String> {
    let operator = found.own_operator();
    if options.has_own_operator && !release.has_separate_operator() {
        return Err(format!("Turtles {release} contains the operator; only 0.21.0 and earlier can use yours"));
    } else if options.has_own_operator && operator.is_null() && !found.is_offline {
        return Err("there is no Cluster API operator in Rancher's own cluster; install yours first".into());
    } else if !has_own_operator && !operator.is_null() {
        return Err(format!(
            "a Cluster API operator already runs in `{}`, and a second would fight it; choose your own operator and \
             Turtles 0.21.0 or earlier, or remove it",
            place(operator).0
        ));
    } else if has_own_operator && !(options.secret.is_empty() && options.variables.is_empty()) {
        return Err("with your own operator, variables belong in the Secret that your providers name".into());
    }
    if !options.secret.is_empty() {
        names::dns_subdomain(&options.secret).map_err(|why| format!("the Secret's name: {why}"))?;
        if release.is_built_in() && options.secret != "capi-env-variables" && found.is_offline {
            return Err("the built-in Turtles reads the Secret `capi-env-variables`; name no other".into());
        }
    }
    for (name, value) in &options.variables {
        let is_name = name.starts_with(|c: char| !c.is_ascii_digit())
            && name.bytes().all(|c| c.is_ascii_alphanumeric() || c == b'_');
        // The text is not repeated, since a value may have been typed in the name's place.
        if !is_name {
            return Err("a variable's name is letters, digits and `_`, such as `EXP_RUNTIME_SDK`".into());
        } else if FEATURES.contains(&name.as_str()) {
            return Err(format!("`{name}` is always on; leave it out"));
        } else if found.is_offline && !value.is_empty() {
            return Err(format!(
                "the script reads `{name}` from the environment when it runs, so give only its name here"
            ));
        }
    }
    Ok(())
}

/// Whether CAAPF is to own Fleet. Without a gate to set, the user's choice can only agree with what there is.
fn fleet_choice(found: &Found, options: &Install, release: Release, is_deployed: bool) -> Result<bool, String> {
    // The built-in Turtles is always there, and its gate is free to set until it has imported a cluster.
    let has_imports =
        found.all(found.capi_kind()).iter().any(|cluster| !super::import::management(found, cluster).is_null());
    let is_open = release.gate().is_some() && (!is_deployed || release.is_built_in() && !has_imports);
    let given = if is_deployed { found.annotates() } else { release.always_annotates() };
    match options.caapf {
        Some(true) if is_open => super::migrate::check_annotation(found).map(|()| true),
        Some(wanted) if wanted != given && release.gate().is_some() => {
            Err("Turtles is installed, so change the Fleet owner as a task of its own".into())
        }
        Some(wanted) if wanted != given => Err(super::migrate::no_choice(release)),
        _ => Ok(given),
    }
}

fn values(options: &Install, release: Release, has_own_operator: bool, caapf: bool) -> Value {
    let mut values = release.gate().map_or(Value::Null, |gate| gate_values(gate, caapf));
    let mut set = |path: &[&str], value: Value| merge(&mut values, &nested(path, value));
    // Off by default before 0.20, which makes Turtles distrust a Rancher that has a private CA.
    if release.0 >= 16 {
        set(&["rancherTurtles", "features", "agent-tls-mode", "enabled"], true.into());
    }
    if has_own_operator {
        set(&[OPERATOR, "enabled"], false.into());
        set(&[OPERATOR, "cluster-api", "enabled"], false.into());
        // The uninstall would otherwise delete the controllers of the user's providers.
        let old = ["rancherTurtles", "features", OPERATOR, "cleanup"];
        set(if release.0 < 16 { &old } else { &[OPERATOR, "cleanup"] }, false.into());
    }
    if !options.secret.is_empty() {
        set(&[OPERATOR, "cluster-api", "configSecret", "name"], options.secret.as_str().into());
    }
    values
}

fn variables(planner: &mut Planner, options: &Install) -> Result<(), String> {
    let (found, target) = (planner.found, secret(planner.found, options));
    if !options.secret.is_empty() && target.name != options.secret {
        return Err(format!("Cluster API already reads the Secret {}; name that one, or none", quoted(&target.name)));
    } else if !options.secret.is_empty() && !found.is_offline && found.get(&target).is_null() {
        return Err(format!("there is no Secret `{}` in `{}`; create it first", target.name, target.namespace));
    }
    if !found.release().is_built_in() {
        let namespace = Kind::NAMESPACE.named("", &target.namespace);
        planner.need("Create Cluster API's namespace", namespace, Action::Ensure(Value::Null));
    }
    let features = FEATURES.iter().map(|name| ((*name).into(), "true".into()));
    let all = features.chain(options.variables.iter().cloned()).collect();
    let before = planner.plan.steps.len();
    planner.need("Set Cluster API's variables", target, Action::Variables(all));
    if found.has_turtles() && planner.plan.steps.len() > before {
        planner.note("A provider takes up changed variables when the operator next deploys it.");
    }
    Ok(())
}

fn cert_manager(planner: &mut Planner, options: &Install) {
    const NAME: &str = "cert-manager";
    const URL: &str = "https://charts.jetstack.io";
    let found = planner.found;
    if if found.is_offline { options.lacks_cert_manager } else { found.cert_manager().is_null() } {
        let (repository, values) = (repository(planner, "jetstack", URL), nested(&["crds", "enabled"], true.into()));
        let chart = Chart { repository, url: URL.into(), name: NAME, version: CERT_MANAGER.into(), values };
        let title = format!("Install cert-manager {CERT_MANAGER}");
        planner.then(&title, Kind::APP.named(NAME, NAME), Action::Install(chart));
    } else if found.is_offline {
        planner.note("cert-manager must already run in Rancher's own cluster.");
    }
}

/// The name of Rancher's repository with this address, which is added if there is none.
fn repository(planner: &mut Planner, name: &str, url: &str) -> String {
    let found = planner.found;
    let known = found.all(Kind::REPOSITORY).iter().find(|own| own.text("spec.url").trim_end_matches('/') == url);
    let target = match known {
        Some(known) => Kind::REPOSITORY.of(known),
        None => {
            // A repository of that name with another address is someone else's.
            let prefix = if found.any(Kind::REPOSITORY, name).is_null() { "" } else { "drover-" };
            let target = Kind::REPOSITORY.named("", &format!("{prefix}{name}"));
            let fields = nested(&["spec", "url"], url.into());
            planner.then("Add the chart repository", target.clone(), Action::Ensure(fields));
            target
        }
    };
    planner.need("Wait for the repository's index", target.clone(), Action::AwaitCondition("Downloaded"));
    target.name
}

/// Turns Rancher's own Cluster API controller off, and deletes the webhooks that would still call it.
fn clear_the_way(planner: &mut Planner, unless: &str) {
    let (found, start) = (planner.found, planner.plan.steps.len());
    planner.set_feature(EMBEDDED, false);
    for (kind, name) in Kind::WEBHOOKS {
        // Many projects use these names, so only Rancher's are deleted.
        if found.is_offline || served_from(found.any(kind, name)) == EMBEDDED_NAMESPACE {
            planner.then(&format!("Delete Rancher's `{name}`"), kind.named("", name), Action::Delete);
        }
    }
    planner.plan.steps[start..].iter_mut().for_each(|step| step.title += unless);
    let embedded = Kind::DEPLOYMENT.named(EMBEDDED_NAMESPACE, CAPI_CONTROLLER);
    planner.need("Wait for Rancher's own Cluster API controller to go", embedded, Action::AwaitGone);
}

fn await_controllers(planner: &mut Planner, release: Release, has_own_operator: bool, is_fresh: bool) {
    let (found, turtles) = (planner.found, planner.found.controller());
    planner.await_controller(&turtles.namespace, &turtles.name);
    if !has_own_operator {
        if release.has_separate_operator() {
            planner.await_controller(&turtles.namespace, &format!("{}-{OPERATOR}", found.app_target().name));
        }
        planner.await_controller(&secret(found, &Install::default()).namespace, CAPI_CONTROLLER);
        for provider in ["rke2-bootstrap", "rke2-control-plane"] {
            // An earlier install may have left these out, or put them elsewhere.
            let (own, usual) = (found.any(Kind::PROVIDER, provider), format!("{provider}-system"));
            if !own.is_null() || is_fresh && found.app().is_null() {
                let namespace = if own.is_null() { &usual } else { place(own).0 };
                planner.await_controller(namespace, &format!("{provider}-controller-manager"));
            }
        }
    }
}
