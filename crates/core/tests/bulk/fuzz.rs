//! Damaged sources never cause a panic, and what is read of them is a cluster file.

use drover_core::bulk::Batch;
use drover_model::draft::Draft;
use proptest::{prelude::*, sample::Index, test_runner::RngSeed};

use crate::{csv::CLEAN, kubeconfig::kubeconfig};

/// Replaces a few characters at each place with a piece of text.
fn damage(text: &str, edits: &[(Index, usize, String)]) -> String {
    let mut letters: Vec<char> = text.chars().collect();
    for (place, length, piece) in edits {
        let start = place.index(letters.len() + 1);
        letters.splice(start..letters.len().min(start + length), piece.chars());
    }
    letters.into_iter().collect()
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 1500, rng_seed: RngSeed::Fixed(8), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn damaged_sources_are_read_or_refused(
        edits in prop::collection::vec((any::<Index>(), 0..4_usize, "[\"',;:=.@/_ \t\r\n\u{0}\u{feff}é集{}&*a-]{0,3}"), 1..6),
    ) {
        let contexts = [("gke_a_b_c", "me", "server: 'https://a'"), ("n/api-a:1/u", "me", "server: 'https://r/k8s/clusters/local'")];
        for source in [CLEAN, &kubeconfig(&contexts)] {
            if let Ok(mut batch) = Batch::read(&damage(source, &edits)) && batch.check_offline().is_ok() {
                prop_assert!(Draft::parse(&batch.draft().to_yaml()).is_ok());
            }
        }
    }
}
