//! The browser extension.

use anyhow::Result;
use serde_json::{Map, Value};
use xshell::Shell;

use super::{Files, VERSION};
use crate::site;

/// The extension for `browser`, around the files of the `page`.
pub fn extension(shell: &Shell, browser: &str, mut page: Files) -> Result<Files> {
    let folder = shell.current_dir().join("packaging/browser");
    let mut manifest = Map::<String, Value>::new();
    for part in ["common", browser] {
        manifest.append(&mut serde_json::from_str(&shell.read_file(folder.join(format!("manifest/{part}.json")))?)?);
    }
    // Browsers take only numbers here, so a pre-release loses its suffix.
    manifest.insert("version".into(), VERSION.split(['-', '+']).next().into());

    page.take("service-worker.js")?;
    // An extension's files are not downloaded, so its WebAssembly is not gzipped.
    let wasm = site::inflate(&page.take(site::PROGRAM)?)?;
    page.add("drover-app_bg.wasm", wasm);
    page.add("index.html", page.text("index.html")?.replace(site::PROGRAM, "drover-app_bg.wasm"));
    page.add("manifest.json", serde_json::to_vec_pretty(&manifest)?);
    Ok(page.with(Files::read(&folder.join("extension"))?))
}
