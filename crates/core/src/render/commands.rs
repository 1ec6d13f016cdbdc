//! Commands for a POSIX shell, and one for PowerShell. Every value that a user gave is quoted.

use drover_model::{
    file::{Cluster, EnvVar, proxy},
    secrets_file::ClusterSecrets,
    server::Server,
    text::shell_word,
};

use super::{AGENT_NAME, AGENT_NAMESPACE, CLEANUP_JOB, File, Usage, rbac::ADMIN_BINDING};

/// The command that joins a machine to a custom cluster.
#[derive(Clone, Debug, PartialEq)]
pub struct NodeCommand {
    /// What the machine becomes.
    pub role: &'static str,
    /// The command.
    pub command: String,
}

impl File {
    /// The `kubectl` command that puts this file to use in the named context. Running it again does no harm.
    pub fn command(&self, context: &str) -> Option<String> {
        let kubectl = format!("kubectl --context {}", shell_word(context));
        let file = shell_word(&self.name);
        match &self.usage {
            Usage::Bootstrap => Some(bootstrap_command(&kubectl, &file, &self.credentials)),
            // Server-side apply stops at a field that someone else has set, and keeps the token out of annotations.
            Usage::RancherObjects => Some(format!("{kubectl} apply --server-side --field-manager=drover -f {file}")),
            Usage::CapiPatch { name, namespace } => Some(format!(
                "{kubectl} -n {namespace} patch clusters.cluster.x-k8s.io {name} --type merge --patch-file {file}"
            )),
            Usage::NodeCommands(_) | Usage::Export | Usage::SharedExport => None,
        }
    }
}

/// Creates the agent, unless the cluster has one, hosts a Rancher, or has a Job that would delete the agent again.
/// An agent that still uses the manifest's own Secret, `credentials`, has not been taken over by Rancher, so it is
/// replaced: that is how a correction reaches one that never connected.
fn bootstrap_command(kubectl: &str, file: &str, credentials: &str) -> String {
    let credentials = shell_word(credentials);
    let refusal =
        "Nothing was created: this cluster hosts a Rancher, or an earlier clean-up Job would delete the agent.";
    // `create` never changes what exists, so this is safe even if the look-up fails for another reason.
    // `--save-config` lets Rancher's later `kubectl apply` remove what it no longer wants.
    // `create` fails if the namespace is there already, so what counts is that every object exists in the end.
    // It also goes on past an object that it may not create, so the agent alone does not show that all is there.
    format!(
        "if {kubectl} -n {AGENT_NAMESPACE} get service/rancher -o name 2>/dev/null ||\n  \
           {kubectl} -n default get jobs -o name | grep /{CLEANUP_JOB}; then\n  \
           echo '{refusal}' >&2; false\n\
         elif {kubectl} -n {AGENT_NAMESPACE} get deployment/{AGENT_NAME} -o jsonpath='{{..secretName}}' 2>/dev/null |\n  \
           grep -qw {credentials}; then\n  \
           {kubectl} apply -f {file}\n\
         else\n  \
           {kubectl} -n {AGENT_NAMESPACE} get deployment/{AGENT_NAME} clusterrolebinding/{ADMIN_BINDING} 2>/dev/null ||\n  \
           {kubectl} create --save-config -f {file} ||\n  \
           {kubectl} get -o name -f {file}\n\
         fi"
    )
}

/// The command for each role of a custom cluster's machines.
pub(crate) fn node_commands(server: &Server, cluster: &Cluster, secrets: &ClusterSecrets) -> Vec<NodeCommand> {
    const ROLES: [(&str, &str); 4] = [
        ("All roles", "--etcd --controlplane --worker"),
        ("etcd", "--etcd"),
        ("Control plane", "--controlplane"),
        ("Worker", "--worker"),
    ];
    let variables = secrets.fill(cluster.env_vars());
    let set: Vec<&EnvVar> = variables.iter().filter(|variable| !proxy::value_of(variable).is_empty()).collect();
    let environment: String =
        set.iter().map(|variable| format!("{}={} ", variable.name, shell_word(proxy::value_of(variable)))).collect();
    let script = shell_word(&format!("{}/system-agent-install.sh", server.url));
    let (url, token) = (shell_word(server.url.as_str()), secrets.token().unwrap_or_default());
    let checksum =
        if server.ca_checksum.is_empty() { String::new() } else { format!(" --ca-checksum {}", server.ca_checksum) };
    let join = format!(
        "{environment}curl -fL {script} | sudo {environment}sh -s - --server {url} --label 'cattle.io/os=linux' --token {token}{checksum}"
    );
    let mut commands = Vec::from(ROLES.map(|(role, flags)| NodeCommand { role, command: format!("{join} {flags}") }));
    // K3s does not run on Windows.
    if cluster.kubernetes_version.as_ref().is_some_and(|release| release.contains("+rke2")) {
        let role = "Windows worker, in PowerShell as administrator, once the cluster is active";
        commands.push(NodeCommand { role, command: windows_command(server, &set, token) });
    }
    commands
}

fn windows_command(server: &Server, variables: &[&EnvVar], token: &str) -> String {
    let assignment =
        |variable: &&EnvVar| format!("$env:{}={}; ", variable.name, powershell_word(proxy::value_of(variable)));
    let environment: String = variables.iter().map(assignment).collect();
    let script = powershell_word(&format!("{}/wins-agent-install.ps1", server.url));
    let url = powershell_word(server.url.as_str());
    let checksum =
        if server.ca_checksum.is_empty() { String::new() } else { format!(" -CaChecksum {}", server.ca_checksum) };
    format!(
        "{environment}curl.exe -fL {script} -o install.ps1; Set-ExecutionPolicy Bypass -Scope Process -Force; \
         ./install.ps1 -Server {url} -Label 'cattle.io/os=windows' -Token {token} -Worker{checksum}"
    )
}

/// `text` as a literal string of PowerShell, which also takes curly single quotes for quotes.
pub(super) fn powershell_word(text: &str) -> String {
    let quotes = ['\'', '\u{2018}', '\u{2019}', '\u{201a}', '\u{201b}'];
    let escaped = quotes.iter().fold(text.to_owned(), |text, quote| text.replace(*quote, &format!("{quote}{quote}")));
    format!("'{escaped}'")
}
