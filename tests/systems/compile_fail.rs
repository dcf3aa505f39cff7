//! What the compiler must refuse, and what it says.

/// EXE-35, EXE-36
#[test]
fn misuse_that_would_be_unsound_does_not_compile() {
    trybuild::TestCases::new().compile_fail("tests/systems/compile_fail/*.rs");
}

#[test]
fn a_likely_mistake_gets_a_message_that_names_its_cure() {
    trybuild::TestCases::new().compile_fail("tests/systems/mistakes/*.rs");
}
