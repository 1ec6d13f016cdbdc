//! What `drover render` does with an export's files.

use std::{fs, process::Command};

use anyhow::Result;
use serde_json::Value;
use tempfile::TempDir;

const FILE: &str = "version: 1
rancher: {url: https://rancher.example.com, version: v2.13.8, settings: {agent-tls-mode: system-store}}
clusters: [{name: one, route: import}, {name: two, route: import}]";

#[test]
fn an_export_is_never_one_stream() -> Result<()> {
    let folder = TempDir::new()?;
    let (code, stdout, stderr) = render(&folder, "--format kustomize")?;
    assert_eq!((code, stdout.as_str()), (2, ""));
    assert!(stderr.contains("add --out DIR"), "{stderr}");

    let listed: Value = serde_json::from_str(&render(&folder, "--format kustomize --output json")?.1)?;
    assert_eq!(listed["files"][0]["name"], "one/README.md");
    assert_eq!(fs::read_dir(&folder)?.count(), 1);
    Ok(())
}

#[test]
fn only_drovers_own_files_are_replaced() -> Result<()> {
    let folder = TempDir::new()?;
    let theirs = folder.path().join("two/README.md");
    fs::create_dir(folder.path().join("two"))?;
    fs::write(&theirs, "Mine")?;
    let (code, _, stderr) = render(&folder, "--format helm --out .")?;
    assert_eq!(code, 1);
    assert!(stderr.contains("README.md was not written by Drover"), "{stderr}");
    assert_eq!(fs::read_to_string(&theirs)?, "Mine");
    assert!(!folder.path().join("one").exists());

    fs::remove_file(theirs)?;
    for _ in 0..2 {
        assert_eq!(render(&folder, "--format helm --out .")?.0, 0);
    }
    Ok(())
}

#[test]
fn a_folder_written_on_every_core_holds_what_one_pass_lists() -> Result<()> {
    let folder = TempDir::new()?;
    let more: String = (0..100).map(|index| format!("{{name: site-{index}, route: import}}, ")).collect();
    let files = |arguments: &str| -> Result<Vec<Value>> {
        let file = FILE.replace("clusters: [", &format!("clusters: [{more}"));
        let (_, stdout, _) = render_file(&folder, &file, &format!("--format terraform --output json{arguments}"))?;
        Ok(serde_json::from_value(serde_json::from_str::<Value>(&stdout)?["files"].take())?)
    };
    let (listed, written) = (files("")?, files(" --out out")?);
    assert!(listed.len() > 200 && listed.len() == written.len());
    for (listed, written) in listed.iter().zip(&written) {
        assert_eq!(listed["content"], fs::read_to_string(folder.path().join(written["name"].as_str().unwrap()))?);
    }
    Ok(())
}

#[test]
fn applications_point_at_the_given_repository() -> Result<()> {
    let folder = TempDir::new()?;
    let arguments = "--format argocd --out out --git-path ./fleet/rancher/ --git-url";
    assert_eq!(render(&folder, &format!("{arguments} https://me:hunter2@git.example.com/a.git"))?.0, 2);
    let (_, _, stderr) = render(&folder, &format!("{arguments} git@git.example.com:a.git"))?;
    assert!(!stderr.contains("placeholder"), "{stderr}");
    let application = fs::read_to_string(folder.path().join("out/two/argocd-agent.yaml"))?;
    assert!(application.contains("path: fleet/rancher/two/agent\n"), "{application}");
    assert!(application.contains("git@git.example.com:a.git"), "{application}");
    Ok(())
}

/// The exit code and both outputs of `drover render` on [`FILE`].
fn render(folder: &TempDir, arguments: &str) -> Result<(i32, String, String)> {
    render_file(folder, FILE, arguments)
}

fn render_file(folder: &TempDir, file: &str, arguments: &str) -> Result<(i32, String, String)> {
    fs::write(folder.path().join("clusters.yaml"), file)?;
    let mut command = Command::new(env!("CARGO_BIN_EXE_drover"));
    let output = command.args(["render", "clusters.yaml"]).args(arguments.split(' ')).current_dir(folder).output()?;
    Ok((output.status.code().unwrap_or(-1), String::from_utf8(output.stdout)?, String::from_utf8(output.stderr)?))
}
