//! The messages of known failures. The first row that matches a line counts, and of one rule's rows, the first.
//!
//! The agent's messages are from `package/run.sh` and `cmd/agent/main.go` in rancher/rancher, and from
//! rancher/remotedialer, where "proxy" means Rancher's tunnel. Before the agent proper starts, curl does the calling.

use self::Evidence::{Dial, Plain, Vague};
use super::{REPAIR, REPAIR_NEXT};
use crate::check::{DUMP_COMMAND, LOG_COMMAND, detach::DELETE_WEBHOOKS};

pub const STRICT_CAUSE: &str = "In strict mode the agent trusts only the authority in `cacerts`, and has none.";
pub const STRICT_NEXT: &str = "Give Rancher its CA certificate as `cacerts`, or for a public CA set `agent-tls-mode` to \
                               `system-store`. An agent that is already there then needs the new manifest.";
pub const AUTOPILOT_CAUSE: &str = "Rancher does not support GKE Autopilot. It refuses the agent's affinity, and an \
                                   override is not enough: it also denies what Rancher does in `kube-system`.";
pub const AUTOPILOT_NEXT: &str = "Use a GKE Standard cluster.";
pub const POD_SECURITY_CAUSE: &str =
    "None of Rancher's pods meets that level, so the API server refuses to create them.";
pub const EXEMPT_NEXT: &str = "Exempt Rancher's namespaces, as its own `rancher-restricted` template does. That lifts \
                               the policy for every pod in them, so it is for you to approve.";
pub const WEBHOOK_CAUSE: &str = "The API server still calls Rancher's webhook, and refuses changes to namespaces and \
                                 Secrets while nothing answers.";
const DESCRIBE: &str = "kubectl --context CONTEXT -n cattle-system describe pods";

/// One kind of message.
pub struct Sign {
    pub rule: &'static str,
    pub evidence: Evidence,
    pub pattern: &'static str,
    pub cause: &'static str,
    pub next: &'static str,
    pub command: &'static str,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Evidence {
    /// It settles the cause on any line.
    Plain,
    /// It settles the cause on a line about a call to Rancher.
    Dial,
    /// It shows a failure, and not its cause.
    Vague,
}

const fn sign(rule: &'static str, evidence: Evidence, [pattern, cause, next, command]: [&'static str; 4]) -> Sign {
    Sign { rule, evidence, pattern, cause, next, command }
}

/// The agent's own messages, and then those of Kubernetes and Rancher.
#[rustfmt::skip]
pub const SIGNS: &[Sign] = &[
    sign("ca-checksum", Plain, [
        "does not match given --ca-checksum",
        "The first checksum is Rancher's now. The second is the agent's, and is stale: `cacerts` has changed since its manifest was made.",
        REPAIR_NEXT, REPAIR]),
    sign("ca-checksum", Plain, [
        "there is no CA certificate configured",
        "The agent has a CA checksum, which is stale: Rancher no longer has `cacerts`.",
        REPAIR_NEXT, REPAIR]),
    sign("invalid-cacerts", Plain, [
        "does not look like an x509 certificate",
        "What the agent got for Rancher's `cacerts` is no certificate. The setting is damaged, or something else answered.",
        "Give Rancher the whole certificate as PEM, and check that nothing in front of it answers for `/v3/settings/cacerts`.", ""]),
    sign("strict-without-ca", Plain, ["Strict CA verification is enabled but", STRICT_CAUSE, STRICT_NEXT, ""]),
    sign("certificate-name", Dial, [
        "correct DNS and/or IP|certificate is valid for|not valid for any names|IP SANs|legacy Common Name",
        "The certificate that was served is not for the name in `server-url`. An ingress may be serving its default one.",
        "Serve a certificate whose alternative names include that name.", ""]),
    sign("certificate-dates", Dial, [
        "Server certificate is not valid|certificate has expired",
        "The certificate has expired or is not valid yet, or the node's clock is wrong.",
        "Compare the dates in the message. Renew the certificate, or set the clock.", ""]),
    sign("certificate-authority", Dial, [
        "Certificate chain is not complete|unknown authority|x509:",
        "The agent does not trust who signed the certificate: an intermediate is missing, `cacerts` is another authority, or a proxy inspects TLS.",
        "Serve the whole chain, and make `cacerts` its root. If `cacerts` changes, the agent needs the new manifest.", ""]),
    sign("websocket", Plain, [
        "Response status: 400&cluster not found",
        "Rancher answered, and knows no cluster for the agent's token. The cluster was deleted, or the token was replaced.",
        "If the cluster is still in Rancher, apply its current manifest this once. If not, import it again.", REPAIR]),
    sign("websocket", Plain, [
        "Response status: 401&failed authentication",
        "Rancher answered, and does not accept the agent's token.",
        REPAIR_NEXT, REPAIR]),
    sign("websocket", Plain, [
        "Failed to connect to proxy&Error during upgrade|not using the websocket protocol|Response status: 200|Response status: 426",
        "The request arrived without its WebSocket headers. A load balancer or an ingress in front of Rancher drops them.",
        "Have it pass on `Upgrade` and `Connection`, over HTTP/1.1.", ""]),
    sign("websocket", Plain, [
        "Response status: 30",
        "The tunnel's request was redirected, to a login page or because TLS ends in front of Rancher.",
        "Let `/v3/connect` through without a login, and have the load balancer send `X-Forwarded-Proto: https`.", ""]),
    sign("websocket", Plain, [
        "Response status: 401|Response status: 403",
        "That is not Rancher's own refusal, so a firewall or a login gateway in front of it refused the tunnel.",
        "Let the cluster's addresses reach `/v3/connect` without a login.", ""]),
    sign("rancher-unavailable", Dial, [
        "Response status: 502|Response status: 503|Response status: 504|Response status: 404|returned error: 50|returned error: 404",
        "A load balancer or an ingress answered in Rancher's place: Rancher is down, or that name is not routed to it.",
        "Check Rancher's pods and its ingress.", "kubectl --context LOCAL -n cattle-system get pods,ingress"]),
    sign("http-proxy", Dial, [
        "resolve proxy|proxyconnect|CONNECT tunnel failed|from proxy after CONNECT|Proxy CONNECT|Proxy Authentication Required|returned error: 407|proxy: unknown scheme",
        "The HTTP proxy in the agent's variables cannot be reached, wants a login, or refuses the address.",
        "Correct `HTTPS_PROXY`, or put the address in `NO_PROXY`, in Rancher. If the cluster is disconnected, Rancher cannot deploy that, so then apply its manifest once.", REPAIR]),
    sign("dns", Dial, [
        "Could not resolve host|no such host|server misbehaving|Resolving timed out|dial tcp: lookup",
        "Pods cannot resolve Rancher's name. They ask the cluster's DNS, so a name that works on the nodes may not work there.",
        "Check that the cluster's DNS runs, and that it forwards to a server that knows the name.",
        "kubectl --context CONTEXT -n kube-system logs -l k8s-app=kube-dns --tail=50"]),
    sign("connection-timeout", Dial, [
        "timed out|Timeout was reached|i/o timeout|deadline exceeded|Client.Timeout|handshake timeout",
        "Nothing answered: a firewall drops the traffic, or the cluster needs an HTTP proxy. Before 2.15, the strict TLS test ignores proxy variables.",
        "Allow pods to reach Rancher's address and port, or set the agents' proxy variables.", ""]),
    sign("no-route", Dial, [
        "o route to host|etwork is unreachable",
        "The cluster has no route to Rancher's address.",
        "Check the routes and the firewall between the nodes and that address.", ""]),
    sign("connection-refused", Dial, [
        "onnection refused|Couldn't connect to server|Could not connect to server",
        "The name resolves, and the connection is turned away: nothing listens on that port, or the name leads to the wrong host.",
        "Check the port in `server-url`, and the address that the name has inside the cluster.", ""]),
    sign("tunnel", Vague, [
        "is not accessible|Failed to connect to proxy|Remotedialer proxy error|Could not securely connect",
        "A call to Rancher failed or the tunnel was cut, and the message does not say by whom. A load balancer's idle timeout is common.",
        "Look for the same moment in Rancher's log.", "kubectl --context LOCAL -n cattle-system logs -l app=rancher --tail=500"]),
    sign("autopilot", Plain, ["autogke-|GKE Warden|GKEAutopilot authz", AUTOPILOT_CAUSE, AUTOPILOT_NEXT, ""]),
    sign("aks-local-accounts", Plain, [
        "Getting static credential is not allowed",
        "Registering needs an AKS local account, and this cluster has them disabled.",
        "Leave them disabled. Detach it, and use the route `import`, which needs no such account.", "drover detach CLUSTER_NAME"]),
    sign("pod-security", Plain, [
        "violates PodSecurity", POD_SECURITY_CAUSE, EXEMPT_NEXT,
        "kubectl --context CONTEXT label --overwrite namespace cattle-system pod-security.kubernetes.io/enforce=privileged\n\
         kubectl --context CONTEXT label --overwrite namespace cattle-fleet-system pod-security.kubernetes.io/enforce=privileged"]),
    sign("leftover-webhooks", Plain, [
        "failed calling webhook&rancher.cattle.io&not found", WEBHOOK_CAUSE,
        "Delete its configurations before all else. A running webhook makes new ones.", DELETE_WEBHOOKS.command]),
    sign("admission", Plain, [
        "cattle|fleet-agent|rancher-webhook&denied the request|denied request|exceeded quota|failed quota",
        "A policy or a quota of the cluster refuses one of Rancher's objects.",
        "Exempt `cattle-system` and `cattle-fleet-system` from it, or give the agent the resources that it demands.", ""]),
    sign("image-pull", Plain, [
        "pull image|pulling image&toomanyrequests|429 Too Many",
        "The registry limits how often it may be pulled from.",
        "Use a mirror as the cluster's registry. The check of whether the agents will run lists the images.", ""]),
    sign("image-pull", Plain, [
        "pull image|pulling image&nauthorized|access denied|403 Forbidden|no basic auth",
        "The registry wants a login, or hides that it lacks the image.",
        "Give the nodes or the cluster's registry a login, and check that the image was mirrored.", ""]),
    sign("image-pull", Plain, [
        "pull image|pulling image&not found|manifest unknown|no match for platform",
        "The registry does not have the image under that name.",
        "Mirror it, or correct the registry, its path included. The check of whether the agents will run lists the images.", ""]),
    sign("image-pull", Plain, [
        "pull image|pulling image&x509|dial tcp|timeout|HTTP response to HTTPS",
        "The node cannot reach the registry, or does not trust it. The agent's proxy variables play no part in that.",
        "Repair the node's own access, or set a registry that it can reach.", ""]),
    sign("image-pull", Vague, [
        "Failed to pull image|Back-off pulling image|ImagePullBackOff|ErrImagePull|InvalidImageName",
        "The image cannot be pulled. The pod's events say why.", "Check again with the output of:", DESCRIBE]),
    sign("pod-network", Plain, [
        "create pod sandbox|network is not ready",
        "The node cannot give the pod a network. The cluster's network plugin is missing, unwell or out of addresses.",
        "Repair the network plugin first.", "kubectl --context CONTEXT -n kube-system get pods -o wide"]),
    sign("credentials-missing", Plain, [
        "MountVolume&cattle-credentials&not found",
        "The Secret with the agent's token is gone.", REPAIR_NEXT, REPAIR]),
    sign("unschedulable", Vague, [
        "nodes are available|no nodes available to schedule",
        "The scheduler found no node for one of Rancher's pods. The nodes and their pods tell which change would help.",
        "Check again with the output of:", DUMP_COMMAND]),
    sign("out-of-memory", Vague, [
        "OOMKilled",
        "A container ran out of memory. If it has a memory limit, that is the cause.",
        "Check again with the output of:", DUMP_COMMAND]),
    sign("agent-crash", Vague, [
        "level=fatal|panic: |exec format error",
        "The agent stopped with a failure that Drover does not know.",
        "Read the lines before it.", LOG_COMMAND]),
];
