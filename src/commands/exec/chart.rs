//! Finds the local chart in Helm's command line, and decrypts it.

use super::probe;
use crate::base::diagnostic::{Code, Diagnostic, Result};
use crate::commands::context::Context;
use crate::helm::chart::{self, DecryptedChart, Probe};
use crate::helm::command_line::{CommandLine, Role, Word};
use crate::helm::program::Helm;
use crate::process::HAS_MEMORY_FILES;
use crate::sops::Opener;

/// The commands that render a chart in memory. Others, such as `lint` and `package`, would write it to a file.
const RENDERING_COMMANDS: [&[u8]; 3] = [b"template", b"install", b"upgrade"];
const DEPENDENCY_FLAGS: [&str; 4] = ["keyring", "registry-config", "repository-cache", "repository-config"];

/// Returns the position of the chart in `line` and its plaintext, if Helm needs encrypted files of a local chart.
///
/// The values files in `line` must be served already, since they decide which files those are.
pub fn decrypt(
    line: &CommandLine,
    opener: Opener<'_>,
    context: &Context,
) -> Result<Option<(usize, DecryptedChart)>> {
    let (Some(program), Some((position, word))) = (line.helm_program(), find(line)) else { return Ok(None) };
    let Context { supervisor, loader, .. } = context;
    let helm = Helm { program, supervisor };
    if line.helm_flags(&["dependency-update"]).last().is_some_and(|flag| flag != "--dependency-update=false")
    {
        let flags = line.helm_flags(&DEPENDENCY_FLAGS);
        chart::fetch_missing_dependencies(word.path(), helm, &flags, loader)?;
    }
    let run_probe = |probe: &Probe<'_>| probe::run(probe, line, release_name(line), position, supervisor);
    let decrypted = chart::decrypt(word.path(), helm, loader, opener, &run_probe)?;
    if decrypted.is_some() && !HAS_MEMORY_FILES {
        let cause = "Helm can read a decrypted chart only from a memory file, and this system has none";
        return Diagnostic::error(Code::Unsupported, cause)
            .file(loader.name(word.path()))
            .fix("render on Linux, or move the encrypted values out of the chart and pass them with `-f`")
            .refuse();
    }
    Ok(decrypted.map(|chart| (position, chart)))
}

/// The words after the command, if that renders a chart: `[NAME] CHART`. The plugin `diff` has the same commands.
fn operands(line: &CommandLine) -> Vec<(usize, &Word)> {
    let Some(command) = line.helm_command() else { return Vec::new() };
    let mut words =
        line.helm_words().filter(|(position, word)| *position >= command && word.role == Role::Positional);
    while let Some((position, word)) = words.next() {
        if RENDERING_COMMANDS.contains(&&word.value[..]) {
            return words.collect();
        }
        if word.value != b"diff" && (position == command || !follows_flag(line, position)) {
            break;
        }
    }
    Vec::new()
}

/// The operand that names the release, unless another word could do so.
///
/// An operand may really be the value of a flag that unsops does not know, as in `--server-side true`.
fn release_name(line: &CommandLine) -> Option<&Word> {
    let [(_, name), _chart] = operands(line)[..] else { return None };
    let is_generated = !line.helm_flags(&["generate-name", "name-template"]).is_empty()
        || line.helm_words().any(|(_, word)| word.has_short_flag(b'g'));
    (!is_generated).then_some(name)
}

/// The chart is the last operand, unless the words after it are the values of flags that unsops does not know.
pub fn find(line: &CommandLine) -> Option<(usize, &Word)> {
    if !line.helm_flags(&["repo"]).is_empty() {
        return None;
    }
    let operands = operands(line);
    let after_name = operands.iter().skip(usize::from(operands.len() > 1));
    for &(position, word) in after_name.rev() {
        if word.path().join("Chart.yaml").exists() || word.path().is_file() {
            return Some((position, word));
        }
        if !follows_flag(line, position) {
            break;
        }
    }
    None
}

/// Whether the word at `position` could be the value of a plugin's flag, or of one that is newer than unsops.
fn follows_flag(line: &CommandLine, position: usize) -> bool {
    matches!(line.words[position - 1].role, Role::Flag(_))
}

#[cfg(test)]
mod tests {
    use std::ffi::OsString;

    use super::*;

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
            let line = CommandLine::parse(&command.split(' ').map(OsString::from).collect::<Vec<_>>());
            assert_eq!(find(&line).map(|(position, _)| position), position, "{command}");
        }
    }
}
