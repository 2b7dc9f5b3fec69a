//! Renders a tree as `sops decrypt` followed by `kustomize build` would.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::abilities::Abilities;
use super::config::{ListedConfigs, Resources};
use super::fetch::Fetcher;
use super::job::{Goal, Job, Position, Rendered};
use super::memo::{Key, Memo, is_repeatable};
use super::options::Options;
use super::run::{self, Finished};
use super::substitute::{Stream, substitute};
use super::{batch, in_memory, mirror, opt_out, redacted, stderr};
use crate::base::diagnostic::{Code, Diagnostic, Result};
use crate::base::environment::Environment;
use crate::base::loader::Loader;
use crate::base::progress::Progress;
use crate::base::secret::SecretBytes;
use crate::base::warnings::Warnings;
use crate::base::{files, parallel};
use crate::kustomize::redact;
use crate::kustomize::scan::{self, OptedOut};
use crate::kustomize::tree::{
    Depth, EncryptedFiles, Repository, Resolver, Start, Tree, Walker, without_credentials,
};
use crate::process::Supervisor;
use crate::sops::{DecryptCache, Mac, Mode, Opener, mentions_token};
use crate::yaml::{self, MAX_DEPTH, Node};

/// Renders any number of trees, from any number of threads. It prints nothing.
///
/// A file that several of the trees reach is decrypted once, and a remote base is fetched once.
pub struct Renderer<'a> {
    environment: &'a Environment,
    supervisor: &'a Supervisor,
    cache: &'a DecryptCache,
    fetcher: Arc<Fetcher<'a>>,
    abilities: Arc<Abilities>,
    memo: Arc<Memo>,
    expects_twin: bool,
}

impl<'a> Renderer<'a> {
    pub fn new(environment: &'a Environment, supervisor: &'a Supervisor, cache: &'a DecryptCache) -> Self {
        let fetcher = Arc::new(Fetcher::new(environment, supervisor));
        Self {
            environment,
            supervisor,
            cache,
            fetcher,
            abilities: Arc::default(),
            memo: Arc::default(),
            expects_twin: false,
        }
    }

    /// A renderer that opens files through `cache`, and shares the remote bases and the renders of this one.
    pub fn with_cache(&self, cache: &'a DecryptCache) -> Self {
        let (fetcher, abilities) = (Arc::clone(&self.fetcher), Arc::clone(&self.abilities));
        Self { cache, fetcher, abilities, memo: Arc::clone(&self.memo), expects_twin: false, ..*self }
    }

    /// A renderer that renders a tree's twin beside it, if that tree is the only one due. A later call finds that in the memo.
    pub fn expecting_twin(self) -> Self {
        Self { expects_twin: true, ..self }
    }

    /// What `unsops build` prints for `target`.
    pub fn build(
        &self,
        target: &Path,
        loader: &Loader,
        options: &Options,
        warnings: &Warnings,
    ) -> Result<SecretBytes> {
        let rendered =
            self.render(&self.walk(Start::Target(target.to_owned()), loader, options, warnings)?, options);
        warnings.add(rendered.warnings);
        rendered.output
    }

    /// Walks a whole tree, remote bases included.
    pub fn walk(
        &self,
        start: Start,
        loader: &Loader,
        options: &Options,
        warnings: &Warnings,
    ) -> Result<Tree> {
        self.pass(options, warnings).walk(start, loader)
    }

    pub fn render(&self, tree: &Tree, options: &Options) -> Rendered {
        let warnings = Warnings::verbose();
        match ListedConfigs::read(tree)
            .and_then(|configs| self.pass(options, &warnings).render(tree, &configs))
        {
            Ok(finished) => Rendered::new(finished.output.stdout, tree, &finished.opened, &warnings),
            Err(faults) => Rendered::failed(faults, &warnings),
        }
    }

    /// As [`Self::render`] for each of `trees`, side by side. A tree that an earlier call has rendered is not rendered
    /// again. If there are several trees, kustomize's own warnings may be missing.
    pub fn render_all(&self, trees: &[&Tree], options: &Options, progress: &Progress) -> Vec<Rendered> {
        let keys = parallel::map(trees, parallel::cores(), |tree| Key::of(tree, options, self.cache));
        self.memo.exclusively(&keys, || self.render_unless_known(trees, &keys, options, progress))
    }

    fn render_unless_known(
        &self,
        trees: &[&Tree],
        keys: &[Option<Key>],
        options: &Options,
        progress: &Progress,
    ) -> Vec<Rendered> {
        // A render with a token that is being followed is unlike any other of the same tree.
        let is_usual = |tree: &Tree, rendered: &Rendered| {
            let knows_its_files = rendered.output.is_ok() && !tree.has_secret_settings();
            !self.cache.follows_a_token_in(knows_its_files.then_some(&rendered.opened))
        };
        let mut renders: Vec<Option<Rendered>> = keys
            .iter()
            .zip(trees)
            .map(|(key, tree)| self.memo.get((*key)?).filter(|rendered| is_usual(tree, rendered)))
            .collect();
        for file in renders.iter().flatten().flat_map(|rendered| &rendered.opened) {
            self.cache.adopt(file, options.mode);
        }
        let due: Vec<usize> = (0..trees.len()).filter(|position| renders[*position].is_none()).collect();
        let due_trees: Vec<&Tree> = due.iter().map(|position| trees[*position]).collect();
        let render = || self.render_in_batches(&due_trees, options, progress);
        let fresh = match due_trees[..] {
            [tree] if self.expects_twin => parallel::join(render, || self.render_twin_ahead(tree, options)).0,
            _ => render(),
        };
        for (position, rendered) in due.into_iter().zip(fresh) {
            if let Some(key) = keys[position].filter(|_| is_usual(trees[position], &rendered)) {
                self.memo.add(key, trees[position], &rendered);
            }
            renders[position] = Some(rendered);
        }
        renders.into_iter().flatten().collect()
    }

    fn render_twin_ahead(&self, tree: &Tree, options: &Options) {
        // A tree without ciphertext is its own twin. One with secret settings has their plaintext from its walk.
        let has_ciphertext = tree.files.all().iter().any(|file| mentions_token(&file.bytes));
        if has_ciphertext && !tree.has_secret_settings() && is_repeatable(tree) {
            let (cache, options) =
                (self.cache.for_twin(), Options { mode: options.mode.for_twin(), ..options.clone() });
            let keys = [Key::of(tree, &options, &cache)];
            self.with_cache(&cache).render_unless_known(&[tree], &keys, &options, &Progress::default());
        }
    }

    fn render_in_batches(&self, trees: &[&Tree], options: &Options, progress: &Progress) -> Vec<Rendered> {
        progress.expect(trees.len());
        let batches = batch::batches(trees);
        let rendered = parallel::map(&batches, parallel::cores(), |positions| {
            let members: Vec<&Tree> = positions.iter().map(|position| trees[*position]).collect();
            let rendered = self.render_batch(&members, options);
            progress.advance_by(members.len());
            rendered
        });
        let mut rendered: Vec<_> = batches.iter().flatten().zip(rendered.into_iter().flatten()).collect();
        rendered.sort_by_key(|(position, _)| **position);
        rendered.into_iter().map(|(_, rendered)| rendered).collect()
    }

    fn render_batch(&self, trees: &[&Tree], options: &Options) -> Vec<Rendered> {
        let warnings = Warnings::default();
        if let [first, _, ..] = trees
            && let Some(rendered) =
                self.pass(options, &warnings).with_job(first, &Goal::Output, |job| batch::run(job, trees))
        {
            return rendered;
        }
        trees.iter().map(|tree| self.render(tree, options)).collect()
    }

    /// The resources that `unsops build` prints for `folder`.
    pub fn render_folder(
        &self,
        folder: &Path,
        loader: &Loader,
        options: &Options,
        warnings: &Warnings,
    ) -> Result<Resources> {
        self.pass(options, warnings).render_folder(folder, loader)
    }

    /// Builds `tree` on plaintext as far as `position`, and returns what the transformer there is given.
    pub fn replay(
        &self,
        tree: &Tree,
        position: Position,
        opted_out: &OptedOut,
        options: &Options,
        warnings: &Warnings,
    ) -> Result<Resources> {
        let configs = ListedConfigs::read(tree)?;
        let finished =
            self.pass(options, warnings).run(tree, &configs, opted_out, &Goal::InputOf(position))?;
        let mut documents = finished.captured.unwrap_or_default();
        redact::annotate_output(&mut documents, &finished.opened);
        Ok(Resources { documents, sources: finished.opened })
    }

    /// The tokens of `tree` that end up in resources which a patch or a kustomization opts out.
    pub fn opted_out(&self, tree: &Tree, options: &Options) -> Result<OptedOut> {
        self.pass(options, &Warnings::default()).with_job(tree, &Goal::Output, opt_out::probe)
    }

    /// As [`Self::replay`], but with every file as it is stored. None if the build does not come that far.
    pub fn replay_as_stored(&self, tree: &Tree, position: Position, options: &Options) -> Option<Vec<Node>> {
        let run = |job: &Job<'_>| run::kustomize(job, &EncryptedFiles::default(), &ListedConfigs::default());
        self.pass(options, &Warnings::default()).with_job(tree, &Goal::InputOf(position), run).ok()?.captured
    }

    /// Has kustomize apply `settings`, which must name no file, to `resources`. A fault may quote either of them.
    pub fn transform(&self, resources: SecretBytes, settings: Node) -> Result<SecretBytes> {
        in_memory::transform(resources, settings, self.environment, self.supervisor)
    }

    /// A file from the web, which is fetched once for all renders.
    pub fn download(&self, address: &str, options: &Options) -> Result<Vec<u8>> {
        self.pass(options, &Warnings::default()).download(address)
    }

    fn pass<'p>(&'p self, options: &'p Options, warnings: &'p Warnings) -> Pass<'p> {
        Pass { renderer: self, options, warnings, folders: &[] }
    }
}

/// The renderer, with the options and warnings of one call. It calls itself for the folders that a tree needs built.
#[derive(Clone, Copy)]
struct Pass<'a> {
    renderer: &'a Renderer<'a>,
    options: &'a Options,
    warnings: &'a Warnings,
    /// The folders whose renders are waiting for this one.
    folders: &'a [PathBuf],
}

impl Pass<'_> {
    fn opener(&self) -> Opener<'_> {
        let mac = Mac::in_force(self.options.mac, None);
        Opener { cache: self.renderer.cache, mode: self.options.mode, mac, warnings: self.warnings }
    }

    fn walk(&self, start: Start, loader: &Loader) -> Result<Tree> {
        let load_restrictor = self.options.flags.load_restrictor;
        let mut tree = Walker {
            loader,
            opener: self.opener(),
            depth: Depth::Everything,
            load_restrictor,
            resolver: Some(self),
        }
        .walk(start)?;
        if self.options.hides_plain_secrets {
            tree.hide_plain_secrets();
        }
        Ok(tree)
    }

    fn render(&self, tree: &Tree, configs: &ListedConfigs) -> Result<Finished> {
        mirror::check_permission(tree, &tree.functions, &self.options.flags)?;
        let opted_out = self.with_job(tree, &Goal::Output, opt_out::probe)?;
        let mut goal = Goal::Output;
        let mut finished = self.run(tree, configs, &opted_out, &goal)?;
        let needs_last_step = if self.options.mode == Mode::Redacted {
            let annotated = redacted::annotated(&finished.output.stdout, &finished.opened);
            annotated.map(|annotated| finished.output.stdout = annotated).is_none()
        } else {
            self.holds_ciphertext(tree, &finished, configs)?
        };
        if needs_last_step {
            goal = Goal::OutputAfterLastStep;
            finished = self.run(tree, configs, &opted_out, &goal)?;
        }
        let twin_log = || Some(self.run_twin(tree, configs, &opted_out, &goal)?.message());
        self.warnings.add(stderr::warnings_of(&finished, tree, self.options, twin_log));
        Ok(finished)
    }

    /// Whether the output holds ciphertext that can be opened, as a plain manifest with an encrypted file in it does.
    /// Ciphertext that cannot be opened is refused.
    fn holds_ciphertext(&self, tree: &Tree, finished: &Finished, configs: &ListedConfigs) -> Result<bool> {
        if !scan::may_hold_ciphertext(finished.output.stdout.expose()) {
            return Ok(false);
        }
        // The run that follows gives the warnings.
        let opener = Opener {
            mac: Mac::in_force(self.options.mac, configs.mac()),
            warnings: &Warnings::default(),
            ..self.opener()
        };
        Ok(!substitute(&mut parse_output(finished)?, &finished.opened, Stream::of(tree), opener)?.is_empty())
    }

    /// Runs kustomize until it reaches `goal`. If it fails, the fault says as much as can be shown.
    fn run(
        &self,
        tree: &Tree,
        configs: &ListedConfigs,
        opted_out: &OptedOut,
        goal: &Goal,
    ) -> Result<Finished> {
        let finished = self.run_once(tree, configs, opted_out, goal)?;
        if finished.has_reached(goal) {
            return Ok(finished);
        }
        let twin_message = || {
            let twin = self.run_twin(tree, configs, opted_out, goal)?;
            (!twin.has_reached(goal)).then(|| twin.message())
        };
        stderr::explain(&finished, tree, self.options, twin_message).refuse()
    }

    fn run_once(
        &self,
        tree: &Tree,
        configs: &ListedConfigs,
        opted_out: &OptedOut,
        goal: &Goal,
    ) -> Result<Finished> {
        mirror::check_configs(tree)?;
        let encrypted = opted_out.other_files(tree)?;
        self.with_job(tree, goal, |job| run::kustomize(job, &encrypted, configs))
    }

    /// Runs the same build with placeholders, to learn what kustomize may be quoted as saying.
    fn run_twin(
        &self,
        tree: &Tree,
        configs: &ListedConfigs,
        opted_out: &OptedOut,
        goal: &Goal,
    ) -> Option<Finished> {
        let options = Options { mode: Mode::Twin, ..self.options.clone() };
        let twin = Pass { options: &options, warnings: &Warnings::default(), ..*self };
        let finished = if tree.has_secret_settings() {
            let decryption = tree.decryption;
            let mut tree = twin.walk(tree.start.clone(), &tree.loader).ok()?;
            tree.decryption = decryption;
            twin.run_once(&tree, &ListedConfigs::read(&tree).ok()?, opted_out, goal)
        } else {
            twin.run_once(tree, configs, opted_out, goal)
        };
        finished.ok()
    }

    fn render_folder(&self, folder: &Path, loader: &Loader) -> Result<Resources> {
        self.inside(folder, loader, |pass, tree| {
            let finished = pass.render(tree, &ListedConfigs::read(tree)?)?;
            Ok(Resources { documents: parse_output(&finished)?, sources: finished.opened })
        })
    }

    /// Walks `folder`, and does `work` on it, unless that folder is waiting for this very render.
    fn inside<T>(
        &self,
        folder: &Path,
        loader: &Loader,
        work: impl FnOnce(&Pass<'_>, &Tree) -> Result<T>,
    ) -> Result<T> {
        if self.folders.iter().any(|waiting| waiting == folder) || self.folders.len() >= MAX_DEPTH {
            return Diagnostic::error(
                Code::Config,
                "this folder leads back to itself, so the configs form a cycle",
            )
            .file(loader.name(folder))
            .fix("list the config in a kustomization that this folder does not include")
            .refuse();
        }
        let pass = Pass { folders: &[self.folders, &[folder.to_owned()]].concat(), ..*self };
        work(&pass, &pass.walk(Start::Target(folder.to_owned()), loader)?)
    }

    fn with_job<T>(&self, tree: &Tree, goal: &Goal, work: impl FnOnce(&Job<'_>) -> T) -> T {
        let Renderer { environment, supervisor, abilities, .. } = self.renderer;
        let render_folder = |folder: &Path, loader: &Loader, mac: Option<Mac>| {
            let options = Options { mac: self.options.mac.or(mac), ..self.options.clone() };
            Pass { options: &options, ..*self }.render_folder(folder, loader)
        };
        work(&Job {
            environment,
            supervisor,
            abilities,
            tree,
            options: self.options,
            goal,
            opener: self.opener(),
            render_folder: &render_folder,
        })
    }

    fn allow_remote(&self, name: String) -> Result<&Fetcher<'_>> {
        if self.options.no_remote_bases {
            return Diagnostic::error(Code::Unsupported, "this is remote, and `--no-remote-bases` is set")
                .file(name)
                .fix("copy it into the repository, and name it by a relative path")
                .refuse();
        }
        Ok(&self.renderer.fetcher)
    }
}

impl Resolver for Pass<'_> {
    fn checkout(&self, repository: &Repository) -> Result<PathBuf> {
        self.allow_remote(repository.name())?.checkouts.checkout(repository)
    }

    fn check_out_submodules(&self, repository: &Repository) -> Result<()> {
        self.allow_remote(repository.name())?.checkouts.check_out_submodules(repository)
    }

    fn download(&self, address: &str) -> Result<Vec<u8>> {
        self.allow_remote(without_credentials(address))?.download(address)
    }

    fn render_configs(&self, folder: &Path, loader: &Loader) -> Result<Vec<Node>> {
        self.inside(folder, loader, |pass, tree| {
            let finished =
                pass.run(tree, &ListedConfigs::read(tree)?, &OptedOut::default(), &Goal::InputOfLastStep)?;
            Ok(finished.captured.unwrap_or_default())
        })
    }
}

fn parse_output(finished: &Finished) -> Result<Vec<Node>> {
    let documents = files::text(finished.output.stdout.expose()).and_then(|text| yaml::parse(&text));
    documents.map_err(|faults| faults.in_file("kustomize's output"))
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;
    use crate::render::{Flags, Kustomize};
    use crate::sops::keys::Keyring;

    #[test]
    fn one_renderer_serves_many_threads_and_decrypts_a_file_once() {
        let examples = Path::new(env!("CARGO_MANIFEST_DIR")).join("examples").canonicalize().unwrap();
        let (scripts, temp) = (tempfile::tempdir().unwrap(), tempfile::tempdir().unwrap());
        let script = scripts.path().join("kustomize");
        fs::write(&script, r#"/bin/cat "$1/secret.sops.yaml""#).unwrap();
        let variables =
            [("SOPS_AGE_KEY_FILE", examples.join("demo-age-key.txt")), ("TMPDIR", temp.path().to_owned())];
        let environment = Environment::new(variables.map(|(name, value)| (name.into(), value.into())));
        let supervisor = Supervisor::new(environment.clone(), None);
        let cache = DecryptCache::new(Keyring::new(&environment, &supervisor));
        let (loader, warnings) = (Loader::new(examples.clone(), None).unwrap(), Warnings::default());
        let opener = Opener { cache: &cache, mode: Mode::Plaintext, mac: Mac::Check, warnings: &warnings };
        let kustomize =
            Kustomize { program: "/bin/sh".into(), subcommand: script.display().to_string().leak() };
        let options =
            Options { kustomize: Some(kustomize), ..Options::new(Flags::default(), Mode::Plaintext, None) };

        let renderer = Renderer::new(&environment, &supervisor, &cache);
        let opened = parallel::map(&[(); 100], 8, |()| {
            let tree = renderer
                .walk(Start::Target("base-and-patch/base".into()), &loader, &options, &warnings)
                .unwrap();
            let rendered = renderer.render(&tree, &options);
            assert!(String::from_utf8_lossy(rendered.output.unwrap().expose()).contains("password: demo-"));
            assert!(rendered.warnings.to_string().contains("MAC verified"));
            opener.open(&EncryptedFiles::find(&tree).unwrap().all()[0]).unwrap()
        });
        assert!(opened.iter().all(|decrypted| Arc::ptr_eq(decrypted, &opened[0])));
        assert_eq!(fs::read_dir(temp.path()).unwrap().count(), 0);
    }
}
