//! End-to-end tests: the real binary, with the real sops, kustomize, kpt, Helm and gpg as judges.
//!
//! A test whose tools are missing shows as ignored. With `UNSOPS_TEST_REQUIRE_TOOLS=1` it fails instead.

#[macro_use]
mod support;

mod cases;
mod properties;

fn main() -> std::process::ExitCode {
    let suites = [cases::tests, properties::tests];
    let tests = suites.into_iter().flat_map(|suite| suite()).collect();
    libtest_mimic::run(&libtest_mimic::Arguments::from_args(), tests).exit_code()
}
