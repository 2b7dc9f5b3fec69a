//! Puts plaintext, or placeholders, wherever the ciphertext in a stream of resources has ended up.
//!
//! Each token is unique, and a host moves it intact. So a table from token to value is all that this needs.

pub mod safe;

mod env_metadata;
mod index;
mod replace;
mod stream;
mod unmatched;

pub use stream::Stream;

use std::sync::Arc;

use self::index::Index;
use crate::base::diagnostic::{Report, Result};
use crate::krm::{Resource, resources_in_mut};
use crate::sops::{Decrypted, METADATA_KEY, Mac, Mode, Opener};
use crate::yaml::Node;

/// Replaces the ciphertext in `documents`, and returns the indexes of those that changed, in order.
///
/// Ciphertext that is not from `sources` is opened with the metadata that the stream still holds. If any cannot be
/// opened, nothing is changed.
pub fn substitute<'d>(
    documents: impl IntoIterator<Item = &'d mut Node>,
    sources: &[Arc<Decrypted>],
    stream: Stream<'_>,
    opener: Opener<'_>,
) -> Result<Vec<usize>> {
    let mut resources: Vec<(usize, &mut Node)> = Vec::new();
    for (position, document) in documents.into_iter().enumerate() {
        let wanted = resources_in_mut(document).into_iter().filter(|resource| !resource.is_opted_out());
        resources.extend(wanted.map(|resource| (position, resource)));
    }

    let opens_embedded_files = !matches!(stream, Stream::ForFlux);
    // Placeholders have no MAC to verify, and `--mac ignore` takes a stream as it is.
    let is_lenient = opener.mode != Mode::Plaintext || opener.mac == Mac::Ignore;
    let stream = if is_lenient { Stream::KnownTree } else { stream };

    let mut index = Index::new(opener.warnings);
    index.add_files(sources);
    let readable: Vec<&Node> = resources.iter().map(|(_, resource)| &**resource).collect();
    let intact = unmatched::open_intact_documents(&readable, &index, stream, opener)?;
    index.add_stream_documents(&intact);
    let verified: Vec<bool> = readable
        .iter()
        .map(|resource| resource.text_at(&[METADATA_KEY, "mac"]).is_some_and(|mac| index.has_mac(mac)))
        .collect();
    let rest = unmatched::open_the_rest(&readable, &index, opens_embedded_files, opener)?;
    index.add_files(&rest);
    if !matches!(stream, Stream::KnownTree | Stream::ForFlux) {
        let built = readable.iter().zip(verified).filter(|(resource, _)| !stream.is_as_stored(resource));
        let faults =
            built.filter_map(|(resource, is_verified)| stream::check_places(resource, is_verified, &index));
        faults.collect::<Report>().or_ok(())?;
    }

    let mut changed = Vec::new();
    for (position, resource) in resources {
        if replace::in_resource(resource, &index, opener.mode) {
            changed.push(position);
        }
    }
    changed.dedup();
    Ok(changed)
}
