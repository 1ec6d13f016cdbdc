//! The shapes that Kubernetes and Rancher require of names. Each check returns a message that says how to fix it.

use std::collections::BTreeMap;

use crate::{
    text::wording::quoted,
    tree::{Path, Problems},
};

const LABEL_LENGTH: usize = 63;
const SUBDOMAIN_LENGTH: usize = 253;

/// An RFC 1123 label: the name of a cluster or a namespace.
///
/// # Errors
/// Why it is not one.
pub fn dns_label(name: &str) -> Result<(), String> {
    length(name, LABEL_LENGTH)?;
    shape(name, is_dns_part(name), "lower-case letters, digits and `-`")
}

/// An RFC 1123 subdomain: the name of most objects.
///
/// # Errors
/// Why it is not one.
pub fn dns_subdomain(name: &str) -> Result<(), String> {
    length(name, SUBDOMAIN_LENGTH)?;
    shape(name, name.split('.').all(is_dns_part), "lower-case letters, digits, `-` and `.`")
}

/// A qualified name: the key of a label, an annotation or a taint.
///
/// # Errors
/// Why it is not one.
pub(crate) fn label_key(key: &str) -> Result<(), String> {
    let name = match key.split_once('/') {
        Some((prefix, name)) => dns_subdomain(prefix).map(|()| name).map_err(|why| format!("before the `/`: {why}"))?,
        None => key,
    };
    length(name, LABEL_LENGTH)?;
    label_value(name)
}

/// The value of a label or a taint, which may be empty.
///
/// # Errors
/// Why it is not one.
pub fn label_value(value: &str) -> Result<(), String> {
    if value.is_empty() {
        return Ok(());
    }
    length(value, LABEL_LENGTH)?;
    let is_valid = is_word(value, |c| c.is_ascii_alphanumeric(), b"-_.");
    shape(value, is_valid, "letters, digits, `-`, `_` and `.`")
}

/// A registry host, with any port and path.
///
/// # Errors
/// Why no image name could start with it.
pub fn registry(url: &str) -> Result<(), String> {
    let (host, path) = url.trim_end_matches('/').split_once('/').unwrap_or((url.trim_end_matches('/'), "a"));
    let (host, port) = host.rsplit_once(':').filter(|_| !host.ends_with(']')).unwrap_or((host, "443"));
    let is_host = host.starts_with('[') || dns_subdomain(&host.to_ascii_lowercase()).is_ok();
    let is_path = path.split('/').all(|part| is_word(part, is_lower_alphanumeric, b"-_."));
    match url.split_once("://") {
        _ if url.is_empty() => Err("required: a registry such as mirror.example.com:5000/docker.io".into()),
        _ if url.contains('@') => Err("must not hold a login; that goes in the secrets".into()),
        Some((_, rest)) => Err(format!("an image name has no scheme; write {}", quoted(rest))),
        None if is_host && is_path && port.parse::<u16>().is_ok() => Ok(()),
        None => Err(format!("{} is not a registry such as mirror.example.com:5000/docker.io", quoted(url))),
    }
}

/// Checks that `name` has only the characters of an image's name.
pub(crate) fn image(name: &str) -> Result<(), String> {
    let is_name = name.bytes().all(|c| c.is_ascii_alphanumeric() || b"./_-:@[]".contains(&c)) && !name.contains("://");
    if is_name { Ok(()) } else { Err("not an image name such as rancher/rancher-agent:v2.13.8".into()) }
}

/// Checks the keys and values of labels.
pub(crate) fn labels(labels: &BTreeMap<String, String>, path: &Path, problems: &mut Problems) {
    for (key, value) in labels {
        problems.check(path.key(key), label_key(key).and_then(|()| label_value(value)));
    }
}

/// Checks the keys and the total size of annotations.
pub(crate) fn annotations(annotations: &BTreeMap<String, String>, path: &Path, problems: &mut Problems) {
    for key in annotations.keys() {
        problems.check(path.key(key), label_key(&key.to_ascii_lowercase()));
    }
    if annotations.iter().map(|(key, value)| key.len() + value.len()).sum::<usize>() > 256 << 10 {
        problems.error(path.clone(), "Kubernetes allows at most 256 KiB of annotations");
    }
}

fn length(name: &str, most: usize) -> Result<(), String> {
    match name.len() {
        0 => Err("required".into()),
        length if length > most => Err(format!("has {length} characters; at most {most} are allowed")),
        _ => Ok(()),
    }
}

fn shape(name: &str, is_valid: bool, allowed: &str) -> Result<(), String> {
    let message = || format!("{} may hold only {allowed}, and must start and end with a letter or digit", quoted(name));
    if is_valid { Ok(()) } else { Err(message()) }
}

fn is_dns_part(part: &str) -> bool {
    is_word(part, is_lower_alphanumeric, b"-")
}

/// Whether a byte is a lower-case letter or a digit.
pub fn is_lower_alphanumeric(c: &u8) -> bool {
    c.is_ascii_lowercase() || c.is_ascii_digit()
}

fn is_word(word: &str, is_edge: fn(&u8) -> bool, inner: &[u8]) -> bool {
    let bytes = word.as_bytes();
    bytes.first().is_some_and(is_edge)
        && bytes.last().is_some_and(is_edge)
        && bytes.iter().all(|c| is_edge(c) || inner.contains(c))
}
