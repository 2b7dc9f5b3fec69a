//! Reads a command line that renders a chart, and makes others that render it in the same way but change nothing.

use std::ffi::{OsStr, OsString};
use std::fs;
use std::os::unix::ffi::OsStrExt;

use super::lists::Syntax;
use super::{CommandLine, DIFF_PLUGIN, Role, Word};
use crate::helm::chart::Probe;
use crate::helm::program::SKIP_SCHEMA;
use crate::kustomize::plaintext::parse_manifests;

const RENDERING_COMMANDS: [&[u8]; 4] = [b"template", b"install", b"upgrade", b"lint"];
/// The flags that give a release its values.
const SET_FLAGS: [&str; 5] = ["set", "set-file", "set-json", "set-literal", "set-string"];
/// The other flags of `helm install` that a template can notice. `helm template` has them too.
const RELEASE_FLAGS: [&str; 6] =
    ["enable-dns", "kube-context", "kubeconfig", "namespace", "skip-schema-validation", "values"];

impl CommandLine {
    pub fn renders_a_chart(&self) -> bool {
        self.rendering_command().is_some()
    }

    /// Whether Helm writes its messages to stdout, as only `lint` does.
    pub fn reports_on_stdout(&self) -> bool {
        self.command_name() == b"lint"
    }

    /// Whether Helm only renders, so that none of its messages can be about a cluster.
    pub fn needs_no_cluster(&self) -> bool {
        matches!(self.command_name(), b"template" | b"lint")
            && self.helm_flags(&["dry-run", "validate"]).is_empty()
    }

    /// The position of the chart, if it is local and Helm can read it from memory.
    ///
    /// The chart is the last operand, unless the words after it are the values of flags that unsops does not know.
    pub fn local_chart(&self) -> Option<usize> {
        // `helm lint` would unpack an archive into a folder.
        if self.command_name() == b"lint" || !self.helm_flags(&["repo"]).is_empty() {
            return None;
        }
        let operands = self.operands();
        let after_name = operands.iter().skip(usize::from(operands.len() > 1));
        for &(position, word) in after_name.rev() {
            if word.path().join("Chart.yaml").exists() || word.path().is_file() {
                return Some(position);
            }
            if !self.follows_flag(position) {
                break;
            }
        }
        None
    }

    /// The flags for `helm dependency update`, if the command asks for one.
    pub fn dependency_update(&self) -> Option<Vec<OsString>> {
        self.helm_flags(&["dependency-update"]).pop().filter(|flag| flag != "--dependency-update=false")?;
        Some(self.helm_flags(&["keyring", "registry-config", "repository-cache", "repository-config"]))
    }

    pub fn skip_schema_validation(&mut self) {
        if let Some(command) = self.rendering_command() {
            let role = Role::ValueOf(SKIP_SCHEMA.trim_start_matches('-').to_owned());
            let flag = Word { prefix: format!("{SKIP_SCHEMA}=").into_bytes(), value: b"true".to_vec(), role };
            self.words.insert(command + 1, flag);
        }
    }

    /// The same command, changed so that it writes neither to a cluster nor to a folder.
    pub fn dry_run(&self) -> Vec<OsString> {
        let installs = matches!(self.command_name(), b"install" | b"upgrade");
        let stays_on_client = self
            .helm_flags(&["dry-run"])
            .pop()
            .is_some_and(|flag| flag == "--dry-run" || flag == "--dry-run=client");
        let (command, mut texts) = (self.helm_command(), Vec::new());
        for (position, word) in self.words.iter().enumerate() {
            let is_dropped = matches!(&word.role, Role::Flag(flag) | Role::ValueOf(flag)
                if flag == "output-dir" || (installs && flag == "dry-run"));
            if !is_dropped || Some(position) < self.helm {
                texts.push(word.text());
            }
            // Only right after the command is a flag sure not to become the value of another.
            if installs && Some(position) == command {
                texts.push(if stays_on_client { "--dry-run=client" } else { "--dry-run=server" }.into());
            }
        }
        texts
    }

    /// The command that renders `probe` just as this one will render the chart at the position `chart`.
    pub fn for_probe(&self, probe: &Probe<'_>, chart: usize) -> Vec<OsString> {
        let can_use_template = match self.command_name() {
            b"install" => !probe.needs_cluster,
            b"upgrade" => !probe.needs_cluster && !self.may_reuse_values(),
            _ => false,
        };
        if can_use_template && let (Some(helm), Some(name)) = (self.helm, self.release_name()) {
            let mut texts = self.texts();
            texts.truncate(helm + 1);
            texts.push("template".into());
            texts.extend(self.helm_flags(&[&SET_FLAGS[..], &RELEASE_FLAGS].concat()));
            texts.extend(["--".into(), name.text(), probe.path.into()]);
            return texts;
        }
        let mut line = self.clone();
        line.words[chart].value = probe.path.as_os_str().as_bytes().to_vec();
        line.dry_run()
    }

    fn command_name(&self) -> &[u8] {
        self.helm_command().map_or(b"", |position| &self.words[position].value)
    }

    /// The position of the command that renders a chart. The plugin `diff` has the same commands as Helm.
    fn rendering_command(&self) -> Option<usize> {
        let command = self.helm_command()?;
        for (position, word) in self.positionals_from(command) {
            if RENDERING_COMMANDS.contains(&&word.value[..]) {
                return Some(position);
            }
            if self.command_name() != DIFF_PLUGIN.as_bytes()
                || (position > command && !self.follows_flag(position))
            {
                break;
            }
        }
        None
    }

    /// The words after the command that renders a chart: `[NAME] CHART`.
    fn operands(&self) -> Vec<(usize, &Word)> {
        self.rendering_command().into_iter().flat_map(|command| self.positionals_from(command + 1)).collect()
    }

    fn positionals_from(&self, start: usize) -> impl Iterator<Item = (usize, &Word)> {
        self.words.iter().enumerate().skip(start).filter(|(_, word)| word.role == Role::Positional)
    }

    /// Whether the word at `position` could be the value of a plugin's flag, or of one that is newer than unsops.
    fn follows_flag(&self, position: usize) -> bool {
        matches!(self.words[position - 1].role, Role::Flag(_))
    }

    /// The operand that names the release, unless another word could do so.
    ///
    /// An operand may really be the value of a flag that unsops does not know, as in `--server-side true`.
    fn release_name(&self) -> Option<&Word> {
        let [(_, name), _chart] = self.operands()[..] else { return None };
        let is_generated = !self.helm_flags(&["generate-name", "name-template"]).is_empty()
            || self.helm_words().any(|(_, word)| word.has_short_flag(b'g'));
        (!is_generated).then_some(name)
    }

    /// Whether `helm upgrade` may take the values of the last release, as it also does when it is given none.
    fn may_reuse_values(&self) -> bool {
        if !self.helm_flags(&["reuse-values", "reset-then-reuse-values"]).is_empty() {
            return true;
        }
        let lists = self
            .helm_words()
            .filter(|(_, word)| matches!(&word.role, Role::ValueOf(flag) if flag == "values"));
        let mut files = lists.flat_map(|(_, word)| Syntax::Csv.items(&word.value)).flatten();
        self.helm_flags(&SET_FLAGS).is_empty()
            && !files.any(|file| holds_values(OsStr::from_bytes(&file.text)))
    }
}

fn holds_values(path: &OsStr) -> bool {
    let documents = fs::read(path).ok().and_then(|bytes| parse_manifests(&bytes).ok());
    documents.is_some_and(|documents| documents.iter().any(|document| !document.entries().is_empty()))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(line: &str) -> CommandLine {
        CommandLine::parse(&line.split(' ').map(OsString::from).collect::<Vec<_>>())
    }

    #[test]
    fn a_dry_run_writes_nothing_whatever_the_user_has_asked_for() {
        for (command, expected) in [
            ("helm install x c --description", "helm install --dry-run=server x c --description"),
            ("env helm upgrade --dry-run=none x c", "env helm upgrade --dry-run=server x c"),
            ("helm install x c --dry-run", "helm install --dry-run=client x c"),
            ("helm template x c --output-dir a --output-dir=b", "helm template x c"),
            ("helm diff upgrade x c --dry-run", "helm diff upgrade x c --dry-run"),
        ] {
            assert_eq!(parse(command).dry_run(), parse(expected).texts());
        }
    }

    #[test]
    fn the_chart_is_found_among_the_values_of_unknown_flags() {
        // Any file passes for a chart's archive, and tests run in the project's folder.
        for (command, position) in [
            ("helm upgrade --new true LICENSE LICENSE", Some(5)),
            ("helm upgrade app LICENSE --new true", Some(3)),
            ("helm diff --context 3 upgrade app LICENSE", Some(6)),
            ("helm upgrade --new true LICENSE repo/chart", None),
            ("helm upgrade LICENSE --install repo/chart", None),
            ("helm --debug secrets template LICENSE", None),
            ("helm lint template LICENSE", None),
        ] {
            assert_eq!(parse(command).local_chart(), position, "{command}");
        }
    }
}
