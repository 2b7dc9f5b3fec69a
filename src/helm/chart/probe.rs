//! Asks Helm which of a chart's encrypted files a release reads through `.Files`.
//!
//! Only Helm can tell, since a template may compute a file's name, or read it under a condition. Comparing two renders
//! proves nothing: `eq .mode "prod"` is false for every stand-in. So Helm renders a *probe*, a copy of the chart in
//! which each file that is still encrypted holds a marker, and whose [rewritten](super::rewrite) templates fail just
//! before they would read one. Up to that point the probe has done exactly what the release will do.
//!
//! A probe's last template always fails. So Helm never goes on to print, post-render or install one.

use std::collections::BTreeSet;
use std::io;
use std::path::Path;
use std::sync::LazyLock;

use memchr::memmem;
use regex::bytes::Regex;

use super::file::{ChartFile, Role};
use super::rewrite::{Aliases, rewrite_all};
use crate::base::diagnostic::{Code, Diagnostic, Result};
use crate::base::secret::SecretBytes;
use crate::process::{Output, ServedFiles, Supervisor};
use crate::yaml::{decode_base64, encode_base64};

const HELPERS: &str = include_str!("probe.tpl");
/// What follows the helpers in a probe. No report stands whole in a template, since Helm's errors quote those.
const PROBE_ENDING: &str =
    r#"{{ define "unsops.report" }}{{ fail . }}{{ end }}{{ fail (print "unsops-" "end-;") }}"#;
const CANNOT_TELL: &str = "unsops cannot tell which of the chart's encrypted files this release reads, since its \
    trial run went differently. Try again, or move those files out of the chart and pass them as values";
/// Helm runs the top chart's templates last, and those in reverse order of their names.
const LAST_TEMPLATE: &str = "templates/!unsops";
/// A chart without these words renders the same with and without a cluster.
const CLUSTER_WORDS: [&str; 6] =
    ["Capabilities", "IsInstall", "IsUpgrade", "Revision", "kubeVersion", "lookup"];
/// Each text of `tpl` that may read files costs one run, and a text with a random part is new in every run.
const MAX_TEXTS: usize = 32;

static REPORT: LazyLock<Option<Regex>> =
    LazyLock::new(|| Regex::new("unsops-(file|text|all|end)-([A-Za-z0-9+/=]*);").ok());

/// Runs Helm with the release's name, values and flags, but on the probe.
pub type RunProbe<'a> = &'a dyn Fn(&Probe<'_>) -> io::Result<Output>;

pub struct Probe<'a> {
    /// Where Helm can read the probe's archive.
    pub path: &'a Path,
    /// Whether the templates could act on the cluster or on an earlier release, which `helm template` does not see.
    pub needs_cluster: bool,
}

pub enum Reads {
    /// The release reads the files at these positions next. It may read others after them.
    Next(BTreeSet<usize>),
    NoMore,
    /// Helm failed for a reason of its own.
    Unknown,
}

pub struct Prober<'a> {
    name: &'a str,
    supervisor: &'a Supervisor,
    run: RunProbe<'a>,
    /// What the release has passed to `tpl`. Those templates come from values and files, and need rewriting too.
    texts: Vec<SecretBytes>,
}

impl<'a> Prober<'a> {
    /// `name` is what messages call the chart.
    pub fn new(name: &'a str, supervisor: &'a Supervisor, run: RunProbe<'a>) -> Self {
        Self { name, supervisor, run, texts: Vec::new() }
    }

    /// Finds the first of the files at the positions `closed` that the release reads.
    pub fn next_reads(&mut self, files: &[ChartFile], closed: &BTreeSet<usize>) -> Result<Reads> {
        while self.texts.len() <= MAX_TEXTS {
            let Some(probe) = self.rewrite(files, closed, PROBE_ENDING) else { return Ok(Reads::NoMore) };
            let stderr = self.run(super::pack(self.name, &probe)?, self.needs_cluster(files))?;
            let (mut read, mut new_text) = (BTreeSet::new(), None);
            for report in REPORT.iter().flat_map(|pattern| pattern.captures_iter(stderr.expose())) {
                let detail = str::from_utf8(&report[2]).unwrap_or_default();
                match &report[1] {
                    b"file" => read.extend(detail.parse().ok().filter(|position| closed.contains(position))),
                    b"text" => new_text = decode_base64(detail),
                    b"all" => read.extend(closed),
                    _ => return Ok(Reads::NoMore),
                }
            }
            match new_text {
                Some(text) => self.texts.push(text),
                None if read.is_empty() => return Ok(Reads::Unknown),
                None => return Ok(Reads::Next(read)),
            }
        }
        Ok(Reads::Next(closed.clone()))
    }

    /// The files for a real run that may take another course than its probes took, or `None` if it cannot.
    ///
    /// Helm installs a chart's CRDs before it renders, so templates can see in the real run what no dry run showed.
    /// Such a chart keeps its rewritten templates, which then stop Helm instead of reading ciphertext.
    pub fn guarded(&self, files: &[ChartFile], closed: &BTreeSet<usize>) -> Option<Vec<ChartFile>> {
        if closed.is_empty()
            || !files.iter().any(|file| file.role() == Role::Crd)
            || !self.needs_cluster(files)
        {
            return None;
        }
        self.rewrite(files, closed, &format!("{{{{ define `unsops.report` }}}}{}{{{{ end }}}}", failure()))
    }

    /// Returns `None` if no template has a way to read a file. `ending` follows the helpers in the last template.
    fn rewrite(&self, files: &[ChartFile], closed: &BTreeSet<usize>, ending: &str) -> Option<Vec<ChartFile>> {
        let templates = self.templates(files);
        let (rewritten, aliases) = rewrite_all(&templates);
        if rewritten == templates {
            return None;
        }
        let (mut probe, mut rewritten) = (files.to_vec(), rewritten.into_iter());
        for (position, file) in probe.iter_mut().enumerate() {
            if closed.contains(&position) {
                file.content = format!("unsops-file-{position};").into_bytes().into();
            } else if file.role() == Role::Template {
                file.content = rewritten.next().unwrap_or_default().into();
            }
        }
        let mut table = String::new();
        for (text, rewritten) in self.texts.iter().zip(rewritten) {
            table += &format!(
                " `{}` `{}`",
                encode_base64(text.expose()).expose(),
                encode_base64(&rewritten).expose()
            );
        }
        let helpers = HELPERS.replace("@TEXTS@", &table).replace("@PATTERN@", &text_pattern(&aliases));
        probe.push(last_template(helpers + ending));
        Some(probe)
    }

    /// The chart's templates in order, and then the texts.
    fn templates<'b>(&'b self, files: &'b [ChartFile]) -> Vec<&'b [u8]> {
        let templates = files.iter().filter(|file| file.role() == Role::Template).map(|file| &file.content);
        templates.chain(&self.texts).map(SecretBytes::expose).collect()
    }

    fn needs_cluster(&self, files: &[ChartFile]) -> bool {
        let mut sources = self.templates(files);
        sources.extend(
            files.iter().filter(|file| file.role() == Role::Metadata).map(|file| file.content.expose()),
        );
        CLUSTER_WORDS
            .iter()
            .any(|word| sources.iter().any(|source| memmem::find(source, word.as_bytes()).is_some()))
    }

    /// Returns Helm's stderr, which may hold plaintext.
    fn run(&self, archive: SecretBytes, needs_cluster: bool) -> Result<SecretBytes> {
        let served = ServedFiles::new(self.supervisor, vec![("probe.tgz".into(), archive)])?;
        let probe = Probe { path: &served.paths()[0], needs_cluster };
        let output = (self.run)(&probe).map_err(|error| {
            Diagnostic::error(Code::System, format!("Helm cannot be run: {error}"))
                .file(self.name)
                .fix("install Helm, or correct its name")
        })?;
        Ok(output.stderr)
    }
}

/// A template to add to a chart whose reads are [`Reads::Unknown`].
///
/// Helm will meet the same fault in the real run, and word it better there. If it does not, this stops the release.
pub fn stopper() -> ChartFile {
    last_template(failure())
}

fn failure() -> String {
    format!("{{{{ fail `{CANNOT_TELL}` }}}}")
}

fn last_template(text: String) -> ChartFile {
    ChartFile { path: LAST_TEMPLATE.into(), name: String::new(), content: text.into_bytes().into() }
}

/// A template's string with the regular expression for the texts that unsops must see before `tpl` runs them.
fn text_pattern(aliases: &Aliases) -> String {
    let mut words = vec!["tpl".to_owned()];
    words.extend(CLUSTER_WORDS.map(str::to_owned));
    for field in aliases.iter().filter_map(|alias| alias.strip_prefix(b".")) {
        words.push(regex::escape(&String::from_utf8_lossy(field)));
    }
    // A JSON string is a valid string in a template too.
    serde_json::Value::from(format!(r"(?s)\{{\{{.*\b({})\b.*\}}\}}", words.join("|"))).to_string()
}
