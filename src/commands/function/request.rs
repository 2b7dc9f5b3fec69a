//! Holds what one run of the function has under every host, and the steps that the hosts share.

use std::path::Path;
use std::sync::Arc;

use super::parent::{HostBuild, Parent};
use crate::base::diagnostic::Result;
use crate::base::loader::Loader;
use crate::commands::Context;
use crate::krm::{Resource, annotation};
use crate::kustomize::redact;
use crate::render::config::{Call, Config, ConfigFiles, Item, OpenConfig, Resources, Stage};
use crate::render::{Options, Renderer};
use crate::sops::{Decrypted, Mac, Mode, Opener, is_encrypted_comment};
use crate::yaml::Node;

#[derive(Clone, Copy)]
pub struct Request<'a> {
    /// The `functionConfig`, as the host sent it.
    pub config: Option<&'a Node>,
    pub parent: &'a Parent,
    pub renderer: &'a Renderer<'a>,
    pub context: &'a Context,
}

impl<'a> Request<'a> {
    /// `None` if no kustomize or kubectl is known to have started the function.
    pub fn host(self) -> Option<&'a HostBuild> {
        self.parent.build.as_ref()
    }

    /// The working folder. Under kustomize, it is that of the kustomization which lists the config.
    pub fn folder(self) -> &'a Path {
        self.context.loader.working_dir()
    }

    /// How the function renders: with the host's own program and flags, or else with no flag that runs a program.
    pub fn options(self) -> Options {
        let flags = self.host().map(|host| host.flags.clone()).unwrap_or_default();
        Options {
            kustomize: self.host().map(|host| host.kustomize.clone()),
            hides_plain_secrets: self.context.mode == Mode::Twin,
            ..Options::new(flags, self.context.mode, self.context.mac)
        }
    }

    pub fn read_config(self) -> Result<Config> {
        Ok(self.config.map(Config::read).transpose()?.unwrap_or_default())
    }

    pub fn open<'c>(self, files: ConfigFiles<'c>, opener: Opener<'c>) -> Result<OpenConfig<'c>> {
        files.open(opener, &|folder, loader, mac| self.render_folder(folder, loader, mac))
    }

    /// Renders a folder that a config lists under `resources`.
    pub fn render_folder(self, folder: &Path, loader: &Loader, mac: Option<Mac>) -> Result<Resources> {
        let options = Options { mac: self.context.mac.or(mac), ..self.options() };
        self.renderer.render_folder(folder, loader, &options, &self.context.warnings)
    }

    /// Carries out the config on items whose files are not at hand.
    pub fn carry_out_without_sources(self, items: Vec<Node>, stage: Stage<'_>) -> Result<Vec<Item>> {
        let config = self.read_config()?;
        let opener = self.context.opener(config.mac);
        let config = self.open(config.read_files(self.folder(), &self.context.loader)?, opener)?;
        let items = prepare(items, &[], opener);
        config.carry_out(Call {
            items,
            sources: Vec::new(),
            holds_ciphertext: true,
            stage,
            whole_build: None,
        })
    }
}

/// Makes the host's items ready to have their tokens replaced.
pub fn prepare(mut items: Vec<Node>, sources: &[Arc<Decrypted>], opener: Opener<'_>) -> Vec<Node> {
    redact::leave_out_unnamed(&mut items, sources, opener);
    // sops stores a comment in a list as one more item. Once that is gone, the host's copying of comments would compare
    // items that do not belong together, and fail with the plaintext in its message. Without its ids, an item is skipped.
    for item in items.iter_mut().filter(|item| !item.is_opted_out() && has_comment_item(item)) {
        item.remove_annotations(|name| annotation::IDS.contains(&name));
    }
    items
}

fn has_comment_item(node: &Node) -> bool {
    is_encrypted_comment(node) || node.children().any(has_comment_item)
}
