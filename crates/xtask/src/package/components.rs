//! The crates that go into a package, as a CycloneDX bill of materials and as their licence texts.

use std::{
    collections::{BTreeMap, BTreeSet},
    path::PathBuf,
};

use anyhow::{Context, Result};
use serde::Deserialize;
use serde_json::json;
use xshell::{Shell, cmd};

use super::{Files, VERSION};

pub struct Components(Vec<Crate>);

#[derive(Deserialize)]
struct Crate {
    name: String,
    version: String,
    license: Option<String>,
    /// The workspace's own crates have none.
    source: Option<String>,
    manifest_path: PathBuf,
}

impl Components {
    /// What each package needs on its target. `Cargo.lock` would also list the tests' crates and other systems'.
    pub fn of(shell: &Shell, builds: &[(&str, &str)]) -> Result<Self> {
        let mut used = BTreeSet::new();
        for (package, target) in builds {
            let tree = cmd!(shell, "cargo tree --locked -p {package} --target {target} --edges normal --prefix none");
            used.extend(tree.read()?.lines().map(|line| line.split(' ').take(2).collect::<Vec<_>>().join(" ")));
        }
        let mut crates = third_party(shell)?;
        crates.retain(|found| used.contains(&format!("{} v{}", found.name, found.version)));
        Ok(Self(crates))
    }

    pub fn bill_of_materials(&self, product: &str) -> Result<Vec<u8>> {
        let component = |Crate { name, version, license, .. }: &Crate| {
            // Older crates write a choice of licences with a slash, which SPDX does not allow.
            let licences: Vec<_> =
                license.iter().map(|text| json!({"expression": text.replace('/', " OR ")})).collect();
            let purl = format!("pkg:cargo/{name}@{}", version.replace('+', "%2B"));
            json!({"type": "library", "name": name, "version": version, "purl": purl, "licenses": licences})
        };
        let licences = json!([{"expression": env!("CARGO_PKG_LICENSE")}]);
        Ok(serde_json::to_vec_pretty(&json!({
            "bomFormat": "CycloneDX",
            "specVersion": "1.5",
            "version": 1,
            "metadata": {"component": {"type": "application", "name": product, "version": VERSION, "licenses": licences}},
            "components": self.0.iter().map(component).collect::<Vec<_>>(),
        }))?)
    }

    /// Drover's licence, and each text that its crates ask to have passed on, once.
    pub fn notices(&self, shell: &Shell) -> Result<Files> {
        let mut users = BTreeMap::<String, Vec<String>>::new();
        for found in &self.0 {
            let mut texts = Vec::new();
            for path in shell.read_dir(found.manifest_path.with_file_name(""))? {
                let name = path.file_name().unwrap_or_default().to_string_lossy().to_uppercase();
                if path.is_file() && ["LICEN", "COPYING", "NOTICE"].iter().any(|start| name.starts_with(start)) {
                    texts.push(String::from_utf8_lossy(&shell.read_binary_file(path)?).trim().to_owned());
                }
            }
            if texts.is_empty() {
                texts.push(format!("Licensed under {}.", found.license.as_deref().unwrap_or_default()));
            }
            for text in texts {
                users.entry(text).or_default().push(format!("{} {}", found.name, found.version));
            }
        }
        let sections = users.iter().map(|(text, crates)| format!("== {}\n\n{text}\n\n", crates.join(", ")));
        let mut files = Files::default();
        files.add("LICENSE.txt", shell.read_binary_file("LICENSE")?);
        files.add("THIRD-PARTY.txt", sections.collect::<String>());
        Ok(files)
    }
}

/// The folder into which Cargo unpacks crates.
pub fn sources(shell: &Shell) -> Result<PathBuf> {
    let crates = third_party(shell)?;
    Ok(crates.first().and_then(|found| found.manifest_path.ancestors().nth(2)).context("Cargo lists no crates")?.into())
}

fn third_party(shell: &Shell) -> Result<Vec<Crate>> {
    #[derive(Deserialize)]
    struct Metadata {
        packages: Vec<Crate>,
    }
    let metadata: Metadata = serde_json::from_str(&cmd!(shell, "cargo metadata --locked --format-version 1").read()?)?;
    Ok(metadata.packages.into_iter().filter(|found| found.source.is_some()).collect())
}
