//! The rules of rancher/webhook for the two kinds of cluster. The real API server calls them on every write.

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};

use super::call::Refusal;
use crate::access::Access;
use crate::json::Json;
use crate::model::{CLUSTER_AGENT, CREATOR, FLEET_AGENT, VERSION_MANAGEMENT, WEBHOOK, is_dns_label, is_management_id};
use crate::rancher::{MANAGEMENT, Rancher};
use crate::store::Resource;

const SCHEDULING_FEATURE: &str = "cluster-agent-scheduling-customization";
const NO_CREATOR: &str = "field.cattle.io/no-creator-rbac";

type Verdict = Result<(), Refusal>;

/// Answers an `AdmissionReview` as the `mutating` or the `validating` webhook.
pub fn review(rancher: &Rancher, kind: &str, review: &Value) -> Value {
    let request = &review["request"];
    let mut response = json!({"uid": request["uid"], "allowed": true});
    if kind == "validating" {
        if let Err(refusal) = validate(rancher, request) {
            response["allowed"] = false.into();
            response["status"] = refusal.status_object();
        }
    } else if is_provisioning(request) && request["operation"] == "CREATE" && request["dryRun"] != true {
        let mut annotations = request.at("object.metadata.annotations").clone();
        if !annotations[NO_CREATOR].is_string() {
            annotations[CREATOR] = request.at("userInfo.username").clone();
        }
        let patch = json!([{"op": "add", "path": "/metadata/annotations", "value": annotations}]);
        response["patchType"] = "JSONPatch".into();
        response["patch"] = BASE64_STANDARD.encode(patch.to_string()).into();
    }
    json!({"apiVersion": "admission.k8s.io/v1", "kind": "AdmissionReview", "response": response})
}

fn is_provisioning(request: &Value) -> bool {
    request.text("resource.group") == "provisioning.cattle.io"
}

fn validate(rancher: &Rancher, request: &Value) -> Verdict {
    let (old, new, username) = (&request["oldObject"], &request["object"], request.text("userInfo.username"));
    if new.is_null() {
        return bad_request_if(old.name() == "local", "local cluster may not be deleted");
    }
    let refuse_creator = if is_provisioning(request) { invalid_if } else { bad_request_if };
    let creator = new.annotation(CREATOR);
    let is_ownerless = new.at("metadata.annotations")[NO_CREATOR].is_string();
    refuse_creator(
        is_ownerless && !creator.is_empty(),
        "cannot have creatorID annotation when no-creator-rbac is set",
    )?;
    refuse_creator(
        !old.is_null() && !creator.is_empty() && creator != old.annotation(CREATOR),
        "creatorID annotation cannot be changed",
    )?;
    if is_provisioning(request) {
        invalid_if(old.is_null() && !is_ownerless && creator != username, "creatorID annotation does not match user")?;
        provisioning(rancher, old, new)?;
    } else {
        management(rancher, old, new, username)?;
    }
    for (since, agent) in [(11, CLUSTER_AGENT), (14, FLEET_AGENT)] {
        if rancher.version.since(since) {
            scheduling(
                rancher,
                &old["spec"][agent]["schedulingCustomization"],
                &new["spec"][agent]["schedulingCustomization"],
            )?;
        }
    }
    if rancher.version.since(15) {
        let webhook = &new["spec"][WEBHOOK];
        let has_no_replica = webhook["replicaCount"].as_i64().is_some_and(|count| count < 1);
        invalid_if(has_no_replica, &format!("* spec.{WEBHOOK}.replicaCount: Invalid value: must be at least 1"))?;
        budget(&webhook["podDisruptionBudget"], invalid_if)?;
        placement(new, WEBHOOK)?;
    }
    Ok(())
}

fn management(rancher: &Rancher, old: &Value, new: &Value, username: &str) -> Verdict {
    let (before, workspace) = (old.text("spec.fleetWorkspaceName"), new.text("spec.fleetWorkspaceName"));
    bad_request_if(
        !before.is_empty() && workspace.is_empty(),
        "once set, field FleetWorkspaceName cannot be made empty",
    )?;
    let user = rancher.users().into_iter().find(|user| user.id == username);
    if let Some(user) = user.filter(|_| workspace != before) {
        let grants = Access::of(rancher, user).grants("fleetaddcluster", &Resource::new(MANAGEMENT, "fleetworkspaces"));
        if !grants.cover_name("", workspace) {
            return Err(Refusal::new(401, "Unauthorized", ""));
        }
    }
    let is_upgradable = rancher.version.since(11) && matches!(new.text("status.driver"), "rke2" | "k3s");
    let is_known = matches!(new.annotation(VERSION_MANAGEMENT), "" | "true" | "false" | "system-default");
    bad_request_if(
        is_upgradable && !is_known,
        &format!(
            "the value of the {VERSION_MANAGEMENT} annotation must be one of the following: true, false, system-default"
        ),
    )
}

fn provisioning(rancher: &Rancher, old: &Value, new: &Value) -> Verdict {
    if old.is_null() {
        let name = new.name();
        invalid_if(
            name.len() < 2 || !is_dns_label(name) || is_management_id(name),
            "cluster name must be between 2 and 63 characters, must not begin with a hyphen, cannot be \"local\" nor of \
             the form \"c-xxxxx\", and can only contain lowercase alphanumeric characters or ' - '",
        )?;
    } else if rancher.version.since(15) {
        let (had, has) = (old.has("spec.rkeConfig"), new.has("spec.rkeConfig"));
        bad_request_if(has && !had, "RKEConfig cannot be changed from null after cluster creation")?;
        bad_request_if(had && !has, "RKEConfig cannot be made null after cluster creation")?;
    }
    let is_malformed = |cluster: &Value| {
        let is_spaced = |variable: &Value| {
            variable.text("name").eq_ignore_ascii_case("NO_PROXY") && variable.text("value").contains(' ')
        };
        cluster.items("spec.agentEnvVars").iter().any(is_spaced)
    };
    let is_newly_malformed = rancher.version.since(12) && is_malformed(new) && !is_malformed(old);
    bad_request_if(
        is_newly_malformed,
        "Malformed NO_PROXY environment variable value format: detected whitespace in value.",
    )?;
    [CLUSTER_AGENT, FLEET_AGENT].into_iter().try_for_each(|agent| placement(new, agent))
}

/// Every key in a toleration or an affinity must be a label name, so a toleration for any key is refused.
fn placement(cluster: &Value, field: &str) -> Verdict {
    let customization = &cluster["spec"][field];
    let tolerations = customization.items("appendTolerations").iter().enumerate();
    let mut keys: Vec<_> = tolerations
        .map(|(index, toleration)| (format!("appendTolerations[{index}]"), toleration.text("key")))
        .collect();
    let mut pending = vec![&customization["overrideAffinity"]];
    while let Some(value) = pending.pop() {
        keys.extend(value.has("operator").then(|| ("overrideAffinity".to_owned(), value.text("key"))));
        pending.extend(value.items("").iter().chain(value.entries("").map(|(_, value)| value)));
    }
    let invalid = keys.iter().filter(|(_, key)| !is_label_name(key));
    let lines: Vec<_> = invalid
        .map(|(path, key)| format!("* spec.{field}.{path}: Invalid value: {key:?}: not a valid label name"))
        .collect();
    invalid_if(!lines.is_empty(), &lines.join("\n"))
}

fn is_label_name(key: &str) -> bool {
    let (prefix, name) = key.split_once('/').unwrap_or(("a", key));
    prefix.len() <= 253
        && prefix.split('.').all(is_dns_label)
        && is_dns_label(&name.to_ascii_lowercase().replace(['_', '.'], "-"))
}

fn scheduling(rancher: &Rancher, old: &Value, new: &Value) -> Verdict {
    for part in ["priorityClass", "podDisruptionBudget"] {
        if new.has(part) && new[part] != old[part] && !rancher.feature(SCHEDULING_FEATURE) {
            let only_removal =
                "feature is disabled, will only permit removal of Scheduling Customization fields until reenabled";
            bad_request_if(old.has(part), &format!("'{SCHEDULING_FEATURE}' {only_removal}"))?;
            let must_enable = "feature must be enabled in order to configure a Priority Class or Pod Disruption Budget";
            bad_request_if(true, &format!("the '{SCHEDULING_FEATURE}' {must_enable}"))?;
        }
    }
    let is_known = matches!(new.text("priorityClass.preemptionPolicy"), "" | "Never" | "PreemptLowerPriority");
    bad_request_if(!is_known, "Priority Class Preemption value must be 'Never', 'PreemptLowerPriority', or empty")?;
    let value = new.at("priorityClass.value").as_i64().unwrap_or_default();
    bad_request_if(value > 1_000_000_000, "Priority Class value cannot be greater than 1 billion")?;
    bad_request_if(value < -1_000_000_000, "Priority Class value cannot be less than negative 1 billion")?;
    budget(&new["podDisruptionBudget"], bad_request_if)
}

fn budget(budget: &Value, refuse_if: fn(bool, &str) -> Verdict) -> Verdict {
    if budget.is_null() {
        return Ok(());
    }
    let amounts = ["minAvailable", "maxUnavailable"].map(|field| budget.text(field));
    let is_ambiguous =
        matches!(amounts, ["", ""] | ["0", "0"]) || amounts.iter().all(|amount| !matches!(*amount, "" | "0"));
    refuse_if(
        is_ambiguous,
        "both minAvailable and maxUnavailable cannot be set to a non zero value, at least one must be omitted or set to zero",
    )?;
    let is_valid = |amount: &&str| match amount.strip_suffix('%') {
        Some(percent) => percent.parse::<u8>().is_ok_and(|percent| percent <= 100),
        None => amount.is_empty() || amount.parse::<u32>().is_ok(),
    };
    refuse_if(
        !amounts.iter().all(is_valid),
        "minAvailable must be a non-negative whole integer or a percentage value between 0 and 100",
    )
}

fn bad_request_if(is_wrong: bool, message: &str) -> Verdict {
    if is_wrong { Err(Refusal::new(400, "BadRequest", message)) } else { Ok(()) }
}

fn invalid_if(is_wrong: bool, message: &str) -> Verdict {
    if is_wrong { Err(Refusal::new(422, "Invalid", message)) } else { Ok(()) }
}
