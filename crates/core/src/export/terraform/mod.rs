//! The Terraform export: one module with a file for each cluster.

mod cluster;
mod hcl;
mod release;

use drover_model::{
    file::{Cluster, Route, identity},
    server::Server,
    text::wording::quoted,
    tree::Problems,
    version::Capability,
};
use hcl::Body;

use super::{bootstrap::Bootstrap, file, helm, subject::Subject, yaml_file};
use crate::render::{File, Output, Request, Usage};

const CHART: &str = "drover-chart";

/// Refuses what the provider would erase from a cluster, and the agent would then lack.
pub fn check(request: &Request) -> Result<(), Problems> {
    super::subject::check(request)?;
    let referring = request.cluster.env_vars().iter().find(|variable| variable.value_from.is_some());
    match referring.filter(|_| is_covered(request.cluster)) {
        Some(variable) => request.refuse(&format!(
            "the rancher2 provider has no `valueFrom`, and would empty {}; give a `value`, or use another format",
            quoted(&variable.name)
        )),
        None => Ok(()),
    }
}

pub fn render(request: &Request) -> Output {
    if !is_covered(request.cluster) {
        let note = "The Terraform export covers only the routes import and register, and the provider lacks Alibaba ACK. \
             Other clusters are left out of it.";
        return Output { files: Vec::new(), notes: vec![note] };
    }
    let subject = Subject::new(request);
    let (name, label) = (&subject.cluster.name, label(&subject.cluster));
    let mut notes = Vec::new();
    // An id that Drover chose may never have reached Rancher.
    let is_issued = request.secrets.registration.as_ref().is_some_and(|registration| registration.id.is_some());
    let is_adopted = is_issued || subject.cluster.id.as_deref().is_some_and(|id| !identity::is_chosen_id(id));
    let resource = cluster::resource(&subject, &label, is_adopted, &mut notes);
    let mut body = import(variables(&subject, &label), &subject.cluster, is_adopted, &label).commented(
        &notes.join("\n"),
        &format!("resource \"rancher2_cluster\" \"{label}\""),
        resource,
    );
    let mut addresses = format!("rancher2_cluster.{label}");
    let mut shared = vec![module(subject.server)];
    let mut values = None;
    if subject.needs_bootstrap() {
        body = release::add(body, &subject, &label);
        addresses += &format!(" helm_release.{label}");
        shared.extend(helm::agent_chart(CHART).map(|file| file.used_as(Usage::SharedExport)));
        let about = "The agent as it is first created. Later changes reach it through Rancher.";
        values = Some(yaml_file(format!("{name}.values.yaml"), about, &helm::agent_values(&Bootstrap::new(&subject))));
    }
    let about = format!(
        "To let go of {name} and leave it running, delete this file and run:\n  \
         tofu state rm {addresses} 'terraform_data.drover_guard[\"{name}.cluster.tf\"]'"
    );
    let own = file(format!("{name}.cluster.tf"), &about, &format!("\n{}", body.write()));
    let (module, chart) = shared.split_at(1);
    if subject.cluster.id.is_some() && !is_adopted {
        notes.push(
            "If Rancher has this cluster already, add its id to the variable existing_ids, or the plan creates it.",
        );
    }
    notes.extend(subject.notes());
    Output { files: [module, &[own], values.as_slice(), chart].concat(), notes }
}

fn is_covered(cluster: &Cluster) -> bool {
    matches!(cluster.route(), Route::Import | Route::Register) && cluster.ack.is_none()
}

/// The cluster's name in HCL and in `TF_VAR_…`. Names have no `_`, so no two get the same.
fn label(cluster: &Cluster) -> String {
    let start = if cluster.name.starts_with(|c: char| c.is_ascii_digit()) { "_" } else { "" };
    format!("{start}{}", cluster.name.replace('-', "_"))
}

/// What all clusters share. It names none of them, so exports of single clusters add up in one folder.
fn module(server: &Server) -> File {
    // The provider's major version follows Rancher's minor one, and a later provider serves an earlier Rancher.
    let provider = if server.version.has(Capability::FleetAgentScheduling) {
        ">= 13.1.4, < 16.0.0"
    } else {
        ">= 13.1.4, < 14.0.0"
    };
    let cacerts = Some(server.settings.cacerts.as_str()).filter(|cacerts| !cacerts.trim().is_empty());
    let text = include_str!("../templates/drover.tf")
        .replace("@PROVIDER@", &hcl::string(provider))
        .replace("@URL@", &hcl::string(server.url.as_str()))
        .replace("@CACERTS@", &cacerts.map_or("null".into(), hcl::string));
    file("drover.tf".into(), "Each cluster has a file of its own.", &text).used_as(Usage::SharedExport)
}

/// Declares the logins that the cluster needs.
fn variables(subject: &Subject, label: &str) -> Body {
    let mut body = Body::default();
    let mut declare = |name: &str, description: &str, fields: &[&str]| {
        let fields: Vec<String> = fields.iter().map(|field| format!("{field} = string")).collect();
        let kind =
            if fields.is_empty() { "map(string)".into() } else { format!("object({{ {} }})", fields.join(", ")) };
        let variable = Body::default().text("description", description).code("type", kind).code("sensitive", "true");
        body = std::mem::take(&mut body).block(&format!("variable \"{name}_{label}\""), variable);
    };
    if !subject.secret_variables.is_empty() {
        let names = subject.secret_variables.join(" and ");
        declare("variables", &format!("The whole value, secret included, of {names}, by name"), &[]);
    }
    if subject.needs_bootstrap() && !subject.pull_secrets.is_empty() {
        declare("registry", "The login with which the first agent pulls its image", &["username", "password"]);
    }
    body
}

/// The expression for the value of a variable that holds a secret.
fn secret_variable(label: &str, name: &str) -> String {
    format!("trimspace(var.variables_{label}[{}])", hcl::string(name))
}

/// Adopts a cluster that Rancher has. Importing an id that it lacks would fail, so for one in doubt the user decides.
/// If the user is wrong, Rancher refuses a second cluster of that name.
fn import(body: Body, cluster: &Cluster, is_adopted: bool, label: &str) -> Body {
    let Some(id) = &cluster.id else { return body };
    let to = format!("rancher2_cluster.{label}");
    if is_adopted {
        return body.block("import", Body::default().code("to", to).text("id", id));
    }
    let ids = format!("setintersection(var.existing_ids, [{}])", hcl::string(id));
    body.commented(
        "If Rancher already has this id, add it to existing_ids. Otherwise Rancher gives the cluster a new one.",
        "import",
        Body::default().code("for_each", ids).code("to", to).code("id", "each.value"),
    )
}
