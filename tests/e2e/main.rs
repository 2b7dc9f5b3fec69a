//! End-to-end tests: the real binary, with the real sops, kustomize, kpt, Flux, Helm and gpg as judges.
//! The `recorded` tests replay what those tools once gave, and need none of them.
//!
//! A test whose tools are missing shows as ignored. With `UNSOPS_TEST_REQUIRE_TOOLS=1` it fails instead.

#[macro_use]
mod support;

mod argocd;
mod build;
mod cases;
mod chart_files;
mod check;
mod diff;
mod encrypt;
mod examples;
mod exec;
mod flux;
mod formats;
mod function;
mod guard;
mod helm;
mod helm_messages;
mod keys;
mod kpt;
mod limits;
mod manual;
mod merge;
mod messages;
mod overlays;
mod pipe;
mod properties;
mod readme;
mod recorded;
mod redact;
mod remote;
mod replay;
mod root;
mod services;
mod setup;
mod trace;
mod writes;

fn main() -> std::process::ExitCode {
    let suites = [
        argocd::tests,
        build::tests,
        cases::tests,
        chart_files::tests,
        check::tests,
        diff::tests,
        encrypt::tests,
        examples::tests,
        exec::tests,
        flux::tests,
        formats::tests,
        function::tests,
        guard::tests,
        helm::tests,
        helm_messages::tests,
        keys::tests,
        kpt::tests,
        limits::tests,
        manual::tests,
        merge::tests,
        messages::tests,
        overlays::tests,
        pipe::tests,
        properties::tests,
        readme::tests,
        recorded::tests,
        redact::tests,
        remote::tests,
        replay::tests,
        root::tests,
        services::tests,
        setup::tests,
        trace::tests,
        writes::tests,
    ];
    let tests = suites.into_iter().flat_map(|suite| suite()).collect();
    libtest_mimic::run(&libtest_mimic::Arguments::from_args(), tests).exit_code()
}
