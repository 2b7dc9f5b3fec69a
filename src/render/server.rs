//! Gives a running kustomize what it needs: plaintext in the pipes, and answers to its calls of plugins, git and Helm.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::callback::{Reply, Request};
use super::config::{Call, Config, Site, Stage};
use super::job::{Goal, Job};
use super::mirror::{self, Mirror, Placement, Plan};
use super::substitute::{Stream, substitute};
use crate::base::diagnostic::{Code, Diagnostic, Report, Result};
use crate::base::loader::Loader;
use crate::base::secret::SecretBytes;
use crate::helm::chart::{self, DecryptedChart, RunProbe};
use crate::helm::errors::SchemaError;
use crate::helm::program::{Helm, SKIP_SCHEMA};
use crate::krm::{Resource, ResourceList};
use crate::kustomize::redact;
use crate::kustomize::tree::EncryptedFiles;
use crate::process::{HAS_MEMORY_FILES, Message, Pipes, ServedFiles};
use crate::sops::{Decrypted, EncryptedFile, Mode, Opener};
use crate::yaml::Node;

/// This many files are decrypted and served before the rest, to give kustomize something to do meanwhile.
const HEAD_START: usize = 16;

pub struct Server<'a> {
    job: &'a Job<'a>,
    mirror: &'a Mirror,
    encrypted: &'a EncryptedFiles,
    /// Opens the tree's own files, as opposed to those of its configs.
    opener: Opener<'a>,
    plan: Plan<'a>,
    pipes: Pipes,
    /// The contents of the pipes in remote bases. kustomize makes a new clone each time it needs one.
    remote_pipes: Vec<(PathBuf, SecretBytes)>,
    clones: Vec<Placement>,
    /// How often the transformer that the goal names has been called.
    calls: usize,
    pub opened: Vec<Arc<Decrypted>>,
    pub captured: Option<Vec<Node>>,
    pub faults: Report,
}

impl<'a> Server<'a> {
    /// Writes the mirror. Its pipes give nothing until [`Self::decrypt_files`] has run.
    pub fn new(
        job: &'a Job<'a>,
        mirror: &'a Mirror,
        plan: Plan<'a>,
        encrypted: &'a EncryptedFiles,
        opener: Opener<'a>,
    ) -> Result<Self> {
        mirror.folder().change(|| plan.write_to(mirror.tree(), |path| !job.tree.is_remote(path)))?;
        let pipes = Pipes::start(mirror.folder())?;
        let (remote_pipes, clones, opened, faults) = Default::default();
        Ok(Self {
            job,
            mirror,
            encrypted,
            opener,
            plan,
            pipes,
            remote_pipes,
            clones,
            calls: 0,
            opened,
            captured: None,
            faults,
        })
    }

    pub fn decrypt_files(&mut self) -> Result<()> {
        let files = self.encrypted.all();
        let (first, rest) = files.split_at(HEAD_START.min(files.len()));
        let mut faults = Report::default();
        for batch in [first, rest] {
            self.opened.extend(faults.collect(self.opener.open_all(batch)).unwrap_or_default());
            for (path, content) in self.plan.take_ready(&self.opened, self.opener.warnings)? {
                if self.job.tree.is_remote(&path) {
                    self.remote_pipes.push((path, content));
                } else {
                    self.pipes.serve(self.mirror.tree().path(&path), content);
                }
            }
        }
        faults.or_ok(())
    }

    pub fn answer(&mut self, request: &[SecretBytes]) -> Message {
        let reply = Request::read(request).and_then(|request| match request {
            Request::Function { folder, list } => self.run_function(&folder, list),
            Request::Git { folder, arguments } => self.run_git(folder, &arguments),
            Request::Helm { arguments } => self.run_helm(arguments),
        });
        self.faults.collect(reply).unwrap_or(Reply::Stop).into_message()
    }

    /// What to replace in kustomize's messages, in this order, so that they show the user's paths.
    pub fn renames(&self) -> Vec<(String, String)> {
        let shown = |path: &Path| path.display().to_string();
        let mut renames = vec![(
            shown(&mirror::helm_link(self.mirror)),
            self.job.options.flags.helm_command().display().to_string(),
        )];
        for clone in &self.clones {
            renames.push((
                format!("{}/", shown(&clone.mirrored)),
                self.job.tree.loader_for(&clone.real).name(&clone.real),
            ));
        }
        renames.push((shown(&self.mirror.tree().mirrored), String::new()));
        renames.push((shown(self.mirror.folder().path()), "$TMPDIR".to_owned()));
        renames.extend(self.plan.stand_in_names());
        let composed = self.job.tree.loader.mounts.composed_root(&self.job.tree.top().folder);
        renames.extend(composed.map(|(root, name)| (shown(&root), name.to_owned())));
        renames.extend(self.job.tree.loader.export().map(|export| (shown(export.folder()), String::new())));
        renames
    }

    /// The real path that a path in the mirror, or in one of kustomize's clones, stands for.
    fn real_path(&self, mirrored: &Path) -> Option<PathBuf> {
        self.clones
            .iter()
            .rev()
            .chain([self.mirror.tree()])
            .find_map(|placement| placement.real_path(mirrored))
    }

    /// Carries out one of our configs. The items are plaintext already, so only the config's own fields are left.
    fn run_function(&mut self, mirrored: &Path, list: ResourceList) -> Result<Reply> {
        let Some(folder) = self.real_path(mirrored) else { return Ok(Reply::NotMine) };
        let ResourceList { mut items, function_config } = list;
        let Some(node) = function_config else { return Ok(Reply::Items(items)) };
        let tree = self.job.tree;
        let stage = if Stage::may_be_generator(&items, &node)
            && !tree.lists_as_transformer(&folder, &node)
            && !mirror::is_last_step(&node)
        {
            items.clear();
            Stage::Generator
        } else {
            if self.is_goal(&folder, &node) {
                self.captured = Some(items);
                return Ok(Reply::Stop);
            }
            Stage::Transformer(Some(Site { tree, folder: &folder, config: &node, is_whole_build: true }))
        };
        if mirror::is_last_step(&node) {
            return self.last_step(items).map(Reply::Items);
        }
        let config = Config::read(&node)?;
        let files = config.read_files(&folder, tree.loader_for(&folder))?;
        let config = files.open(self.job.opener_for(config.mac), self.job.render_folder)?;
        let sources = self.opened.clone();
        self.opened.extend(config.sources().cloned());
        let items = config.carry_out(Call {
            items,
            sources,
            holds_ciphertext: false,
            stage,
            whole_build: Some(&|| Ok(tree)),
        })?;
        Ok(Reply::Items(items.into_iter().map(|item| item.node).collect()))
    }

    /// Whether this call of a transformer is the one whose input is wanted.
    fn is_goal(&mut self, folder: &Path, config: &Node) -> bool {
        match self.job.goal {
            Goal::InputOfLastStep => mirror::is_last_step(config),
            Goal::InputOf(position)
                if position.folder == folder && position.config.title() == config.title() =>
            {
                self.calls += 1;
                self.calls > position.earlier_calls
            }
            _ => false,
        }
    }

    fn last_step(&self, mut items: Vec<Node>) -> Result<Vec<Node>> {
        redact::leave_out_unnamed(&mut items, &[], self.opener);
        substitute(&mut items, &self.opened, Stream::of(self.job.tree), self.opener)?;
        redact::annotate_output(&mut items, &self.opened);
        Ok(items)
    }

    /// Stands in for git. In place of a fetch, the clone gets the files and pipes of the walk's own checkout.
    ///
    /// So kustomize still sees the remote base's address, which `buildMetadata` puts into the output.
    fn run_git(&mut self, folder: PathBuf, arguments: &[OsString]) -> Result<Reply> {
        let is_clone = folder.parent() == Some(self.mirror.folder().path())
            && folder.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"kustomize-"));
        if !is_clone {
            return Ok(Reply::NotMine);
        }
        if let [command, .., url, revision] = arguments
            && command == "fetch"
        {
            // Older versions of kustomize fetch from `origin`, and give its address in an earlier call.
            let mut checkouts =
                self.job.tree.checkouts.iter().filter(|checkout| *revision == *checkout.repository.revision);
            let url = if url == "origin" {
                std::fs::read_to_string(folder.join(".origin")).unwrap_or_default().into()
            } else {
                url.clone()
            };
            let Some(checkout) = checkouts.find(|checkout| url == *checkout.repository.url) else {
                return Diagnostic::error(
                    Code::Unsupported,
                    "kustomize asked for a remote base that unsops did not see",
                )
                .fix("write its address as `https://HOST/ORG/REPO//FOLDER?ref=REVISION`")
                .refuse();
            };
            let clone = Placement { real: checkout.root.clone(), mirrored: folder };
            self.mirror
                .folder()
                .change(|| self.plan.write_to(&clone, |path| path.starts_with(&clone.real)))?;
            for (path, content) in self.remote_pipes.iter().filter(|(path, _)| path.starts_with(&clone.real))
            {
                self.pipes.serve(clone.path(path), content.clone());
            }
            self.clones.push(clone);
        } else if let [command, _, _, url] = arguments
            && command == "remote"
        {
            self.mirror.folder().change(|| std::fs::write(folder.join(".origin"), url.as_encoded_bytes()))?;
        }
        Ok(Reply::Items(Vec::new()))
    }

    /// Stands in for Helm. The renderer renders a chart itself, and leaves any other command to the caller.
    fn run_helm(&mut self, mut arguments: Vec<OsString>) -> Result<Reply> {
        let program = self.job.options.flags.helm_command();
        let is_template = arguments.first().is_some_and(|command| command == "template");
        let is_chart =
            |argument: &OsString| Path::new(argument).is_absolute() && Path::new(argument).is_dir();
        let Some(position) = arguments.iter().position(is_chart).filter(|_| is_template) else {
            return Ok(Reply::RunHelm(program));
        };
        if self.opener.mode != Mode::Plaintext {
            arguments.push(SKIP_SCHEMA.into());
        }
        let helm = Helm { program: &program, supervisor: self.job.supervisor };
        let render = |chart: &Path| {
            helm.output(
                helm.command()?.args(&arguments[..position]).arg(chart).args(&arguments[position + 1..]),
                b"",
            )
        };
        let chart = Path::new(&arguments[position]);
        let output = match self.decrypt_chart(chart, helm, &|probe| render(probe.path))? {
            Some(decrypted) => {
                self.opened.extend(decrypted.opened);
                render(
                    &ServedFiles::new(helm.supervisor, vec![("chart.tgz".into(), decrypted.archive)])?
                        .paths()[0],
                )?
            }
            None => render(chart)?,
        };
        let has_secrets = !self.opened.is_empty() || self.job.tree.has_secret_settings();
        if !output.status.success()
            && has_secrets
            && !self.job.options.unmask
            && let Some(error) = SchemaError::find(&String::from_utf8_lossy(output.stderr.expose()))
        {
            let name = self.real_path(chart).map(|real| self.job.tree.loader_for(&real).name(&real));
            return Diagnostic { file: name, ..error.without_values(&self.opened) }.refuse();
        }
        Ok(Reply::HelmHasRun(output))
    }

    fn decrypt_chart(
        &self,
        mirrored: &Path,
        helm: Helm<'_>,
        run_probe: RunProbe<'_>,
    ) -> Result<Option<DecryptedChart>> {
        let tree = self.job.tree;
        match self.real_path(mirrored).filter(|real| tree.files.find(real, "Chart.yaml").is_some()) {
            // Helm cannot read a pipe in a chart, so the real folder is packed, not the mirror's.
            Some(real) if HAS_MEMORY_FILES => {
                chart::decrypt(&real, helm, tree.loader_for(&real), self.opener, run_probe)
            }
            _ => {
                let loader = Loader::new(mirrored.parent().unwrap_or(mirrored).to_owned(), None)?;
                refuse_encrypted_defaults(mirrored, &loader)?;
                chart::decrypt(mirrored, helm, &loader, self.opener, run_probe)
            }
        }
    }
}

/// kustomize passes a chart's `values.yaml` to Helm as a values file too. For a chart that it has only just pulled,
/// there was no chance to put a pipe in that file's place.
fn refuse_encrypted_defaults(chart: &Path, loader: &Loader) -> Result<()> {
    let path = chart.join("values.yaml");
    if path.is_file() && EncryptedFile::parse(&loader.name(&path), &loader.read(&path)?)?.is_some() {
        return Diagnostic::error(Code::Unsupported, "a chart that Helm pulled has encrypted default values")
            .file(loader.name(&path))
            .fix("pull the chart into the kustomization's `chartHome`, and commit it")
            .refuse();
    }
    Ok(())
}
