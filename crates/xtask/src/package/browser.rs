//! The browser extension.

use anyhow::Result;
use serde_json::{Map, Value};
use xshell::Shell;

use super::{Files, VERSION};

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
    page.add("manifest.json", serde_json::to_vec_pretty(&manifest)?);
    Ok(page.with(Files::read(&folder.join("extension"))?))
}
