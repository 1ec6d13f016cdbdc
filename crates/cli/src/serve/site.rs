//! The page's own files, compressed, with the mark that tells it to call its own origin.

use std::path::Path;

use anyhow::{Result, ensure};
use axum::{Router, http::header, response::Html, routing::get};
use tower_http::{compression::CompressionLayer, services::ServeDir};

use crate::{files::Source, report::UsageError};

const STATIC: &str = r#"<meta name="drover-host" content="static""#;
const SERVED: &str = r#"<meta name="drover-host" content="serve""#;
/// The page's files by path, from `build.rs`. Only packaged builds have any.
const BUILT_IN: &[(&str, &[u8])] = include!(concat!(env!("OUT_DIR"), "/page.rs"));

pub fn router(folder: Option<&Path>) -> Result<Router> {
    let (index, files) = source(folder)?;
    ensure!(index.text.contains(STATIC), "{} is not Drover's page", index.name);
    let index = get(([(header::CACHE_CONTROL, "no-cache")], Html(index.text.replace(STATIC, SERVED))));
    Ok(files.route("/", index.clone()).route("/index.html", index).layer(CompressionLayer::new()))
}

/// Where the page comes from: its `index.html`, and the routes to its other files.
fn source(folder: Option<&Path>) -> Result<(Source, Router)> {
    if let Some(folder) = folder {
        return Ok((Source::read(&folder.join("index.html"))?, Router::new().fallback_service(ServeDir::new(folder))));
    }
    let advice = "this build has no page: unpack a release's drover-site archive, or run `cargo xtask site` in a \
        checkout, and give that folder as --site DIR";
    let (name, index) = BUILT_IN.iter().find(|(name, _)| *name == "index.html").ok_or(UsageError(advice.into()))?;
    let files = BUILT_IN.iter().filter(|(other, _)| other != name).fold(Router::new(), |files, &(name, content)| {
        let kind = mime_guess::from_path(name).first_or_octet_stream().to_string();
        files.route(&format!("/{name}"), get(([(header::CONTENT_TYPE, kind)], content)))
    });
    Ok((Source { name: "the built-in page".into(), text: String::from_utf8_lossy(index).into() }, files))
}
