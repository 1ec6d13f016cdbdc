//! Cluster ids and registration tokens: their shapes, and how Drover chooses them before Rancher has.

use sha2::{Digest, Sha256};

use super::{Cluster, Route};
use crate::{
    kubernetes::names::is_lower_alphanumeric,
    secret::TOKEN_ALPHABET,
    text::wording::quoted,
    version::{Capability, Version},
};

const ID_ALPHABET: &[u8] = b"abcdefghijklmnopqrstuvwxyz0123456789";
pub(crate) const TOKEN_LENGTH: usize = 54;

/// Random bytes from the operating system or the browser.
pub type Entropy = [u8; 32];

/// A new id for a cluster on `route`. It has a character that Rancher's own ids never have, so it cannot equal one.
pub fn new_id(route: Route, entropy: &Entropy) -> String {
    let (prefix, length) = if route == Route::Custom { ("c-m-", 8) } else { ("c-", 5) };
    let mut letters = letters(entropy, ID_ALPHABET);
    loop {
        let id: String = prefix.chars().chain(letters.by_ref().take(length)).collect();
        if is_chosen_id(&id) {
            return id;
        }
    }
}

/// A new registration token, shaped like Rancher's.
pub fn new_token(entropy: &Entropy) -> String {
    letters(entropy, TOKEN_ALPHABET).take(TOKEN_LENGTH).collect()
}

/// The cluster's id, or else one that follows from its name, so that applying its objects twice makes one cluster.
pub fn id_of(cluster: &Cluster, server_url: &str) -> String {
    let derived = || new_id(cluster.route(), &Sha256::digest(format!("{server_url} {}", cluster.name)).into());
    cluster.id.clone().unwrap_or_else(derived)
}

/// Whether `id` belongs to a cluster that was made as a management cluster.
pub fn is_management_id(id: &str) -> bool {
    id == "local" || has_shape(id, "c-", 5)
}

/// Whether `id` has a character that only the ids from [`new_id`] have.
pub fn is_chosen_id(id: &str) -> bool {
    id.rsplit_once('-').is_some_and(|(_, suffix)| !suffix.bytes().all(|c| TOKEN_ALPHABET.contains(&c)))
}

/// What to say when the id that follows from a cluster's name is also that of `other`.
pub fn clash(other: &Cluster) -> String {
    format!("Rancher-side objects would give this cluster the id of {}; set an `id` on both", quoted(&other.name))
}

/// Checks that `id` has the shape of one for `route`.
///
/// # Errors
/// The shape that it should have.
pub fn check_id(id: &str, route: Route) -> Result<(), String> {
    match route {
        _ if has_shape(id, "c-m-", 8) => Ok(()),
        Route::Custom => Err(format!("{} is not a custom cluster's id, such as c-m-7xk2p4bd", quoted(id))),
        _ if is_management_id(id) => Ok(()),
        _ => Err(format!("{} is not an id such as c-7xk2p or c-m-7xk2p4bd", quoted(id))),
    }
}

/// Checks that Rancher would hand this cluster a registry login.
///
/// # Errors
/// Why it would not.
pub fn takes_registry_login(cluster: &Cluster, version: &Version) -> Result<(), String> {
    if cluster.route() == Route::Custom || cluster.id.as_deref().is_some_and(|id| !is_management_id(id)) {
        return Err(
            "Rancher gives pull secrets only to imported and registered clusters with an id like c-xxxxx".into()
        );
    }
    version.require(Capability::PullSecrets)
}

fn has_shape(id: &str, prefix: &str, length: usize) -> bool {
    id.strip_prefix(prefix)
        .is_some_and(|rest| rest.len() == length && rest.as_bytes().iter().all(is_lower_alphanumeric))
}

/// An endless run of evenly distributed characters.
fn letters(entropy: &Entropy, alphabet: &'static [u8]) -> impl Iterator<Item = char> {
    let seed = Sha256::new().chain_update(entropy).chain_update(alphabet);
    let bytes = (0_u32..).flat_map(move |block| seed.clone().chain_update(block.to_be_bytes()).finalize());
    let unbiased = 256 - 256 % alphabet.len();
    bytes.map(usize::from).filter(move |byte| *byte < unbiased).map(|byte| alphabet[byte % alphabet.len()].into())
}
