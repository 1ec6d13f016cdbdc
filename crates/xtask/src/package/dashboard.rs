//! The Rancher UI extension: the plugin's files, a chart repository, and the catalog image's build context.

use anyhow::Result;
use serde_json::json;
use xshell::{Shell, cmd};

use super::{Files, Release, VERSION, files::sha256};

/// The Service that Rancher makes for a catalog image called `ui-extension-drover`.
const CATALOG_URL: &str = "http://ui-extension-drover-svc.cattle-ui-plugin-system:8080";

/// What Rancher downloads from a `UIPlugin`'s endpoint.
pub fn plugin(shell: &Shell, site: &Files, embedded: Files) -> Result<Files> {
    let mut files = embedded.with(source(shell, "plugin")?);
    let entry = files.take("entry.js")?;
    files.add(format!("drover-{VERSION}.umd.min.js"), entry);
    files.add("icon.svg", site.get("icon.svg")?);
    let wasm = site.get(crate::site::PROGRAM)?;
    let program = format!("drover-{}.bin", &sha256(wasm)[..16]);
    files.add("package.json", json!({"name": "drover", "version": VERSION, "program": program}).to_string());
    files.add(program, wasm);

    let mut endpoint = Files::default();
    endpoint.add("files.txt", files.iter().map(|(name, _)| format!("plugin/{name}\n")).collect::<String>());
    endpoint.add_folder("plugin/", files);
    Ok(endpoint)
}

/// A chart repository for any static host.
pub fn repository(shell: &Shell, release: &Release, plugin: &Files) -> Result<Files> {
    repository_at(shell, release, plugin, release.charts_url.as_deref())
}

/// The same repository, to be served from inside the cluster.
pub fn catalog(shell: &Shell, release: &Release, plugin: &Files) -> Result<Files> {
    let mut context = source(shell, "catalog")?;
    context.add_folder("www/", repository_at(shell, release, plugin, Some(CATALOG_URL))?);
    Ok(context)
}

fn repository_at(shell: &Shell, release: &Release, plugin: &Files, url: Option<&str>) -> Result<Files> {
    let folder = format!("extensions/drover/{VERSION}");
    let chart = chart(shell, url.map(|url| format!("{url}/{folder}")))?;
    let mut files = Files::default();
    files.add(format!("assets/drover-{VERSION}.tgz"), chart.tar_gz("drover", release.time.0)?);
    files.add("index.yaml", index(shell, release, &files)?);
    files.add_folder(&format!("{folder}/"), plugin.clone());
    Ok(files)
}

fn chart(shell: &Shell, endpoint: Option<String>) -> Result<Files> {
    let mut chart = source(shell, "chart")?;
    let mut description = chart.text("Chart.yaml")?.replace(": 0.0.0\n", &format!(": {VERSION}\n"));
    if let Some(endpoint) = endpoint {
        description += &format!("icon: {}\n", json!(format!("{endpoint}/plugin/icon.svg")));
        let values = chart.text("values.yaml")?.replace("endpoint: \"\"", &format!("endpoint: {}", json!(endpoint)));
        chart.add("values.yaml", values);
    }
    chart.add("Chart.yaml", description);
    Ok(chart)
}

/// Helm's own index, with the commit's time in place of the clock's.
fn index(shell: &Shell, release: &Release, charts: &Files) -> Result<String> {
    let temporary = shell.create_temp_dir()?;
    let folder = temporary.path();
    charts.write(shell, folder)?;
    cmd!(shell, "helm repo index {folder}").quiet().run()?;
    let dated = |line: &str| match line.split_once(": ") {
        Some((key, _)) if ["created", "generated"].contains(&key.trim()) => format!("{key}: \"{}\"\n", release.time.1),
        _ => format!("{line}\n"),
    };
    Ok(shell.read_file(folder.join("index.yaml"))?.lines().map(dated).collect())
}

fn source(shell: &Shell, part: &str) -> Result<Files> {
    Files::read(&shell.current_dir().join("packaging/dashboard").join(part))
}
