//! Reads what Turtles' plans need, and carries their steps out. It goes straight to Kubernetes' API in Rancher's own
//! cluster, since Steve's cache can lag behind the step before.

mod helm;

use std::time::Duration;

use drover_core::turtles::{Found, Next, Step, Target, Task};
use drover_model::text::json::Json;
use serde_json::Value;

use crate::{
    Cause, Error, Rancher, Result, Writer,
    client::{escaped, request},
};

const PAUSE: Duration = Duration::from_millis(500);
/// How many writes Rancher may accept in one step without the object coming right.
const WRITES: u32 = 5;
/// How many writes may fail in one step. With the pauses between them, a webhook has three minutes to come back.
const FAILED_WRITES: u32 = 12;
const LONGEST_PAUSE: Duration = Duration::from_secs(30);

/// Hears why a step is not done yet.
type Waiting<'a> = &'a dyn Fn(&str);

impl Rancher {
    /// What Rancher's own cluster holds of Turtles, with anything more that `task` needs.
    ///
    /// # Errors
    /// The user may not read it all: a part that is hidden must not pass for one that is absent.
    pub async fn turtles(&self, task: Option<&Task>) -> Result<Found> {
        if !self.context().reaches_local {
            return Err(Error::Unusable(
                "Turtles runs in Rancher's own cluster, `local`, to which you have no access; ask an administrator"
                    .into(),
            ));
        }
        let mut found = Found::new(self.server().version.clone());
        while let Some(target) = found.unread(task).into_iter().next() {
            let objects = self.objects(&target).await?;
            found.add(target, objects);
        }
        Ok(found)
    }

    /// Repeats a read for as long as Rancher is away.
    async fn through_restarts<T>(&self, waiting: Waiting<'_>, read: impl AsyncFn() -> Result<T>) -> Result<T> {
        loop {
            match read().await {
                Err(error) if error.is_transient() => waiting(&error.to_string()),
                result => return result,
            }
            self.client().sleep(PAUSE).await;
        }
    }

    /// The first object that `target` means, or `Null`.
    async fn object(&self, target: &Target) -> Result<Value> {
        Ok(self.objects(target).await?.into_iter().next().unwrap_or_default())
    }

    /// The objects that `target` means; none if it or its type does not exist.
    async fn objects(&self, target: &Target) -> Result<Vec<Value>> {
        let (mut objects, mut next) = (Vec::new(), String::new());
        loop {
            let path = match target.name.as_str() {
                "" => format!(
                    "{}?limit=500&labelSelector={}&continue={next}",
                    collection(target),
                    escaped(&target.selector)
                ),
                _ => path(target),
            };
            let mut page = match self.client().get("read Rancher's own cluster", path).await {
                Err(error) if error.has_code("NotFound") => return Ok(objects),
                // A type that does not exist looks just like an ingress with no Rancher behind it.
                Err(error) if error.status() == 404 => {
                    let probe = self.client().get("reach Kubernetes", "/apis/apps/v1".into()).await;
                    return probe
                        .map(|_| objects)
                        .map_err(|why| Error::Unreachable(why.to_string(), Some(Cause::new(why))));
                }
                page => page?,
            };
            next = escaped(page.text("metadata.continue"));
            match page.get_mut("items") {
                Some(Value::Array(items)) => objects.append(items),
                _ => objects.push(page),
            }
            if next.is_empty() {
                return Ok(objects);
            }
        }
    }
}

impl Writer<'_> {
    /// Carries out one step, through any restart of Rancher. `waiting` hears why it is not done yet.
    ///
    /// # Errors
    /// Rancher refuses or keeps failing, or Helm fails.
    pub async fn carry_out(self, step: &Step, waiting: &dyn Fn(&str)) -> Result<()> {
        let rancher = self.0;
        let target = &step.target;
        let mut writes = 0;
        let mut failures = 0;
        loop {
            // The object is read before each write, so an edit that arrived despite an error is not repeated.
            let object = rancher.through_restarts(waiting, async || rancher.object(target).await).await?;
            let call = match step.next(&object) {
                Next::Done => return Ok(()),
                Next::Wait(why) => {
                    waiting(&why);
                    rancher.client().sleep(PAUSE).await;
                    continue;
                }
                Next::Fail(why) => return Err(Error::Unusable(why)),
                Next::Install(_) | Next::Uninstall => return rancher.run_helm(step, waiting).await,
                _ if writes == WRITES => {
                    return Err(Error::Unfinished(format!("something keeps changing {target} back")));
                }
                Next::Create(object) => request("POST", collection(target), Some(&object)),
                Next::Delete => request("DELETE", path(target), None),
                Next::Patch(patch) => {
                    let mut call = request("PATCH", path(target), Some(&patch));
                    call.headers = vec![("content-type", "application/merge-patch+json".into())];
                    call
                }
            };
            let is_delete = call.method == "DELETE";
            match rancher.client().json("change Rancher's own cluster", call).await {
                Ok(_) => writes += 1,
                Err(error) if is_delete && error.status() == 404 => writes += 1,
                Err(error) if may_pass(&error) && failures + 1 < FAILED_WRITES => {
                    waiting(&error.to_string());
                    rancher.client().sleep(LONGEST_PAUSE.min(PAUSE * 2u32.pow(failures))).await;
                    failures += 1;
                }
                Err(error) => return Err(error),
            }
        }
    }
}

/// Whether a write that failed may succeed later. It may also have been carried out.
fn may_pass(error: &Error) -> bool {
    error.is_transient() || error.status() == 409
}

fn collection(Target { kind, namespace, .. }: &Target) -> String {
    let root = if kind.0.contains('/') { "apis" } else { "api" };
    let within = if namespace.is_empty() { String::new() } else { format!("namespaces/{}/", escaped(namespace)) };
    format!("/{root}/{}/{within}{}", kind.0, kind.plural())
}

fn path(target: &Target) -> String {
    format!("{}/{}", collection(target), escaped(&target.name))
}
