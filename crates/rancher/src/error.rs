//! What can go wrong, in words that say what to do. No error holds a token, a password or a request's address.

use drover_core::plan::Conflict;

/// Why a call to Rancher failed.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum Error {
    /// The browser would not let this page call another origin.
    #[error(
        "the browser blocked this page from calling Rancher, which allows no other site to; run `drover serve` and \
         use the page that it gives you"
    )]
    Blocked,
    /// The login has expired, or never was valid. It holds the way to a new one.
    #[error("you are not logged in to Rancher, or your login has expired; {0}")]
    LoginExpired(&'static str),
    /// No answer came. A write may still have been carried out.
    #[error("cannot reach Rancher: {0}")]
    Unreachable(String),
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
    /// Someone else changed the same settings. Go on with [`Conflict::resolve`].
    #[error("{0}")]
    Conflict(Box<Conflict>),
    /// Clusters were created, and others have their names. It holds each such name with the ids.
    #[error(
        "another run created clusters of the same names at the same moment, so Rancher now has several: {}; keep one of \
         each, and remove the others with `drover detach ID`",
        .0.join(", ")
    )]
    Duplicates(Vec<String>),
    /// Rancher accepted a request, but the result is not what was asked for, or did not come in time.
    #[error("{0}")]
    Unfinished(String),
}

impl Error {
    /// Whether the object is absent, or hidden from this user.
    pub fn is_unseen(&self) -> bool {
        matches!(self.status(), 403 | 404)
    }

    /// Whether trying again later may help.
    pub fn is_passing(&self) -> bool {
        matches!(self, Self::Unreachable(_)) || matches!(self.status(), 408 | 429 | 500..)
    }

    /// Whether Rancher could not pass a call on to a cluster.
    pub(crate) fn lacks_tunnel(&self) -> bool {
        matches!(self, Self::Refused { message, .. } if is_about_tunnel(message))
    }

    /// Whether the user lacks the right. Steve answers a bare 404 for a type of which the user may see no object.
    pub(crate) fn is_forbidden(&self) -> bool {
        self.status() == 403 || self.status() == 404 && self.has_code("")
    }

    pub(crate) fn not_json(action: &str) -> Self {
        Self::Unusable(format!("cannot {action}: the answer is not JSON; is this Rancher's address?"))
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
        408 | 429 | 500.. => "; it is busy or unwell, so try again later",
        _ => "",
    }
}
