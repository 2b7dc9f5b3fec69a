//! Runs kustomize on one batch, and gives each tree its part of the output.

use std::path::{Path, PathBuf};
use std::{fs, io};

use super::choose::is_confined;
use super::lent;
use crate::base::diagnostic::Result;
use crate::base::parallel;
use crate::base::secret::SecretBytes;
use crate::base::warnings::Warnings;
use crate::krm::Resource;
use crate::kustomize::patch::SMALL_SCHEMA;
use crate::kustomize::tree::{EncryptedFiles, Tree};
use crate::kustomize::{order, scan};
use crate::process::{Channel, Pipes};
use crate::render::callback::Reply;
use crate::render::job::{Job, Rendered};
use crate::render::mirror::{Mirror, Plan, Schema};
use crate::render::{redacted, run, small_schema};
use crate::sops::{Mode, Opener};
use crate::yaml::{self, Layout, Node};

/// Renders each of `trees` with the settings of `job`. None means that they must be built one by one.
pub fn run(job: &Job<'_>, trees: &[&Tree]) -> Option<Vec<Rendered>> {
    let warnings: Vec<Warnings> = trees.iter().map(|_| Warnings::verbose()).collect();
    let mut jobs = Vec::new();
    for (tree, warnings) in trees.iter().zip(&warnings) {
        jobs.push(Job { tree, opener: Opener { warnings, ..job.opener }, ..*job });
    }
    // A fault is dropped here, since it comes again when its tree is built alone.
    let Ok(Some(output)) = build(job, &jobs) else { return None };
    let output = output.into_string().ok()?;

    let (mut rendered, mut rest) = (Vec::new(), output.expose());
    for (index, job) in jobs.iter().enumerate() {
        let (of_tree, after) = rest.split_once(&end_mark(index))?;
        let of_tree = of_tree.strip_suffix("---\n").unwrap_or(of_tree);
        rest = after.strip_prefix("---\n").unwrap_or(after);
        let resources = yaml::parse(of_tree).ok()?;
        let namespace = namespace_of(job.tree, index);
        if !keeps_to_its_namespace(&resources, &namespace) || scan::may_hold_ciphertext(of_tree.as_bytes()) {
            return None;
        }
        let own = if lent::is_needed_by(job.tree) {
            Some(lent::taken_back(of_tree, &namespace, resources.len())?)
        } else {
            None
        };
        let of_tree = own.as_ref().map_or(of_tree, |own| own.expose());
        // The cache has these files by now, so this decrypts nothing.
        let opened = job.opener.open_all(&EncryptedFiles::find(job.tree).ok()?.all()).ok()?;
        let mut output = match order::is_default_for(job.tree) {
            true => order::sorted(of_tree, &resources)?,
            false => of_tree.as_bytes().into(),
        };
        if job.options.mode == Mode::Redacted {
            output = redacted::annotated(&output, &opened)?;
        }
        rendered.push(Rendered::new(output, job.tree, &opened, job.opener.warnings));
    }
    rest.is_empty().then_some(rendered)
}

/// A resource that follows each tree, as kustomize prints it.
fn end_mark(index: usize) -> String {
    format!("apiVersion: unsops/v1\nkind: EndOfTree\nmetadata:\n  name: tree-{index}\n")
}

fn namespace_of(tree: &Tree, index: usize) -> String {
    if lent::is_needed_by(tree) { lent::namespace(index) } else { tree.top().fields.namespace.clone() }
}

fn keeps_to_its_namespace(resources: &[Node], namespace: &str) -> bool {
    resources.iter().all(|resource| is_confined(resource) && resource.id().namespace == namespace)
}

/// What kustomize prints for all of `jobs`, if it passes the probes and succeeds.
fn build(common: &Job<'_>, jobs: &[Job<'_>]) -> Result<Option<SecretBytes>> {
    let (kustomize, Job { abilities, supervisor, .. }) = (common.kustomize()?, common);
    let is_sorted_by_us = jobs.iter().any(|job| order::is_default_for(job.tree));
    let (has_known_schema, has_known_order) = parallel::join(
        || abilities.has_known_schema(&kustomize, supervisor),
        || !is_sorted_by_us || abilities.has_known_order(&kustomize, supervisor),
    );
    if !has_known_schema || !has_known_order {
        return Ok(None);
    }
    let mirror = Mirror::new(common.supervisor)?;
    let (folder, pipes) = (mirror.folder(), Pipes::start(mirror.folder())?);
    let mut resources = Vec::new();
    for (index, job) in jobs.iter().enumerate() {
        let mut base = mirror_tree(job, &mirror, &format!("tree-{index}"), &pipes)?;
        if lent::is_needed_by(job.tree) {
            let lender =
                lent::kustomization(Node::string(format!("../{}", base.display())), &lent::namespace(index));
            base = format!("lender-{index}").into();
            let path = folder.path().join(&base);
            folder.change(|| fs::create_dir(&path).and_then(|()| write_kustomization(&path, &lender)))?;
        }
        let mark = format!("end-{index}.yaml");
        folder.change(|| fs::write(folder.path().join(&mark), end_mark(index)))?;
        resources.extend([Node::string(base.display().to_string()), Node::string(mark)]);
    }
    let kustomization = Node::map([
        ("resources", Node::list(resources)),
        ("sortOptions", Node::map([("order", Node::string("fifo"))])),
        ("openapi", small_schema::reference()),
    ]);
    folder.change(|| {
        fs::write(folder.path().join(small_schema::FILE_NAME), &*SMALL_SCHEMA)?;
        write_kustomization(folder.path(), &kustomization)
    })?;

    let (channel, keep_open) = Channel::create(folder)?;
    let child = run::start(common, &kustomize, &mirror, folder.path(), &channel)?;
    // No tree of a batch has a config, a remote base or a chart, so kustomize has no reason to call.
    let output = run::serve_until_exit(child, channel, keep_open, |_| Reply::Stop.into_message())?;
    Ok(output.status.success().then_some(output.stdout))
}

fn write_kustomization(folder: &Path, kustomization: &Node) -> io::Result<()> {
    fs::write(folder.join("kustomization.yaml"), yaml::emit(kustomization, Layout::Kustomize).expose())
}

/// Lays the job's tree out under `name`, and returns the path of its top folder from the mirror's.
fn mirror_tree(job: &Job<'_>, mirror: &Mirror, name: &str, pipes: &Pipes) -> Result<PathBuf> {
    let (placement, encrypted) = (mirror.placement(name), EncryptedFiles::find(job.tree)?);
    // The batch's own kustomization loads the small schema for all its trees.
    let mut plan = Plan::new(job, &encrypted, &placement, Schema::AsWritten)?;
    mirror.folder().change(|| plan.write_to(&placement, |_| true))?;
    for (path, content) in plan.take_ready(&job.opener.open_all(&encrypted.all())?, job.opener.warnings)? {
        pipes.serve(placement.path(&path), content);
    }
    let top = placement.path(&job.tree.top().folder);
    Ok(top.strip_prefix(mirror.folder().path()).unwrap_or(&top).to_owned())
}
