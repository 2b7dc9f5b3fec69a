//! Keeps an output folder. Its kustomization lists what an earlier run wrote, and nothing else there is touched.

use std::collections::{BTreeMap, HashSet};
use std::fs::{self, Permissions};
use std::io::{self, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use tempfile::TempPath;

use crate::base::diagnostic::{Code, Diagnostic, Report, Result};
use crate::base::files;
use crate::base::loader::{Loader, Reads};
use crate::kustomize::tree::{FILE_NAMES, SIGNATURE};
use crate::process::Supervisor;
use crate::sops::Syntax;
use crate::yaml::{self, Layout, Node};

const KUSTOMIZATION: &str = FILE_NAMES[0];
const ADVICE: &str = "The next run replaces this file, and replaces or removes each marked entry.";
const MARK: &str = " unsops";
/// A file is written under this prefix and a few random letters, and then renamed.
const STAGED: &str = ".unsops-";
const RANDOM_LETTERS: usize = 6;

/// A folder as it is, and as it is to be.
pub struct Folder {
    pub path: PathBuf,
    /// The files and subfolders that an earlier run wrote.
    pub earlier: Vec<String>,
    /// What the kustomization is to list, in order.
    entries: Vec<String>,
    files: BTreeMap<String, Vec<u8>>,
    subfolders: Vec<Folder>,
}

/// All changes to the disk, in the order in which they are made, so that an interrupted run leaves no file unlisted.
#[derive(Default)]
struct Changes {
    folders: Vec<PathBuf>,
    writes: Vec<(PathBuf, Vec<u8>)>,
    removals: Vec<PathBuf>,
    /// A stale entry stays listed until its file is removed, so such a kustomization is written twice.
    final_listings: Vec<(PathBuf, Vec<u8>)>,
}

impl Folder {
    /// `path` need not exist.
    pub fn read(path: PathBuf, loader: &Loader) -> Result<Self> {
        if fs::symlink_metadata(&path).is_ok_and(|found| !found.is_dir()) {
            return not_ours(&path, loader).refuse();
        }
        let mut earlier = Vec::new();
        for file in
            FILE_NAMES.map(|name| path.join(name)).iter().filter(|file| file.symlink_metadata().is_ok())
        {
            let text = files::decode_lossy(&loader.read(file)?).into_owned();
            let is_signed = text.starts_with(SIGNATURE);
            match Syntax::Yaml.parse(&text).as_deref() {
                Ok([.., root]) if is_signed && file.ends_with(KUSTOMIZATION) => {
                    earlier = marked_entries(root)
                }
                _ => return not_ours(file, loader).refuse(),
            }
        }
        Ok(Self { path, earlier, entries: Vec::new(), files: BTreeMap::new(), subfolders: Vec::new() })
    }

    pub fn add_file(&mut self, name: String, content: Vec<u8>) {
        self.entries.push(name.clone());
        self.files.insert(name, content);
    }

    pub fn add_subfolder(&mut self, name: String, subfolder: Self) {
        self.entries.push(name);
        self.subfolders.push(subfolder);
    }

    /// Keeps all earlier entries, in their old order.
    pub fn retain_earlier(&mut self) {
        let current: HashSet<&String> = self.entries.iter().collect();
        if self.earlier.iter().any(|name| !current.contains(name)) {
            let mut seen = HashSet::new();
            self.entries =
                self.earlier.iter().chain(&self.entries).filter(|name| seen.insert(*name)).cloned().collect();
        }
    }

    /// Works out every change, and writes every file under another name, before any file is replaced.
    pub fn write(&self, loader: &Loader, supervisor: &Supervisor) -> Result<()> {
        let mut changes = Changes::default();
        self.plan(&mut changes, loader)?;
        let fault = |path: &Path, error: io::Error| {
            let fault = Diagnostic::error(Code::System, format!("cannot be written: {error}"))
                .file(loader.name(path));
            Report::from(fault.fix("name a folder that this user may write to, on a disk with room"))
        };
        supervisor.without_interruption(|| {
            for folder in &changes.folders {
                fs::create_dir_all(folder).map_err(|error| fault(folder, error))?;
            }
            let stage_all = |writes: &'_ [(PathBuf, Vec<u8>)]| -> Result<Vec<(TempPath, PathBuf)>> {
                let staged = writes.iter().map(|(path, content)| {
                    Ok((stage(path, content).map_err(|error| fault(path, error))?, path.clone()))
                });
                staged.collect()
            };
            let replace_all = |staged: Vec<(TempPath, PathBuf)>| {
                staged.into_iter().try_for_each(|(file, path)| {
                    file.persist(&path).map_err(|error| fault(&path, error.error))
                })
            };
            let (first, last) = (stage_all(&changes.writes)?, stage_all(&changes.final_listings)?);
            replace_all(first)?;
            for path in &changes.removals {
                match fs::symlink_metadata(path) {
                    // A folder stays if someone has put a file of their own in it.
                    Ok(found) if found.is_dir() => drop(fs::remove_dir(path)),
                    Ok(_) => fs::remove_file(path).map_err(|error| fault(path, error))?,
                    Err(_) => {}
                }
            }
            replace_all(last)
        })
    }

    fn plan(&self, changes: &mut Changes, loader: &Loader) -> Result<()> {
        let (earlier, current): (HashSet<_>, HashSet<_>) =
            (self.earlier.iter().collect(), self.entries.iter().collect());
        let stale: Vec<&String> = self.earlier.iter().filter(|name| !current.contains(name)).collect();
        let (kustomization, mut faults) = (self.path.join(KUSTOMIZATION), Report::default());
        changes.folders.push(self.path.clone());
        changes.removals.extend(leftovers(&self.path));
        let text = listing(self.entries.iter().chain(stale.iter().copied()));
        if loader.read(&kustomization).ok().as_ref() != Some(&text) {
            changes.writes.push((kustomization.clone(), text));
        }
        for (name, content) in &self.files {
            let path = self.path.join(name);
            match fs::symlink_metadata(&path) {
                Ok(found) if !found.is_file() || !earlier.contains(name) => {
                    faults.add(not_ours(&path, loader))
                }
                Ok(_) if loader.read(&path).is_ok_and(|stored| stored == *content) => {}
                _ => changes.writes.push((path, content.clone())),
            }
        }
        for subfolder in &self.subfolders {
            faults.collect(subfolder.plan(changes, loader));
        }
        for path in stale.iter().map(|name| self.path.join(name)) {
            if fs::symlink_metadata(&path).is_ok_and(|found| found.is_dir()) {
                let Some(subfolder) = faults.collect(Self::read(path.clone(), loader)) else { continue };
                changes.removals.extend(leftovers(&path));
                changes.removals.extend(
                    subfolder
                        .earlier
                        .iter()
                        .map(String::as_str)
                        .chain([KUSTOMIZATION])
                        .map(|name| path.join(name)),
                );
            }
            changes.removals.push(path);
        }
        if !stale.is_empty() {
            changes.final_listings.push((kustomization, listing(self.entries.iter())));
        }
        faults.or_ok(())
    }
}

/// The files that a run had staged in `folder` when it was killed.
fn leftovers(folder: &Path) -> Vec<PathBuf> {
    let mut entries: Vec<fs::DirEntry> = fs::read_dir(folder).into_iter().flatten().flatten().collect();
    entries.retain(|entry| {
        let name = entry.file_name();
        let letters = name.to_str().and_then(|name| name.strip_prefix(STAGED)).unwrap_or_default();
        letters.len() == RANDOM_LETTERS && letters.chars().all(|letter| letter.is_ascii_alphanumeric())
    });
    entries.iter().map(fs::DirEntry::path).collect()
}

/// Refuses an output folder that is among the render's inputs, or would be from the next run on.
pub fn refuse_if_read(folder: &Path, reads: &Reads, loader: &Loader) -> Result<()> {
    // Ignore files and `.sops.yaml` do no harm there.
    let is_input = |file: &PathBuf| {
        file.parent() == Some(folder)
            && file.file_name().is_some_and(|name| !name.as_encoded_bytes().starts_with(b"."))
    };
    let mut files_below = reads.files.range(folder.to_owned()..).take_while(|file| file.starts_with(folder));
    let existing = folder.ancestors().find(|ancestor| ancestor.exists()).unwrap_or(folder);
    let is_new_in_a_chart = existing != folder
        && existing.ancestors().any(|above| reads.files.contains(&above.join("Chart.yaml")));
    if !files_below.any(is_input) && !reads.listed_folders.contains(existing) && !is_new_in_a_chart {
        return Ok(());
    }
    Diagnostic::error(
        Code::Unsupported,
        "the render reads this folder, so its output would become its own input",
    )
    .file(loader.name(folder))
    .fix("name another folder with `-o`; or make an empty one, and list it in .sourceignore, .helmignore or the generator's `exclude`")
    .refuse()
}

/// A name that leads into another folder is left out, so that an edited list cannot have other files removed.
fn marked_entries(kustomization: &Node) -> Vec<String> {
    let is_marked = |entry: &&Node| entry.beside().is_some_and(|comment| comment.expose().trim_end() == MARK);
    let names = kustomization.items_at("resources").iter().filter(is_marked).filter_map(Node::text);
    names
        .filter(|name| Path::new(name).file_name().is_some_and(|last| last == *name))
        .map(str::to_owned)
        .collect()
}

fn listing<'a>(entries: impl Iterator<Item = &'a String>) -> Vec<u8> {
    let marked = |name: &String| {
        let mut entry = Node::string(&**name);
        entry.comments_mut().beside = Some(MARK.into());
        entry
    };
    let kustomization = Node::map([
        ("apiVersion", Node::string("kustomize.config.k8s.io/v1beta1")),
        ("kind", Node::string("Kustomization")),
        ("sortOptions", Node::map([("order", Node::string("fifo"))])),
        ("resources", Node::list(entries.map(marked))),
    ]);
    format!("{SIGNATURE} {ADVICE}\n{}", yaml::emit(&kustomization, Layout::Kustomize).expose()).into_bytes()
}

/// Writes `content` beside `path`. The file is removed again unless it is persisted.
fn stage(path: &Path, content: &[u8]) -> io::Result<TempPath> {
    let mut builder = tempfile::Builder::new();
    let mut file = builder
        .prefix(STAGED)
        .rand_bytes(RANDOM_LETTERS)
        .permissions(Permissions::from_mode(0o666))
        .tempfile_in(path.parent().unwrap_or(path))?;
    file.write_all(content)?;
    Ok(file.into_temp_path())
}

fn not_ours(path: &Path, loader: &Loader) -> Diagnostic {
    Diagnostic::error(Code::Unsupported, "this is in the way, and no earlier run of unsops wrote it")
        .file(loader.name(path))
        .fix("move it away, or name another folder with `-o`")
}
