//! The page's own files, compressed, with the mark that tells it to call its own origin.

use std::path::Path;

use anyhow::{Result, ensure};
use axum::{Router, http::header, response::Html, routing::get};
use tower_http::{compression::CompressionLayer, services::ServeDir};

use crate::{files::Source, report::WrongCall};

const STATIC: &str = r#"<meta name="drover-host" content="static""#;
const SERVED: &str = r#"<meta name="drover-host" content="serve""#;

pub fn router(folder: Option<&Path>) -> Result<Router> {
    let (index, files) = source(folder)?;
    ensure!(index.text.contains(STATIC), "{} is not Drover's page", index.name);
    let index = get(([(header::CACHE_CONTROL, "no-cache")], Html(index.text.replace(STATIC, SERVED))));
    Ok(files.route("/", index.clone()).route("/index.html", index).layer(CompressionLayer::new()))
}

/// Where the page comes from: its `index.html`, and the routes to its other files.
fn source(folder: Option<&Path>) -> Result<(Source, Router)> {
    let advice = "there is no page to serve: build it with `cargo xtask site`, and give its folder as --site dist";
    let folder = folder.ok_or_else(|| WrongCall(advice.into()))?;
    Ok((Source::read(&folder.join("index.html"))?, Router::new().fallback_service(ServeDir::new(folder))))
}
