//! Bulk import: the readers of a CSV and of a kubeconfig, and the verdicts against a Rancher.

mod csv;
mod fuzz;
mod kubeconfig;
mod verdicts;

use drover_core::bulk::Batch;

/// A source whose rows have been checked by themselves.
#[track_caller]
fn checked(text: &str) -> Batch {
    let mut batch = Batch::read(text).unwrap_or_else(|problems| panic!("{problems} in:\n{text}"));
    batch.check_offline().unwrap();
    batch
}

/// Each row as `place name verdict: detail`.
fn lines(batch: &Batch) -> Vec<String> {
    batch.rows.iter().map(|row| format!("{} {} {}: {}", row.place, row.name, row.verdict.key(), row.detail)).collect()
}

/// Asserts that there is one row for each of `expected`, and that it starts so.
#[track_caller]
fn assert_rows(batch: &Batch, expected: &[&str]) {
    let lines = lines(batch);
    let agrees =
        lines.len() == expected.len() && lines.iter().zip(expected).all(|(line, start)| line.starts_with(start));
    assert!(agrees, "expected {expected:#?}, got {lines:#?}");
}
