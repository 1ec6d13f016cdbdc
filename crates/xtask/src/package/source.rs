//! The source archive, from which Mozilla's reviewers must be able to build the Firefox extension again.

use anyhow::{Context, Result};
use xshell::{Shell, cmd};

use super::Files;

const INSTRUCTIONS: &str = "packaging/browser/BUILDING.md";

/// The files that Git tracks, as the build saw them, with the instructions at the top.
pub fn files(shell: &Shell) -> Result<Files> {
    let tracked = cmd!(shell, "git ls-files -z").read().context("the source archive needs a Git checkout")?;
    let mut files = Files::default();
    for name in tracked.split_terminator('\0').filter(|name| shell.path_exists(name)) {
        files.add(name, shell.read_binary_file(name)?);
    }
    files.add("BUILDING.md", shell.read_binary_file(INSTRUCTIONS)?);
    Ok(files)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_has_the_tracked_files_and_the_instructions_and_nothing_else() -> Result<()> {
        let shell = Shell::new()?;
        let folder = shell.create_temp_dir()?;
        shell.change_dir(folder.path());
        for name in [".cargo/config.toml", "src/main.rs", "src/deleted.rs", INSTRUCTIONS] {
            shell.write_file(name, name)?;
        }
        cmd!(shell, "git init --quiet").run()?;
        cmd!(shell, "git add .").run()?;
        shell.remove_path("src/deleted.rs")?;
        shell.write_file("untracked.kubeconfig", "")?;

        let files = files(&shell)?;
        let names: Vec<&String> = files.iter().map(|(name, _)| name).collect();
        assert_eq!(names, [".cargo/config.toml", "BUILDING.md", INSTRUCTIONS, "src/main.rs"]);
        Ok(())
    }
}
