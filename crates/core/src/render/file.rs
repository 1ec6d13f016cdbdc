//! What rendering gives: files that know their use and their secrets.

use drover_model::{
    secret::{self, Secret, variable},
    text::{shell_word, yaml},
};
use serde_json::Value;

use super::{NodeCommand, commands::powershell_word};

/// The files for one cluster, and what the user should know about them.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Output {
    /// The files. A route may need none in some format. An export's first file says how to use it.
    pub files: Vec<File>,
    /// Whole sentences that name no cluster, so that a note shared by many is shown once.
    pub notes: Vec<&'static str>,
}

/// One rendered file.
#[derive(Clone, Debug, PartialEq)]
pub struct File {
    /// The file's name, with `/` after any folder.
    pub name: String,
    /// Its text.
    pub content: String,
    /// How it is used.
    pub usage: Usage,
    /// The secrets in `content` that cannot be recognised by their surroundings, from short to long.
    secrets: Secret<Vec<String>>,
    /// The name of the Secret with the token, in an agent manifest.
    pub(super) credentials: String,
}

/// How a file is used.
#[derive(Clone, Debug, PartialEq)]
pub enum Usage {
    /// Created on the cluster, once.
    Bootstrap,
    /// Applied to Rancher's own cluster.
    RancherObjects,
    /// Merged into the Cluster API cluster of this name and namespace.
    CapiPatch {
        /// The cluster's name.
        name: String,
        /// Its namespace.
        namespace: String,
    },
    /// Commands to run on machines, one for each role.
    NodeCommands(Vec<NodeCommand>),
    /// A part of one cluster's export.
    Export,
    /// A part of an export that is the same for every cluster.
    SharedExport,
}

impl File {
    pub(crate) fn plain(name: String, content: String, usage: Usage) -> Self {
        Self { name, content, usage, secrets: Secret::default(), credentials: String::new() }
    }

    pub(super) fn holding(self, secrets: impl Iterator<Item = String>) -> Self {
        let mut secrets: Vec<String> = secrets.collect();
        secrets.sort_unstable_by_key(String::len);
        Self { secrets: Secret::new(secrets), ..self }
    }

    pub(crate) fn used_as(self, usage: Usage) -> Self {
        Self { usage, ..self }
    }

    /// Whether the file must stay out of Git and out of other users' reach.
    pub fn holds_secrets(&self) -> bool {
        !self.secrets.expose().is_empty() || self.mask(&self.content) != self.content
    }

    /// `text`, which is this file's content or a part of it, with the secrets masked.
    pub fn mask(&self, text: &str) -> String {
        // The longest come first, since one may contain another.
        secret::mask(
            &self.secrets.expose().iter().rfold(text.to_owned(), |text, secret| text.replace(secret, secret::MASK)),
        )
    }
}

pub(crate) fn objects_file(name: String, header: &str, objects: &[Value], usage: Usage) -> File {
    const SECRET_FIELDS: [[&str; 2]; 3] = [["data", "token"], ["data", ".dockerconfigjson"], ["status", "token"]];
    let fields = objects.iter().flat_map(|object| SECRET_FIELDS.map(|[section, key]| object[section][key].as_str()));
    let secrets = fields.flatten().map(String::from).chain(objects.iter().flat_map(secrets_in));
    let mut file = File::plain(name, yaml::documents(objects), usage).holding(secrets);
    if let Some(credentials) = objects.iter().find(|object| object["data"]["token"].is_string()) {
        file.credentials = credentials["metadata"]["name"].as_str().unwrap_or_default().into();
    }
    let warning = if file.usage == Usage::RancherObjects && file.holds_secrets() {
        "\nIt holds a credential: keep it out of Git."
    } else {
        ""
    };
    file.content.insert_str(0, &yaml::comment(&format!("{header}{warning}")));
    file
}

/// The values of the secret variables anywhere in `value` that do not show by their form, as a file may spell them.
pub(super) fn secrets_in(value: &Value) -> Vec<String> {
    match (value, value["name"].as_str().zip(value["value"].as_str())) {
        (_, Some((name, text))) if variable::masked(name, text) != secret::mask(text) => {
            let in_yaml = yaml::to_string(&text);
            // A text of several lines starts with a line that only says so.
            let lines = in_yaml.lines().map(str::trim).filter(|line| !line.is_empty() && !line.starts_with('|'));
            lines.map(String::from).chain([text.into(), shell_word(text), powershell_word(text)]).collect()
        }
        (Value::Array(items), _) => items.iter().flat_map(secrets_in).collect(),
        (Value::Object(fields), _) => fields.values().flat_map(secrets_in).collect(),
        _ => Vec::new(),
    }
}
