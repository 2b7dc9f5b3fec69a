//! Reads and carries out the function's config: `Decrypt`, `ksops` or kpt's inline ConfigMap.
//!
//! A [`Config`] is validated. Reading the files that it names gives a `ConfigFiles`, and decrypting those gives an
//! `OpenConfig`, which carries out a [`Call`].

mod apply;
mod call;
mod decrypt;
mod inputs;
mod item;
mod ksops;
mod listed;
mod model;
mod patches;
mod stage;
mod styles;

pub use call::Call;
pub use decrypt::schema;
pub use inputs::{ConfigFiles, OpenConfig, RenderFolder, Resources};
pub use item::Item;
pub use listed::ListedConfigs;
pub use model::Config;
pub use stage::{Site, Stage};

use crate::base::diagnostic::{Code, Diagnostic, Result};
use crate::krm::Resource;
use crate::kustomize::tree::Function;
use crate::yaml::Node;

impl Config {
    pub fn read(node: &Node) -> Result<Self> {
        let config = refuse_own_environment(node).and_then(|()| match node.kind() {
            _ if Self::is_encrypt(node) => Diagnostic::error(
                Code::Config,
                "`Encrypt` works only under `kpt fn render`",
            )
            .fix("remove it; to have a render written encrypted, run `unsops build --encrypt -o FOLDER`")
            .refuse(),
            _ if Function::is_ksops(node) => ksops::read(node),
            "ConfigMap" => decrypt::read_config_map(node),
            _ => decrypt::read(node),
        });
        let config = config.map_err(|faults| faults.map(|fault| fault.resource(node.title())))?;
        Ok(Self { title: node.title(), ..config })
    }

    pub fn is_encrypt(node: &Node) -> bool {
        match node.kind() {
            "ConfigMap" => node.text_at(&["data", "kind"]) == Some("Encrypt"),
            kind => kind == "Encrypt" && node.api_version() == "unsops/v1",
        }
    }

    /// Refuses any field beside the identity of the config, since `Encrypt` has none.
    pub fn check_encrypt(node: &Node) -> Result<()> {
        let fields = if node.kind() == "ConfigMap" { node.get("data") } else { Some(node) };
        let mut keys = fields.into_iter().flat_map(Node::entries).map(|entry| entry.key.text());
        match keys.find(|key| !decrypt::FIELDS_OF_ENCRYPT.contains(key)) {
            Some(key) => Diagnostic::error(Code::Config, format!("unknown field `{key}`"))
                .resource(node.title())
                .fix("remove it: `Encrypt` takes all from the package's files and from .sops.yaml")
                .refuse(),
            None => Ok(()),
        }
    }
}

/// kustomize lets a config pass flags and variables to its program. Those are for the user to set, not the repository.
fn refuse_own_environment(config: &Node) -> Result<()> {
    let runtime = Function::runtime(config).unwrap_or_else(Node::null);
    for entry in runtime.children().flat_map(Node::entries) {
        let field = entry.key.text();
        if ["args", "envs"].iter().any(|name| field.eq_ignore_ascii_case(name))
            && !entry.node.items().is_empty()
        {
            let cause = format!(
                "the function annotation sets `{field}`, and a repository may not steer unsops that way"
            );
            return Diagnostic::error(Code::Config, cause)
                .fix("remove it, and set the variables where you run kustomize")
                .refuse();
        }
    }
    Ok(())
}
