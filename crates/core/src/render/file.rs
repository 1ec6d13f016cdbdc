//! What rendering gives: files that know their use and their secrets.

use serde_json::Value;

use super::NodeCommand;
use crate::{redact, yaml};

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
    pub(super) secrets: Vec<String>,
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
        Self { name, content, usage, secrets: Vec::new() }
    }

    pub(crate) fn used_as(self, usage: Usage) -> Self {
        Self { usage, ..self }
    }

    /// Whether the file must stay out of Git and out of other users' reach.
    pub fn holds_secrets(&self) -> bool {
        !self.secrets.is_empty() || self.mask(&self.content) != self.content
    }

    /// `text`, which is this file's content or a part of it, with the secrets masked.
    pub fn mask(&self, text: &str) -> String {
        // The longest come first, since one may contain another.
        redact::redact(&self.secrets.iter().rfold(text.to_owned(), |text, secret| text.replace(secret, redact::MASK)))
    }
}

pub(crate) fn objects_file(name: String, header: &str, objects: &[Value], usage: Usage) -> File {
    const SECRET_FIELDS: [[&str; 2]; 3] = [["data", "token"], ["data", ".dockerconfigjson"], ["status", "token"]];
    let fields = objects.iter().flat_map(|object| SECRET_FIELDS.map(|[section, key]| object[section][key].as_str()));
    let mut secrets: Vec<String> = fields.flatten().map(Into::into).collect();
    secrets.sort_unstable_by_key(String::len);
    let mut file = File { name, content: yaml::documents(objects), usage, secrets };
    let warning = if file.usage == Usage::RancherObjects && file.holds_secrets() {
        "\nIt holds a credential: keep it out of Git."
    } else {
        ""
    };
    file.content.insert_str(0, &yaml::comment(&format!("{header}{warning}")));
    file
}
