//! One request, with its retries, its deadline and the reading of Rancher's four kinds of error.

use std::{
    cell::{Cell, RefCell},
    collections::BTreeMap,
    pin::pin,
    rc::Rc,
    time::Duration,
};

use backon::{ExponentialBuilder, Retryable};
use drover_model::{rancher::Lookup, secret, text::json::Json};
use futures::{
    FutureExt, StreamExt,
    future::{Either, LocalBoxFuture, OptionFuture, Shared, select},
    stream::FuturesUnordered,
};
use jiff::{Timestamp, fmt::rfc2822::DateTimeParser};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::{
    Cause, Error, Result,
    transport::{Request, Response, Transport},
};

/// A request, or a change, is tried five times.
const BACKOFF: ExponentialBuilder =
    ExponentialBuilder::new().with_min_delay(Duration::from_millis(200)).with_max_times(4);
/// The most changes that are under way at once.
const MAX_CONCURRENCY: usize = 32;
const DEADLINE: Duration = Duration::from_secs(60);
/// A longer `Retry-After` is reported, not waited for.
const LONGEST_PAUSE: Duration = Duration::from_secs(60);

/// Sends requests, and paces all work by how Rancher copes. Outside this crate it only paces.
pub struct Client {
    pub(crate) transport: Rc<dyn Transport>,
    /// How many changes may be under way. It halves when Rancher is overloaded, and grows back one by one.
    concurrency: Cell<usize>,
    /// The pause that Rancher last asked for. No request is sent before it ends.
    pause: RefCell<Option<Shared<LocalBoxFuture<'static, ()>>>>,
    /// Rancher's time at its latest answer. This machine's clock may differ.
    time: Cell<Option<Timestamp>>,
}

/// One try of a request that has failed.
struct Failure {
    error: Error,
    may_retry: bool,
}

impl Client {
    pub(crate) fn new(transport: Rc<dyn Transport>) -> Self {
        Self {
            transport,
            concurrency: Cell::new(MAX_CONCURRENCY / 4),
            pause: RefCell::new(None),
            time: Cell::new(None),
        }
    }

    /// Rancher's time at its latest answer.
    pub fn now(&self) -> Option<Timestamp> {
        self.time.get()
    }

    /// Whether a time in one of Rancher's objects is less than `span` ago, or may be.
    pub fn is_recent(&self, time: &str, span: Duration) -> bool {
        let Ok(then) = time.parse::<Timestamp>() else { return false };
        self.now().is_none_or(|now| now.duration_since(then).as_secs() < span.as_secs().cast_signed())
    }

    /// The results of `work` for each of `items`, in their order. A few run at a time, and fewer when Rancher is
    /// overloaded.
    pub async fn map_concurrent<T, R>(&self, items: impl IntoIterator<Item = T>, work: impl AsyncFn(T) -> R) -> Vec<R> {
        let work = &work;
        let mut waiting = items.into_iter().enumerate().map(|(index, item)| async move { (index, work(item).await) });
        let mut running = FuturesUnordered::new();
        let mut results = BTreeMap::new();
        loop {
            running.extend(waiting.by_ref().take(self.concurrency.get().saturating_sub(running.len())));
            match running.next().await {
                Some((index, result)) => results.insert(index, result),
                None => return results.into_values().collect(),
            };
        }
    }

    /// Tries `operation` a few times, with growing pauses, while its error `may_retry`.
    ///
    /// # Errors
    /// That of the last try.
    pub async fn retry<T, E>(
        &self,
        operation: impl AsyncFn() -> Result<T, E>,
        may_retry: impl Fn(&E) -> bool,
    ) -> Result<T, E> {
        let transport = self.transport.clone();
        (|| operation()).retry(BACKOFF).sleep(move |pause| transport.sleep(pause)).when(may_retry).await
    }

    /// Reads JSON. `action` ends the sentence "cannot …" if that fails.
    pub(crate) async fn get(&self, action: &'static str, path: String) -> Result<Value> {
        self.json(action, request("GET", path, None)).await
    }

    /// Reads an object that may be absent or hidden.
    pub(crate) async fn look_up(&self, action: &'static str, path: String) -> Result<Lookup<Value>> {
        match self.get(action, path).await {
            Ok(object) => Ok(Lookup::Found(object)),
            Err(error) if error.is_forbidden() => Ok(Lookup::Hidden),
            Err(error) if error.is_not_found() => Ok(Lookup::Absent),
            Err(error) => Err(error),
        }
    }

    pub(crate) async fn json(&self, action: &'static str, request: Request) -> Result<Value> {
        self.read(action, request).await
    }

    /// Reads the answer into a type.
    pub(crate) async fn read<T: DeserializeOwned>(&self, action: &'static str, request: Request) -> Result<T> {
        serde_json::from_str(&self.text(action, request).await?)
            .map_err(|error| Error::NotJson(action, Cause::new(error)))
    }

    /// A read is repeated after any transient failure. A write is repeated only if it was surely not carried out.
    pub(crate) fn text(&self, action: &'static str, request: Request) -> LocalBoxFuture<'_, Result<String>> {
        Box::pin(async move {
            let answer = self.retry(async || self.send_once(action, &request).await, |failure| failure.may_retry);
            answer.await.map_err(|failure| failure.error)
        })
    }

    /// Waits.
    pub fn sleep(&self, duration: Duration) -> LocalBoxFuture<'static, ()> {
        self.transport.sleep(duration)
    }

    /// The result of `work`, unless it takes longer than `limit`.
    pub async fn within<T>(&self, limit: Duration, work: impl Future<Output = T>) -> Option<T> {
        if let Either::Left((result, _)) = select(pin!(work), self.sleep(limit)).await { Some(result) } else { None }
    }

    async fn send_once(&self, action: &'static str, request: &Request) -> Result<String, Failure> {
        let pause = self.pause.borrow().clone();
        OptionFuture::from(pause).await;
        let answer = self.within(DEADLINE, self.transport.send(request)).await;
        let answer = answer.unwrap_or_else(|| Err(Error::unreachable("no answer within a minute")));
        let asked = answer.as_ref().ok().and_then(|response| response.retry_after.as_ref()?.trim().parse().ok());
        let error = match answer.and_then(|response| self.interpret(action, response)) {
            Ok(body) => {
                self.concurrency.set(MAX_CONCURRENCY.min(self.concurrency.get() + 1));
                return Ok(body);
            }
            Err(error) => error,
        };
        // Rancher has waited half a minute for the tunnel already, and is not overloaded.
        if error.lacks_tunnel() {
            return Err(Failure { error, may_retry: false });
        } else if error.is_transient() {
            self.concurrency.set(self.concurrency.get().div_ceil(2));
        }
        match asked.map(Duration::from_secs) {
            Some(pause) if pause > LONGEST_PAUSE => return Err(Failure { error, may_retry: false }),
            Some(pause) => _ = self.pause.replace(Some(self.sleep(pause).shared())),
            None => {}
        }
        // Rancher sets the CSRF cookie in the answer that complains of its absence.
        let was_not_done = error.status() == 429 || error.has_code("InvalidCSRFToken");
        Err(Failure { may_retry: was_not_done || request.method == "GET" && error.is_transient(), error })
    }

    fn interpret(&self, action: &'static str, Response { status, login, date, body, .. }: Response) -> Result<String> {
        self.time.set(date.and_then(|date| DateTimeParser::new().parse_timestamp(date).ok()));
        // The status cannot tell: some lists answer 200 to anyone, and the webhook answers 401 for a missing right.
        if login.map_or(status == 401, |login| login == "false") {
            return Err(Error::LoginExpired(self.transport.login_advice()));
        } else if (200..300).contains(&status) {
            return Ok(body);
        }
        let parsed: Value = serde_json::from_str(&body).unwrap_or_default();
        let first = |paths: &[&str]| paths.iter().map(|path| parsed.text(path)).find(|text| !text.is_empty());
        let code = first(&["code", "reason", "Code.Code"]).unwrap_or_default();
        let message = match first(&["message", "Message", "error"]) {
            Some(message) => message.into(),
            None if parsed.is_object() => format!("{} {code}", parsed.text("fieldName")),
            None if body.trim_start().starts_with('<') => String::new(),
            None => body,
        };
        Err(Error::Refused { action, status, code: code.into(), message: secret::mask_message(&message) })
    }
}

/// A request whose body, if any, is JSON. A list is a JSON Patch.
pub(crate) fn request(method: &'static str, path: String, body: Option<&Value>) -> Request {
    let mut headers = vec![("accept", "application/json".into())];
    headers.extend(body.map(|body| {
        ("content-type", if body.is_array() { "application/json-patch+json" } else { "application/json" }.into())
    }));
    Request { method, path, headers, body: body.map(Value::to_string) }
}

/// `text` as one segment of a path, or one value of a query.
pub(crate) fn escaped(text: &str) -> String {
    const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b':');
    utf8_percent_encode(text, ESCAPED).to_string()
}
