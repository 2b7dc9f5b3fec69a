//! Finds ciphertext in rendered output, which means that the function did not run.

use crate::base::diagnostic::{Code, Diagnostic, Report};
use crate::krm::{Resource, ResourceList, resources_in};
use crate::kustomize::scan;
use crate::yaml::{Node, field_name};

const FIX: &str = "if kustomize skipped the function, pass `--enable-alpha-plugins --enable-exec`; or render with `unsops build`";

/// One finding for each resource that holds ciphertext, at its first encrypted field.
pub fn rendered(documents: &[Node]) -> Report {
    if documents.iter().all(Node::is_null) {
        let finding =
            Diagnostic::error(Code::Unreadable, "there is no input, so nothing was checked").file("stdin");
        return finding.fix("see why the command before the pipe has failed").into();
    }
    documents
        .iter()
        .flat_map(resources)
        .filter(|resource| !resource.is_opted_out())
        .filter_map(finding)
        .collect()
}

fn resources(document: &Node) -> Vec<&Node> {
    if ResourceList::is_one(document) {
        return document.items_at("items").iter().collect();
    }
    let resources = resources_in(document);
    if resources.is_empty() { vec![document] } else { resources }
}

fn finding(resource: &Node) -> Option<Diagnostic> {
    let fields = scan::encrypted_fields(resource);
    let ((path, node), others) = fields.split_first()?;
    let others =
        if others.is_empty() { String::new() } else { format!(", and so are {} more fields", others.len()) };
    let finding = Diagnostic::error(Code::Ciphertext, format!("this is still sops ciphertext{others}"));
    Some(finding.file("stdin").line(node.line).resource(resource.title()).field(field_name(path)).fix(FIX))
}
