//! The `check_prefab` example, run as a command.

use std::{
    fs,
    path::Path,
    process::{Command, Output},
};

fn check_prefab(file: &Path) -> Output {
    let mut cargo = Command::new(env!("CARGO"));
    cargo.args(["run", "--quiet", "--example", "check_prefab", "--"]);
    cargo.arg(file).output().unwrap()
}

/// FIL-5
#[test]
fn a_bad_file_prints_its_error_and_exits_with_1() {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("bad.prefab.ron");
    fs::write(&file, r#"(components: {"Armor": ()})"#).unwrap();
    let run = check_prefab(&file);
    assert_eq!((run.status.code(), &*run.stdout), (Some(1), &[][..]));
    let error = String::from_utf8(run.stderr).unwrap();
    let expected = "bad.prefab.ron:1:15: unknown component `Armor`; did you mean `Armour`?";
    assert!(error.contains(expected), "{error}");
}
