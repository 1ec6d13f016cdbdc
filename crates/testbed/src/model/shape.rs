//! The types of a management cluster's spec, and the two passes through them that change what a client wrote:
//! Norman's, and the round trip through Go's structs.

use serde_json::{Map, Value, json};

use super::quantity;
use crate::json::Json;
use crate::version::Version;

/// A structure's fields as `name:type`, where a bare name is a string and `[` starts a list. A field that came
/// later ends in `@` and the minor version that brought it.
fn fields(structure: &str) -> Option<&'static str> {
    Some(match structure {
        "cluster" => {
            "name description labels:map annotations:map agentEnvVars:[envVar agentImageOverride desiredAgentImage \
             desiredAuthImage dockerRootDir enableNetworkPolicy:boolean fleetWorkspaceName windowsPreferedCluster:boolean \
             defaultPodSecurityAdmissionConfigurationTemplateName localClusterAuthEndpoint:localClusterAuthEndpoint \
             clusterAgentDeploymentCustomization:agentDeploymentCustomization importedConfig:importedConfig \
             fleetAgentDeploymentCustomization:agentDeploymentCustomization eksConfig:json aksConfig:json gkeConfig:json \
             k3sConfig:json rke2Config:json webhookDeploymentCustomization:webhookDeploymentCustomization@15"
        }
        "importedConfig" => "kubeConfig privateRegistryURL@11 privateRegistryPullSecrets:[string@15",
        "localClusterAuthEndpoint" => "enabled:boolean fqdn caCerts",
        "envVar" => "name value valueFrom:json",
        "agentDeploymentCustomization" => {
            "appendTolerations:[toleration overrideAffinity:affinity overrideResourceRequirements:resourceRequirements \
             schedulingCustomization:agentSchedulingCustomization@11"
        }
        "webhookDeploymentCustomization" => {
            "appendTolerations:[toleration overrideAffinity:affinity overrideResourceRequirements:resourceRequirements \
             replicaCount:int podDisruptionBudget:podDisruptionBudgetSpec"
        }
        "agentSchedulingCustomization" => "priorityClass:priorityClassSpec podDisruptionBudget:podDisruptionBudgetSpec",
        "priorityClassSpec" => "value:int preemptionPolicy",
        "podDisruptionBudgetSpec" => "minAvailable maxUnavailable",
        "toleration" => "key operator value effect tolerationSeconds:int",
        "resourceRequirements" => "limits:quantities requests:quantities claims:[json",
        "affinity" => "nodeAffinity:nodeAffinity podAffinity:podAffinity podAntiAffinity:podAntiAffinity",
        "nodeAffinity" => {
            "requiredDuringSchedulingIgnoredDuringExecution:nodeSelector \
             preferredDuringSchedulingIgnoredDuringExecution:[preferredSchedulingTerm"
        }
        "nodeSelector" => "nodeSelectorTerms:[nodeSelectorTerm",
        "preferredSchedulingTerm" => "weight:int preference:nodeSelectorTerm",
        "nodeSelectorTerm" => "matchExpressions:[nodeSelectorRequirement matchFields:[nodeSelectorRequirement",
        "nodeSelectorRequirement" | "labelSelectorRequirement" => "key operator values:[string",
        "podAffinity" | "podAntiAffinity" => {
            "requiredDuringSchedulingIgnoredDuringExecution:[podAffinityTerm \
             preferredDuringSchedulingIgnoredDuringExecution:[weightedPodAffinityTerm"
        }
        "weightedPodAffinityTerm" => "weight:int podAffinityTerm:podAffinityTerm",
        "podAffinityTerm" => {
            "labelSelector:labelSelector namespaceSelector:labelSelector namespaces:[string topologyKey \
             matchLabelKeys:[string mismatchLabelKeys:[string"
        }
        "labelSelector" => "matchLabels:map matchExpressions:[labelSelectorRequirement",
        _ => return None,
    })
}

/// A field's type, and the minor version that brought the field.
fn field(structure: &str, name: &str) -> Option<(&'static str, u32)> {
    fields(structure)?.split(' ').find_map(|field| {
        let rest = field.strip_prefix(name).filter(|rest| rest.is_empty() || rest.starts_with([':', '@']))?;
        let (kind, since) = rest.split_once('@').unwrap_or((rest, "0"));
        Some((kind.strip_prefix(':').unwrap_or("string"), since.parse().ok()?))
    })
}

/// Reads a request's body as Norman does: unknown fields go, strings are trimmed, and nulls stay.
pub fn accept(kind: &str, value: &Value, version: Version) -> Result<Value, String> {
    let text =
        |value: &Value| Value::from(value.as_str().map_or_else(|| value.to_string(), |text| text.trim().to_owned()));
    Ok(match (kind, value) {
        (_, Value::Null) | ("json", _) => value.clone(),
        ("string", _) => text(value),
        ("boolean", _) => (*value == true || *value == "true").into(),
        ("int", _) => text(value).text("").parse::<i64>().map_err(|_| format!("invalid number {value}"))?.into(),
        ("map" | "quantities", Value::Object(map)) => {
            map.iter().map(|(key, value)| (key, if value.is_null() { Value::Null } else { text(value) })).collect()
        }
        (_, Value::Array(items)) if kind.starts_with('[') => {
            items.iter().map(|item| accept(&kind[1..], item, version)).collect::<Result<_, _>>()?
        }
        (_, _) if fields(kind).is_none() => Value::Null,
        (_, Value::Object(object)) => {
            let mut accepted = Map::new();
            for (name, value) in object {
                if let Some((kind, _)) = field(kind, name).filter(|(_, since)| version.since(*since)) {
                    accepted.insert(name.clone(), accept(kind, value, version)?);
                }
            }
            accepted.into()
        }
        _ => return Err(format!("Value can not be converted to type {kind}: {value}")),
    })
}

/// Merges as Norman's `PUT` does: structures key by key, and everything else whole. With `replace`, the known
/// fields that the update leaves out go too.
pub fn merge(kind: &str, target: &mut Value, update: Value, replace: bool) {
    match (target, update) {
        (Value::Object(target), Value::Object(update)) if !matches!(kind, "map" | "quantities") => {
            target.retain(|name, _| !replace || update.contains_key(name) || field(kind, name).is_none());
            for (name, value) in update {
                let kind = field(kind, &name).map_or("json", |(kind, _)| kind);
                merge(kind, target.entry(name).or_insert(Value::Null), value, replace);
            }
        }
        (target, update) => *target = update,
    }
}

/// Names the type of each nested structure, as Norman's replies do.
pub fn tag(kind: &str, value: &mut Value) {
    match value {
        Value::Array(items) => items.iter_mut().for_each(|item| tag(kind.trim_start_matches('['), item)),
        Value::Object(object) if fields(kind).is_some() => {
            for (name, value) in object.iter_mut() {
                tag(field(kind, name).map_or("json", |(kind, _)| kind), value);
            }
            object.insert("type".into(), format!("/v3/schemas/{kind}").into());
        }
        _ => {}
    }
}

/// A cluster's spec as a controller holds it: without optional empty values, and with quantities respelled.
pub fn typed_spec(spec: &Value) -> Value {
    let mut spec = if spec.is_object() { spec.clone() } else { json!({}) };
    round_trip("cluster", &mut spec);
    let always_written = json!({
        "displayName": "", "description": "", "desiredAgentImage": "", "desiredAuthImage": "", "agentImageOverride": "",
        "internal": false, "windowsPreferedCluster": false, "localClusterAuthEndpoint": {"enabled": false}, "clusterSecrets": {},
    });
    for (field, zero) in always_written.entries("") {
        if !spec.has(field) {
            spec[field] = zero.clone();
        }
    }
    spec
}

fn round_trip(kind: &str, value: &mut Value) {
    match value {
        Value::Array(items) => items.iter_mut().for_each(|item| round_trip(kind.trim_start_matches('['), item)),
        Value::Object(amounts) if kind == "quantities" => {
            for amount in amounts.values_mut() {
                let text = amount.as_str().map_or_else(|| amount.to_string(), str::to_owned);
                *amount = quantity::canonical(&text).unwrap_or(text).into();
            }
        }
        Value::Object(object) if fields(kind).is_some() => object.retain(|name, value| {
            let Some((kind, _)) = field(kind, name) else { return true };
            round_trip(kind, value);
            match value {
                Value::Null => false,
                Value::String(text) => !text.is_empty(),
                Value::Array(items) => !items.is_empty(),
                Value::Object(entries) => !entries.is_empty() || !matches!(kind, "map" | "quantities"),
                _ => true,
            }
        }),
        _ => {}
    }
}
