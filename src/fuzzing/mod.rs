//! Holds the targets that `cargo fuzz` runs. The unit tests run the same code on the inputs kept under `fuzz/inputs`.

mod inputs;
mod manifests;

/// Runs the target called `name`. It panics only on a fault of ours.
pub fn run(name: &str, input: &[u8]) {
    let text = String::from_utf8_lossy(input);
    match name {
        "yaml" => manifests::yaml_survives_being_written(&text),
        "syntaxes" => manifests::each_syntax_reads_what_it_prints(&text),
        "stream" => manifests::files_and_streams_are_redacted_or_refused(input),
        "generators" => manifests::generators_read_any_dotenv(input),
        "patches" => manifests::patches_and_their_targets(&text),
        "variables" => inputs::variables_expand_or_are_refused(&text),
        "set" => inputs::assignments_can_be_read_back(&text),
        "git" => inputs::what_git_prints_names_nothing_outside(input),
        "archives" => inputs::archives_unpack_or_are_refused(input),
        "merge" => inputs::a_merge_keeps_the_only_edit(&text),
        _ => panic!("no such target"),
    }
}

#[cfg(test)]
mod tests {
    use std::fs;
    use std::path::Path;

    #[test]
    fn the_kept_inputs_pass() {
        let targets =
            fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("fuzz/inputs")).unwrap().flatten();
        let mut count = 0;
        for target in targets {
            for input in fs::read_dir(target.path()).unwrap().flatten() {
                println!("{}", input.path().display());
                super::run(target.file_name().to_str().unwrap(), &fs::read(input.path()).unwrap());
                count += 1;
            }
        }
        assert!(count >= 10);
    }
}
