//! A draft as it is saved to a file or kept in a browser: without the secrets that were typed into it.

use super::Draft;
use crate::{
    secret::{self, variable},
    text::yaml,
    tree::{Node, Path},
};

/// What [`Draft::to_stored`] has in place of a secret. No valid file has it, so the value is asked for again.
pub(crate) const NOT_STORED: &str = "(not stored)";

impl Draft {
    /// The file's text, fit for Git.
    pub fn to_yaml(&self) -> String {
        yaml::to_string(&self.without_secrets().0)
    }

    /// The file's text for a browser's storage.
    pub fn to_stored(&self) -> String {
        yaml::to_string(&self.with_secrets_as(NOT_STORED).0)
    }

    /// The file without its secrets. It still says where each of them belongs.
    pub fn without_secrets(&self) -> Self {
        self.with_secrets_as(variable::PLACEHOLDER)
    }

    fn with_secrets_as(&self, placeholder: &str) -> Self {
        let mut clean = self.clone();
        for section in ["clusters", "profiles"] {
            for (index, owner) in self.0.field(section).items().iter().enumerate() {
                let path = Path::of(&[section]).index(index);
                for (place, entry) in owner.field("agentEnvVars").items().iter().enumerate() {
                    let name = entry.field("name").as_str();
                    let typed = entry.field("value").as_str();
                    let value = if variable::names_proxy(name) { before_unfinished_login(typed) } else { typed };
                    let bare = variable::without_proxy_login(name, value);
                    // Only a cluster can say that its proxy needs a login.
                    let kept = if bare != value && section == "clusters" {
                        clean.set(&path.key("proxyLogin"), Node::plain("true"));
                        &bare
                    } else if variable::is_secret(name, value) {
                        placeholder
                    } else {
                        value
                    };
                    if kept != typed {
                        clean.set(&path.key("agentEnvVars").index(place).key("value"), Node::text(kept));
                    }
                }
            }
        }
        clean.0.for_each_text(&|text| {
            *text = if secret::holds_private_key(text) { "".into() } else { secret::strip(text).into() };
        });
        clean
    }
}

/// An address up to where a password is still being typed into it, as in `http://user:passw`.
fn before_unfinished_login(url: &str) -> &str {
    let authority = url.strip_prefix("http://").or_else(|| url.strip_prefix("https://"));
    match authority.filter(|rest| !rest.contains(['/', '@', '['])).and_then(|rest| rest.split_once(':')) {
        Some((_, rest)) if !rest.bytes().all(|c| c.is_ascii_digit()) => &url[..url.len() - rest.len()],
        _ => url,
    }
}
