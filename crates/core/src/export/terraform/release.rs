//! The Helm release that creates an imported cluster's agent, once.

use super::{
    CHART,
    hcl::{self, Body},
    secret_variable,
};
use crate::{
    export::{
        helm::RELEASES,
        subject::{CREDENTIALS, REGISTRY, Subject, VARIABLES},
    },
    render::pull_secret,
};

/// Adds the release to a cluster's file, with the provider and the variable that say where it goes.
pub fn add(file: Body, subject: &Subject, label: &str) -> Body {
    let name = &subject.cluster.name;
    let context =
        Body::default().text("description", &format!("The kubeconfig context of {name}")).code("type", "string");
    // Given an empty context, the provider would act on whichever is current.
    let is_named = Body::default()
        .code("condition", format!("length(var.context_{label}) > 0"))
        .text("error_message", "Name the context.");
    let kubernetes = Body::default()
        .code("config_path", "pathexpand(var.kubeconfig)")
        .code("config_context", format!("var.context_{label}"));
    let release = Body::default()
        .code("provider", format!("helm.{label}"))
        .text("name", &subject.release("agent"))
        .text("namespace", RELEASES)
        .code("create_namespace", "true")
        .code("chart", format!("\"${{path.module}}/{CHART}\""))
        .code("values", format!("[file(\"${{path.module}}/{name}.values.yaml\")]"))
        .code("set_sensitive", hcl::list(secrets(subject, label)))
        .commented(
            "Rancher owns the agent from its first connection, so a rotated token or a new setting is no change here.",
            "lifecycle",
            Body::default().code("ignore_changes", "[values, set_sensitive]"),
        );
    file.block(&format!("variable \"context_{label}\""), context.block("validation", is_named))
        .block("provider \"helm\"", Body::default().text("alias", label).code("kubernetes", kubernetes.braced()))
        .commented(
            "Creates the agent unless there is one. Destroying or replacing this release leaves the agent as it is.",
            &format!("resource \"helm_release\" \"{label}\""),
            release,
        )
}

/// The keys of the chart's Secrets. Values are in base64, so that Helm does not split one at a comma.
fn secrets(subject: &Subject, label: &str) -> Vec<String> {
    let token = format!("sensitive(rancher2_cluster.{label}.cluster_registration_token[0].token)");
    let mut keys = vec![(CREDENTIALS, "url", hcl::string(subject.server.url.as_str())), (CREDENTIALS, "token", token)];
    keys.extend(subject.secret_variables.iter().map(|name| (VARIABLES, name.as_str(), secret_variable(label, name))));
    if !subject.pull_secrets.is_empty() {
        let registry = hcl::string(pull_secret::registry(subject.server, &subject.cluster));
        let config = format!("jsonencode({{ auths = {{ {registry} = var.registry_{label} }} }})");
        keys.push((REGISTRY, ".dockerconfigjson", config));
    }
    let entry = |(secret, key, value): (&str, &str, String)| {
        let name = format!("secrets.{secret}.{}", key.replace('.', "\\."));
        Body::default()
            .text("name", &name)
            .text("type", "string")
            .code("value", format!("base64encode({value})"))
            .braced()
    };
    keys.into_iter().map(entry).collect()
}
