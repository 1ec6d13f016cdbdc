//! The agent's manifest, as Rancher's `pkg/systemtemplate` renders it.

mod deployment;
pub mod registry;

use anyhow::Result;
use base64::prelude::{BASE64_STANDARD, Engine};
use md5::Md5;
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use crate::json::Json;
use crate::model::{CLUSTER_AGENT, shape};
use crate::rancher::Rancher;

pub const NAMESPACE: &str = "cattle-system";
pub const AGENT: &str = "cattle-cluster-agent";
pub const BUDGET: &str = "cattle-cluster-agent-pod-disruption-budget";
pub const PRIORITY_CLASS: &str = "cattle-cluster-agent-priority-class";
const RBAC: &str = "rbac.authorization.k8s.io";

/// What Rancher adds once it is connected. The import URL renders without it.
pub struct Rewrite {
    pub image: String,
    pub features: Value,
    pub taints: Vec<Value>,
}

/// Renders the objects for a management cluster.
pub fn render(rancher: &Rancher, cluster: &Value, token: &str, rewrite: Option<&Rewrite>) -> Result<Vec<Value>> {
    let mut cluster = cluster.clone();
    cluster["spec"] = shape::typed_spec(&cluster["spec"]);
    let url = rancher.setting("server-url");
    let owner = if rewrite.is_some() { cluster.name() } else { "" };
    let credentials = if rancher.version.names_credentials_by_sha256() {
        format!("cattle-credentials-{}", &hex::encode(Sha256::digest(format!("{url}.{token}.{owner}")))[..10])
    } else {
        format!("cattle-credentials-{}", &hex::encode(Md5::digest(format!("{url}{token}{owner}")))[..7])
    };
    let encode = |text: &str| BASE64_STANDARD.encode(text);
    let data = json!({"url": encode(&url), "token": encode(token), "namespace": encode(owner)});
    let pull_secrets = registry::pull_secrets(rancher, &cluster)?;

    let mut namespace = json!({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": NAMESPACE}});
    namespace.put("metadata.labels", namespace_labels(rancher));
    let [proxy_role, proxy_binding, admin_binding, admin_role] = permissions();
    let mut objects = vec![
        proxy_role,
        proxy_binding,
        namespace,
        object("v1", "ServiceAccount", "cattle", json!({})),
        admin_binding,
        object("v1", "Secret", &credentials, json!({"type": "Opaque", "data": data})),
    ];
    objects.extend(pull_secrets.iter().cloned());
    objects.push(admin_role);
    objects.extend(budget(scheduling(rancher, &cluster).at("podDisruptionBudget")));
    objects.push(deployment::render(rancher, &cluster, &credentials, &pull_secrets, rewrite)?);
    let ports = json!([
        {"port": 80, "targetPort": 80, "protocol": "TCP", "name": "http"},
        {"port": 443, "targetPort": 444, "protocol": "TCP", "name": "https-internal"},
    ]);
    objects.push(object("v1", "Service", AGENT, json!({"spec": {"ports": ports, "selector": {"app": AGENT}}})));
    Ok(objects)
}

/// Writes objects as one YAML stream.
pub fn to_yaml(objects: &[Value]) -> Result<String> {
    objects.iter().map(|object| Ok(format!("---\n{}", serde_saphyr::to_string(object)?))).collect()
}

/// The hash of the `cacerts` setting that agents check, or nothing if that is empty.
pub fn ca_checksum(rancher: &Rancher) -> String {
    match rancher.setting("cacerts") {
        authority if authority.is_empty() => authority,
        authority => hex::encode(Sha256::digest(format!("{}\n", authority.strip_suffix('\n').unwrap_or(&authority)))),
    }
}

/// Rancher's own three variables, then the cluster's.
pub fn agent_variables(rancher: &Rancher, cluster: &Value) -> Vec<Value> {
    let own = ["server-version", "install-uuid", "ingress-ip-domain"].map(|setting| {
        json!({"name": format!("CATTLE_{}", setting.replace('-', "_").to_uppercase()), "value": rancher.setting(setting)})
    });
    [&own, cluster.items("spec.agentEnvVars")].concat()
}

/// The cluster agent's priority class and budget, in the releases that have them.
pub fn scheduling<'a>(rancher: &Rancher, cluster: &'a Value) -> &'a Value {
    if rancher.version.since(11) { &cluster["spec"][CLUSTER_AGENT]["schedulingCustomization"] } else { &Value::Null }
}

fn namespace_labels(rancher: &Rancher) -> Value {
    let labels = &rancher.options.namespace_labels;
    if labels.is_empty() { Value::Null } else { labels.iter().cloned().collect() }
}

fn budget(wanted: &Value) -> Option<Value> {
    wanted.as_object()?;
    let is_zero = |text: &str| matches!(text, "" | "0");
    let (field, amount) = match (wanted.text("minAvailable"), wanted.text("maxUnavailable")) {
        (least, most) if is_zero(least) && !most.is_empty() => ("maxUnavailable", most),
        (least, most) if is_zero(most) && !least.is_empty() => ("minAvailable", least),
        _ => ("maxUnavailable", "0"),
    };
    let amount = amount.parse::<i64>().map_or_else(|_| amount.into(), Value::from);
    let spec = json!({field: amount, "selector": {"matchLabels": {"app": AGENT}}});
    Some(object("policy/v1", "PodDisruptionBudget", BUDGET, json!({"spec": spec})))
}

fn permissions() -> [Value; 4] {
    let api_version = format!("{RBAC}/v1");
    let role = |metadata: Value, rules: Value| json!({"apiVersion": api_version, "kind": "ClusterRole", "metadata": metadata, "rules": rules});
    let binding = |metadata: Value, role: &str, subject: Value| {
        let role = json!({"apiGroup": RBAC, "kind": "ClusterRole", "name": role});
        json!({"apiVersion": api_version, "kind": "ClusterRoleBinding", "metadata": metadata, "roleRef": role, "subjects": [subject]})
    };
    let (proxy, labels) = ("proxy-clusterrole-kubeapiserver", json!({"cattle.io/creator": "norman"}));
    let node_parts = ["metrics", "proxy", "stats", "log", "spec"].map(|part| format!("nodes/{part}"));
    [
        role(
            json!({"name": proxy}),
            json!([{"apiGroups": [""], "resources": node_parts, "verbs": ["get", "list", "watch", "create"]}]),
        ),
        binding(
            json!({"name": "proxy-role-binding-kubernetes-master"}),
            proxy,
            json!({"apiGroup": RBAC, "kind": "User", "name": "kube-apiserver"}),
        ),
        binding(
            json!({"name": "cattle-admin-binding", "namespace": NAMESPACE, "labels": labels}),
            "cattle-admin",
            json!({"kind": "ServiceAccount", "name": "cattle", "namespace": NAMESPACE}),
        ),
        role(
            json!({"name": "cattle-admin", "labels": labels}),
            json!([{"apiGroups": ["*"], "resources": ["*"], "verbs": ["*"]}, {"nonResourceURLs": ["*"], "verbs": ["*"]}]),
        ),
    ]
}

/// An object in the agent's namespace.
fn object(api_version: &str, kind: &str, name: &str, mut fields: Value) -> Value {
    fields["apiVersion"] = api_version.into();
    fields["kind"] = kind.into();
    fields["metadata"]["name"] = name.into();
    fields["metadata"]["namespace"] = NAMESPACE.into();
    fields
}
