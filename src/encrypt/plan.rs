//! Works out the files of one unit's folder: one for each resource, encrypted if it needs to be.

use super::earlier::{EarlierFiles, folder_with_record, read_objects};
use super::encrypter::Encrypter;
use super::folder::Folder;
use super::generated::Generating;
use super::names::{HIDDEN_STEM, Names};
use super::selection::has_secret_identity;
use crate::base::diagnostic::{Report, Result};
use crate::base::parallel;
use crate::krm::Resource;
use crate::secrecy::object::{Judge, SecretFields};
use crate::secrecy::suffix::EncryptedStrings;
use crate::secrecy::twin::{self, Object, WithTwin};
use crate::yaml::{self, Layout, Node};

const EXTENSION: &str = ".yaml";

/// A resource, with the fields that have to be encrypted.
type Judged<'a> = (&'a Node, SecretFields<'a>);

/// Adds objects that hold only placeholders, and so are written as they are.
pub fn add_redacted(folder: &mut Folder, objects: &[Object]) {
    let mut names = Names::for_resources(objects.iter().map(|object| &*object.node));
    for Object { node, .. } in objects {
        folder.add_file(names.of(node, EXTENSION), yaml::emit(node, Layout::Kustomize).expose().into());
    }
}

pub fn add_encrypted(
    folder: &mut Folder,
    rendered: &WithTwin,
    generating: &[Generating<'_>],
    judge: &Judge<'_>,
    encrypted: &EncryptedStrings,
    encrypter: &Encrypter<'_>,
) -> Result<()> {
    let earlier = EarlierFiles::read(folder, encrypter);
    let (mut objects, mut twins) = (rendered.objects.clone(), rendered.twins.clone());
    let renames = earlier.use_public_suffixes(&mut objects, &mut twins, encrypted)?;
    let (mut resources, mut faults) = (Vec::new(), Report::default());
    if !generating.is_empty() {
        let here = read_objects(folder, encrypter)?;
        for release in generating {
            let moved =
                folder_with_record(release, folder, encrypter)?.map(|other| read_objects(&other, encrypter));
            faults.collect(release.keep_earlier(
                &mut objects,
                &mut twins,
                &renames,
                moved.transpose()?.as_ref().unwrap_or(&here),
            ));
        }
        for release in generating {
            let [record, twin] = release.record(&twins);
            objects.push(Object { unit: objects.first().and_then(|object| object.unit.clone()), ..record });
            twins.push(twin);
        }
    }
    for (object, twin) in objects.iter().zip(twin::of_objects(&objects, &twins)) {
        match judge.split(&object.node, twin).secret_fields() {
            Ok(secret) => resources.push((&*object.node, secret)),
            Err(refusal) => faults.add(refusal.map(|fault| fault.resource(twin.and_then(Resource::title)))),
        }
    }
    let files: Vec<(String, Judged<'_>)> =
        file_names(&resources, &earlier).into_iter().zip(resources).collect();
    let contents = parallel::map(&files, parallel::cores(), |(name, resource)| {
        let path = folder.path.join(name);
        let encrypted = encrypter.encrypt(&path, std::slice::from_ref(resource), earlier.by_name.get(name));
        match encrypted.map_err(|faults| faults.in_file(&encrypter.loader.name(&path)))? {
            Some(encrypted) => Ok(encrypted.text),
            None => Ok(yaml::emit(resource.0, Layout::Kustomize)),
        }
    });
    for ((name, _), content) in files.into_iter().zip(contents) {
        folder.add_file(name, faults.collect(content).unwrap_or_default().expose().into());
    }
    faults.or_ok(())
}

fn file_names(resources: &[Judged<'_>], earlier: &EarlierFiles) -> Vec<String> {
    let mut names = Names::for_resources(resources.iter().map(|(resource, _)| *resource));
    // The hidden names that stay are taken first, so that no other resource gets one.
    let mut chosen = Vec::new();
    for (resource, secret) in resources {
        let name =
            earlier.hidden_name_of(resource).filter(|name| has_secret_identity(secret) && names.take(name));
        chosen.push(name.cloned());
    }
    let named = resources.iter().zip(chosen).map(|((resource, secret), kept)| match kept {
        Some(name) => name,
        None if has_secret_identity(secret) => names.unique(HIDDEN_STEM, EXTENSION),
        None => names.of(resource, EXTENSION),
    });
    named.collect()
}
