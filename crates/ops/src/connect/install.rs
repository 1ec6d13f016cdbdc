//! Creates the agent's objects, after a dry run of all: half of them would leave Rancher's rights and token behind.

use drover_model::{secret::Secret, text::json::Json};
use drover_rancher::downstream::{Downstream, DownstreamWriter, LAST_APPLIED, title};
use serde_json::Value;

use crate::{Error, Result};

/// What a cluster lacks of the agent's manifest.
#[derive(Clone, Debug, Default)]
pub(super) struct Objects {
    /// In the order in which they can be created.
    missing: Secret<Vec<Value>>,
    /// The Deployment to put in place of that of an agent which has never connected.
    replacement: Option<Secret<Replacement>>,
}

#[derive(Clone)]
struct Replacement {
    wanted: Value,
    /// The generation of the Deployment that is there. A later one may be Rancher's own.
    generation: Value,
}

impl Objects {
    /// Compares a cluster that has never connected with its manifest.
    pub async fn lacking(cluster: &Downstream, manifest: &[Value]) -> Result<Self> {
        let mut missing = Vec::new();
        let mut replacement = None;
        for object in manifest {
            match cluster.get(object).await? {
                None => missing.push(object.clone()),
                Some(found)
                    if object.text("kind") == "Deployment" && last_applied(&found)["spec"] != object["spec"] =>
                {
                    let generation = found.at("metadata.generation").clone();
                    replacement = Some(Secret::new(Replacement { wanted: object.clone(), generation }));
                }
                Some(_) => {}
            }
        }
        Ok(Self { missing: Secret::new(missing), replacement })
    }

    pub fn is_empty(&self) -> bool {
        self.missing.expose().is_empty() && self.replacement.is_none()
    }

    pub fn titles(&self) -> Vec<String> {
        let replaced = self.replacement.iter().map(|replacement| {
            format!("{}, in place of the one that never connected", title(&replacement.expose().wanted))
        });
        self.missing.expose().iter().map(title).chain(replaced).collect()
    }

    /// Has the cluster try the objects. It can try none in a namespace that is not there yet.
    pub async fn try_out(&self, cluster: &Downstream) -> Result<()> {
        let writer = DownstreamWriter { cluster, is_dry_run: true };
        let can_be_tried = |object: &&Value| self.namespace().is_none() || !is_namespaced(object);
        let tried = async {
            for object in self.missing.expose().iter().filter(can_be_tried) {
                writer.create(object).await?;
            }
            self.replace(writer).await
        };
        tried.await.map_err(refusal)
    }

    /// Creates the objects, and adds each to `created`.
    pub async fn install(&self, cluster: &Downstream, created: &mut Vec<String>) -> Result<()> {
        let writer = DownstreamWriter { cluster, is_dry_run: false };
        let others = Self {
            missing: Secret::new(
                self.missing.expose().iter().filter(|object| !is_namespace(object)).cloned().collect(),
            ),
            ..self.clone()
        };
        if let Some(namespace) = self.namespace() {
            let is_created = writer.create(namespace).await?;
            if let Err(refusal) = others.try_out(cluster).await {
                if is_created {
                    writer.delete(namespace).await?;
                }
                return Err(refusal);
            }
            created.extend(is_created.then(|| title(namespace)));
        }
        let unfinished = |error: Error| Error::Refused(format!("run this again to go on: {error}"));
        for object in others.missing.expose() {
            let is_created = writer.create(object).await.map_err(|error| unfinished(error.into()))?;
            created.extend(is_created.then(|| title(object)));
        }
        self.replace(writer).await.map_err(unfinished)?;
        created.extend(self.replacement.iter().map(|replacement| title(&replacement.expose().wanted)));
        Ok(())
    }

    async fn replace(&self, writer: DownstreamWriter<'_>) -> Result<()> {
        let Some(Replacement { wanted, generation }) = self.replacement.as_ref().map(Secret::expose) else {
            return Ok(());
        };
        match writer.cluster.get(wanted).await? {
            Some(current) if current.at("metadata.generation") == generation => {
                Ok(writer.replace(&current, wanted).await?)
            }
            _ => Err(Error::Refused("the agent has been changed since it was looked at".into())),
        }
    }

    fn namespace(&self) -> Option<&Value> {
        self.missing.expose().iter().find(|object| is_namespace(object))
    }
}

fn refusal(error: Error) -> Error {
    Error::Refused(format!("nothing was changed: the cluster refuses the agent in a dry run: {error}"))
}

fn is_namespace(object: &Value) -> bool {
    object.text("kind") == "Namespace"
}

/// Rancher's manifest gives a namespace even to its cluster roles and their bindings.
fn is_namespaced(object: &Value) -> bool {
    object.has("metadata.namespace") && !object.text("kind").starts_with("ClusterRole")
}

fn last_applied(object: &Value) -> Value {
    serde_json::from_str(object.annotation(LAST_APPLIED)).unwrap_or_default()
}
