//! Keeps other users of this machine out.
//!
//! A one-time key buys a session of two halves. Browsers send a cookie to every port of a host, so another user's
//! server could get that half. The other, the proof, is kept by the tab under this port's origin and sent as a
//! header; a script could read that one, but not the cookie. Either is useless alone, and both end with the process.

use std::sync::{Arc, Mutex};

use anyhow::Result;
use axum::{
    extract::State,
    http::{HeaderMap, StatusCode, header},
    response::{IntoResponse, Response},
};
use drover_model::file::identity;
use drover_ops::SESSION_PROOF;
use subtle::ConstantTimeEq;

use super::{Server, refusal};
use crate::report;

pub struct Session {
    key: Mutex<Option<String>>,
    /// `name=value`. The name has the port, so that two servers do not overwrite each other's.
    cookie: String,
    proof: String,
}

impl Session {
    pub fn new(port: u16) -> Result<Self> {
        Ok(Self { key: Mutex::new(None), cookie: format!("drover-{port}={}", random()?), proof: random()? })
    }

    /// Makes the one key that is valid from now on.
    pub fn new_key(&self) -> Result<String> {
        Ok(self.key.lock().expect("nothing panics with the key in hand").insert(random()?).clone())
    }

    /// Whether a request has both halves. A WebSocket can carry the proof only as its protocol.
    pub fn admits(&self, headers: &HeaderMap) -> bool {
        let cookies = headers.get_all(header::COOKIE).iter().flat_map(|line| line.as_bytes().split(|c| *c == b';'));
        let proof = headers.get(SESSION_PROOF).or(headers.get(header::SEC_WEBSOCKET_PROTOCOL));
        proof.is_some_and(|proof| is_same(proof.as_bytes(), &self.proof))
            && cookies.into_iter().any(|cookie| is_same(cookie.trim_ascii(), &self.cookie))
    }

    fn spend(&self, offered: &str) -> bool {
        let mut key = self.key.lock().expect("nothing panics with the key in hand");
        key.take_if(|key| is_same(offered.as_bytes(), key)).is_some()
    }
}

/// Exchanges the key in the body for the session.
pub async fn open(State(server): State<Arc<Server>>, key: String) -> Response {
    let Session { cookie, proof, .. } = &server.session;
    if !server.session.spend(&key) {
        return refusal(StatusCode::FORBIDDEN, "this link has been used");
    }
    report::say("a browser has connected; for another tab, open this link");
    server.print_link().unwrap_or_else(|error| report::say(format_args!("error: {error}")));
    let cookie = format!("{cookie}; Path=/; HttpOnly; SameSite=Strict");
    ([(header::SET_COOKIE, cookie), (header::CACHE_CONTROL, "no-store".into())], proof.clone()).into_response()
}

fn is_same(offered: &[u8], secret: &str) -> bool {
    offered.ct_eq(secret.as_bytes()).into()
}

fn random() -> Result<String> {
    Ok(identity::new_token(&crate::init::entropy()?))
}
