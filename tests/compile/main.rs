//! Misuse that must not compile, with its messages pinned. `TRYBUILD=overwrite` renews them.
//!
//! They run without `cuda`, which would have `trybuild` build all the PTX again.
#![cfg(not(feature = "cuda"))]

#[test]
fn misuse_is_refused_with_a_clear_message() {
    let cases = trybuild::TestCases::new();
    cases.compile_fail("compile/cases/*.rs");
    // With one case that passes, the rest are built and not just checked, which some errors need.
    cases.pass("compile/fine.rs");
}
