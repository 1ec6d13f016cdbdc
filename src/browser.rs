//! What the page asks of the browser: files, the clipboard, storage and randomness.

use std::{io, time::Duration};

use drover_core::{identity::Entropy, render::File, tree::MAX_BYTES};
use gloo_file::{Blob, ObjectUrl};
use leptos::prelude::{document, set_timeout, window};
use wasm_bindgen::JsCast;
use wasm_bindgen_futures::JsFuture;

/// Offers bytes as a download.
pub fn download(name: &str, content: &[u8]) {
    let url = ObjectUrl::from(Blob::new_with_options(content, Some("application/octet-stream")));
    if let Ok(link) = document().create_element("a").map(JsCast::unchecked_into::<web_sys::HtmlAnchorElement>) {
        link.set_href(&url);
        link.set_download(name);
        link.click();
    }
    // The browser reads the address only after this returns.
    set_timeout(move || drop(url), Duration::from_secs(60));
}

/// Files as one tar archive. Zip would cost the page 20 KB, mostly for its checksum tables.
pub fn archive(files: &[File]) -> io::Result<Vec<u8>> {
    let mut archive = tar::Builder::new(Vec::new());
    for file in files {
        let mut header = tar::Header::new_gnu();
        header.set_size(file.content.len() as u64);
        header.set_mode(0o644);
        archive.append_data(&mut header, &file.name, file.content.as_bytes())?;
    }
    archive.into_inner()
}

/// The name and text of the file that was picked in `input`.
pub async fn picked_file(input: web_sys::HtmlInputElement) -> Option<(String, Result<String, String>)> {
    let file = gloo_file::File::from(input.files()?.get(0)?);
    // Otherwise picking the same file again would not count as a change.
    input.set_value("");
    let text = if file.size() > MAX_BYTES as u64 {
        Err("it is larger than the limit of 64 MiB".into())
    } else {
        gloo_file::futures::read_as_text(&file).await.map_err(|error| error.to_string())
    };
    Some((file.name(), text))
}

/// Puts text on the clipboard, and says whether that worked. Only secure origins have one.
pub async fn copy(text: &str) -> bool {
    window().is_secure_context() && JsFuture::from(window().navigator().clipboard().write_text(text)).await.is_ok()
}

/// What this tab stored, or else what any tab stored last. So two tabs never overwrite each other's work.
pub fn stored(key: &str) -> Option<String> {
    storages().find_map(|storage| storage.get_item(key).ok()?)
}

/// Stores text, and says whether the browser allowed it.
pub fn store(key: &str, text: &str) -> bool {
    storages().filter(|storage| storage.set_item(key, text).is_ok()).count() == 2
}

fn storages() -> impl Iterator<Item = web_sys::Storage> {
    [window().session_storage(), window().local_storage()].into_iter().flatten().flatten()
}

pub fn entropy() -> Option<Entropy> {
    let mut bytes = Entropy::default();
    getrandom::fill(&mut bytes).ok().map(|()| bytes)
}
