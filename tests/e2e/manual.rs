//! Runs the transcripts in the manual, and compares what they print.
//!
//! In a `console` block, a line that starts with `$ ` is a command, and `...` in the other lines stands for any text.
//! A `yaml` block that starts with `# PATH` is a file that the reader creates.

use std::fs;

use regex::Regex;

use crate::support::{Sandbox, project};

tests! {
    the_tutorial_works_from_an_empty_folder: ["sops", "age-keygen", "kustomize", "git"],
    the_pages_on_the_examples_show_real_output: ["kustomize", "kubectl", "helm", "sops", "git"],
}

const END_OF_BLOCK: &str = "--- end of block ---";

fn the_tutorial_works_from_an_empty_folder() {
    let mut sandbox = Sandbox::new();
    sandbox.unset("SOPS_AGE_KEY_FILE");
    assert_transcripts_hold("docs/tutorial.md", &sandbox);
}

fn the_pages_on_the_examples_show_real_output() {
    for page in [
        "README.md",
        "docs/function.md",
        "docs/build.md",
        "docs/config.md",
        "docs/redaction.md",
        "docs/ksops.md",
        "docs/helm.md",
        "docs/helm-secrets.md",
        "docs/encrypted-output.md",
        "docs/applications.md",
        "docs/trace.md",
        "docs/merge.md",
    ] {
        let mut sandbox = Sandbox::new();
        sandbox.sh(&format!("git init -q; cp -R '{}' .", project("examples").display())).ok();
        sandbox.set("SOPS_AGE_KEY_FILE", sandbox.dir.join("examples/demo-age-key.txt").display().to_string());
        assert_transcripts_hold(page, &sandbox);
    }
}

fn assert_transcripts_hold(page: &str, sandbox: &Sandbox) {
    let text = fs::read_to_string(project(page)).unwrap();
    let (mut script, mut shown) = (String::new(), Vec::new());
    for block in text.split("```").skip(1).step_by(2) {
        if let Some(transcript) = block.strip_prefix("console\n") {
            let (commands, output): (Vec<_>, Vec<_>) =
                transcript.split_inclusive('\n').partition(|line| line.starts_with("$ "));
            script.extend(commands.iter().map(|command| &command[2..]));
            script += &format!("printf %s '{END_OF_BLOCK}'\n");
            shown.push(output.concat());
        } else if let Some((path, content)) =
            block.strip_prefix("yaml\n# ").and_then(|file| file.split_once('\n'))
            && !path.contains(' ')
        {
            script +=
                &format!("mkdir -p $(dirname {path}); printf %s {} > {path}\n", shell_words::quote(content));
        }
    }
    assert!(!shown.is_empty(), "{page} has no transcript");
    let printed = sandbox.sh(&script).ok();
    for (shown, printed) in shown.iter().zip(printed.split(END_OF_BLOCK)) {
        let pattern = regex::escape(shown).replace("\\.\\.\\.\n", ".*").replace("\\.\\.\\.", ".*");
        let is_same = Regex::new(&format!("(?s)^{pattern}$")).unwrap().is_match(printed);
        assert!(is_same, "{page} shows:\n{shown}\nbut its commands print:\n{printed}");
    }
}
