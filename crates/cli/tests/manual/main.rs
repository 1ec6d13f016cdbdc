//! Holds the README, the changelog and `docs` to the product. `docs/development.md` says how to mark an example.

mod commands;
mod examples;
mod links;
mod page;
mod reader;

const DROVER: &str = env!("CARGO_BIN_EXE_drover");

#[track_caller]
fn assert_none(faults: &[String]) {
    assert!(faults.is_empty(), "\n{}\n", faults.join("\n"));
}

/// Checks that a page which is wrong on purpose gets one fault, with these words.
#[track_caller]
fn assert_one(faults: &[String], words: &str) {
    assert!(matches!(faults, [fault] if fault.contains(words)), "expected `{words}` in {faults:#?}");
}
