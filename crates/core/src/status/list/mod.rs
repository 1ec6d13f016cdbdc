//! The cluster list: which clusters a [`Query`] shows, in what order, and how many of them need attention.

mod attention;
mod column;
mod query;

use std::{cmp::Ordering, collections::BTreeMap, sync::Arc};

use drover_model::kubernetes::Selector;

use super::Summary;

pub use attention::Attention;
pub use column::{Column, Order};
pub use query::Query;

/// Clusters, kept in order and ready to be searched.
pub struct List {
    rows: Vec<Arc<Row>>,
    order: Order,
    lowercase: fn(&str) -> String,
}

/// One cluster of a [`List`]. A cluster that changes gets a new row.
pub struct Row {
    /// The cluster.
    pub cluster: Summary,
    /// What a search looks through: the text of every column.
    text: String,
    /// The reasons for which it needs attention.
    reasons: Vec<Attention>,
    /// The sort keys of the ordering column, and of the name.
    keys: [String; 2],
}

/// What a query shows.
#[derive(Default)]
pub struct Found {
    /// The rows, in order.
    pub rows: Vec<Arc<Row>>,
    counts: BTreeMap<Attention, usize>,
}

impl List {
    /// An empty list. The caller brings `lowercase`, since a browser has Unicode's tables and the page need not.
    pub fn new(lowercase: fn(&str) -> String) -> Self {
        Self { rows: Vec::new(), order: Order::default(), lowercase }
    }

    /// How many clusters there are.
    pub fn total(&self) -> usize {
        self.rows.len()
    }

    /// Takes these clusters in place of all others.
    pub fn replace(&mut self, clusters: Vec<Summary>) {
        self.rows = clusters.into_iter().map(|cluster| self.row(cluster)).collect();
        self.rows.sort_unstable_by(|a, b| self.order.compare(a, b));
    }

    /// Adds a cluster, or takes it in place of the one with its id.
    pub fn put(&mut self, cluster: Summary) {
        self.remove(&cluster.id);
        let row = self.row(cluster);
        self.rows.insert(self.order.place(&self.rows, &row), row);
    }

    /// Removes the cluster with this id.
    pub fn remove(&mut self, id: &str) {
        if let Some(index) = self.rows.iter().position(|row| row.cluster.id == id) {
            self.rows.remove(index);
        }
    }

    /// The clusters that `query` shows. `selector` stands for the query's own, which may be half typed.
    pub fn find(&mut self, query: &Query, selector: &Selector) -> Found {
        if self.order != query.order {
            self.order = query.order;
            let rows = std::mem::take(&mut self.rows);
            self.replace(rows.iter().map(|row| row.cluster.clone()).collect());
        }
        let search = (self.lowercase)(&query.search);
        let words: Vec<&str> = search.split_whitespace().collect();
        let mut found = Found::default();
        for row in &self.rows {
            let cluster = &row.cluster;
            if words.iter().all(|word| row.text.contains(word))
                && selector.matches(&cluster.labels)
                && (query.ids.is_empty() || query.ids.contains(&cluster.id))
            {
                for reason in &row.reasons {
                    *found.counts.entry(*reason).or_default() += 1;
                }
                if query.attention.is_none_or(|reason| row.reasons.contains(&reason)) {
                    found.rows.push(row.clone());
                }
            }
        }
        found
    }

    /// Some of the labels that users have given the clusters, as selectors.
    pub fn labels(&self) -> Vec<String> {
        const MOST: usize = 200;
        let mut labels = Vec::new();
        for (key, value) in
            self.rows.iter().flat_map(|row| &row.cluster.labels).filter(|(key, _)| !key.contains("cattle.io"))
        {
            let label = format!("{key}={value}");
            if let (Err(place), true) = (labels.binary_search(&label), labels.len() < MOST) {
                labels.insert(place, label);
            }
        }
        labels
    }

    fn row(&self, cluster: Summary) -> Arc<Row> {
        let cells = Column::ALL.map(|column| column.text(&cluster)).join("\n");
        let text = (self.lowercase)(&format!("{cells}\n{}\n{}", cluster.id, cluster.provider));
        let keys = [self.order.column, Column::Name].map(|column| column.sort_key(&cluster, self.lowercase));
        let reasons = Attention::ALL.into_iter().filter(|reason| reason.concerns(&cluster)).collect();
        Arc::new(Row { cluster, text, reasons, keys })
    }
}

impl Found {
    /// How many rows there are with `reason` as the filter.
    pub fn count(&self, reason: Attention) -> usize {
        self.counts.get(&reason).copied().unwrap_or(0)
    }

    /// The reasons for attention that occur, each with its count.
    pub fn reasons(&self) -> impl Iterator<Item = (Attention, usize)> {
        self.counts.iter().map(|(reason, count)| (*reason, *count))
    }
}

impl Order {
    /// Where `row` stands among `rows`, or would stand. All must come from a list in this order.
    pub fn place(self, rows: &[Arc<Row>], row: &Row) -> usize {
        rows.partition_point(|other| self.compare(other, row).is_lt())
    }

    fn compare(self, a: &Row, b: &Row) -> Ordering {
        let (first, second) = if self.is_descending { (b, a) } else { (a, b) };
        (&first.keys[0], &a.keys[1], &a.cluster.id).cmp(&(&second.keys[0], &b.keys[1], &b.cluster.id))
    }
}
