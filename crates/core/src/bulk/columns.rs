//! What the columns of a CSV mean. They are named after the cluster file's fields.

use drover_model::{
    text::wording::{quoted, suggest},
    tree::Problems,
};

use super::refusal;

pub(super) const MAX_COLUMNS: usize = 200;
/// The longest label key, with room for the word before it.
const LONGEST_TITLE: usize = 340;
/// A title that is this close to a known one is a slip, not some other column of the user's.
const SLIP: f64 = 0.94;

/// The columns with a fixed name.
const FIELDS: [&str; 31] = [
    "name",
    "context",
    "route",
    "description",
    "labels",
    "registry.url",
    "proxy",
    "HTTP_PROXY",
    "HTTPS_PROXY",
    "NO_PROXY",
    "fleetWorkspaceName",
    "versionManagement",
    "day2Operations",
    "agentImageOverride",
    "kubernetesVersion",
    "eks.name",
    "eks.region",
    "eks.credential",
    "aks.name",
    "aks.resourceGroup",
    "aks.resourceLocation",
    "aks.credential",
    "gke.name",
    "gke.projectID",
    "gke.region",
    "gke.zone",
    "gke.credential",
    "ack.name",
    "ack.clusterId",
    "ack.region",
    "ack.credential",
];
const OTHER_NAMES: [(&str, &str); 3] = [("cluster name", "name"), ("registry", "registry.url"), ("label", "labels")];
/// The words that start a column for one key, and the fields that they stand for.
const PREFIXES: [(&str, &str); 6] = [
    ("labels", "labels"),
    ("label", "labels"),
    ("annotations", "annotations"),
    ("annotation", "annotations"),
    ("agentEnvVars", VARIABLES),
    ("env", VARIABLES),
];
pub(super) const VARIABLES: &str = "agentEnvVars";

/// A column that is read.
pub(super) struct Column {
    pub index: usize,
    pub field: &'static str,
    /// The key in that field, if the column holds one label, annotation or variable.
    pub key: String,
}

/// The columns that a header names. It warns of those that are not read.
///
/// # Errors
/// A column is there twice or is misspelt, or there are too many.
pub(super) fn read(titles: &[(usize, String)], warnings: &mut Vec<String>) -> Result<Vec<Column>, Problems> {
    if titles.len() > MAX_COLUMNS {
        return Err(refusal("more than the limit of 200 columns"));
    }
    let mut columns: Vec<Column> = Vec::new();
    for (index, title) in titles {
        let about = format!("column {}, {},", index + 1, quoted(title));
        let Some((field, key)) = meaning(title) else {
            let known: Vec<&str> = names().map(|(name, _)| name).collect();
            if known.iter().any(|known| strsim::jaro_winkler(&letters(known), &letters(title)) > SLIP) {
                return Err(refusal(&format!("{about} is not known; {}", suggest(title, &known))));
            }
            warnings.push(format!("{about} is not read; as `labels.KEY` it would become a label"));
            continue;
        };
        // Keys tell capitals apart, but a header that is capitalised throughout does not mean them.
        let is_styled = field != VARIABLES && title.starts_with(|c: char| c.is_ascii_uppercase());
        let kept = if is_styled { key.to_ascii_lowercase() } else { key.into() };
        if kept != key {
            warnings.push(format!("{about} is read in lower case; start it with `{field}.` to keep its capitals"));
        }
        if let Some(other) = columns.iter().find(|other| other.field == field && other.key == kept) {
            return Err(refusal(&format!("{about} repeats column {}", other.index + 1)));
        }
        columns.push(Column { index: *index, field, key: kept });
    }
    Ok(columns)
}

/// Whether this is the title of the column of names, and not a line of YAML.
pub(super) fn is_name(title: &str) -> bool {
    title.starts_with(|c: char| c.is_ascii_alphabetic()) && !title.contains(':') && meaning(title) == Some(("name", ""))
}

pub(super) fn is_known(title: &str) -> bool {
    meaning(title).is_some()
}

fn meaning(title: &str) -> Option<(&'static str, &str)> {
    if title.len() > LONGEST_TITLE {
        return None;
    }
    let named = |(name, _): &(&str, &str), text: &str| letters(name) == letters(text);
    if let Some((_, field)) = names().find(|entry| named(entry, title)) {
        return Some(if field.ends_with("_PROXY") { (VARIABLES, field) } else { (field, "") });
    }
    let (prefix, key) = title.split_once(['.', ':'])?;
    let (_, field) = PREFIXES.iter().find(|entry| named(entry, prefix))?;
    Some((*field, key.trim())).filter(|(_, key)| !key.is_empty())
}

fn names() -> impl Iterator<Item = (&'static str, &'static str)> {
    OTHER_NAMES.into_iter().chain(FIELDS.into_iter().map(|field| (field, field)))
}

/// A title without its case, spaces and punctuation.
fn letters(title: &str) -> String {
    let kept = title.chars().filter(|c| c.is_ascii_alphanumeric() || !c.is_ascii() && !c.is_whitespace());
    kept.take(LONGEST_TITLE).map(|c| c.to_ascii_lowercase()).collect()
}
