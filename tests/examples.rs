//! Runs each example, and compares what it prints with the `// Output:` block that ends its source.

use std::{
    env, fs,
    path::{Path, PathBuf},
    process::Command,
};

fn expected_output(source: &str) -> Option<Vec<&str>> {
    let (_, block) = source.rsplit_once("// Output:")?;
    let lines = block.lines().skip(1);
    Some(
        lines
            .map(|line| line.get("// ".len()..).unwrap_or(""))
            .collect(),
    )
}

/// The examples' sources, or with `VECS_EXAMPLE=NAME` that one's alone.
fn sources() -> Vec<PathBuf> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    // The other crates need more than plain `cargo test` has, and check their own examples. A
    // packaged copy of this crate has no `crates` at all.
    let packages = [root.to_owned(), root.join("crates/bevy_vecs_physics")];
    let only = env::var_os("VECS_EXAMPLE");
    let mut paths: Vec<_> = (packages.iter())
        .flat_map(|package| fs::read_dir(package.join("examples")).into_iter().flatten())
        .map(|entry| entry.unwrap().path())
        .filter(|path| path.extension().is_some_and(|extension| extension == "rs"))
        .filter(|path| only.is_none() || path.file_stem() == only.as_deref())
        .collect();
    paths.sort();
    paths
}

#[test]
fn examples_print_what_they_promise() {
    let sources = sources();
    assert!(!sources.is_empty(), "no example was found");
    for path in sources {
        let name = path.file_stem().unwrap().to_str().unwrap();
        let source = fs::read_to_string(&path).unwrap();
        let expected = expected_output(&source)
            .unwrap_or_else(|| panic!("`{name}` has no `// Output:` block"));
        let run = Command::new(env!("CARGO"))
            .args(["run", "--quiet", "--example", name])
            .output()
            .unwrap();
        let errors = String::from_utf8_lossy(&run.stderr);
        assert!(run.status.success(), "`{name}` failed:\n{errors}");
        let printed = String::from_utf8(run.stdout).unwrap();
        assert_eq!(printed.lines().collect::<Vec<_>>(), expected, "`{name}`");
    }
}
