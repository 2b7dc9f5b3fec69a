//! Runs `helm template` for one release. The values go to Helm's stdin.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;

use super::chart::{self, ChartFile, Probe, RunProbe};
use super::errors::SchemaError;
use super::program::{FailureWording, Helm, SKIP_SCHEMA};
use super::values::integers::IntegerAssignments;
use crate::base::diagnostic::{Code, Diagnostic, Result};
use crate::base::secret::{SecretBytes, SecretString};
use crate::krm::{Resource, resources_as_json};
use crate::process::{HAS_MEMORY_FILES, ServedFiles, Supervisor, TempFolder};
use crate::sops::Mode;
use crate::yaml::{self, Layout, Node};

const ARCHIVE: &str = "chart.tgz";

/// The archive of a chart, which holds no plaintext.
pub struct Chart {
    /// What messages call the chart.
    pub name: String,
    pub archive: Vec<u8>,
    pub may_be_encrypted: bool,
    /// Where Helm can read the archive.
    path: PathBuf,
    _folder: TempFolder,
}

pub struct Template<'a> {
    pub helm: Helm<'a>,
    /// The release's name.
    pub release: &'a str,
    pub flags: Vec<OsString>,
    pub values: &'a Node,
    pub integers: &'a IntegerAssignments,
    pub mode: Mode,
}

/// Deals with the encrypted ones among a chart's files. It returns a new archive, unless the files can stay as they are.
pub type OpenFiles<'a> = &'a dyn Fn(Vec<ChartFile>, RunProbe<'_>) -> Result<Option<SecretBytes>>;

impl Chart {
    pub fn new(
        name: String,
        archive: Vec<u8>,
        may_be_encrypted: bool,
        supervisor: &Supervisor,
    ) -> Result<Self> {
        let folder = supervisor.temp_folder()?;
        folder.write(Path::new(ARCHIVE), &archive)?;
        Ok(Self { name, archive, may_be_encrypted, path: folder.path().join(ARCHIVE), _folder: folder })
    }
}

impl Template<'_> {
    pub fn run(&self, chart: &Chart, open: OpenFiles<'_>) -> Result<SecretString> {
        let (helm, input) = (self.helm, yaml::emit(self.values, Layout::Kustomize).into_bytes());
        let serve = |archive| ServedFiles::new(helm.supervisor, vec![(ARCHIVE.into(), archive)]);
        let run_probe = |probe: &Probe<'_>| helm.output(&mut self.command(probe.path)?, input.expose());
        let served = self.with_secrets(chart, open, &run_probe)?.map(serve).transpose()?;
        let path = served.as_ref().map_or(&chart.path, |served| &served.paths()[0]);
        let fix = match self.mode {
            Mode::Redacted => {
                "correct what it names; if the release renders with keys, redaction is the cause"
            }
            Mode::Plaintext | Mode::Twin => "correct what it names",
        };
        let failure = FailureWording { task: "render the chart", fix, temporary: Some(path) };
        let output = helm.run(&mut self.command(path)?, input.expose(), &failure);
        output.map_err(|faults| faults.map(with_schema_wording))?.into_string().map_err(|_| {
            Diagnostic::worded(Code::Syntax, "the chart's output is not UTF-8")
                .fix("put binary data in base64")
                .into()
        })
    }

    fn command(&self, chart: &Path) -> Result<Command> {
        let mut command = self.helm.command()?;
        command.args(["template", "--values=-"]).args(&self.flags);
        command.args((self.mode != Mode::Plaintext).then_some(SKIP_SCHEMA));
        command.args(["--", self.release]).arg(chart);
        Ok(command)
    }

    /// The chart's archive with whatever must not be written to a file, or `None` if there is nothing of that kind.
    fn with_secrets(
        &self,
        chart: &Chart,
        open: OpenFiles<'_>,
        run_probe: RunProbe<'_>,
    ) -> Result<Option<SecretBytes>> {
        let integers = self.integers.template(self.values);
        if integers.is_some() && !HAS_MEMORY_FILES {
            let cause = "a `targetPath` or a parameter sets an integer, which Helm can get only from a memory file, \
                         and this system has none";
            return Diagnostic::worded(Code::Unsupported, cause)
                .fix("render on Linux, or make the value a string")
                .refuse();
        }
        if integers.is_none() && !chart.may_be_encrypted {
            return Ok(None);
        }
        let mut files = chart::unpack(&chart.name, &chart.archive)?;
        files.extend(integers.clone());
        if chart.may_be_encrypted
            && let Some(archive) = open(files.clone(), run_probe)?
        {
            return Ok(Some(archive));
        }
        integers.map(|_| chart::pack(&chart.name, &files)).transpose()
    }
}

/// Reads a chart's output as the API server does. The parser's own message is dropped, since it may quote a value.
pub fn objects_in(text: &str) -> Result<Vec<Node>> {
    let objects =
        resources_as_json(text).ok().filter(|objects| objects.iter().all(|object| !object.kind().is_empty()));
    let fault =
        Diagnostic::worded(Code::Syntax, "the chart gives a document that is not a Kubernetes object");
    objects.ok_or_else(|| fault.fix("give each document an `apiVersion` and a `kind`").into())
}

/// The twin is not validated, so it never gives a schema's error. This adds the wording that can be shown without it.
fn with_schema_wording(fault: Diagnostic) -> Diagnostic {
    match SchemaError::find(&fault.cause).map(|error| error.worded()) {
        Some(worded) => Diagnostic { cause: fault.cause, ..worded },
        None => fault,
    }
}
