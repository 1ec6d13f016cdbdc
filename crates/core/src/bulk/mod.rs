//! Importing many clusters at once: a cluster file, a CSV or a kubeconfig becomes rows, and each row gets a verdict.
//!
//! A fault of the whole file is an error. A fault of one row is that row's verdict, and the others go on.

mod check;
mod columns;
mod csv;
mod handover;
mod kubeconfig;
mod table;

use std::collections::HashMap;

use drover_model::{
    draft::Draft,
    file::FORMAT_VERSION,
    rancher::Observed,
    secret,
    text::wording::tally,
    tree::{self, Node, Path, Problems},
    validate::{MAX_CLUSTERS, TOO_MANY_CLUSTERS},
};

use crate::plan::Change;

pub use csv::template;

/// A line that starts with one of these belongs to a kubeconfig.
const KUBECONFIG_KEYS: [&str; 4] = ["contexts:", "current-context:", "users:", "user:"];
/// A line that starts with one of these is YAML too, and no title of a table.
const OTHER_KEYS: [&str; 5] = ["apiVersion:", "clusters:", "profiles:", "rancher:", "{"];

/// The clusters of one source, on their way into Rancher.
#[derive(Clone, Debug)]
pub struct Batch {
    /// What the source was.
    pub kind: Kind,
    /// Its rows, in order.
    pub rows: Vec<Row>,
    /// What concerns no single row, such as a column that is not read.
    pub warnings: Vec<String>,
    /// The cluster file without its clusters.
    shared: Node,
    /// The rows that were checked last, by name.
    places: HashMap<String, usize>,
}

/// A kind of source.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// A cluster file.
    ClusterFile,
    /// A table with one row for each cluster.
    Csv,
    /// A kubeconfig, of which only the contexts' names are kept.
    Kubeconfig,
}

/// One cluster of a source.
#[derive(Clone, Debug, Default)]
pub struct Row {
    /// Where it stands in the source, such as `row 4`.
    pub place: String,
    /// The cluster's name, fit to be shown.
    pub name: String,
    /// Its kubeconfig context; empty if the source names none.
    pub context: String,
    /// What becomes of it.
    pub verdict: Verdict,
    /// Why, or with which settings.
    pub detail: String,
    /// What is valid but probably not meant.
    pub warnings: Vec<String>,
    /// Whether the user has left it out.
    pub is_left_out: bool,
    /// The cluster in Rancher, once there is one.
    pub observed: Option<Observed>,
    /// Its entry in the cluster file.
    cluster: Node,
    /// What creates it.
    change: Option<Change>,
    /// What a kubeconfig reveals about the cluster behind the context.
    link: Option<kubeconfig::Link>,
}

/// What becomes of a row.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Verdict {
    /// It can be created.
    #[default]
    New,
    /// It has just been created.
    Created,
    /// Rancher has it already, and it is left alone.
    Exists,
    /// It is not for an import, and that is no fault.
    Skipped,
    /// The row is wrong.
    Invalid,
    /// Rancher did not create it.
    Failed,
    /// Rancher's answer was lost, so it may have been created.
    Unknown,
}

impl Verdict {
    /// Every verdict.
    pub const ALL: [Self; 7] =
        [Self::New, Self::Created, Self::Exists, Self::Skipped, Self::Invalid, Self::Failed, Self::Unknown];

    /// Whether a row with this verdict has yet to be created, as far as is known.
    pub fn is_open(self) -> bool {
        matches!(self, Self::New | Self::Failed | Self::Unknown)
    }

    /// The verdict's name.
    pub fn key(self) -> &'static str {
        match self {
            Self::New => "new",
            Self::Created => "created",
            Self::Exists => "exists",
            Self::Skipped => "skipped",
            Self::Invalid => "invalid",
            Self::Failed => "failed",
            Self::Unknown => "unknown",
        }
    }
}

impl Batch {
    /// Reads a source, whose kind its content tells. [`Batch::plan`] or [`Batch::check_offline`] comes next.
    ///
    /// # Errors
    /// It is none of the three kinds, holds no cluster, or is past a limit. No message quotes a kubeconfig.
    pub fn read(text: &str) -> Result<Self, Problems> {
        let text = text.trim_start_matches('\u{feff}');
        let header = table::find_header(text);
        let before = &text[..header.map_or(text.len(), |header| header.offset)];
        let mut batch = Self {
            kind: Kind::Csv,
            rows: Vec::new(),
            warnings: Vec::new(),
            shared: Node::Map(vec![("version".into(), Node::plain(&FORMAT_VERSION.to_string()))]),
            places: HashMap::new(),
        };
        if has_key(before, &KUBECONFIG_KEYS) || has_key(before, &OTHER_KEYS) {
            batch.read_yaml(text)?;
        } else {
            batch.rows = csv::read(text, header, &mut batch.warnings)?;
        }
        if batch.rows.is_empty() {
            return Err(refusal(if batch.kind == Kind::Kubeconfig {
                "it has no contexts"
            } else {
                "it lists no clusters"
            }));
        }
        Ok(batch)
    }

    /// Gives the rows the `profiles` of a cluster file, and the Rancher that it names. Its clusters are not used.
    ///
    /// # Errors
    /// The text is no cluster file or has no profiles, or the source is a cluster file and so has its own.
    pub fn share(&mut self, cluster_file: &str) -> Result<(), Problems> {
        let document = tree::parse(cluster_file)?;
        drover_model::validate::outline(&document)?;
        if self.kind == Kind::ClusterFile {
            return Err(refusal("the source is a cluster file, so put the profiles into it"));
        } else if document.field("profiles").items().is_empty() {
            return Err(refusal("it has no `profiles`, which are all that an import takes from it"));
        }
        self.shared = without_clusters(&document);
        Ok(())
    }

    /// Leaves out the rows with this name or context, and says whether there are any.
    pub fn leave_out(&mut self, word: &str) -> bool {
        let rows = self.rows.iter_mut().filter(|row| row.name == word || row.context == word);
        let leave = |row: &mut Row| {
            (row.is_left_out, row.link) = (true, None);
            row.settle(Verdict::Skipped, "left out".into());
        };
        rows.map(leave).count() > 0
    }

    /// The equivalent cluster file: the valid rows that were not left out, and the profiles.
    pub fn draft(&self) -> Draft {
        let is_wanted = |row: &&Row| !row.is_left_out && !matches!(row.verdict, Verdict::Invalid | Verdict::Skipped);
        let clusters = self.rows.iter().filter(is_wanted).map(|row| row.cluster.clone());
        self.draft_of(clusters.filter(|cluster| *cluster != Node::Null).collect())
    }

    /// How many rows have a verdict.
    pub fn count(&self, verdict: Verdict) -> usize {
        self.rows.iter().filter(|row| row.verdict == verdict).count()
    }

    /// The verdicts in one line, such as `3 new, 1 invalid`.
    pub fn summary(&self) -> String {
        tally(&Verdict::ALL.map(|verdict| (self.count(verdict), verdict.key())))
    }

    fn read_yaml(&mut self, text: &str) -> Result<(), Problems> {
        let document = tree::parse(text)?;
        let is_kubeconfig = document.field("kind").as_str() == "Config" || *document.field("contexts") != Node::Null;
        let key = if is_kubeconfig { "contexts" } else { "clusters" };
        let entries = document.field(key).items();
        check_length(entries.len())?;
        let paths: Vec<Path> = (0..entries.len()).map(|index| Path::of(&[key]).index(index)).collect();
        let places = tree::locate(text, paths.iter()).into_iter();
        let place =
            |position: Option<drover_model::tree::Position>| format!("line {}", position.map_or(1, |found| found.line));
        self.rows = places.map(|position| Row { place: place(position), ..Row::default() }).collect();
        if is_kubeconfig {
            self.kind = Kind::Kubeconfig;
            kubeconfig::read(&document, &mut self.rows);
        } else {
            drover_model::validate::outline(&document)?;
            (self.kind, self.shared) = (Kind::ClusterFile, without_clusters(&document));
            self.rows.iter_mut().zip(entries).for_each(|(row, cluster)| row.describe(cluster.clone()));
        }
        Ok(())
    }

    fn draft_of(&self, clusters: Vec<Node>) -> Draft {
        let mut document = self.shared.clone();
        document.set(&Path::of(&["clusters"]), Node::List(clusters));
        document.into()
    }
}

impl Row {
    fn describe(&mut self, cluster: Node) {
        self.name = secret::mask_message(cluster.field("name").as_str());
        self.cluster = cluster;
    }

    fn settle(&mut self, verdict: Verdict, detail: String) {
        (self.verdict, self.detail) = (verdict, detail);
    }

    /// Adds a fault to those that the row has already.
    fn refuse(&mut self, fault: String) {
        let faults = if self.verdict == Verdict::Invalid { format!("{}. {fault}", self.detail) } else { fault };
        self.settle(Verdict::Invalid, faults);
    }
}

/// Whether a text may be a kubeconfig, even a broken one, and so must not stay on a screen.
pub fn may_hold_credentials(text: &str) -> bool {
    has_key(text, &KUBECONFIG_KEYS)
        || ["\"users\"", "token:", "-key-data", "password:"].iter().any(|key| text.contains(key))
}

fn has_key(text: &str, keys: &[&str]) -> bool {
    text.split(['\n', '\r']).any(|line| keys.iter().any(|key| line.trim_start().starts_with(key)))
}

fn without_clusters(document: &Node) -> Node {
    Node::Map(document.entries().iter().filter(|(key, _)| key != "clusters").cloned().collect())
}

fn check_length(rows: usize) -> Result<(), Problems> {
    if rows > MAX_CLUSTERS { Err(refusal(TOO_MANY_CLUSTERS)) } else { Ok(()) }
}

fn refusal(message: &str) -> Problems {
    Problems::one(Path::root(), message)
}
