//! The one type that holds a secret, and the one rule that says what is a secret.
//!
//! A secret is known by its name ([`names_secret`]) or by its form: a password in a URL, one of Rancher's tokens, or a
//! private key. Diffs, exports, records, reports and storage all ask this module, and nothing else is ever hidden.

pub mod variable;

mod log;
mod login;
mod name;
mod text;

use std::fmt;

pub use log::scrub;
pub use login::{Login, login_in_proxy};
pub use name::names_secret;
use serde::Deserialize;
pub(crate) use text::{IMPORT_PATH, TOKEN_ALPHABET, holds_private_key};
pub use text::{could_be, mask, mask_message, shortened, strip};

/// What stands in for a secret.
pub const MASK: &str = "••••••••";

/// A value that is, or may hold, a secret. It can be neither displayed nor serialized.
#[derive(Clone, Default, PartialEq, Eq, Deserialize)]
#[serde(transparent)]
pub struct Secret<T = String>(T);

impl<T> Secret<T> {
    /// Wraps a value.
    pub fn new(value: T) -> Self {
        Self(value)
    }

    /// The value itself, to send it where it is meant to go or to compare it.
    pub fn expose(&self) -> &T {
        &self.0
    }
}

impl From<String> for Secret {
    fn from(text: String) -> Self {
        Self(text)
    }
}

impl From<&str> for Secret {
    fn from(text: &str) -> Self {
        Self(text.into())
    }
}

impl<T> fmt::Debug for Secret<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(MASK)
    }
}
