//! The Terraform export, with OpenTofu and the real providers.

use anyhow::{Context, Result};
use drover_testbed::{Options, Version};
use serde_json::{Value, json};

use crate::bed::{AGENT, AWKWARD, Bed, CLUSTERS, shop, variable};

/// The provider would wait half an hour for a state that never comes.
pub const APPLY: &str = "timeout 180 tofu apply -auto-approve";
/// This fails unless the plan is empty.
pub const EMPTY_PLAN: &str = "tofu plan -detailed-exitcode";
const PREPARE: &str = "tofu fmt -check -diff; tofu init; tofu validate";

#[tokio::test]
async fn second_plan_is_empty_and_removal_is_harmless() -> Result<()> {
    let mut bed = Bed::with(Options { samples: 0, version: Version::new(13, 8), ..Options::default() }).await?;
    bed.export("terraform", &[shop()])?;
    bed.sh(PREPARE)?;
    bed.refused("tofu plan -var context_shop=", "Name the context");
    bed.set("TF_VAR_context_shop", "CLUSTER");
    let said = bed.sh(APPLY)?;
    let id = id_of(&bed, "shop").await?;
    assert!(!said.contains(&bed.token(&id).await?));
    bed.handed_over(&id).await?;
    // The API that the provider uses trims text.
    bed.assert_saved(&id, &serde_json::from_str(&shop().to_string().replace("\\n\"", "\""))?).await?;
    bed.sh(EMPTY_PLAN)?;

    // Rancher keeps the hash of its agent's token in an annotation, which the provider does not know for Rancher's.
    assert!(bed.cluster(&id).await?["metadata"]["annotations"]["io.cattle.agent.registration-token-hash"].is_string());
    bed.testbed.rotate_system_token(&id).await?;
    bed.testbed.rotate_token(&id).await?;
    let agent = bed.handed_over(&id).await?;
    bed.sh(EMPTY_PLAN)?;
    for step in [
        APPLY,
        &format!("{APPLY} -replace helm_release.shop"),
        "tofu destroy -auto-approve -target helm_release.shop",
        APPLY,
    ] {
        bed.sh(step)?;
        bed.assert_untouched(&id, &agent, step).await?;
    }

    // An edit goes to Rancher, and the release stays as it is.
    let mut edited = shop();
    edited["agentEnvVars"][1]["value"] = "no".into();
    bed.export("terraform", &[edited])?;
    assert!(bed.sh(APPLY)?.contains("0 added, 1 changed, 0 destroyed"));
    bed.testbed.downstream().client().wait_until(AGENT, |agent| variable(agent, "N")["value"] == "no").await?;
    let agent = bed.handed_over(&id).await?;
    assert_eq!(variable(&agent, "NOTE")["value"], AWKWARD.trim());

    bed.refused("tofu destroy -auto-approve", "prevent_destroy");
    bed.sh("command=$(sed -n '2s/^#//p' shop.cluster.tf); rm shop.cluster.tf; eval \"$command\"")?;
    bed.sh(EMPTY_PLAN)?;
    bed.assert_untouched(&id, &agent, "letting go").await
}

#[tokio::test]
async fn logins_are_sensitive_variables() -> Result<()> {
    const PROXY: &str = "http://me:hunter2,\\{x}@proxy.example.com:3128";
    let features = vec![("cluster-agent-scheduling-customization".into(), true)];
    let mut bed = Bed::with(Options { samples: 0, features, ..Options::default() }).await?;
    let tolerations = json!([
        {"operator": "Exists", "effect": "NoSchedule"},
        {"key": "any", "operator": "Exists"},
        {"key": "brief", "value": "x", "effect": "NoExecute", "tolerationSeconds": 30},
    ]);
    let scheduling = json!({"priorityClass": {"value": 1_000_000_000}, "podDisruptionBudget": {"minAvailable": "1"}});
    let mut cluster = json!({
        "name": "1-shop",
        "route": "import",
        "agentEnvVars": [{"name": "HTTPS_PROXY", "value": "http://me:old@proxy.example.com:3128"}, {"name": "EMPTY"}],
        "registry": {"url": "mirror.example.com", "pullSecrets": ["mirror"]},
        "clusterAgent": {"appendTolerations": tolerations, "schedulingCustomization": scheduling},
        "fleetAgent": {"overrideAffinity": {}},
    });
    bed.export("terraform", &[cluster.clone()])?;
    bed.set("TF_VAR_context__1_shop", "CLUSTER");
    bed.set("TF_VAR_variables__1_shop", &json!({"HTTPS_PROXY": PROXY}).to_string());
    bed.set("TF_VAR_registry__1_shop", r#"{username = "me", password = "hunter2"}"#);
    let said = bed.sh(&format!("{PREPARE}; {APPLY}"))?;
    assert!(!said.contains("hunter2"), "{said}");

    let id = id_of(&bed, "1-shop").await?;
    assert_eq!(*variable(&bed.handed_over(&id).await?, "HTTPS_PROXY"), json!({"name": "HTTPS_PROXY", "value": PROXY}));
    let secret = |name: &str, key: &str| {
        bed.sh(&format!(
            "kubectl --context CLUSTER -n cattle-system get secret {name} -o 'jsonpath={{.data.{key}}}' | base64 -d"
        ))
    };
    assert_eq!(secret("drover-variables", "HTTPS_PROXY")?, PROXY);
    let login: Value = serde_json::from_str(&secret("drover-registry", "\\.dockerconfigjson")?)?;
    assert_eq!(login, json!({"auths": {"mirror.example.com": {"username": "me", "password": "hunter2"}}}));
    let saved = &bed.cluster(&id).await?["spec"]["clusterAgentDeploymentCustomization"];
    let effects: Vec<&Value> =
        saved["appendTolerations"].as_array().into_iter().flatten().map(|one| &one["effect"]).collect();
    assert_eq!(effects, ["NoSchedule", "NoSchedule", "PreferNoSchedule", "NoExecute", "NoExecute"]);
    assert_eq!(saved["appendTolerations"][0], tolerations[0]);
    assert_eq!(saved["appendTolerations"][4]["tolerationSeconds"], 30);
    assert_eq!(saved["schedulingCustomization"], scheduling);
    bed.sh(EMPTY_PLAN)?;

    // This Rancher gets the registry in a second step.
    cluster["id"] = id.clone().into();
    bed.export("terraform", &[cluster])?;
    bed.sh(APPLY)?;
    assert_eq!(bed.cluster(&id).await?["spec"]["importedConfig"]["privateRegistryURL"], "mirror.example.com");
    bed.sh(EMPTY_PLAN).map(drop)
}

#[tokio::test]
async fn cloud_clusters_are_sent_their_identity_only() -> Result<()> {
    let mut bed = Bed::with(Options::default()).await?;
    let credential = |cloud: &str| format!("cattle-global-data:cc-{cloud}01");
    let eks = |name: &str| json!({"name": name, "region": "eu-west-1", "credential": credential("eks")});
    let aks = json!({"name": "invoices", "resourceGroup": "platform", "resourceLocation": "westeurope", "credential": credential("aks")});
    let gke = json!({"name": "catalog", "projectID": "example-project", "zone": "europe-west1-b", "credential": credential("gke")});
    let mut clusters = [
        json!({"name": "ledger", "route": "register", "eks": eks("ledger")}),
        json!({"name": "invoices", "route": "register", "aks": aks}),
        json!({"name": "catalog", "route": "register", "gke": gke}),
        json!({"name": "payments", "route": "register", "id": "c-eks01", "eks": eks("payments")}),
    ];
    bed.export("terraform", &clusters)?;
    bed.set("TF_VAR_existing_ids", r#"["c-eks01"]"#);
    assert!(bed.sh(&format!("{PREPARE}; {APPLY}"))?.contains("1 imported, 7 added, 0 changed"));
    bed.testbed.settle().await?;
    bed.sh(EMPTY_PLAN)?;
    clusters.iter_mut().for_each(|cluster| cluster["description"] = "edited".into());
    bed.export("terraform", &clusters)?;
    assert!(bed.sh(APPLY)?.contains("0 added, 1 changed"));

    let mut sent = Vec::new();
    for request in bed.testbed.requests().iter().filter(|request| request.url.starts_with("/v3/clusters")) {
        let body: Value = serde_json::from_str(&request.body).unwrap_or_default();
        for cloud in ["eksConfig", "aksConfig", "gkeConfig"].into_iter().filter_map(|field| body[field].as_object()) {
            assert_eq!(cloud["imported"], true);
            let mut fields: Vec<&str> = cloud.keys().map(String::as_str).filter(|key| *key != "imported").collect();
            fields.sort_unstable();
            sent.push(format!("{} {}", request.method, fields.join(" ")));
        }
    }
    sent.sort();
    let expected = [
        // The provider always sends an empty service role. Rancher treats that as it does an absent one.
        "POST amazonCredentialSecret displayName region serviceRole",
        "POST azureCredentialSecret clusterName resourceGroup resourceLocation",
        "POST clusterName googleCredentialSecret projectID zone",
        "PUT azureCredentialSecret clusterName resourceGroup resourceLocation",
    ];
    assert_eq!(sent, expected);

    bed.refused(&format!("mv ledger.cluster.tf ~; {APPLY}"), "prevent_destroy");
    bed.sh("mv ~/ledger.cluster.tf .")?;
    bed.export("terraform", &[json!({"name": "search", "route": "import", "id": "c-gke01", "description": "edited"})])?;
    bed.set("TF_VAR_existing_ids", r#"["c-eks01", "c-gke01"]"#);
    bed.refused("tofu init; tofu plan -var context_search=CLUSTER", "its route is not import");
    id_of(&bed, "ledger").await.map(drop)
}

/// The id that Rancher gave the cluster of this name.
pub async fn id_of(bed: &Bed, name: &str) -> Result<String> {
    let list = bed.testbed.local().client().get(CLUSTERS).await?;
    let cluster = list["items"].as_array().into_iter().flatten().find(|cluster| cluster["spec"]["displayName"] == name);
    Ok(cluster.and_then(|cluster| cluster["metadata"]["name"].as_str()).context("no such cluster")?.into())
}
