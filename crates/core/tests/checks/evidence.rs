//! Small objects as `kubectl` would print them. Each ends its own document, so they can be joined.

use serde_json::Value;

pub const ACTIVE: &str = "driver: imported, agentImage: 'rancher/rancher-agent:v2.15.0', conditions: [{type: Ready, status: 'True'}, \
                          {type: Connected, status: 'True'}, {type: AgentDeployed, status: 'True'}]";
pub const LOST: &str = "driver: imported, agentImage: 'rancher/rancher-agent:v2.15.0', conditions: [{type: Ready, status: 'False', \
                        message: Cluster agent is not connected}, {type: AgentDeployed, status: 'True'}]";
pub const WAITING: &str = "conditions: [{type: Waiting, status: Unknown, message: Waiting for API to be available}]";
pub const FEATURES: &str = "{name: CATTLE_FEATURES, value: fleet=false}";

pub fn object(api_version: &str, kind: &str, metadata: &str, rest: &str) -> String {
    format!("apiVersion: {api_version}\nkind: {kind}\nmetadata: {{{metadata}}}\n{rest}\n---\n")
}

/// A Linux node. `taints` are spelled as `kubectl taint` takes them.
pub fn node(name: &str, labels: &str, taints: &[&str]) -> String {
    let taint = |taint: &&str| {
        let (pair, effect) = taint.split_once(':').unwrap();
        let (key, value) = pair.split_once('=').unwrap_or((pair, ""));
        format!("{{key: {key}, value: '{value}', effect: {effect}}}")
    };
    let taints = taints.iter().map(taint).collect::<Vec<_>>().join(", ");
    let status = "{allocatable: {cpu: '2', memory: 4Gi, pods: '110'}}";
    let metadata = format!("name: {name}, labels: {{kubernetes.io/os: linux, {labels}}}");
    object("v1", "Node", &metadata, &format!("spec: {{taints: [{taints}]}}\nstatus: {status}"))
}

pub fn setting(name: &str, value: &str) -> String {
    object("management.cattle.io/v3", "Setting", &format!("name: {name}"), &format!("value: {}", Value::from(value)))
}

pub fn management(metadata: &str, spec: &str, status: &str) -> String {
    let rest = format!("spec: {{displayName: shop, {spec}}}\nstatus: {{{status}}}");
    object("management.cattle.io/v3", "Cluster", &format!("name: c-7xk2p, {metadata}"), &rest)
}

pub fn in_system(api_version: &str, kind: &str, name: &str, rest: &str) -> String {
    object(api_version, kind, &format!("name: {name}, namespace: cattle-system"), rest)
}

/// The cluster agent's Deployment, with these variables besides its server.
pub fn agent(variables: &str) -> String {
    let env = format!("[{{name: CATTLE_SERVER, value: 'https://rancher.example.com'}}, {variables}]");
    let volumes = "[{secret: {secretName: cattle-credentials-1a2b3c}}]";
    let pod = format!("{{containers: [{{image: 'rancher/rancher-agent:v2.15.0', env: {env}}}], volumes: {volumes}}}");
    in_system("apps/v1", "Deployment", "cattle-cluster-agent", &format!("spec: {{template: {{spec: {pod}}}}}"))
}

/// A pod of the cluster agent, with its container's resources and status.
pub fn pod(resources: &str, container: &str) -> String {
    let rest = format!(
        "spec: {{containers: [{{resources: {{{resources}}}}}]}}\nstatus: {{phase: Running, containerStatuses: [{{{container}}}]}}"
    );
    in_system("v1", "Pod", "cattle-cluster-agent-7d4b9-x2x", &rest)
}

pub fn event(kind: &str, message: &str) -> String {
    let rest = format!(
        "involvedObject: {{kind: {kind}, name: cattle-cluster-agent-7d4b9}}\nmessage: {}",
        Value::from(message)
    );
    in_system("v1", "Event", "cattle-cluster-agent-7d4b9.17a", &rest)
}

pub fn ping(reason: &str) -> String {
    format!(
        "INFO: Using resolv.conf: nameserver 10.43.0.10\nERROR: https://rancher.example.com/ping is not accessible ({reason})\n"
    )
}

pub fn tunnel(message: &str, error: &str) -> String {
    format!(
        "time=\"2026-03-02T09:21:48Z\" level=info msg=\"Connecting to proxy\" url=\"wss://rancher.example.com/v3/connect/register\"\n\
         time=\"2026-03-02T09:21:48Z\" level=error msg=\"Failed to connect to proxy. {message}\" error=\"{error}\"\n\
         time=\"2026-03-02T09:21:48Z\" level=error msg=\"Remotedialer proxy error\" error=\"{error}\"\n"
    )
}

pub fn handshake(status: &str, body: &str) -> String {
    tunnel(&format!("Response status: {} - {status}. Response body: {body}", &status[..3]), "websocket: bad handshake")
}
