//! Works out the files of an output folder: one for each resource, encrypted if it needs to be.

use std::collections::HashMap;
use std::sync::Arc;

use super::encrypter::Encrypter;
use super::folder::Folder;
use super::names::{HIDDEN, Names};
use super::search::Search;
use super::secrecy::{self, SecretFields, has_secret_identity};
use crate::base::diagnostic::{Code, Diagnostic, Report, Result};
use crate::base::loader::Loader;
use crate::base::parallel;
use crate::base::warnings::Warnings;
use crate::krm::Resource;
use crate::kustomize::generate::without_hash_suffix;
use crate::secrecy::twin::{self, WithTwin};
use crate::sops::{EncryptedFile, Mac, Mode, Opener};
use crate::yaml::{self, Layout, Node};

const SUFFIX: &str = ".yaml";

pub struct Planner<'a> {
    /// Without one, the resources hold only placeholders, and are written as they are.
    encrypter: Option<&'a Encrypter<'a>>,
    resources: Vec<Planned<'a>>,
}

struct Planned<'a> {
    owner: Option<&'a String>,
    node: &'a Node,
    secret: SecretFields<'a>,
}

impl<'a> Planner<'a> {
    pub fn new(
        rendered: &'a WithTwin,
        encrypter: Option<&'a Encrypter<'a>>,
        warnings: &Warnings,
    ) -> Result<Self> {
        let search =
            Search::new(&rendered.files, rendered.files.iter().map(|source| &source.file().bytes[..]))?;
        let (mut resources, mut faults) = (Vec::new(), Report::default());
        for (object, twin) in rendered.objects.iter().zip(twin::of_objects(&rendered.objects, &rendered.twin))
        {
            let secret = secrecy::by_twin(&object.node, twin, &search);
            let secret = faults.collect(
                secret.map_err(|failure| failure.map(|fault| fault.resource(twin.and_then(Resource::title)))),
            );
            resources.push(Planned {
                owner: object.owner.as_ref(),
                node: &object.node,
                secret: secret.unwrap_or_default(),
            });
        }
        // A source that is encrypted whole has no twin either, but then there is a file for each resource.
        let has_twin_failed = rendered.twin.is_empty() && resources.len() > rendered.files.len();
        if has_twin_failed {
            let cause =
                "every resource is encrypted whole, because the render with placeholders failed or was empty";
            let fix = "if the same render fails with `--redact`, its message says why";
            warnings.add(Diagnostic::warning(Code::Redacted, cause).fix(fix));
        }
        faults.or_ok(Self { encrypter, resources })
    }

    /// Puts all the resources into `folder`.
    pub fn fill(&self, folder: &mut Folder) -> Result<()> {
        self.fill_with(folder, &self.resources.iter().collect::<Vec<_>>())
    }

    /// Gives each of `owners` a subfolder. Each comes with whether its name is public.
    pub fn fill_subfolders(
        &self,
        folder: &mut Folder,
        owners: &[(String, bool)],
        loader: &Loader,
    ) -> Result<()> {
        let mut by_owner = HashMap::<_, Vec<_>>::new();
        self.resources.iter().for_each(|resource| by_owner.entry(resource.owner).or_default().push(resource));
        let mut names = Names::default();
        let named: Vec<_> = owners
            .iter()
            .map(|(owner, is_public)| (owner, names.unique(if *is_public { owner } else { HIDDEN }, "")))
            .collect();
        let filled = parallel::map(&named, parallel::cores(), |(owner, name)| {
            let mut subfolder = Folder::read(folder.path.join(name), loader)?;
            self.fill_with(&mut subfolder, by_owner.get(&Some(*owner)).map_or(&[], Vec::as_slice))
                .map(|()| subfolder)
        });
        let mut faults = Report::default();
        for ((_, name), subfolder) in named.into_iter().zip(filled) {
            if let Some(subfolder) = faults.collect(subfolder) {
                folder.add_subfolder(name, subfolder);
            }
        }
        faults.or_ok(())
    }

    fn fill_with(&self, folder: &mut Folder, resources: &[&Planned<'_>]) -> Result<()> {
        let earlier = self.earlier_files(folder);
        let names = self.file_names(resources, &earlier);
        let work: Vec<_> = resources.iter().zip(&names).collect();
        let contents = parallel::map(&work, parallel::cores(), |(resource, name)| {
            let plain = || yaml::emit(resource.node, Layout::Kustomize);
            let Some(encrypter) = self.encrypter else { return Ok(plain()) };
            let path = folder.path.join(name);
            let encrypted = encrypter.encrypt_to_text(
                &path,
                &[(resource.node, resource.secret.clone())],
                earlier.get(*name),
            );
            let encrypted = encrypted.map_err(|faults| faults.in_file(&encrypter.loader.name(&path)))?;
            Ok(encrypted.unwrap_or_else(plain))
        });
        let mut faults = Report::default();
        for (name, content) in names.iter().zip(contents) {
            folder.add_file(name.clone(), faults.collect(content).unwrap_or_default().expose().into());
        }
        faults.or_ok(())
    }

    /// A file that is damaged has nothing to keep, and is simply written again.
    fn earlier_files(&self, folder: &Folder) -> HashMap<String, Arc<EncryptedFile>> {
        let Some(Encrypter { loader, .. }) = self.encrypter else { return HashMap::new() };
        let read = |name: &String| {
            let path = Some(folder.path.join(name)).filter(|path| !path.is_symlink())?;
            let file = EncryptedFile::parse(&loader.name(&path), &loader.read(&path).ok()?).ok()??;
            Some((name.clone(), Arc::new(file)))
        };
        folder.earlier.iter().filter_map(read).collect()
    }

    /// The earlier files with hidden names are decrypted, so that each resource keeps the name of its file.
    fn file_names(
        &self,
        resources: &[&Planned<'_>],
        earlier: &HashMap<String, Arc<EncryptedFile>>,
    ) -> Vec<String> {
        let mut names = Names::for_resources(resources.iter().map(|resource| resource.node));
        let mut hidden = HashMap::new();
        if let Some(Encrypter { cache, .. }) = self.encrypter {
            let opener =
                Opener { cache, mode: Mode::Plaintext, mac: Mac::Ignore, warnings: &Warnings::default() };
            for (name, file) in earlier.iter().filter(|(name, _)| name.starts_with(HIDDEN)) {
                let opened = opener.open(file).ok();
                hidden.extend(opened.and_then(|opened| Some((identity(opened.documents().first()?), name))));
            }
        }
        let kept: Vec<Option<String>> = resources
            .iter()
            .map(|resource| {
                let name = if has_secret_identity(&resource.secret) {
                    hidden.remove(&identity(resource.node))
                } else {
                    None
                };
                name.filter(|name| names.take(name)).cloned()
            })
            .collect();
        let name = |(resource, kept): (&&Planned<'_>, Option<String>)| match kept {
            Some(name) => name,
            None if has_secret_identity(&resource.secret) => names.unique(HIDDEN, SUFFIX),
            None => names.of(resource.node, SUFFIX),
        };
        resources.iter().zip(kept).map(name).collect()
    }
}

/// The subfolder of the Kustomization `NAMESPACE/NAME`.
pub fn subfolder_name(owner: &str) -> String {
    Names::default().unique(owner, "")
}

fn identity(resource: &Node) -> [String; 4] {
    let id = resource.id();
    [resource.api_version(), id.kind, id.namespace, without_hash_suffix(id.name)].map(str::to_owned)
}
