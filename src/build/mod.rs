//! `unsops build`: the real kustomize, run on a mirror of the tree in which encrypted files are pipes.

mod flags;
mod helm;
mod kustomize;
mod mirror;
mod plan;
mod plugins;
mod remote;

pub use flags::Flags;

use std::io::{self, Write};
use std::path::Path;
use std::sync::Arc;

use self::kustomize::Kustomize;
use self::mirror::Mirror;
use self::plan::Plan;
use crate::child::{Mask, Pipes};
use crate::config::Config;
use crate::context::Context;
use crate::diagnostic::{Diagnostic, Report, Result};
use crate::krm::annotation;
use crate::kustomization::{Function, Listing, Role, Tree, Walk};
use crate::resolve::Kept;
use crate::secret::SecretBytes;
use crate::sops::{Decrypted, EncryptedFile, Mac, Opener};
use crate::yaml::{self, Layout, Node};

pub fn run(target: &Path, flags: &Flags, context: &Context) -> Result<SecretBytes> {
    flags.refuse_output()?;
    let kustomize = Kustomize::find(flags)?;
    let mut tree = Walk::run(target, &context.loader, context.opener(None), flags.reach())?;
    plugins::check(&tree, flags)?;
    let configs = read_configs(&tree, context)?;
    let mut top_down = configs.iter().rev().filter(|config| config.listing == Listing::Transformers);
    let opener = context.opener(top_down.find_map(|config| config.mac));
    let kept = if may_opt_out_late(&tree) { probe(&tree, &kustomize, context)? } else { Kept::default() };
    tree.find_encrypted(&|document| kept.includes(document))?;

    let open = || {
        // Keys first, all at once: each config may have a MAC rule of its own, but should not wait its turn.
        let files: Vec<_> =
            configs.iter().flat_map(|config| &config.files).flat_map(|file| file.metadata()).collect();
        opener.in_parallel(&files, files.iter().copied(), |metadata| opener.revealer(metadata).is_ok());
        let mut faults = Report::default();
        let mut opened = faults.keep(opener.open_all(&tree.encrypted())).unwrap_or_default();
        for config in &configs {
            opened
                .extend(faults.keep(context.opener(config.mac).open_all(&config.files)).unwrap_or_default());
        }
        faults.or_ok(opened)
    };
    let (rendered, opened) = render(&tree, &kustomize, context, opener, open)?;
    let output = rendered.or_refuse(&tree, &opened)?;
    remote::finish(output, &opened, opener, &|stream| sort_and_print(stream, &tree, &opened, &kustomize))
}

/// One of our own configs in the tree. The nested unsops does its work; this run vets it and opens its files first.
struct OwnConfig {
    listing: Listing,
    mac: Option<Mac>,
    files: Vec<Arc<EncryptedFile>>,
}

fn read_configs(tree: &Tree, context: &Context) -> Result<Vec<OwnConfig>> {
    let mut faults = Report::default();
    let read = |function: &Function| {
        let config = Config::read(&function.config)?;
        let files = config.sources(&function.folder, &context.loader)?.encrypted();
        Ok(OwnConfig { listing: function.listing, mac: config.mac, files })
    };
    let own = tree.functions.iter().filter(|function| Function::is_ours(&function.config));
    let configs = own
        .filter_map(|function| {
            faults.keep(
                read(function).map_err(|faults: Report| faults.in_file(&tree.files[function.file].name)),
            )
        })
        .collect();
    faults.or_ok(configs)
}

/// What kustomize said, with the paths that its messages need changed back.
struct Rendered {
    outcome: kustomize::Outcome,
    renames: Vec<(String, String)>,
}

impl Rendered {
    /// Passes kustomize's stderr on, masked, and returns its stdout if it succeeded.
    fn or_refuse(self, tree: &Tree, opened: &[Decrypted]) -> Result<SecretBytes> {
        let Self { outcome, renames } = self;
        if !outcome.stderr.expose().is_empty() {
            let paths = tree
                .files
                .iter()
                .flat_map(|file| [file.path.as_os_str(), file.path.file_name().unwrap_or_default()]);
            let folders = tree.layers.iter().map(|layer| layer.folder.as_os_str());
            let names = paths
                .chain(folders)
                .map(|path| path.display().to_string())
                .chain(opened.iter().map(|source| source.file.name.clone()));
            let _ = io::stderr()
                .write_all(&Mask::new(opened, renames, names.collect()).apply(outcome.stderr.expose()));
        }
        if outcome.status.success() {
            return Ok(outcome.stdout);
        }
        Diagnostic::error(format!(
            "kustomize failed ({}); in its message, *** hides plaintext",
            outcome.status
        ))
        .fix("correct what it names")
        .refuse()
    }
}

/// Runs kustomize on a mirror of `tree`. It starts at once and waits at the top kustomization,
/// a pipe too, so that laying the mirror and decrypting cost no time of their own.
fn render(
    tree: &Tree,
    kustomize: &Kustomize<'_>,
    context: &Context,
    opener: Opener<'_>,
    open: impl FnOnce() -> Result<Vec<Decrypted>>,
) -> Result<(Rendered, Vec<Decrypted>)> {
    let mirror = Mirror::new(&tree.files[0].path)?;
    let mut command = kustomize.command(&mirror, &tree.top_folder);
    let key_pipe = plugins::set_up(tree, &mirror, kustomize.flags, context, &mut command)?;
    // The way to the top kustomization may lead through one of these.
    mirror.lay_links(tree)?;
    let running = kustomize.start(&mirror, command)?;
    let plan = Plan::new(tree, &mirror, opener.redacts())?;
    mirror.lay(tree, &plan)?;
    let opened = open()?;
    let renames = mirror.renames(&plan);
    let mut contents = plan.contents(tree, &opened, opener.journal)?;
    contents.iter_mut().for_each(|(path, _)| *path = mirror.path(path));
    contents.extend(
        key_pipe.map(|path| (path, opener.keyring.map(|keyring| keyring.export()).unwrap_or_default())),
    );
    let _serving = Pipes::serve(&mirror.scratch, contents)?;
    Ok((Rendered { outcome: running.finish()?, renames }, opened))
}

/// Whether an opt-out annotation could reach a resource whose own file does not have it.
fn may_opt_out_late(tree: &Tree) -> bool {
    let holds = |bytes: &[u8], text: &str| memchr::memmem::find(bytes, text.as_bytes()).is_some();
    let mut late = tree.files.iter().filter(|file| {
        file.roles.contains(&Role::Settings)
            || file.roles.contains(&Role::Patch)
            || holds(&file.bytes, "List")
    });
    late.any(|file| {
        holds(&file.bytes, "disabled")
            && annotation::OPT_OUTS
                .iter()
                .any(|name| holds(&file.bytes, name) || holds(&file.bytes, &name.replace('/', "~1")))
    })
}

/// Renders the ciphertext as it is, to see which of it ends up in resources that opt out.
fn probe(tree: &Tree, kustomize: &Kustomize<'_>, context: &Context) -> Result<Kept> {
    let (rendered, _) = render(tree, kustomize, context, context.opener(None), || Ok(Vec::new()))?;
    let documents =
        str::from_utf8(rendered.outcome.stdout.expose()).ok().and_then(|text| yaml::parse(text).ok());
    Ok(Kept::of(&documents.unwrap_or_default()))
}

/// Has kustomize print a finished stream, so that order and layout are its own.
fn sort_and_print(
    stream: SecretBytes,
    tree: &Tree,
    opened: &[Decrypted],
    kustomize: &Kustomize<'_>,
) -> Result<SecretBytes> {
    let mut kustomization = Node::map([("resources", Node::list([Node::string("rendered.yaml")]))]);
    if let Some(options) = tree.files[0].settings.iter().find_map(|document| document.get("sortOptions")) {
        kustomization.set("sortOptions", options.clone());
    }
    let mirror = Mirror::new(Path::new("/kustomization.yaml"))?;
    let [top, resources] = ["/kustomization.yaml", "/rendered.yaml"].map(|path| mirror.path(Path::new(path)));
    mirror.scratch.change(|| Pipes::make(&resources))?;
    let running = kustomize.start(&mirror, kustomize.command(&mirror, Path::new("/")))?;
    let _serving = Pipes::serve(
        &mirror.scratch,
        vec![(top, yaml::emit(&kustomization, Layout::Kustomize).into_bytes()), (resources, stream)],
    )?;
    Rendered { outcome: running.finish()?, renames: Vec::new() }.or_refuse(tree, opened)
}
