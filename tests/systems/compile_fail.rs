//! What the compiler must refuse, because it would reach a value that is gone.

/// EXE-35, EXE-36
#[test]
fn misuse_that_would_be_unsound_does_not_compile() {
    trybuild::TestCases::new().compile_fail("tests/systems/compile_fail/*.rs");
}
