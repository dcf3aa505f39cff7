//! The crate's example.

use std::process::Command;

#[test]
fn the_example_prints_what_it_promises() {
    let source = include_str!("../../examples/first_game/main.rs");
    let (_, promised) = source.rsplit_once("// Output:\n").unwrap();
    let run = Command::new(env!("CARGO"))
        .args(["run", "--quiet", "--ignore-rust-version"])
        .args(["--example", "first_game"])
        .output()
        .unwrap();
    assert!(
        run.status.success(),
        "{}",
        String::from_utf8_lossy(&run.stderr)
    );
    assert_eq!(
        String::from_utf8(run.stdout).unwrap(),
        promised.replace("// ", "")
    );
}
