//! Refuses what cannot be vouched for in a stream whose source files are not at hand.
//!
//! Without the tree, nothing can be replayed. So a token must stand where kustomize is known to leave it alone.

use super::index::Index;
use super::safe::is_safe_place;
use crate::base::diagnostic::{Code, Diagnostic, Report};
use crate::krm::Resource;
use crate::kustomize::scan;
use crate::kustomize::tree::{Decryption, Tree};
use crate::sops::{METADATA_KEY, Token};
use crate::yaml::{Node, Step, field_name};

const IGNORE: &str = "or pass `--mac ignore` to take it as it is";

/// What is known of how the documents came about.
#[derive(Clone, Copy)]
pub enum Stream<'a> {
    /// The caller has judged the tree, or no kustomize has run.
    KnownTree,
    /// As `KnownTree`, but an encrypted file inside a resource is left for the caller to open as Flux does.
    ForFlux,
    /// kustomize has built them from files that the function cannot see.
    UnseenBuild,
    /// They come from any program. The closure tells whether kustomize has printed a resource that has a `sops` block.
    Pipe(&'a dyn Fn(&Node) -> bool),
}

impl Stream<'_> {
    /// The stream that kustomize has built from `tree`.
    pub fn of(tree: &Tree) -> Self {
        match tree.decryption {
            Decryption::Everywhere => Self::KnownTree,
            Decryption::AsFlux { .. } => Self::ForFlux,
        }
    }

    /// Whether `resource` is as sops wrote it, or as a person has edited that. It must then pass its MAC.
    pub(super) fn is_as_stored(self, resource: &Node) -> bool {
        match self {
            Self::Pipe(is_from_kustomize) => {
                resource.get(METADATA_KEY).is_some() && !is_from_kustomize(resource)
            }
            Self::KnownTree | Self::ForFlux | Self::UnseenBuild => false,
        }
    }
}

/// Adds the ways out to the faults of a document that is as it was stored.
pub(super) fn edited_by_hand(faults: Report) -> Report {
    faults.map(|fault| match (fault.code, &fault.fix) {
        (Code::MacMismatch | Code::NotEncrypted | Code::DamagedValue, Some(fix)) => Diagnostic {
            fix: Some(format!(
                "{fix}; if another program changed it, as Helm does when it sorts documents, render its files with \
                 `unsops build` or `unsops exec`, {IGNORE}"
            )),
            ..fault
        },
        _ => fault,
    })
}

/// A fault for the first token of `resource` on which kustomize may have acted, or failed to act.
pub(super) fn check_places(resource: &Node, is_verified: bool, index: &Index<'_>) -> Option<Diagnostic> {
    let (path, _) = scan::encrypted_fields(resource).into_iter().find(|(path, node)| {
        let is_allowed = match path.first().and_then(|step| step.key()) {
            Some(METADATA_KEY) => true,
            // sops encrypts these by default, and a MAC that holds shows that kustomize has changed none of them.
            Some("apiVersion" | "kind" | "metadata" | "type" | "immutable") => is_verified,
            _ => false,
        };
        !is_allowed && !is_only_moved(node.text().unwrap_or_default(), path, index)
    })?;
    let cause = "kustomize may have acted on this value while it was encrypted, so the result could differ from the \
                 plaintext tree's";
    let fault =
        Diagnostic::error(Code::NeedsBuild, cause).resource(resource.title()).field(field_name(&path));
    Some(fault.fix(format!("render from the files with `unsops build`, {IGNORE}")))
}

/// Whether `text` is a whole file, a whole token in a safe place, or no ciphertext at all.
fn is_only_moved(text: &str, path: &[Step<'_>], index: &Index<'_>) -> bool {
    let Some(payload) = scan::payload(text) else { return true };
    let bytes = payload.bytes.expose();
    if index.file(bytes).is_some()
        || !scan::tokens_in(bytes).iter().any(|token| index.has_value(token) || index.has_mac(token))
    {
        return true;
    }
    let text = String::from_utf8_lossy(bytes);
    // The stream does not show whether the build had `images`.
    let may_have_images = true;
    Token::parse(&text).is_some_and(|token| {
        token.text == text.trim_end() && is_safe_place(path, token.kind, may_have_images)
    })
}
