//! Builds the page into the program, when `DROVER_BUILT_IN_PAGE` names its folder. `cargo xtask package` sets that.

use std::{env, error::Error, fs, path::Path};

use walkdir::WalkDir;

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-env-changed=DROVER_BUILT_IN_PAGE");
    let mut rows = String::new();
    if let Some(folder) = env::var_os("DROVER_BUILT_IN_PAGE") {
        let folder = fs::canonicalize(folder)?;
        println!("cargo::rerun-if-changed={}", folder.display());
        for entry in WalkDir::new(&folder).sort_by_file_name() {
            let path = entry?.into_path();
            if path.is_file() {
                rows += &format!("({:?}, include_bytes!({path:?})),\n", path.strip_prefix(&folder)?);
            }
        }
    }
    Ok(fs::write(Path::new(&env::var("OUT_DIR")?).join("page.rs"), format!("&[{rows}]"))?)
}
