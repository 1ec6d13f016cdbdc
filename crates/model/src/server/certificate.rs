//! Rancher's `cacerts` setting, and the checksum by which agents recognise it.

use sha2::{Digest, Sha256};

use crate::{secret::holds_private_key, text::clipboard, tree};

const END: &str = "-----END CERTIFICATE-----";

/// The checksum of the setting's text. It covers the text, not the certificate inside, so every byte counts.
pub fn checksum(cacerts: &str) -> String {
    let newline = if cacerts.ends_with('\n') { "" } else { "\n" };
    hex::encode(Sha256::new().chain_update(cacerts).chain_update(newline).finalize())
}

/// The setting's text from what was pasted: the PEM itself, perhaps indented, or Rancher's JSON or YAML around it.
/// Prompts are left out. Other text around a certificate stays, since the setting may have it too.
pub fn from_pasted(pasted: &str) -> String {
    let pasted = clipboard::as_printed(pasted).replace("\r\n", "\n").replace('\r', "\n");
    let lines = pasted.trim_start_matches(clipboard::is_unseen).lines();
    // Without a last line end, the next prompt follows on the same line.
    let own = lines.filter_map(|line| match line.trim_start().strip_prefix(END) {
        Some(prompt) if clipboard::is_prompt_or_fence(prompt) => Some(END),
        _ => (line.contains("-----") || !clipboard::is_prompt_or_fence(line)).then_some(line),
    });
    let text: String = own.flat_map(|line| [line, "\n"]).collect();
    match tree::parse(&text).unwrap_or_default().field("value").as_str() {
        "" => text.trim().split('\n').map(|line| format!("{}\n", straighten(line.trim()))).collect(),
        value => value.to_owned(),
    }
}

/// A comment keeps its own spelling, on which the checksum depends.
fn straighten(line: &str) -> String {
    if line.contains("CERTIFICATE") { clipboard::as_typed(line).into() } else { line.into() }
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
        Err(format!("this holds a {}, not a certificate", crate::text::wording::quoted(other.tag())))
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
