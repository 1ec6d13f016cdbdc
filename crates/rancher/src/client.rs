//! One request, with its retries, its deadline and the reading of Rancher's four kinds of error.

use std::{
    cell::{Cell, RefCell},
    collections::BTreeMap,
    time::Duration,
};

use drover_core::{plan::json::Json, redact};
use futures::{
    StreamExt,
    future::{Either, LocalBoxFuture, select},
    stream::FuturesUnordered,
};
use jiff::{Timestamp, fmt::rfc2822::DateTimeParser};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::{
    Error, Result,
    transport::{Request, Response, Transport},
};

/// How often a request, or a change, is tried.
pub(crate) const ATTEMPTS: u32 = 5;
/// The most changes that are under way at once.
const WIDEST: usize = 32;
const DEADLINE: Duration = Duration::from_secs(60);
/// A longer `Retry-After` is reported, not waited for.
const LONGEST_PAUSE: Duration = Duration::from_secs(60);

/// The work for one cluster of many.
pub(crate) type Job<'a> = LocalBoxFuture<'a, ()>;

pub(crate) struct Client {
    pub transport: Box<dyn Transport>,
    /// How many changes may be under way. It halves when Rancher is overloaded, and grows back one by one.
    width: Cell<usize>,
    /// Held while a request waits as Rancher asked, so that no other is sent meanwhile.
    gate: futures::lock::Mutex<()>,
    /// Rancher's time at its latest answer. This machine's clock may differ.
    time: Cell<Option<Timestamp>>,
}

impl Client {
    pub fn new(transport: Box<dyn Transport>) -> Self {
        Self { transport, width: Cell::new(WIDEST / 4), gate: futures::lock::Mutex::new(()), time: Cell::new(None) }
    }

    pub fn width(&self) -> usize {
        self.width.get()
    }

    /// Whether a time in one of Rancher's objects is less than `span` ago, or may be.
    pub fn is_recent(&self, time: &str, span: Duration) -> bool {
        let Ok(then) = time.parse::<Timestamp>() else { return false };
        self.time.get().is_none_or(|now| now.duration_since(then).as_secs() < span.as_secs().cast_signed())
    }

    /// Does `count` jobs in order, a few at a time, and fewer when Rancher is overloaded.
    pub async fn several<'a>(&self, count: usize, job: &dyn Fn(usize) -> Job<'a>) {
        let (mut waiting, mut running) = (0..count, FuturesUnordered::new());
        loop {
            running.extend(waiting.by_ref().take(self.width().saturating_sub(running.len())).map(job));
            if running.next().await.is_none() {
                return;
            }
        }
    }

    /// The results of `work` for each of `items`, in their order. It runs as [`Client::several`] does.
    pub async fn map<T, R>(&self, items: &[T], work: impl AsyncFn(&T) -> R) -> Vec<R> {
        let (results, work) = (&RefCell::new(BTreeMap::new()), &work);
        let job = |index: usize| -> Job<'_> {
            Box::pin(async move {
                let result = work(&items[index]).await;
                results.borrow_mut().insert(index, result);
            })
        };
        self.several(items.len(), &job).await;
        results.take().into_values().collect()
    }

    /// Reads JSON. `action` ends the sentence "cannot …" if that fails.
    pub async fn get(&self, action: &'static str, path: String) -> Result<Value> {
        self.json(action, request("GET", path, None)).await
    }

    /// Reads an object that may be absent or hidden, as `Null`.
    pub async fn find(&self, action: &'static str, path: String) -> Result<Value> {
        or_null(self.get(action, path).await)
    }

    pub async fn json(&self, action: &'static str, request: Request) -> Result<Value> {
        self.read(action, request).await
    }

    /// Reads the answer into a type.
    pub async fn read<T: DeserializeOwned>(&self, action: &'static str, request: Request) -> Result<T> {
        serde_json::from_str(&self.text(action, request).await?).map_err(|_| Error::not_json(action))
    }

    /// A read is repeated after any passing failure. A write is repeated only if it was surely not carried out.
    pub fn text(&self, action: &'static str, request: Request) -> LocalBoxFuture<'_, Result<String>> {
        Box::pin(async move {
            let mut attempt = 0;
            loop {
                drop(self.gate.lock().await);
                let answer = self.within(DEADLINE, self.transport.send(&request)).await;
                let answer = answer.unwrap_or_else(|| Err(Error::Unreachable("no answer within a minute".into())));
                let asked =
                    answer.as_ref().ok().and_then(|response| response.retry_after.as_ref()?.trim().parse().ok());
                let error = match answer.and_then(|response| self.judge(action, response)) {
                    Ok(body) => {
                        self.width.set(WIDEST.min(self.width() + 1));
                        return Ok(body);
                    }
                    Err(error) => error,
                };
                // Rancher has waited half a minute for the tunnel already, and is not overloaded.
                if error.lacks_tunnel() {
                    return Err(error);
                } else if error.is_passing() {
                    self.width.set(self.width().div_ceil(2));
                }
                // Rancher sets the CSRF cookie in the answer that complains of its absence.
                let was_not_done = error.status() == 429 || error.has_code("InvalidCSRFToken");
                attempt += 1;
                match asked.map(Duration::from_secs) {
                    Some(pause) if pause > LONGEST_PAUSE => return Err(error),
                    Some(pause) if attempt < ATTEMPTS => {
                        let _closed = self.gate.try_lock();
                        self.sleep(pause).await;
                    }
                    _ => {}
                }
                if attempt == ATTEMPTS || !(was_not_done || request.method == "GET" && error.is_passing()) {
                    return Err(error);
                }
                self.back_off(attempt).await;
            }
        })
    }

    pub async fn back_off(&self, attempt: u32) {
        self.sleep(Duration::from_millis(100 << attempt.min(ATTEMPTS))).await;
    }

    pub fn sleep(&self, duration: Duration) -> LocalBoxFuture<'static, ()> {
        self.transport.sleep(duration)
    }

    /// The result of `work`, unless it takes longer than `limit`.
    pub async fn within<T>(&self, limit: Duration, work: impl Future<Output = T> + Unpin) -> Option<T> {
        if let Either::Left((result, _)) = select(work, self.sleep(limit)).await { Some(result) } else { None }
    }

    fn judge(&self, action: &'static str, Response { status, login, date, body, .. }: Response) -> Result<String> {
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
        Err(Error::Refused { action, status, code: code.into(), message: redact::message(&message) })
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

/// Reads an absent or hidden object as `Null`.
pub(crate) fn or_null(result: Result<Value>) -> Result<Value> {
    result.or_else(|error| if error.is_unseen() { Ok(Value::Null) } else { Err(error) })
}
