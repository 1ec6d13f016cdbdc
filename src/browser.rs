//! What the page asks of the browser: files, the clipboard, storage, locks and randomness.

use std::time::Duration;

use drover_model::{file::identity::Entropy, tree::MAX_BYTES};
use futures::{
    FutureExt,
    channel::oneshot,
    future::{self, Either},
};
use gloo_file::{Blob, ObjectUrl};
use leptos::prelude::{WindowListenerHandle, document, window, window_event_listener};
use wasm_bindgen::prelude::*;
use wasm_bindgen_futures::{JsFuture, future_to_promise};
use web_sys::js_sys::{Date, JSON, Promise};

use crate::ui::{Function, set_timeout};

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

/// Until the result is removed, the browser asks before it leaves the page whenever `is_needed`.
pub fn ask_before_unload(is_needed: Function<(), bool>) -> WindowListenerHandle {
    window_event_listener(leptos::ev::beforeunload, move |event| {
        if is_needed.call(()) {
            event.prevent_default();
        }
    })
}

/// What this tab stored, or else what any tab stored last. So two tabs never overwrite each other's work.
pub fn stored(key: &str) -> Option<String> {
    storages().find_map(|storage| storage.get_item(key).ok()?)
}

/// Stores text, and says whether the browser allowed it.
pub fn store(key: &str, text: &str) -> bool {
    storages().filter(|storage| storage.set_item(key, text).is_ok()).count() == 2
}

/// Stores text for every tab, or with `None` removes it, and says whether the browser allowed that.
pub fn share(key: &str, text: Option<&str>) -> bool {
    let Ok(Some(storage)) = window().local_storage() else { return false };
    text.map_or_else(|| storage.remove_item(key), |text| storage.set_item(key, text)).is_ok()
}

/// What [`share`] has stored under `key`.
pub fn shared(key: &str) -> Option<String> {
    window().local_storage().ok()??.get_item(key).ok()?
}

/// What [`share`] has stored under keys that start with `prefix`, each with the rest of its key.
pub fn shared_under(prefix: &str) -> Vec<(String, String)> {
    let Ok(Some(storage)) = window().local_storage() else { return Vec::new() };
    let entry = |index| {
        let key = storage.key(index).ok()??;
        Some((key.strip_prefix(prefix)?.into(), storage.get_item(&key).ok()??))
    };
    (0..storage.length().unwrap_or(0)).filter_map(entry).collect()
}

/// Milliseconds since 1970.
pub fn now() -> u64 {
    Date::now() as u64
}

/// A time from [`now`], as the user's language writes it.
pub fn date(time: u64) -> String {
    Date::new(&(time as f64).into()).to_locale_string("default", &JsValue::UNDEFINED).into()
}

fn storages() -> impl Iterator<Item = web_sys::Storage> {
    [window().session_storage(), window().local_storage()].into_iter().flatten().flatten()
}

pub fn entropy() -> Option<Entropy> {
    let mut bytes = Entropy::default();
    getrandom::fill(&mut bytes).ok().map(|()| bytes)
}

#[wasm_bindgen]
extern "C" {
    #[wasm_bindgen(catch, js_namespace = ["navigator", "locks"], js_name = request)]
    fn request_lock(name: &str, options: &JsValue, on_answer: &JsValue) -> Result<Promise, JsValue>;
}

/// A lock among all tabs of this origin. It is held until this is dropped, or the tab is closed.
pub struct TabLock(#[expect(dead_code, reason = "dropping it releases the lock")] oneshot::Sender<()>);

/// Takes the lock of this name, or gives `None` at once if another tab has it.
pub async fn try_lock(name: &str) -> Result<Option<TabLock>, JsValue> {
    let (answer, answered) = oneshot::channel();
    let on_answer = Closure::once_into_js(move |lock: JsValue| {
        let (holder, released) = oneshot::channel();
        _ = answer.send((!lock.is_null()).then(|| TabLock(holder)));
        future_to_promise(released.map(|_| Ok(JsValue::UNDEFINED)))
    });
    let request = JsFuture::from(request_lock(name, &JSON::parse(r#"{"ifAvailable": true}"#)?, &on_answer)?);
    match future::select(answered, request).await {
        Either::Left((lock, _)) => Ok(lock.ok().flatten()),
        Either::Right((ended, _)) => ended.map(|_| None),
    }
}
