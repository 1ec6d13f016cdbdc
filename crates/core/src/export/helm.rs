//! The Helm export: a chart for Rancher's own cluster, and one for the agent.
//!
//! The templates are the same for everyone. All that a user wrote is in the values, which Helm never evaluates.

use serde_json::{Value, json};

use super::{MARK, bootstrap::Bootstrap, guide::Guide, job, subject::Subject, yaml_file};
use crate::render::{File, Output, Request, Usage};

/// The namespace of Helm's release records. Rancher deletes `cattle-system` when it lets a cluster go.
pub(super) const RELEASES: &str = "drover";

pub fn render(request: &Request) -> Output {
    let subject = Subject::new(request);
    let (objects, mut output) = subject.rancher_side();
    let install = |side: &str, context: &str| {
        let release = subject.release(side);
        format!("helm --kube-context {context} upgrade --install {release} ./{side} -n {RELEASES} --create-namespace")
    };
    let guide = Guide {
        preface: "",
        rancher_command: install("rancher", "LOCAL") + " --take-ownership",
        agent_command: install("agent", "CLUSTER"),
        removal: "`helm uninstall` of either release leaves the agent running and the cluster in Rancher.",
    };
    output.files.insert(0, guide.file(&subject, !objects.is_empty()));
    if !objects.is_empty() {
        let folder = subject.path("rancher");
        let about = "A cluster as Rancher knows it";
        output.files.extend(chart(&folder, "rancher", about, include_str!("templates/rancher.yaml")));
        output.files.push(yaml_file(format!("{folder}/values.yaml"), "", &json!({"objects": objects})));
    }
    if subject.needs_bootstrap() {
        let (folder, agent) = (subject.path("agent"), Bootstrap::new(&subject));
        let mut values = agent_values(&agent);
        values["job"] = job::objects(&subject, &agent).into();
        output.files.extend(agent_chart(&folder));
        output.files.push(yaml_file(format!("{folder}/values.yaml"), "", &values));
    }
    output
}

/// The chart that creates the agent where there is none, without its values.
pub(super) fn agent_chart(folder: &str) -> [File; 2] {
    chart(
        folder,
        "agent",
        "Creates Rancher's agent once, and leaves it to Rancher",
        include_str!("templates/agent.yaml"),
    )
}

/// One cluster's values for [`agent_chart`].
pub(super) fn agent_values(agent: &Bootstrap) -> Value {
    json!({"deployment": agent.deployment, "support": agent.support})
}

fn chart(folder: &str, side: &str, description: &str, template: &str) -> [File; 2] {
    let chart =
        json!({"apiVersion": "v2", "description": description, "name": format!("drover-{side}"), "version": "1.0.0"});
    // A YAML comment would come out of the template as a document of its own.
    let template = format!("{{{{- /* {MARK}. */}}}}\n{template}");
    [
        yaml_file(format!("{folder}/Chart.yaml"), "", &chart),
        File::plain(format!("{folder}/templates/{side}.yaml"), template, Usage::Export),
    ]
}
