#![no_main]

libfuzzer_sys::fuzz_target!(|input: &[u8]| unsops::fuzzing::run("git", input));
