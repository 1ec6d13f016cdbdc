//! Reads what Turtles' plans need, and carries their steps out. It goes straight to Kubernetes' API in Rancher's own
//! cluster, since Steve's cache can lag behind the step before.

mod helm;

use std::time::Duration;

use drover_core::{
    plan::json::Json,
    turtles::{self, Found, Next, Plan, Step, Target, Task},
};
use serde_json::Value;

use crate::{
    Error, Rancher, Result,
    client::{escaped, request},
};

const PAUSE: Duration = Duration::from_millis(500);
/// How many writes Rancher may accept in one step without the object coming right.
const WRITES: u32 = 5;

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

    /// Plans a task from what is there now.
    ///
    /// # Errors
    /// As [`Rancher::turtles`], or the reason why the task cannot be done.
    pub async fn plan_turtles(&self, task: &Task) -> Result<Plan> {
        turtles::plan(&self.turtles(Some(task)).await?, task).map_err(Error::Unusable)
    }

    /// Carries out one step, through any restart of Rancher. `waiting` hears why it is not done yet.
    ///
    /// # Errors
    /// Rancher refuses, or Helm fails.
    pub async fn carry_out(&self, step: &Step, waiting: &dyn Fn(&str)) -> Result<()> {
        let (mut writes, mut operation) = (0, None);
        loop {
            let result = match &operation {
                Some(operation) => self.follow_helm(step, operation).await,
                None => self.advance(step, &mut writes, &mut operation).await,
            };
            match result {
                Ok(None) => return Ok(()),
                Ok(Some(why)) if why.is_empty() => continue,
                Ok(Some(why)) => waiting(&why),
                // The object is read again first, so an edit that did arrive is not repeated.
                Err(error) if error.is_passing() || error.status() == 409 => waiting(&error.to_string()),
                Err(error) => return Err(error),
            }
            self.client().sleep(PAUSE).await;
        }
    }

    /// Does what the step needs now. It gives nothing once done, and else the reason to wait, if there is one.
    async fn advance(&self, step: &Step, writes: &mut u32, operation: &mut Option<Target>) -> Result<Option<String>> {
        let (target, object) = (&step.target, self.object(&step.target).await?);
        let call = match step.next(&object) {
            Next::Done => return Ok(None),
            Next::Wait(why) => return Ok(Some(why)),
            Next::Fail(why) => return Err(Error::Unusable(why)),
            _ if *writes == WRITES => return Err(Error::Unfinished(format!("something keeps changing {target} back"))),
            Next::Create(object) => request("POST", collection(target), Some(&object)),
            Next::Delete => request("DELETE", path(target), None),
            Next::Patch(patch) => {
                let mut call = request("PATCH", path(target), Some(&patch));
                call.headers = vec![("content-type", "application/merge-patch+json".into())];
                call
            }
            Next::Install(chart) => helm::install(target, chart, self.values_of(target, &object).await?),
            Next::Uninstall => helm::uninstall(target),
        };
        let is_delete = call.method == "DELETE";
        match self.client().json("change Rancher's own cluster", call).await {
            Err(error) if is_delete && error.status() == 404 => {}
            answer => *operation = helm::operation(&answer?),
        }
        *writes += 1;
        Ok(Some(String::new()))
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
                    return probe.map(|_| objects).map_err(|why| Error::Unreachable(why.to_string()));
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

fn collection(Target { kind, namespace, .. }: &Target) -> String {
    let root = if kind.0.contains('/') { "apis" } else { "api" };
    let within = if namespace.is_empty() { String::new() } else { format!("namespaces/{}/", escaped(namespace)) };
    format!("/{root}/{}/{within}{}", kind.0, kind.plural())
}

fn path(target: &Target) -> String {
    format!("{}/{}", collection(target), escaped(&target.name))
}
