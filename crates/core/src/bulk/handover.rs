//! What follows the check: the clusters to create, how each fared, and the files that bring their agents.

use drover_model::{
    rancher::{ClusterKind, Observed},
    text::yaml,
};

use super::{Batch, Row, Verdict};
use crate::{
    plan::Change,
    render::{File, Usage},
    status::timeline,
};

const README: &str = "\
Each file here holds a credential: keep them out of Git, and delete them afterwards.

Run the commands in this folder, with KUBECONFIG set to the file that has these contexts.
They do nothing on a cluster whose agent has connected. Never `kubectl apply` a manifest:
a second apply puts back a token that expires. `drover connect --all` does the same, and
checks each cluster first.";

impl Batch {
    /// The name of the first file in the archive.
    pub const README: &str = "README.txt";

    /// The creations that are left to do.
    pub fn pending(&self) -> Vec<Change> {
        self.rows.iter().filter(|row| row.is_pending()).filter_map(|row| row.change.clone()).collect()
    }

    /// Notes that Rancher has the cluster of one of [`Batch::pending`], as [`Verdict::Created`] or [`Verdict::Exists`].
    pub fn record(&mut self, change: &Change, verdict: Verdict, cluster: Observed) -> &Row {
        let row = self.row_of(change);
        row.settle(verdict, format!("Rancher has it as {}", cluster.id()));
        row.observed = Some(cluster);
        row
    }

    /// Notes why the cluster of one of [`Batch::pending`] was not created, or may not have been.
    pub fn refuse(&mut self, change: &Change, verdict: Verdict, why: String) -> &Row {
        let row = self.row_of(change);
        row.settle(verdict, why);
        row
    }

    fn row_of(&mut self, change: &Change) -> &mut Row {
        &mut self.rows[self.places[change.name()]]
    }

    /// The clusters that wait for a manifest or for node commands, each with its context.
    pub fn unconnected(&self) -> Vec<(Observed, String)> {
        // The manifest of a cluster that has connected would let another one take its place.
        let waits = |cluster: &Observed| {
            !cluster.has_connected() && (timeline::needs_manifest(cluster) || cluster.kind() == ClusterKind::Custom)
        };
        let rows = self.rows.iter().filter(|row| !row.is_left_out);
        rows.filter_map(|row| Some((row.observed.clone().filter(waits)?, row.context.clone()))).collect()
    }

    /// The files of the archive: a README with a command for each of `files`, which come with their contexts.
    pub fn bundle(files: Vec<(File, String)>) -> Vec<File> {
        let mut readme = yaml::comment(README);
        for (file, context) in &files {
            // An empty name would mean the current context, which Drover never implies.
            let (context, note) = match context.as_str() {
                "" => ("CONTEXT", ": put its cluster's context in place of CONTEXT"),
                context => (context, ""),
            };
            readme += &match file.command(context) {
                Some(command) => format!("\n# {}{note}\n{command}\n", file.name),
                None => format!("\n# {}: run one of its commands on each machine\n", file.name),
            };
        }
        let readme = File::plain(Self::README.into(), readme, Usage::Export);
        [readme].into_iter().chain(files.into_iter().map(|(file, _)| file)).collect()
    }
}

impl Row {
    /// Whether it is still to be created.
    pub fn is_pending(&self) -> bool {
        !self.is_left_out && self.verdict.is_open()
    }
}
