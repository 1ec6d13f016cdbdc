//! The undo record: what a run changes, written before it does. It takes the run back, or lets it go on.
//!
//! Every field but `kind`, `version`, `rancher` and `edits` is optional, so a record of any release opens.

mod edit;

use std::collections::BTreeSet;

pub use edit::{KEPT, RecordedEdit, State};
use serde::{Deserialize, Deserializer, Serialize, de::Error};
use serde_json::Value;

use crate::{
    server::{Server, ServerUrl},
    text::wording::{count, quoted},
    tree::{MAX_BYTES, Path, Position, Problems},
};

const KIND: &str = "DroverUndoRecord";
const FORMAT_VERSION: u8 = 1;

/// The record of one run and of the runs that go on with it. Creations are not recorded.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Record {
    kind: String,
    version: u8,
    /// Rancher's address.
    rancher: String,
    /// Tells this Rancher from a later one at the same address.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    install_uuid: Option<String>,
    /// The Rancher user who started the run.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub author: Option<String>,
    /// When the run started by Rancher's clock, such as `2026-05-04T10:42:00Z`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub started: Option<String>,
    /// What the changes came from.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub scope: Option<Scope>,
    /// How fast the run went.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub pace: Option<Pace>,
    /// Whether its edits say which clusters were queued or disconnected, so that the next run can tell what to wait for.
    #[serde(rename = "waves", default, skip_serializing_if = "is_false", deserialize_with = "mark")]
    pub has_waves: bool,
    /// Whether there is nothing left to wait for.
    #[serde(rename = "finished", default, skip_serializing_if = "is_false", deserialize_with = "mark")]
    pub is_finished: bool,
    /// Whether a finished run left some changes unmade. The run that makes those adds to this record.
    #[serde(rename = "refused", default, skip_serializing_if = "is_false", deserialize_with = "mark")]
    pub is_partial: bool,
    /// Whether all of it has been taken back.
    #[serde(rename = "undone", default, skip_serializing_if = "is_false", deserialize_with = "mark")]
    pub is_undone: bool,
    /// The clusters that were asked for and cannot have the changes.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub left_out: Vec<LeftOut>,
    /// What the run has done that no undo takes back.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub irreversible: Vec<LeftOut>,
    /// Each edited setting of each cluster.
    pub edits: Vec<RecordedEdit>,
}

/// What a run's changes came from.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Scope {
    /// The cluster file, unless the run was started in the page.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub file: Option<String>,
    /// The profiles that reach the changed clusters.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub profiles: Vec<String>,
    /// The one profile that was rolled out, if the rest of its file was left out.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub only_profile: Option<String>,
}

/// A cluster that does not get a change, or a part of one.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct LeftOut {
    /// Its id, unless Rancher does not have it.
    pub id: Option<String>,
    /// Its name.
    pub name: String,
    /// Why, as a phrase.
    pub why: String,
}

/// How fast a run goes.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Pace {
    /// The most clusters in one wave.
    pub wave_size: usize,
    /// How many seconds a wave may take to come back.
    pub wave_timeout: u64,
}

impl Default for Pace {
    fn default() -> Self {
        Self { wave_size: 100, wave_timeout: 600 }
    }
}

impl Record {
    /// An empty record for this Rancher.
    pub fn new(server: &Server) -> Self {
        Self {
            kind: KIND.into(),
            version: FORMAT_VERSION,
            rancher: server.url.to_string(),
            install_uuid: Some(server.settings.install_uuid.clone()).filter(|uuid| !uuid.is_empty()),
            author: None,
            started: None,
            scope: None,
            pace: None,
            has_waves: true,
            is_finished: false,
            is_partial: false,
            is_undone: false,
            left_out: Vec::new(),
            irreversible: Vec::new(),
            edits: Vec::new(),
        }
    }

    /// Reads a record.
    ///
    /// # Errors
    /// It is no record, has another format version, or has a value of the wrong type. No message quotes a value.
    pub fn parse(text: &str) -> Result<Self, Problems> {
        let json: Value = serde_json::from_str(text).map_err(|error| {
            let position = Position { line: error.line(), column: error.column().max(1) };
            Problems::at(position, "not an undo record: it is not valid JSON here")
        })?;
        if json["kind"] != KIND {
            return Err(Problems::one(Path::root(), "not an undo record"));
        } else if json["version"] != FORMAT_VERSION {
            return Err(Problems::one(
                Path::of(&["version"]),
                "this Drover reads only records whose version is the number 1",
            ));
        }
        let record: Self = serde_path_to_error::deserialize(&json).map_err(|error| {
            Problems::one(path_of(error.path()), "this is incomplete, or is not a value that Drover writes here")
        })?;
        let mut problems = Problems::default();
        for (index, edit) in record.edits.iter().enumerate() {
            edit.check(&Path::of(&["edits"]).index(index), &mut problems);
        }
        problems.or(record)
    }

    /// Checks that this is a record for `server`.
    ///
    /// # Errors
    /// It is for another address, or for an earlier installation at the same one.
    pub fn check_server(&self, server: &Server) -> Result<(), Problems> {
        if !self.rancher.parse().is_ok_and(|url: ServerUrl| url.is_same_server(&server.url)) {
            let message = format!("this record is for {}, not {}", quoted(&self.rancher), server.url);
            return Err(Problems::one(Path::of(&["rancher"]), message));
        }
        match &self.install_uuid {
            Some(uuid) if *uuid != server.settings.install_uuid => Err(Problems::one(
                Path::of(&["installUuid"]),
                "this record is for another installation of Rancher at the same address",
            )),
            _ => Ok(()),
        }
    }

    /// Whether it stays small enough to be read again, whatever the run adds to its edits.
    pub fn fits(&self) -> bool {
        const ROOM_PER_EDIT: usize = 64;
        self.to_json().len() + self.edits.len() * ROOM_PER_EDIT < MAX_BYTES
    }

    /// The record's text.
    pub fn to_json(&self) -> String {
        serde_json::to_string_pretty(self).expect("every map in a record has string keys") + "\n"
    }

    /// The record without the secrets that an earlier release may have written into it.
    pub fn masked(&self) -> Self {
        Self { edits: self.edits.iter().map(RecordedEdit::masked).collect(), ..self.clone() }
    }

    /// A copy that still takes everything back if the run goes on without updating it.
    pub fn for_download(&self) -> Self {
        let mut copy = self.masked();
        for edit in &mut copy.edits {
            edit.is_queued = false;
            edit.state = None;
        }
        copy
    }

    /// Whether its run has changes left to make or to wait for.
    pub fn is_open(&self) -> bool {
        !self.is_undone && (!self.is_finished || self.is_partial)
    }

    /// The ids of its clusters.
    pub fn ids(&self) -> BTreeSet<&str> {
        self.edits.iter().map(|edit| edit.id.as_str()).collect()
    }

    /// What it is about, as a phrase.
    pub fn describe(&self) -> String {
        const MOST: usize = 5;
        let settings: BTreeSet<_> = self.edits.iter().map(|edit| &edit.setting).collect();
        let names: Vec<String> = settings.iter().take(MOST).map(|setting| quoted(&setting.to_string())).collect();
        let mut text = format!("{}: {}", count(self.ids().len(), "cluster"), names.join(", "));
        if let Some(Scope { profiles, .. }) = self.scope.as_ref().filter(|scope| !scope.profiles.is_empty()) {
            let names: Vec<String> = profiles.iter().take(MOST).map(|name| quoted(name)).collect();
            text += &format!(", from {}", names.join(", "));
        }
        if let Some(author) = &self.author {
            text += &format!(", by {}", quoted(author));
        }
        text
    }
}

fn path_of(path: &serde_path_to_error::Path) -> Path {
    path.iter().fold(Path::root(), |path, segment| match segment {
        serde_path_to_error::Segment::Seq { index } => path.index(*index),
        other => path.key(&other.to_string()),
    })
}

/// A mark is `true` or absent. Releases have read `false` as either, so it is refused.
fn mark<'de, D: Deserializer<'de>>(deserializer: D) -> Result<bool, D::Error> {
    if bool::deserialize(deserializer)? { Ok(true) } else { Err(D::Error::custom("a mark is true or absent")) }
}

fn is_false(mark: &bool) -> bool {
    !mark
}
