//! Faults that tests inject, and the log of requests.

use std::io;
use std::sync::Mutex;

use serde::{Deserialize, Serialize};
use tokio::sync::{Notify, oneshot, watch};

use super::call::Call;

/// Something that goes wrong with some of the requests to come.
#[derive(Debug, Clone, Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct Fault {
    /// What happens.
    pub effect: Effect,
    /// Only requests with one of these methods match. Empty means any.
    #[serde(default)]
    pub methods: Vec<String>,
    /// Only requests whose path and query contain this text match.
    #[serde(default)]
    pub url: String,
    /// How many matching requests to spare first.
    #[serde(default)]
    pub skip: usize,
    /// How many matching requests to affect. Nothing means all.
    #[serde(default)]
    pub times: Option<usize>,
}

/// What a fault does to a request.
#[derive(Debug, Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "camelCase", rename_all_fields = "camelCase", deny_unknown_fields)]
pub enum Effect {
    /// Waits before handling it.
    Latency {
        /// For how long.
        millis: u64,
    },
    /// Answers with an error instead of handling it.
    Status {
        /// The HTTP status.
        code: u16,
        /// Seconds for a `Retry-After` header.
        retry_after: Option<u32>,
    },
    /// Closes the connection without an answer.
    Drop(Moment),
    /// Keeps it waiting until it is released.
    Hold(Moment),
    /// Handles it as if its token had expired.
    ExpiredToken,
}

/// When a request is interrupted.
#[derive(Debug, Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Moment {
    /// Before it has had any effect.
    Before,
    /// After it has been carried out, but before the answer.
    After,
}

/// A request as it arrived.
#[derive(Debug, Clone, Serialize)]
pub struct LoggedRequest {
    /// Such as `PUT`.
    pub method: String,
    /// The path and query.
    pub url: String,
    /// The body as text.
    pub body: String,
}

impl Fault {
    /// A fault for every request from now on.
    pub fn new(effect: Effect) -> Self {
        Self { effect, methods: Vec::new(), url: String::new(), skip: 0, times: None }
    }

    /// Limits it to one method, and to URLs that contain some text.
    pub fn on(self, method: &str, url: &str) -> Self {
        Self { methods: vec![method.to_owned()], url: url.to_owned(), ..self }
    }

    /// Limits it to requests that write.
    pub fn on_writes(self) -> Self {
        Self { methods: ["POST", "PUT", "PATCH", "DELETE"].map(String::from).into(), ..self }
    }

    /// Limits it to so many requests.
    pub fn times(self, times: usize) -> Self {
        Self { times: Some(times), ..self }
    }

    /// Limits it to one matching request, counting from 1.
    pub fn nth(self, number: usize) -> Self {
        Self { skip: number.saturating_sub(1), times: Some(1), ..self }
    }

    /// Counts a request, and says whether it is affected.
    fn strikes(&mut self, request: &LoggedRequest) -> bool {
        let matches =
            (self.methods.is_empty() || self.methods.contains(&request.method)) && request.url.contains(&self.url);
        if !matches || self.times == Some(0) {
            return false;
        }
        if self.skip > 0 {
            self.skip -= 1;
            return false;
        }
        self.times = self.times.map(|times| times - 1);
        true
    }
}

#[derive(Default)]
pub struct Faults {
    faults: Mutex<Vec<Fault>>,
    log: Mutex<Vec<LoggedRequest>>,
    held: watch::Sender<Vec<oneshot::Sender<()>>>,
    pub watches_stopped: Notify,
    pub watches_dropped: Notify,
}

impl Faults {
    pub fn inject(&self, fault: Fault) {
        self.faults.lock().unwrap().push(fault);
    }

    pub fn clear(&self) {
        self.faults.lock().unwrap().clear();
        self.held.send_replace(Vec::new());
    }

    pub async fn held(&self) {
        let _ = self.held.subscribe().wait_for(|held| !held.is_empty()).await;
    }

    pub fn release(&self) {
        for request in self.held.send_replace(Vec::new()) {
            let _ = request.send(());
        }
    }

    pub fn stop_watches(&self) {
        self.watches_stopped.notify_waiters();
    }

    pub fn drop_watches(&self) {
        self.watches_dropped.notify_waiters();
    }

    pub fn requests(&self) -> Vec<LoggedRequest> {
        self.log.lock().unwrap().clone()
    }

    pub fn clear_requests(&self) {
        self.log.lock().unwrap().clear();
    }

    /// Logs a request, and gives the effects that it is to suffer.
    pub(super) fn receive(&self, call: &Call) -> Vec<Effect> {
        let url = format!("{}{}", call.parts.uri.path(), call.raw_query());
        let request =
            LoggedRequest { method: call.method().into(), url, body: String::from_utf8_lossy(&call.body).into() };
        let effects = self
            .faults
            .lock()
            .unwrap()
            .iter_mut()
            .filter_map(|fault| fault.strikes(&request).then_some(fault.effect))
            .collect();
        self.log.lock().unwrap().push(request);
        effects
    }

    /// Carries out an effect if it drops or holds the request at this moment.
    pub(super) async fn interrupt(&self, effect: &Effect, now: Moment) -> io::Result<()> {
        if *effect == Effect::Hold(now) {
            let (release, released) = oneshot::channel();
            self.held.send_modify(|held| held.push(release));
            return released.await.map_err(io::Error::other);
        }
        if *effect == Effect::Drop(now) { Err(io::ErrorKind::ConnectionAborted.into()) } else { Ok(()) }
    }
}
