//! Makes the command that renders a chart's probe just as the user's command will render the chart.

use std::ffi::OsString;
use std::fs;
use std::os::unix::ffi::OsStringExt;

use crate::base::diagnostic::Result;
use crate::helm::chart::Probe;
use crate::helm::command_line::lists::Syntax;
use crate::helm::command_line::{CommandLine, Role, Word};
use crate::helm::program::Helm;
use crate::kustomize::plaintext::parse_manifests;
use crate::process::{Output, Supervisor};

/// The flags that give a release its values.
const SET_FLAGS: [&str; 5] = ["set", "set-file", "set-json", "set-literal", "set-string"];
/// The other flags of `helm install` that a template can notice. `helm template` has them too.
const RELEASE_FLAGS: [&str; 6] =
    ["enable-dns", "kube-context", "kubeconfig", "namespace", "skip-schema-validation", "values"];

/// `name` is the release's name in `line`, if that is certain, and `chart` is the position of its chart.
pub fn run(
    probe: &Probe<'_>,
    line: &CommandLine,
    name: Option<&Word>,
    chart: usize,
    supervisor: &Supervisor,
) -> Result<Output> {
    let mut words: Vec<OsString> = line.words.iter().map(Word::text).collect();
    words[chart] = probe.path.into();
    if let (Some(helm), Some(command)) = (line.helm, line.helm_command())
        && matches!(&line.words[command].value[..], b"install" | b"upgrade")
    {
        let reuses_values = line.words[command].value == b"upgrade" && may_reuse_values(line);
        match name {
            Some(name) if !probe.needs_cluster && !reuses_values => {
                words.truncate(helm + 1);
                words.push("template".into());
                words.extend(line.helm_flags(&[&SET_FLAGS[..], &RELEASE_FLAGS].concat()));
                words.extend(["--".into(), name.text(), probe.path.into()]);
            }
            _ => words.insert(command + 1, "--dry-run=server".into()),
        }
    }
    let helm = Helm { program: &words[0], supervisor };
    helm.output(helm.command()?.args(&words[1..]), b"")
}

/// Whether `helm upgrade` may take the values of the last release, as it also does when it is given none.
fn may_reuse_values(line: &CommandLine) -> bool {
    if !line.helm_flags(&["reuse-values", "reset-then-reuse-values"]).is_empty() {
        return true;
    }
    let lists =
        line.helm_words().filter(|(_, word)| matches!(&word.role, Role::ValueOf(flag) if flag == "values"));
    let mut files = lists.flat_map(|(_, word)| Syntax::Csv.items(&word.value));
    line.helm_flags(&SET_FLAGS).is_empty() && !files.any(|file| holds_values(OsString::from_vec(file.path)))
}

fn holds_values(path: OsString) -> bool {
    let documents = fs::read(path).ok().and_then(|bytes| parse_manifests(&bytes).ok());
    documents.is_some_and(|documents| documents.iter().any(|document| !document.entries().is_empty()))
}
