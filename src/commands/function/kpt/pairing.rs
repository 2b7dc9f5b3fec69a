//! Finds what stands for each item in the twin, and in the package's files.

use std::sync::Arc;

use super::place::Placed;
use crate::base::diagnostic::Result;
use crate::base::pairing::Rounds;
use crate::encrypt::EarlierFiles;
use crate::krm::Resource;
use crate::secrecy::suffix;
use crate::secrecy::twin::Object;
use crate::sops::Decrypted;

/// The twin of each of `items`. A secret may be a part of its name, or of its kind.
pub fn twins<'a>(items: &'a [Placed], twins: &'a [Placed]) -> Vec<Option<&'a Placed>> {
    let rounds = Rounds::new(twins, items)
        .by(|placed| (&placed.file, placed.identity()))
        .by_any(Placed::position)
        .by(|placed| (&placed.file, placed.resource.kind()));
    rounds.finish().into_iter().take(items.len()).map(|(twin, _)| twin).collect()
}

/// The stored document that each of `items` came from. A mutator may have renamed it, moved it, or both.
pub fn origins<'a>(items: &'a [Placed], stored: &'a [Placed]) -> Vec<Option<&'a Placed>> {
    let rounds = Rounds::new(stored, items)
        .by(|placed| (&placed.file, placed.identity()))
        .by(|placed| (placed.is_generated, placed.identity()))
        .by_any(Placed::position)
        .by(|placed| (placed.is_generated, placed.resource.kind(), placed.resource.name()))
        .by_any(|placed| (placed.is_decrypted && !placed.is_generated).then(|| placed.resource.kind()));
    rounds.finish().into_iter().take(items.len()).map(|(origin, _)| origin).collect()
}

/// Replaces each hash suffix of a generated name that is a hash of secrets.
pub fn use_public_suffixes(
    items: &mut [Placed],
    twins: &mut [Placed],
    earlier: &EarlierFiles,
    sources: &[Arc<Decrypted>],
) -> Result<()> {
    let mut generated: Vec<&mut Placed> = items.iter_mut().filter(|placed| placed.is_generated).collect();
    let mut objects: Vec<Object> = generated.iter().map(|placed| object_of(placed)).collect();
    let mut twin_objects: Vec<Object> = twins.iter().map(object_of).collect();
    suffix::make_public(&mut twin_objects, &objects);
    earlier.use_public_suffixes(&mut objects, &mut twin_objects, &suffix::EncryptedStrings::of(sources))?;
    let renamed = objects.into_iter().chain(twin_objects);
    for (placed, object) in generated.drain(..).chain(twins).zip(renamed) {
        placed.resource = Arc::unwrap_or_clone(object.node);
    }
    Ok(())
}

fn object_of(placed: &Placed) -> Object {
    Arc::new(placed.resource.clone()).into()
}
