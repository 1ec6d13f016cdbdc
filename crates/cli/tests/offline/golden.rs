//! Users commit what Drover writes, so its bytes are pinned. `UPDATE_GOLDEN=1` rewrites the expected files.

use std::{env, fs, path::Path};

use crate::{drover, entries, repository};

#[test]
fn output_matches_the_golden_files() {
    for case in ["import", "routes"].map(|name| repository().join("tests/golden").join(name)) {
        let (scratch, expected) = (tempfile::tempdir().unwrap(), case.join("expected"));
        let out = if env::var_os("UPDATE_GOLDEN").is_some() { &expected } else { scratch.path() };
        for format in ["agent", "rancher"] {
            drover(
                &case,
                &format!("render clusters.yaml --secrets secrets.yaml --format {format} --out {}", out.display()),
            )
            .ok();
        }
        assert_eq!(contents(out), contents(&expected));
    }
}

fn contents(folder: &Path) -> Vec<(String, String)> {
    let read = |path: &Path| (path.file_name().unwrap().display().to_string(), fs::read_to_string(path).unwrap());
    entries(folder).iter().map(|path| read(path)).collect()
}
