//! Gives each row its verdict: by the cluster file's own rules, and by a plan against what Rancher has.

use std::collections::HashMap;

use drover_model::{
    draft::Draft,
    inventory::Inventory,
    rancher::Observed,
    secrets_file::Secrets,
    server::Server,
    setting::Setting,
    text::wording::quoted,
    tree::{Node, Path, Problem, Problems, Severity, Step},
};

use super::{
    Batch, Kind, Row, Verdict,
    columns::VARIABLES,
    kubeconfig::{self, Link},
};
use crate::plan::{self, Change, Context};

impl Batch {
    /// Checks the rows by themselves. What the source says about Rancher may be incomplete.
    ///
    /// # Errors
    /// A fault that all rows share, such as one in a profile.
    pub fn check_offline(&mut self) -> Result<(), Problems> {
        self.sift(&mut |draft| match draft.validate() {
            Ok(inventory) => inventory.warnings().clone(),
            Err(found) => {
                found.into_iter().filter(|problem| !problem.path.is_within(&Path::of(&["rancher"]))).collect()
            }
        })?;
        for row in self.rows.iter_mut().filter(|row| row.verdict == Verdict::New) {
            let keys = row.cluster.entries().iter().map(|(key, _)| key.as_str());
            let fields: Vec<&str> = keys.filter(|key| !["name", "route"].contains(key)).collect();
            row.detail = to_create(row.cluster.field("route").as_str(), &fields.join(", "));
        }
        Ok(())
    }

    /// The rows that are valid for `server`, which a secrets file is checked against.
    ///
    /// # Errors
    /// As [`Batch::check_offline`], or the source is for another Rancher.
    pub fn inventory(&self, server: &Server) -> Result<Inventory, Problems> {
        let mut trial = self.clone();
        trial.sift(&mut |draft| draft.validate_for(server).err().unwrap_or_default())?;
        trial.draft().validate_for(server)
    }

    /// Checks the rows against a Rancher and the clusters that it has.
    ///
    /// # Errors
    /// As [`Batch::inventory`].
    pub fn plan(&mut self, context: &Context, secrets: &Secrets, observed: &[Observed]) -> Result<(), Problems> {
        let mut known = HashMap::new();
        for (index, cluster) in observed.iter().enumerate() {
            known.extend([(cluster.name().to_ascii_lowercase(), index), (cluster.id().into(), index)]);
        }
        self.follow_links(&context.server, &|word| known.get(word).map(|index| &observed[*index]));
        let (mut changes, mut idle) = (Vec::new(), Vec::new());
        self.sift(&mut |draft| {
            let planned = draft.validate_for(&context.server).and_then(|inventory| {
                let plan = plan::plan(context, &inventory, secrets, observed)?;
                (changes, idle) = (plan.changes, idle_profiles(&inventory));
                // What a plan says of profiles is about the clusters that no row lists.
                let of_rows = plan.warnings.into_iter().filter(|found| found.path.is_within(&Path::of(&["clusters"])));
                Ok(of_rows.chain(inventory.warnings().clone()).collect())
            });
            planned.unwrap_or_else(|problems| problems)
        })?;
        self.warnings.extend(idle);
        for change in changes {
            let by_id = || self.places.get(change.base()?.id());
            let place = self.places.get(&change.name().to_ascii_lowercase()).or_else(by_id);
            // The changes to clusters that only a profile reaches come last, and are no business of an import.
            if let Some(row) = place.map(|place| &mut self.rows[*place]).filter(|row| row.is_unplanned()) {
                row.take(change);
            }
        }
        for row in self.rows.iter_mut().filter(|row| row.is_unplanned()) {
            row.warnings.clear();
            row.settle(Verdict::Skipped, "only Rancher Turtles can import it".into());
        }
        Ok(())
    }

    /// Runs `check` on the rows that are still good, until it refuses none of them.
    fn sift(&mut self, check: &mut dyn FnMut(&Draft) -> Problems) -> Result<(), Problems> {
        self.refuse_repeats("context", |row| &row.context);
        self.refuse_repeats("name", |row| &row.name);
        loop {
            let good: Vec<usize> =
                (0..self.rows.len()).filter(|index| self.rows[*index].verdict == Verdict::New).collect();
            let problems = check(&self.draft_of(good.iter().map(|index| self.rows[*index].cluster.clone()).collect()));
            let is_last = !problems.has_errors();
            let mut shared = Problems::default();
            for problem in problems.into_iter().filter(|problem| is_last || problem.severity == Severity::Error) {
                match problem.path.steps() {
                    [Step::Key(key), Step::Index(index), ..] if key == "clusters" => {
                        self.rows[good[*index]].blame(&problem, self.kind);
                    }
                    _ => shared.extend([problem]),
                }
            }
            if shared.has_errors() {
                return Err(shared);
            } else if is_last {
                self.warnings.extend(shared.iter().map(Problem::to_string));
                self.places = good.into_iter().map(|index| (self.rows[index].name.clone(), index)).collect();
                return Ok(());
            }
        }
    }

    /// Refuses all rows that share a value, since which of them came first says nothing about which is right.
    fn refuse_repeats(&mut self, what: &str, value: fn(&Row) -> &str) {
        let mut firsts = HashMap::new();
        let advice = if self.kind == Kind::Kubeconfig { "; leave one out, or name them in a CSV" } else { "" };
        for index in 0..self.rows.len() {
            let row = &self.rows[index];
            if row.verdict != Verdict::New || value(row).is_empty() {
                continue;
            }
            let Some(other) = firsts.insert(value(row).to_owned(), index) else { continue };
            for (own, other) in [(other, index), (index, other)] {
                let fault = format!("{} has this {what} too{advice}", self.rows[other].place);
                self.rows[own].settle(Verdict::Invalid, fault);
            }
        }
    }

    fn follow_links<'a>(&mut self, server: &Server, find: &dyn Fn(&str) -> Option<&'a Observed>) {
        for index in 0..self.rows.len() {
            let row = &self.rows[index];
            match &row.link {
                // An earlier run may have gone by another context of this cluster.
                &Some(Link::Twin(first)) => {
                    let other = &self.rows[first];
                    if other.verdict == Verdict::New && find(&other.name).is_none() && find(&row.name).is_some() {
                        kubeconfig::make_twin(&mut self.rows, first, index);
                        self.rows[index].link = None;
                        self.rows[index].settle(Verdict::New, String::new());
                    }
                }
                Some(Link::Rancher(url, id)) => {
                    // A Rancher may answer under several names, and every Rancher has a `local`.
                    let is_ours = url.as_ref().is_some_and(|url| url.is_same_server(&server.url))
                        || id != "local" && find(id).is_some();
                    let (verdict, detail) = match is_ours {
                        true => (Verdict::Exists, format!("the context is for {id} of this Rancher")),
                        false if id == "local" => (Verdict::Skipped, "another Rancher runs on this cluster".into()),
                        false => (Verdict::Skipped, "it belongs to another Rancher; remove it there first".into()),
                    };
                    self.rows[index].cluster = Node::Null;
                    self.rows[index].settle(verdict, detail);
                }
                Some(Link::Address(url)) if url.is_same_server(&server.url) => {
                    self.rows[index].cluster = Node::Null;
                    self.rows[index].settle(Verdict::Exists, "the context is for local of this Rancher".into());
                }
                Some(Link::Address(_)) | None => {}
            }
        }
    }
}

impl Row {
    fn is_unplanned(&self) -> bool {
        self.verdict == Verdict::New && self.change.is_none()
    }

    fn blame(&mut self, problem: &Problem, kind: Kind) {
        let steps = &problem.path.steps()[2..];
        let field = match steps {
            [Step::Key(key), Step::Index(index), ..] if key == VARIABLES && kind == Kind::Csv => {
                Path::of(&[self.cluster.get(&Path::of(&[VARIABLES]).index(*index).key("name")).as_str()])
            }
            _ => steps.iter().cloned().collect(),
        };
        // What a profile gave, and the variables as a whole, stand in no column.
        let is_cell = matches!(field.steps(), [Step::Key(key), ..] if key != VARIABLES)
            && matches!(steps, [Step::Key(key), ..] if *self.cluster.field(key) != Node::Null);
        let mut text = Problem { path: field, ..problem.clone() }.to_string();
        if kind == Kind::Csv && is_cell {
            text.insert_str(0, "column ");
        }
        match problem.severity {
            Severity::Error => self.refuse(text),
            Severity::Warning => self.warnings.push(text),
        }
    }

    fn take(&mut self, change: Change) {
        let fields = change.settings().into_iter().map(Setting::to_string).collect::<Vec<_>>().join(", ");
        if let Some(base) = change.base() {
            let detail = match fields.as_str() {
                "" => format!("Rancher has it as {}", base.id()),
                _ => format!(
                    "Rancher has it as {}, with other {fields}; an import never edits a cluster, so change it there",
                    base.id()
                ),
            };
            self.observed = Some(base.clone());
            return self.settle(Verdict::Exists, detail);
        }
        let route = change.creation().map_or("", |creation| creation.cluster.route().key());
        self.detail = to_create(route, &fields);
        self.change = Some(change);
    }
}

fn to_create(route: &str, fields: &str) -> String {
    if fields.is_empty() { route.into() } else { format!("{route}, with {fields}") }
}

/// Rows from a kubeconfig have no labels, so it is easy to give a profile that does nothing.
fn idle_profiles(inventory: &Inventory) -> Vec<String> {
    let mut warnings = Vec::new();
    for scoped in inventory.profiles() {
        if !inventory.clusters().iter().any(|cluster| scoped.matches_listed(cluster)) {
            let name = quoted(&scoped.profile.name);
            warnings.push(format!("the profile {name} matches no row; `selector: \"\"` matches all"));
        }
    }
    warnings
}
