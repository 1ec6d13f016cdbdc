//! A request once read and authenticated, and the ways to answer it.

use std::io;
use std::sync::Arc;

use axum::body::{Body, Bytes};
use axum::http::header::COOKIE;
use axum::http::request::Parts;
use axum::http::{Request, StatusCode};
use axum::response::{IntoResponse, Response};
use serde_json::{Value, json};

use crate::access::{Access, User};
use crate::client::{Client, Reply};
use crate::json::Json;
use crate::rancher::Rancher;

#[derive(Clone)]
pub struct Call {
    pub rancher: Arc<Rancher>,
    pub parts: Parts,
    /// The path, less any leading `/k8s/clusters/local`.
    pub path: String,
    pub query: Vec<(String, String)>,
    pub body: Bytes,
    pub user: Option<User>,
}

pub type Answer = Result<Response, Refusal>;

/// An error in the form that Steve and Norman share.
#[derive(Debug)]
pub struct Refusal {
    pub status: u16,
    pub code: String,
    pub message: String,
    pub field: Option<&'static str>,
}

impl Call {
    pub async fn read(rancher: Arc<Rancher>, request: Request<Body>) -> io::Result<Self> {
        let (parts, body) = request.into_parts();
        let body = axum::body::to_bytes(body, 64 << 20).await.map_err(io::Error::other)?;
        let path = parts.uri.path();
        let path = path.strip_prefix("/k8s/clusters/local").unwrap_or(path).replace("%3A", ":");
        let query = form_urlencoded::parse(parts.uri.query().unwrap_or_default().as_bytes()).into_owned().collect();
        let mut call = Self { rancher, parts, path, query, body, user: None };
        let token = match call.header("authorization") {
            "" => call.cookie("R_SESS"),
            authorization => authorization.strip_prefix("Bearer "),
        };
        call.user = call.rancher.users().into_iter().find(|user| Some(&*user.token) == token).cloned();
        Ok(call)
    }

    pub fn method(&self) -> &str {
        self.parts.method.as_str()
    }

    pub fn segments(&self) -> Vec<&str> {
        self.path.split('/').filter(|segment| !segment.is_empty()).collect()
    }

    pub fn header(&self, name: &str) -> &str {
        self.parts.headers.get(name).and_then(|value| value.to_str().ok()).unwrap_or_default()
    }

    pub fn cookie(&self, name: &str) -> Option<&str> {
        let headers = self.parts.headers.get_all(COOKIE).into_iter().filter_map(|header| header.to_str().ok());
        headers
            .flat_map(|header| header.split(';'))
            .find_map(|cookie| cookie.trim().strip_prefix(name)?.strip_prefix('='))
    }

    /// A query parameter's first value, or nothing.
    pub fn parameter(&self, name: &str) -> &str {
        self.parameters(name).next().unwrap_or_default()
    }

    pub fn parameters(&self, name: &str) -> impl Iterator<Item = &str> {
        self.query.iter().filter(move |(key, _)| key == name).map(|(_, value)| value.as_str())
    }

    /// The query as it was sent, with its `?`.
    pub fn raw_query(&self) -> String {
        self.parts.uri.query().map(|query| format!("?{query}")).unwrap_or_default()
    }

    /// The body, which must be a JSON object.
    pub fn object(&self) -> Result<Value, Refusal> {
        let object = serde_json::from_slice::<serde_json::Map<_, _>>(&self.body);
        object
            .map(Value::from)
            .map_err(|error| Refusal::new(422, "InvalidBodyContent", format!("Failed to parse body: {error}")))
    }

    pub fn user(&self) -> Result<&User, Refusal> {
        self.user.as_ref().ok_or_else(|| Refusal::new(401, "", "Unauthorized 401: must authenticate"))
    }

    pub fn access(&self) -> Result<Access, Refusal> {
        Ok(Access::of(&self.rancher, self.user()?))
    }

    /// The `local` cluster with the caller's rights.
    pub fn kubernetes(&self) -> Result<Client, Refusal> {
        Ok(self.rancher.local_as(self.user()?))
    }

    /// Whether the caller has a verb on one management cluster.
    pub fn may(&self, verb: &str, id: &str) -> bool {
        self.access().is_ok_and(|access| access.grants(verb, &self.rancher.clusters.resource).cover_name("", id))
    }
}

impl Refusal {
    pub fn new(status: u16, code: &str, message: impl Into<String>) -> Self {
        Self { status, code: code.to_owned(), message: message.into(), field: None }
    }

    pub fn not_found(what: &str) -> Self {
        Self::new(404, "NotFound", format!("{what} not found"))
    }

    /// The same error as a Kubernetes `Status` object.
    pub fn status_object(&self) -> Value {
        let Self { status, code, message, .. } = self;
        json!({"kind": "Status", "apiVersion": "v1", "metadata": {}, "status": "Failure", "code": status, "reason": code, "message": message})
    }

    pub fn as_status(&self) -> Response {
        respond(self.status, &self.status_object())
    }

    pub fn as_steve(&self) -> Response {
        self.respond_with(json!({"links": {}}))
    }

    pub fn as_norman(&self) -> Response {
        self.respond_with(json!({"baseType": "error"}))
    }

    /// Answers with the fields that all errors have, beside those of one API.
    fn respond_with(&self, mut body: Value) -> Response {
        // The authentication filter has an error type of its own, with the status as a string and no code.
        if self.status == 401 && self.code.is_empty() {
            return respond(401, &json!({"type": "error", "status": "401", "message": self.message}));
        }
        body["type"] = "error".into();
        body["status"] = self.status.into();
        body["code"] = self.code.as_str().into();
        body["message"] = self.message.as_str().into();
        body.put("fieldName", self.field.into());
        respond(self.status, &body)
    }
}

impl IntoResponse for Refusal {
    fn into_response(self) -> Response {
        self.respond_with(json!({}))
    }
}

impl From<anyhow::Error> for Refusal {
    fn from(error: anyhow::Error) -> Self {
        Self::new(500, "ServerError", format!("{error:#}"))
    }
}

/// Takes Kubernetes' answer, or passes its error on.
pub fn accepted(reply: Reply) -> Result<Value, Refusal> {
    match reply.status {
        200..300 => Ok(reply.body),
        status => {
            let code = Some(reply.body.text("reason")).filter(|reason| !reason.is_empty()).unwrap_or("ServerError");
            Err(Refusal::new(status, code, reply.body.text("message")))
        }
    }
}

pub fn respond(status: u16, body: &Value) -> Response {
    (StatusCode::from_u16(status).unwrap_or(StatusCode::INTERNAL_SERVER_ERROR), axum::Json(body)).into_response()
}

pub fn ok(body: &Value) -> Answer {
    Ok(respond(200, body))
}

/// A whole collection, in the form that Steve and Norman share.
pub fn collection(resource_type: &str, items: Vec<Value>) -> Value {
    let mut collection = json!({"type": "collection", "resourceType": resource_type, "links": {}, "actions": {}});
    collection["data"] = items.into();
    collection
}
