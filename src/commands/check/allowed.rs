//! Lists what is known to be safe in plaintext, whatever a creation rule says.

use std::path::Path;

use regex::regex;

use super::silencing::documents_allowing;
use crate::krm::Resource;
use crate::kustomize::scan;
use crate::kustomize::tree::FILE_NAMES;
use crate::sops::{Syntax, creation_rules};
use crate::yaml::{self, Node, Options};

const COMMENT: &str = "# unsops:allow-plaintext";

/// Files with these suffixes are read by people or run, and are no place for a secret.
const PROSE_AND_CODE: [&str; 17] = [
    "md", "rst", "adoc", "html", "go", "rs", "py", "js", "ts", "rb", "sh", "bash", "zsh", "ps1", "nix",
    "patch", "diff",
];

/// These say where a secret is, or hold it encrypted by other means.
const KINDS_WITHOUT_PLAINTEXT: [&str; 6] = [
    "ExternalSecret",
    "ClusterExternalSecret",
    "SecretStore",
    "ClusterSecretStore",
    "PushSecret",
    "SealedSecret",
];

pub fn is_prose_or_code(path: &Path) -> bool {
    path.extension().is_some_and(|suffix| PROSE_AND_CODE.iter().any(|known| suffix == *known))
}

pub fn is_safe_file(path: &Path, text: &str) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let says_it_is_encrypted =
        name.split('.').any(|part| ["sops", "enc"].contains(&part)) && !name.starts_with("sops.");
    name == creation_rules::FILE_NAME
        || FILE_NAMES.contains(&&*name)
        || [".gitignore", ".gitattributes", ".gitmodules", ".gitkeep"].contains(&&*name)
        || name.ends_with(".md")
        || ((is_prose_or_code(path) || text.starts_with("#!")) && !says_it_is_encrypted)
        || is_chart_template(path, text)
}

pub fn is_chart_template(path: &Path, text: &str) -> bool {
    let is_templates_folder =
        |folder: &Path| folder.ends_with("templates") && folder.with_file_name("Chart.yaml").is_file();
    text.contains("{{") && path.ancestors().any(is_templates_folder)
}

/// The end of a fix: how to silence a finding about plaintext in a file of this syntax.
pub fn how_to_allow(syntax: Option<Syntax>) -> String {
    match syntax {
        Some(Syntax::Json) | None => "name it with `--exclude`".to_owned(),
        Some(_) => format!("add the comment `{COMMENT}`"),
    }
}

pub fn is_safe_resource(resource: &Node) -> bool {
    match resource.kind() {
        "Secret" => values_of(resource).all(has_only_references) || !scan::tokens_below(resource).is_empty(),
        kind => KINDS_WITHOUT_PLAINTEXT.contains(&kind),
    }
}

pub fn has_a_variable_in_each_value(secret: &Node) -> bool {
    values_of(secret).all(|value| has_only_references(value) || value.contains("${"))
}

fn values_of(secret: &Node) -> impl Iterator<Item = &str> {
    let entries =
        ["data", "stringData"].into_iter().filter_map(|field| secret.get(field)).flat_map(Node::entries);
    // A key that starts with `$` is a directive of a patch.
    entries.filter(|entry| !entry.key.text().starts_with('$')).filter_map(|entry| entry.node.text())
}

/// Whether `text` holds nothing but certificates, public keys, and messages that age or PGP has encrypted.
pub fn has_only_public_blocks(text: &str) -> bool {
    let block = regex!(
        r"(?x) \u{feff}?
        -----BEGIN\ (CERTIFICATE|(RSA\ )?PUBLIC\ KEY|PGP\ PUBLIC\ KEY\ BLOCK|PGP\ MESSAGE|AGE\ ENCRYPTED\ FILE)-----
        [A-Za-z0-9+/=\s]*
        -----END\ (CERTIFICATE|(RSA\ )?PUBLIC\ KEY|PGP\ PUBLIC\ KEY\ BLOCK|PGP\ MESSAGE|AGE\ ENCRYPTED\ FILE)-----"
    );
    block.replace_all(text, "").trim().is_empty()
}

pub fn has_only_references(value: &str) -> bool {
    let reference = regex!(
        r#"(?xm)
        \$\{\w+[^\w}]*\}       # a variable of Flux without a default
        | \$\(\w+\)            # a variable of kustomize
        | \{\{[^"'`{}]*\}\}    # the action of a template without a string in it
        | ^(op|ref\+\w+)://.*$ # a line with an address in a password manager
        "#
    );
    value.is_empty()
        || (reference.is_match(value) && !reference.replace_all(value, "").contains(char::is_alphanumeric))
}

/// The documents of a plain file that do not hold [`COMMENT`], as kustomize reads them. `None` if they cannot be parsed.
pub fn parse_uncommented(text: &str, syntax: Syntax) -> Option<Vec<Node>> {
    let mut documents = match syntax {
        Syntax::Yaml => yaml::parse_with(text, Options::AS_GO_READS).ok()?,
        _ => syntax.parse(text).ok()?,
    };
    documents = uncommented(&documents, text, syntax).into_iter().cloned().collect();
    documents.iter_mut().for_each(Node::resolve_merge_keys);
    Some(documents)
}

/// Those of the `documents` of `text` that are not empty, and do not hold [`COMMENT`].
pub fn uncommented<'a>(documents: &'a [Node], text: &str, syntax: Syntax) -> Vec<&'a Node> {
    let commented = documents_allowing("plaintext", text);
    if syntax != Syntax::Yaml && !commented.is_empty() {
        return Vec::new();
    }
    let is_commented = |document: &Node| {
        let next = commented.partition_point(|lines| lines.end <= document.line);
        commented.get(next).is_some_and(|lines| lines.contains(&document.line))
    };
    documents.iter().filter(|document| !document.is_null() && !is_commented(document)).collect()
}

/// Whether `text` holds [`COMMENT`] in any of its documents.
pub fn is_commented(text: &str) -> bool {
    !documents_allowing("plaintext", text).is_empty()
}
