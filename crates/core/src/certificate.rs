//! Rancher's `cacerts` setting, and the checksum by which agents recognise it.

use sha2::{Digest, Sha256};

use crate::tree;

/// The checksum of the setting's text. It covers the text, not the certificate inside, so every byte counts.
pub fn checksum(cacerts: &str) -> String {
    let newline = if cacerts.ends_with('\n') { "" } else { "\n" };
    hex::encode(Sha256::new().chain_update(cacerts).chain_update(newline).finalize())
}

/// The setting's text from what was pasted: the PEM itself, perhaps indented, or Rancher's JSON or YAML around it.
pub fn from_pasted(pasted: &str) -> String {
    let setting = tree::parse(pasted).unwrap_or_default();
    match setting.field("value").as_str() {
        "" => {
            pasted.trim().replace("\r\n", "\n").split(['\n', '\r']).map(|line| format!("{}\n", line.trim())).collect()
        }
        value => value.to_owned(),
    }
}

/// Whether the text holds a private key, which must be neither kept nor shown.
pub fn holds_private_key(text: &str) -> bool {
    text.contains("PRIVATE KEY-----")
}

/// Checks that the text is one or more whole certificates.
///
/// # Errors
/// What is wrong with it.
pub fn check(cacerts: &str) -> Result<(), String> {
    if holds_private_key(cacerts) {
        return Err("this holds a private key; give only the certificates".into());
    }
    let blocks = pem::parse_many(cacerts).map_err(|error| format!("not a valid PEM certificate: {error}"))?;
    let is_on_own_line = |line: &str| !line.contains("-----BEGIN") || line.trim_end() == "-----BEGIN CERTIFICATE-----";
    if blocks.is_empty() || blocks.len() != cacerts.matches("-----BEGIN").count() {
        Err("give each certificate whole, from -----BEGIN CERTIFICATE----- to -----END CERTIFICATE-----".into())
    } else if let Some(other) = blocks.iter().find(|block| block.tag() != "CERTIFICATE") {
        Err(format!("this holds a {}, not a certificate", crate::problem::quoted(other.tag())))
    } else if !cacerts.lines().all(is_on_own_line) {
        Err("its line breaks or indentation changed, and with them the checksum; in YAML, write `cacerts: |`".into())
    } else if !blocks.iter().all(|block| is_whole(block.contents())) {
        Err("a certificate is damaged or a line of it is missing; copy it again".into())
    } else {
        Ok(())
    }
}

/// A certificate is one DER sequence, which opens with its own length.
fn is_whole(der: &[u8]) -> bool {
    match der {
        [0x30, 0x81, length, rest @ ..] => rest.len() == usize::from(*length),
        [0x30, 0x82, high, low, rest @ ..] => rest.len() == usize::from(u16::from_be_bytes([*high, *low])),
        _ => false,
    }
}
