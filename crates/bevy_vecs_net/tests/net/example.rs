//! The crate's example. It is compiled into this binary, because `cargo run` would choose other
//! features than `cargo test --workspace` has, and so build Bevy a second time.

use std::sync::Mutex;

static PRINTED: Mutex<String> = Mutex::new(String::new());

/// Stands in for the standard macro in the module below.
macro_rules! println {
    ($($argument:tt)*) => {
        *super::PRINTED.lock().unwrap() += &(format!($($argument)*) + "\n")
    };
}

#[path = "../../examples/first_game/main.rs"]
mod first_game;

#[test]
fn the_example_prints_what_it_promises() {
    let source = include_str!("../../examples/first_game/main.rs");
    let (_, promised) = source.rsplit_once("// Output:\n").unwrap();
    first_game::main();
    assert_eq!(*PRINTED.lock().unwrap(), promised.replace("// ", ""));
}
