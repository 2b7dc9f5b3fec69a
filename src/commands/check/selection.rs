//! Finds the values that an encrypted file leaves in clear, though its creation rule would encrypt them.
//!
//! sops stores the selection, such as `encrypted_regex`, in a file when it first encrypts it, and never reads the
//! creation rule's again. So after the rule has gained a key, `sops edit` still writes that key's value in clear.

use std::collections::HashSet;
use std::ptr;

use super::allowed;
use super::findings::Findings;
use super::remedy::{self, Remedy, SelectionFlag};
use super::subject::Subject;
use crate::base::diagnostic::{Code, Diagnostic};
use crate::base::secret::SecretString;
use crate::krm::{Resource, resources_in};
use crate::sops::creation_rules::CreationRule;
use crate::sops::{EncryptedFile, METADATA_KEY, Rule, Token, mentions_token};
use crate::yaml::{Node, Step, field_name};

pub struct ClearValue<'a> {
    document: &'a Node,
    path: Vec<Step<'a>>,
    node: &'a Node,
}

/// `is_rendered` says that `--encrypt` wrote the file. Outside a Secret, it leaves in clear what it knows to be public.
pub fn left_in_clear<'a>(
    subject: &Subject<'_>,
    file: &'a EncryptedFile,
    is_rendered: bool,
) -> Vec<ClearValue<'a>> {
    let Some(CreationRule { selection, .. }) = subject.rule else { return Vec::new() };
    if file.metadata().all(|metadata| metadata.rule.setting() == selection.setting()) {
        return Vec::new();
    }
    let mut values = Vec::new();
    for document in allowed::uncommented(&file.documents, subject.text.unwrap_or_default(), file.syntax) {
        // A value that the file's own rule selects was typed in by hand, which is another finding.
        let Some(stored) = document.get(METADATA_KEY).and_then(|block| Rule::read(block).ok()) else {
            continue;
        };
        let selected_by_stored: HashSet<_> = stored.selected_fields(document).into_iter().collect();
        let candidates = possible_secrets(document, selection, is_rendered);
        selection.visit(document, &mut |path, node, is_selected| {
            if is_selected && candidates.contains(&ptr::from_ref(node)) && !selected_by_stored.contains(path)
            {
                values.push(ClearValue { document, path: path.to_vec(), node });
            }
        });
    }
    values
}

/// The values in clear that are not known to be public, by their addresses.
fn possible_secrets(document: &Node, selection: &Rule, is_rendered: bool) -> HashSet<*const Node> {
    let mut candidates = HashSet::new();
    for resource in resources_in(document) {
        if is_rendered && resource.kind() != "Secret" {
            continue;
        }
        resource.visit(&mut |path, node| {
            let Some(text) = node.text() else { return };
            if may_be_secret(resource, path, selection)
                && !mentions_token(text.as_bytes())
                && !allowed::has_only_references(text)
            {
                candidates.insert(ptr::from_ref(node));
            }
        });
    }
    candidates
}

fn may_be_secret(resource: &Node, path: &[Step<'_>], selection: &Rule) -> bool {
    let keys: Vec<&str> = path.iter().filter_map(|step| step.key()).collect();
    match keys[..] {
        [METADATA_KEY, ..] | [.., "$patch"] => false,
        _ if resource.kind().is_empty() => true,
        ["apiVersion" | "kind"] | ["metadata", "name" | "namespace"] => false,
        _ if selection.is_recorded() => true,
        // A rule that only lists keys selects everything. Its users narrow that for manifests on sops's command line.
        ["data" | "stringData", ..] => resource.kind() == "Secret",
        _ => false,
    }
}

pub fn check(
    subject: &Subject<'_>,
    file: &EncryptedFile,
    left_in_clear: &[ClearValue<'_>],
    findings: &mut Findings,
) {
    let (Some(rule), Some(first)) = (subject.rule, left_in_clear.first()) else { return };
    let cause = format!(
        "this value is in clear, though the rule at {} would encrypt it: sops keeps to the narrower rule that is \
         stored in the file",
        rule.place
    );
    let finding = Diagnostic::warning(Code::NotEncrypted, cause)
        .file(subject.name)
        .line(first.node.line)
        .resource(first.document.title())
        .field(field_name(&first.path));
    match encrypt_again(file, rule, left_in_clear) {
        Ok(step) => {
            let remedy = Remedy::for_encrypted(file, vec![step], subject.sops_config.clone())
                .then(", and if the file was committed, change each secret that was in clear")
                .otherwise(format!("if none is secret, {}", allowed::how_to_allow(Some(file.syntax))));
            findings.add_with_remedy(finding, remedy);
        }
        Err(fix) => findings.add(finding.fix(fix)),
    }
}

/// The step that encrypts `file` anew to the keys of `rule`, with a selection that covers `left_in_clear` and all that
/// is encrypted now. The rule's own selection may not, and sops would then write secrets in clear.
///
/// If no command can do that, the error is a fix that says what must change first.
pub fn encrypt_again(
    file: &EncryptedFile,
    rule: &CreationRule,
    left_in_clear: &[ClearValue<'_>],
) -> Result<remedy::Step, String> {
    if rule.keys().is_err() {
        return Err(format!("give the rule at {} keys that sops can use, and check again", rule.place));
    }
    let wanted = &rule.selection;
    let stored = file.metadata().next().map_or(wanted, |metadata| &metadata.rule);
    // sops encrypts a binary file whole, whatever the selection.
    if file.is_binary_as(&file.name) || stored.setting() == wanted.setting() {
        return Ok(remedy::Step::EncryptAgain(None));
    }
    // sops refuses a flag beside a rule's selection, unless both are the same setting.
    let has_room_for_stored = !wanted.is_recorded() || wanted.setting().0 == stored.setting().0;
    if left_in_clear.is_empty()
        && has_room_for_stored
        && let Some(flag) = SelectionFlag::of(stored)
    {
        return Ok(remedy::Step::EncryptAgain(Some(flag)));
    }
    if keeps_encrypted(wanted, file) {
        return Ok(remedy::Step::EncryptAgain(None));
    }
    match wanted.widened_by(stored) {
        Some(both) if keeps_encrypted(&both, file) => {
            Ok(remedy::Step::EncryptAgain(SelectionFlag::of(&both)))
        }
        _ => Err(format!(
            "the file must be encrypted again, but the rule at {} would leave values or comments in clear that are \
             encrypted now; widen that rule, or give the file one of its own, and check again",
            rule.place
        )),
    }
}

/// Whether `selection` covers each value and comment that is encrypted in `file`.
fn keeps_encrypted(selection: &Rule, file: &EncryptedFile) -> bool {
    // What an encrypted comment says is unknown, and so is what a selection by comments would make of it.
    let can_cover_comments = !selection.matcher().by_comment;
    let mut is_covered = true;
    for document in &file.documents {
        // For each node on the way down, whether it is selected.
        let mut selected = Vec::new();
        selection.visit(document, &mut |path, node, is_selected| {
            selected.truncate(path.len());
            // A comment on a node's own line or above it belongs to the map or list around that node.
            let is_parent_selected = selected.last().copied().unwrap_or(is_selected);
            selected.push(is_selected);
            if path.len() > 1 && path[0] == Step::Key(METADATA_KEY) {
                return;
            }
            if let Some(token) = node.text().and_then(Token::parse) {
                is_covered &= is_selected && (can_cover_comments || !token.is_comment());
            }
            if node.above().iter().chain(node.beside()).any(is_encrypted) {
                is_covered &= is_parent_selected && can_cover_comments;
            }
            if node.below().iter().any(is_encrypted) {
                is_covered &= is_selected && can_cover_comments;
            }
        });
    }
    is_covered
}

fn is_encrypted(comment: &SecretString) -> bool {
    mentions_token(comment.expose().as_bytes())
}
