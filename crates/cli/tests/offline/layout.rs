//! The rules of the workspace's layout that the compiler does not enforce.

use std::{
    collections::{BTreeMap, BTreeSet},
    fs,
    path::Path,
};

use crate::{entries, repository};

#[test]
fn neither_interface_can_name_a_writer() {
    for manifest in ["Cargo.toml", "crates/cli/Cargo.toml"] {
        let text = fs::read_to_string(repository().join(manifest)).unwrap();
        let dependencies = text.split("\n[dependencies]\n").nth(1).unwrap().split("\n[").next().unwrap();
        assert!(dependencies.contains("drover-ops"), "{manifest}");
        assert!(
            ["drover-rancher", "kube", "reqwest", "gloo-net"].iter().all(|client| !dependencies.contains(client)),
            "{manifest}"
        );
    }
}

#[test]
fn no_two_modules_of_a_library_import_each_other() {
    for library in ["model", "core", "ops"] {
        let source = repository().join("crates").join(library).join("src");
        let name = |path: &Path| path.file_stem().unwrap().to_string_lossy().into_owned();
        let modules: Vec<_> = entries(&source).into_iter().filter(|path| name(path) != "lib").collect();
        let mut imports: BTreeMap<String, BTreeSet<String>> =
            modules.iter().map(|path| (name(path), imported_by(path))).collect();
        assert!(imports.values().any(|used| used.iter().any(|other| imports.contains_key(other))), "{library}");
        // Modules that import none of the others are taken away, until only cycles could be left.
        while let Some(leaf) =
            imports.iter().find(|(own, used)| used.iter().all(|other| other == *own || !imports.contains_key(other)))
        {
            imports.remove(&leaf.0.clone());
        }
        assert!(imports.is_empty(), "{library} has a cycle among {:?}", imports.keys());
    }
}

/// The first segment of each path after `crate::` in a module's code.
fn imported_by(module: &Path) -> BTreeSet<String> {
    let files =
        walkdir::WalkDir::new(module).into_iter().map(Result::unwrap).filter(|entry| entry.file_type().is_file());
    let text: String = files.map(|entry| fs::read_to_string(entry.path()).unwrap()).collect();
    let code: String = text.lines().filter(|line| !line.trim_start().starts_with("//")).collect();
    let first_word = |path: &str| path.trim_start().chars().take_while(|c| c.is_alphanumeric() || *c == '_').collect();
    let mut names = BTreeSet::new();
    for path in code.split("crate::").skip(1) {
        names.insert(first_word(path));
        let mut depth = 0;
        for (place, character) in path.char_indices() {
            depth += i32::from(character == '{') - i32::from(character == '}');
            if depth == 0 {
                break;
            } else if depth == 1 && matches!(character, '{' | ',') {
                names.insert(first_word(&path[place + 1..]));
            }
        }
    }
    names
}
