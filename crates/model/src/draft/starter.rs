//! Starts a cluster file, or adds to one without touching a byte of what is there, comments included.

use serde_json::json;

use super::Draft;
use crate::{
    file::{Cluster, FORMAT_VERSION, Rancher},
    server::ServerUrl,
    text::yaml,
    tree::{self, Node, Path, Problems},
    version::Version,
};

/// A new file for `rancher`, with no clusters yet. What is not known is left as a blank with a comment.
pub fn new_file(rancher: &Rancher) -> String {
    let mut section = Node::of(rancher);
    let mut hints = String::new();
    if rancher.version.is_empty() {
        section.set(&Path::of(&["version"]), Node::text(""));
        hints += "Fill in `version` from Rancher's About page, such as v2.13.8.\n";
    }
    if rancher.settings.cacerts.is_empty() && rancher.settings.agent_tls_mode.is_none() {
        section.set(&Path::of(&["settings", "agent-tls-mode"]), Node::text("strict"));
        section.set(&Path::of(&["settings", "cacerts"]), Node::text(""));
        hints += "Copy `agent-tls-mode` and `cacerts` from Rancher's Global Settings.\n";
    }
    let hints = if hints.is_empty() { hints } else { yaml::comment(&hints) };
    format!("version: {FORMAT_VERSION}\n{hints}{}clusters:\n", yaml::to_string(&json!({"rancher": section})))
}

/// Checks that an existing file does not contradict anything that `stated` says about its Rancher.
///
/// # Errors
/// Each value of the file that differs.
pub fn check_same_rancher(draft: &Draft, stated: &Rancher) -> Result<(), Problems> {
    fn same<T: std::str::FromStr>(ours: &str, theirs: &str, is_same: impl Fn(&T, &T) -> bool) -> bool {
        ours.is_empty() || ours.parse().ok().zip(theirs.parse().ok()).is_some_and(|(a, b)| is_same(&a, &b))
    }
    let path = Path::of(&["rancher"]);
    let mut problems = Problems::default();
    let Rancher { url, version, settings, .. } = tree::read(draft.get(&path), &path, &mut problems);
    let is_same_ca = |a: &String, b: &String| a.trim() == b.trim();
    let is_same_mode = stated.settings.agent_tls_mode.is_none_or(|mode| settings.agent_tls_mode == Some(mode));
    for (path, is_same) in [
        (path.key("url"), same(&stated.url, &url, ServerUrl::is_same_server)),
        (path.key("version"), same(&stated.version, &version, Version::eq)),
        (path.key("settings").key("cacerts"), same(&stated.settings.cacerts, &settings.cacerts, is_same_ca)),
        (path.key("settings").key("agent-tls-mode"), is_same_mode),
    ] {
        if !is_same {
            problems.error(
                path,
                "differs from the option given; one file describes one Rancher, so edit it or start another",
            );
        }
    }
    problems.or(())
}

/// The cluster file `source` with `cluster` at the end of its list.
///
/// # Errors
/// The text is not YAML, or its list is not written as a block.
pub fn add_cluster(source: &str, cluster: &Cluster) -> Result<String, Problems> {
    let mut expected = tree::parse(source)?;
    let clusters = Path::of(&["clusters"]);
    expected.set(&clusters.index(usize::MAX), Node::of(cluster));

    let mut lines: Vec<String> = source.split_inclusive('\n').map(Into::into).collect();
    let header = lines.iter().position(|line| line.starts_with("clusters:")).unwrap_or_else(|| {
        lines.push("\nclusters:\n".into());
        lines.len() - 1
    });
    lines[header] = lines[header].replace(" []", "");
    let is_content = |line: &str| !line.trim().is_empty() && !line.trim_start().starts_with('#');
    let is_inside = |line: &&String| !is_content(line) || line.starts_with([' ', '-']) && !line.starts_with("---");
    let block: Vec<&String> = lines[header + 1..].iter().take_while(is_inside).collect();
    let indent = block.iter().find(|line| is_content(line)).map_or(2, |line| line.len() - line.trim_start().len());
    let end = header + 1 + block.iter().rposition(|line| is_content(line)).map_or(0, |last| last + 1);
    let item = yaml::to_string(&[cluster]).lines().map(|line| format!("{:indent$}{line}\n", "")).collect::<String>();
    insert(&lines[..end].concat(), &item, &lines[end..].concat(), &expected, clusters)
}

/// The secrets file `source` with a token for the cluster `name`.
///
/// # Errors
/// The text is not YAML, is not written as a block, or already has that cluster.
pub fn add_token(source: &str, name: &str, token: &str) -> Result<String, Problems> {
    let mut expected = tree::parse(source)?;
    if *expected.field(name) != Node::Null {
        return Err(Problems::one(Path::of(&[name]), "already has secrets here; remove them to start again"));
    }
    expected.set(&Path::of(&[name, "token"]), Node::text(token));
    let before = if source.is_empty() { "# Credentials: keep this file out of Git.\n" } else { source };
    insert(before, &yaml::to_string(&json!({name: {"token": token}})), "", &expected, Path::root())
}

/// Joins the parts with the file's own line ends, and proves that the result reads as `expected`.
fn insert(before: &str, added: &str, after: &str, expected: &Node, path: Path) -> Result<String, Problems> {
    let line_end = if before.contains("\r\n") { "\r\n" } else { "\n" };
    let gap = if before.ends_with('\n') { "" } else { line_end };
    let text = format!("{before}{gap}{}{after}", added.replace('\n', line_end));
    match tree::parse(&text) {
        Ok(actual) if yaml::value(&actual) == yaml::value(expected) => Ok(text),
        _ => Err(Problems::one(path, "is not written one entry per line, so Drover cannot add to it; add by hand")),
    }
}
