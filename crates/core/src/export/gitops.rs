//! The Kustomize export, and the Argo CD and Flux exports that point at one.

use drover_model::{file::Route, text::yaml, tree::Problems};
use serde_json::{Value, json};

use super::{
    bootstrap::Bootstrap,
    file,
    guide::Guide,
    job,
    subject::{self, Subject},
    yaml_file,
};
use crate::render::{self, AGENT_NAMESPACE, Output, Request};

/// Where a folder of the export is applied.
#[derive(Clone, Copy, PartialEq)]
enum Side {
    Rancher,
    Agent,
}

impl Side {
    fn key(self) -> &'static str {
        match self {
            Self::Rancher => "rancher",
            Self::Agent => "agent",
        }
    }
}

/// Finds what would stop an export that holds Rancher's own objects.
pub fn check(request: &Request) -> Result<(), Problems> {
    render::check_id(request)?;
    subject::check(request)?;
    let cluster = request.cluster;
    let variables = cluster.env_vars().iter().filter_map(|variable| variable.value.as_ref());
    let mut texts = cluster.description.iter().chain(cluster.annotations.values()).chain(variables);
    // However these are escaped, the tools turn YAML into JSON and read that as YAML again.
    if texts.any(|text| text.contains(|c| matches!(c, '\u{7f}'..='\u{9f}' | '\u{fffe}' | '\u{ffff}'))) {
        return request.refuse(
            "its description, an annotation or a variable holds a control character that Helm and Kustomize cannot read",
        );
    }
    if request.cluster.route() == Route::Custom && !subject::secret_variables(request).is_empty() {
        return request.refuse(
            "a variable holds a secret, and a custom cluster cannot read it from a Secret; use format `rancher`, and \
             keep its files out of Git",
        );
    }
    Ok(())
}

pub fn kustomize(request: &Request) -> Output {
    let guide = Guide {
        preface: "",
        rancher_command: "kubectl --context LOCAL apply --server-side --field-manager=drover -k rancher".into(),
        agent_command: "kubectl --context CLUSTER apply -k agent".into(),
        removal: "`kubectl delete -k agent` removes the Job and its rights, and leaves the agent running.\n\n\
                  To stop using `rancher`, only delete the folder. **`kubectl delete -k rancher` deletes the cluster \
                  from Rancher.** So does pruning it with kubectl; Argo CD, Flux and Helm are told not to.",
    };
    folders(&Subject::new(request), &guide).0
}

pub fn argocd(request: &Request) -> Output {
    let subject = Subject::new(request);
    let guide = Guide {
        preface: "Commit this folder where the Applications' `source` says, and check each `destination`: they take \
                  Argo CD to run on Rancher's own cluster, and to know this one by its name. ARGOCD is the context of \
                  the cluster that runs Argo CD.",
        rancher_command: "kubectl --context ARGOCD apply -f argocd-rancher.yaml".into(),
        agent_command: "kubectl --context ARGOCD apply -f argocd-agent.yaml".into(),
        removal: "Deleting or pruning either Application, even with cascade, leaves the agent running and the cluster \
                  in Rancher.",
    };
    let mut output = pointed_at(&subject, &guide, "argocd", request, |side, name, path| {
        let (destination, options) = match side {
            // The migration would remove every field that was once set with `kubectl apply`.
            Side::Rancher => {
                (json!({"name": "in-cluster"}), json!(["ServerSideApply=true", "ClientSideApplyMigration=false"]))
            }
            // Argo CD does not track a namespace that it creates this way, so it never deletes it.
            Side::Agent => {
                (json!({"name": subject.cluster.name, "namespace": AGENT_NAMESPACE}), json!(["CreateNamespace=true"]))
            }
        };
        json!({
            "apiVersion": "argoproj.io/v1alpha1",
            "kind": "Application",
            "metadata": {"name": name, "namespace": "argocd"},
            "spec": {
                "destination": destination,
                "project": "default",
                "source": {"path": path, "repoURL": request.repository.url, "targetRevision": "HEAD"},
                "syncPolicy": {"automated": {"prune": side == Side::Agent}, "syncOptions": options},
            },
        })
    });
    if request.repository.url == render::Repository::default().url {
        output.notes.push("Each Application's repoURL is a placeholder. Edit it, or give `drover render` --git-url.");
    }
    output
}

pub fn flux(request: &Request) -> Output {
    let guide = Guide {
        preface: "Commit this folder where the Kustomizations' `path` says. Keep it outside any path that Flux already \
                  applies whole, since its parts belong on different clusters.",
        rancher_command: "kubectl --context LOCAL apply -f flux-rancher.yaml".into(),
        agent_command: "kubectl --context CLUSTER apply -f flux-agent.yaml".into(),
        removal: "Deleting or pruning either Kustomization leaves the agent running and the cluster in Rancher.",
    };
    pointed_at(&Subject::new(request), &guide, "flux", request, |side, name, path| {
        json!({
            "apiVersion": "kustomize.toolkit.fluxcd.io/v1",
            "kind": "Kustomization",
            "metadata": {"name": name, "namespace": "flux-system"},
            "spec": {
                "interval": "10m0s",
                "path": format!("./{path}"),
                "prune": side == Side::Agent,
                "sourceRef": {"kind": "GitRepository", "name": "flux-system"},
            },
        })
    })
}

/// The folders, and for each an object that tells `tool` to apply it, made from its side, name and path in Git.
fn pointed_at(
    subject: &Subject,
    guide: &Guide,
    tool: &str,
    request: &Request,
    pointer: impl Fn(Side, String, String) -> Value,
) -> Output {
    let (mut output, sides) = folders(subject, guide);
    for side in sides {
        let steps = request.repository.path.split('/').filter(|step| !["", "."].contains(step));
        let path = steps.chain([subject.cluster.name.as_str(), side.key()]).collect::<Vec<_>>().join("/");
        let object = pointer(side, subject.release(side.key()), path);
        output.files.push(yaml_file(subject.path(&format!("{tool}-{}.yaml", side.key())), "", &object));
    }
    output
}

/// The guide and a kustomization for each side that the cluster has, and those sides.
fn folders(subject: &Subject, guide: &Guide) -> (Output, Vec<Side>) {
    let (cluster, mut output) = subject.rancher_side();
    output.files.insert(0, guide.file(subject, !cluster.is_empty()));
    let job = if subject.needs_bootstrap() { job::objects(subject, &Bootstrap::new(subject)) } else { Vec::new() };
    let mut sides = Vec::new();
    for (side, name, about, objects) in [
        (Side::Rancher, "cluster.yaml", "For Rancher's own cluster. Deleting it deletes the cluster there.", cluster),
        (Side::Agent, "bootstrap.yaml", "A Job that creates Rancher's agent, unless there is one.", job),
    ] {
        if objects.is_empty() {
            continue;
        }
        let folder = subject.path(side.key());
        let index =
            json!({"apiVersion": "kustomize.config.k8s.io/v1beta1", "kind": "Kustomization", "resources": [name]});
        output.files.push(yaml_file(format!("{folder}/kustomization.yaml"), "", &index));
        output.files.push(file(format!("{folder}/{name}"), about, &yaml::documents(&objects)));
        sides.push(side);
    }
    (output, sides)
}
