//! Commands for a POSIX shell. Every value that a user gave is quoted.

use super::{AGENT_NAME, AGENT_NAMESPACE, File, Usage, rbac::ADMIN_BINDING};
use crate::{ClusterSecrets, Server, model::Cluster, proxy};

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
            // `create` never changes what exists, so this is safe even if the look-up fails for another reason.
            // `--save-config` lets Rancher's later `kubectl apply` remove what it no longer wants.
            // `create` fails if the namespace is there already, so what counts is that every object exists in the end.
            // It also goes on past an object that it may not create, so the agent alone does not show that all is there.
            Usage::Bootstrap => Some(format!(
                "{kubectl} -n {AGENT_NAMESPACE} get deployment/{AGENT_NAME} clusterrolebinding/{ADMIN_BINDING} 2>/dev/null ||\n  {kubectl} create --save-config -f {file} ||\n  {kubectl} get -o name -f {file}"
            )),
            // Server-side apply stops at a field that someone else has set, and keeps the token out of annotations.
            Usage::RancherObjects => Some(format!("{kubectl} apply --server-side --field-manager=drover -f {file}")),
            Usage::CapiPatch { name, namespace } => Some(format!(
                "{kubectl} -n {namespace} patch clusters.cluster.x-k8s.io {name} --type merge --patch-file {file}"
            )),
            Usage::NodeCommands(_) | Usage::Export | Usage::SharedExport => None,
        }
    }
}

/// The command for each role of a custom cluster's machines.
pub(crate) fn node_commands(server: &Server, cluster: &Cluster, secrets: &ClusterSecrets) -> Vec<NodeCommand> {
    const ROLES: [(&str, &str); 4] = [
        ("All roles", "--etcd --controlplane --worker"),
        ("etcd", "--etcd"),
        ("Control plane", "--controlplane"),
        ("Worker", "--worker"),
    ];
    let variables = proxy::with_login(cluster.env_vars(), secrets.proxy.as_ref());
    let set = variables.iter().filter(|variable| !proxy::value_of(variable).is_empty());
    let environment: String =
        set.map(|variable| format!("{}={} ", variable.name, shell_word(proxy::value_of(variable)))).collect();
    let script = shell_word(&format!("{}/system-agent-install.sh", server.url));
    let (url, token) = (shell_word(server.url.as_str()), secrets.token().unwrap_or_default());
    let checksum =
        if server.ca_checksum.is_empty() { String::new() } else { format!(" --ca-checksum {}", server.ca_checksum) };
    let join = format!(
        "{environment}curl -fL {script} | sudo {environment}sh -s - --server {url} --label 'cattle.io/os=linux' --token {token}{checksum}"
    );
    ROLES.map(|(role, flags)| NodeCommand { role, command: format!("{join} {flags}") }).into()
}

/// `text` as one word of a shell command.
pub fn shell_word(text: &str) -> String {
    // No argument can hold NUL, the only character that cannot be quoted.
    shlex::try_quote(&text.replace('\0', "")).unwrap_or_default().into_owned()
}
