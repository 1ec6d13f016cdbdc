//! What can go wrong, in words that say what to do. No error holds a token, a password or a request's address.

use std::sync::Arc;

use drover_model::rancher::Malformed;

/// Why a call to Rancher failed. Each message is complete without its source.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum Error {
    /// The login has expired, or never was valid. It holds the way to a new one.
    #[error("you are not logged in to Rancher, or your login has expired; {0}")]
    LoginExpired(&'static str),
    /// No answer came. A write may still have been carried out.
    #[error("cannot reach Rancher: {0}")]
    Unreachable(String, #[source] Option<Cause>),
    /// The address, the certificate or the server cannot work, however often it is tried.
    #[error("{0}")]
    Unusable(String),
    /// Rancher answered with an error.
    #[error("cannot {action}: Rancher answered {status}{}{}", reason(.message), advice(*.status, .message))]
    Refused {
        /// What was tried, such as `change the cluster`.
        action: &'static str,
        /// The HTTP status.
        status: u16,
        /// Rancher's or Kubernetes' word for the cause, such as `NotUnique`.
        code: String,
        /// Rancher's explanation.
        message: String,
    },
    /// The answer is not what Rancher would send.
    #[error("cannot {0}: the answer is not JSON; is this Rancher's address?")]
    NotJson(&'static str, #[source] Cause),
    /// One of a cluster's objects cannot be read.
    #[error("{0}")]
    Malformed(#[from] Malformed),
    /// A library has failed in a way that no retry can fix. It holds the whole message.
    #[error("{0}")]
    Library(String, #[source] Cause),
    /// Rancher accepted a request, but the result is not what was asked for, or did not come in time.
    #[error("{0}")]
    Unfinished(String),
}

/// A library's error, kept as the source of one of Drover's.
#[derive(Clone, Debug, thiserror::Error)]
#[error(transparent)]
pub struct Cause(Arc<dyn std::error::Error + Send + Sync>);

impl Cause {
    /// Keeps `error`.
    pub fn new(error: impl std::error::Error + Send + Sync + 'static) -> Self {
        Self(Arc::new(error))
    }
}

impl PartialEq for Cause {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

impl Error {
    /// Whether the object is absent, or hidden from this user.
    pub fn is_unseen(&self) -> bool {
        matches!(self.status(), 403 | 404)
    }

    /// Whether trying again later may help.
    pub fn is_transient(&self) -> bool {
        matches!(self, Self::Unreachable(..)) || matches!(self.status(), 408 | 429 | 500..)
    }

    /// Whether Rancher could not pass a call on to a cluster.
    pub(crate) fn lacks_tunnel(&self) -> bool {
        matches!(self, Self::Refused { message, .. } if is_about_tunnel(message))
    }

    /// Whether the user lacks the right. Steve answers a bare 404 for a type of which the user may see no object.
    pub fn is_forbidden(&self) -> bool {
        self.status() == 403 || self.status() == 404 && self.has_code("")
    }

    /// Whether a write that failed so may have been carried out all the same.
    pub fn may_have_arrived(&self) -> bool {
        self.is_transient() && self.status() != 429 || matches!(self, Self::NotJson(..) | Self::Malformed(_))
    }

    /// Whether the object does not exist.
    pub fn is_not_found(&self) -> bool {
        self.status() == 404
    }

    /// Whether something else wrote the object first, so that the write may succeed once it is read again.
    pub fn is_conflict(&self) -> bool {
        self.status() == 409 && !self.is_name_taken()
    }

    /// Whether Kubernetes refused a patch. A failed test in it gets this answer too.
    pub fn is_invalid(&self) -> bool {
        self.status() == 422
    }

    /// Whether a creation was refused because something has the name already.
    pub fn is_name_taken(&self) -> bool {
        let says_so = matches!(self, Self::Refused { message, .. } if message.contains("cluster already exists"));
        says_so || self.has_code("AlreadyExists") || self.has_code("NotUnique")
    }

    /// Whether the user must log in again.
    pub fn is_login_expired(&self) -> bool {
        matches!(self, Self::LoginExpired(_))
    }

    pub(crate) fn unreachable(why: impl Into<String>) -> Self {
        Self::Unreachable(why.into(), None)
    }

    pub(crate) fn status(&self) -> u16 {
        if let Self::Refused { status, .. } = self { *status } else { 0 }
    }

    pub(crate) fn has_code(&self, wanted: &str) -> bool {
        matches!(self, Self::Refused { code, .. } if code == wanted)
    }
}

fn reason(message: &str) -> String {
    if message.is_empty() { String::new() } else { format!(" ({message})") }
}

fn is_about_tunnel(message: &str) -> bool {
    ["cluster agent disconnected", "cluster not provisioned"].iter().any(|words| message.contains(words))
}

fn advice(status: u16, message: &str) -> &'static str {
    match status {
        _ if is_about_tunnel(message) => "; it has no tunnel to the cluster",
        300..=399 => "; use the address that it redirects to",
        401 | 403 => "; ask an administrator for the right, or for ownership of the cluster",
        404 => "; it may be gone, or hidden from you",
        409 => "; something else is writing too, so try again",
        408 | 429 | 500.. => "; Rancher is overloaded or unavailable, so try again later",
        _ => "",
    }
}
