//! The README of a cluster's folder: how to apply the export, and what removing it does.

use drover_model::{file::Route, text::shell_word};

use super::{
    MARK,
    subject::{CREDENTIALS, REGISTRY, Subject, VARIABLES},
};
use crate::render::{AGENT_NAMESPACE, File, Usage, pull_secret};

/// What differs between the tools.
pub struct Guide {
    pub preface: &'static str,
    pub rancher_command: String,
    pub agent_command: String,
    pub removal: &'static str,
}

impl Guide {
    pub fn file(&self, subject: &Subject, has_rancher_side: bool) -> File {
        let name = &subject.cluster.name;
        let mut parts = vec![
            format!("<!-- {MARK}. -->\n# {name} in Rancher"),
            "Run the commands in this folder. LOCAL is the kubeconfig context of Rancher's own cluster, and CLUSTER is \
             this cluster's. No file here holds a secret."
                .into(),
            self.preface.into(),
            "## Apply".into(),
        ];
        parts.extend(logins(subject));
        if subject.cluster.route() == Route::Capi {
            parts.push(format!("Have Turtles import the cluster with the command in `{name}.capi-patch.yaml`."));
        }
        if has_rancher_side {
            parts.push(step("Describe the cluster to Rancher:", std::slice::from_ref(&self.rancher_command)));
        }
        if subject.needs_bootstrap() {
            parts.push(step(
                "Unless the cluster is connected already, set TOKEN to the registration token in the command that \
                 Rancher now shows for it, and supply the Secrets. They are needed only until it connects, so a \
                 rotated token changes nothing. If Git holds the namespace, never let it be pruned.",
                &secrets(subject),
            ));
            let about = "Create the agent, but only if every step above has succeeded: when it connects, Rancher replaces \
                         its settings with those that Rancher has. Where there is one, this leaves it as it is:";
            parts.push(step(about, std::slice::from_ref(&self.agent_command)));
        } else if subject.cluster.route() == Route::Custom {
            parts.push("Then run the registration command that Rancher shows on each machine.".into());
        }
        parts.extend(["## Remove".into(), self.removal.into()]);
        parts.retain(|part| !part.is_empty());
        File::plain(subject.path("README.md"), parts.join("\n\n") + "\n", Usage::Export)
    }
}

/// The steps for the logins that Rancher's own object refers to, which must stay for good.
fn logins(subject: &Subject) -> Vec<String> {
    let mut steps = Vec::new();
    if !subject.secret_variables.is_empty() {
        let keys: String =
            subject.secret_variables.iter().map(|name| format!(" --from-file=\"$DIR/{name}\"")).collect();
        let commands = [AGENT_NAMESPACE, "cattle-fleet-system"].map(|namespace| {
            let secret = format!("{} create secret generic {VARIABLES}{keys}", kubectl("CLUSTER", namespace));
            [format!("kubectl --context CLUSTER create namespace {namespace}"), secret]
        });
        steps.push(step(
            "Both agents read the variables that hold a secret from a Secret, for as long as they run. Put each whole \
             value in a file of its name, with no final newline, in a folder DIR outside Git:",
            commands.as_flattened(),
        ));
    }
    if subject.cluster.registry.is_some() && !subject.pull_secrets.is_empty() {
        let workspace = kubectl("LOCAL", subject.cluster.workspace(&subject.server.settings));
        let commands: Vec<String> = subject.pull_secrets.iter().map(|name| login(subject, &workspace, name)).collect();
        steps.push(step("Give Rancher the registry's login, unless it has it:", &commands));
    }
    steps
}

/// The commands for what the first agent needs.
fn secrets(subject: &Subject) -> Vec<String> {
    let mut commands = Vec::new();
    if subject.secret_variables.is_empty() {
        commands.push(format!("kubectl --context CLUSTER create namespace {AGENT_NAMESPACE}"));
    }
    let options = subject.server.namespace_options.clone().unwrap_or_default();
    for (verb, marks) in [("label", options.labels), ("annotate", options.annotations)] {
        for (key, text) in marks.into_iter().flatten() {
            let mark = shell_word(&format!("{key}={text}"));
            commands.push(format!("kubectl --context CLUSTER {verb} namespace {AGENT_NAMESPACE} {mark}"));
        }
    }
    let (kubectl, url) = (kubectl("CLUSTER", AGENT_NAMESPACE), shell_word(subject.server.url.as_str()));
    commands.push(format!(
        "printf %s \"$TOKEN\" | {kubectl} create secret generic {CREDENTIALS} \\\n  --from-literal=url={url} --from-file=token=/dev/stdin"
    ));
    if !subject.pull_secrets.is_empty() {
        commands.push(login(subject, &kubectl, REGISTRY));
    }
    commands
}

fn login(subject: &Subject, kubectl: &str, name: &str) -> String {
    let registry = shell_word(pull_secret::registry(subject.server, &subject.cluster));
    format!(
        "{kubectl} create secret docker-registry {name} \\\n  --docker-server={registry} --docker-username=\"$REGISTRY_USER\" --docker-password=\"$REGISTRY_PASSWORD\""
    )
}

fn kubectl(context: &str, namespace: &str) -> String {
    format!("kubectl --context {context} -n {namespace}")
}

fn step(text: &str, commands: &[String]) -> String {
    format!("{text}\n\n```sh\n{}\n```", commands.join("\n"))
}
