//! Decides which plugin configs may run in a mirror, and in which form.

use crate::base::diagnostic::{Code, Diagnostic, Report, Result};
use crate::krm::{Resource, annotation};
use crate::kustomize::tree::{Function, Tree, guard};
use crate::render::job::Goal;
use crate::render::options::Flags;
use crate::yaml::Node;

const LAST_STEP_NAME: &str = "unsops-last-step";

/// Refuses each of `functions` that is someone else's and that `flags` do not allow. kustomize would skip some silently.
pub fn check_permission(tree: &Tree, functions: &[Function], flags: &Flags) -> Result<()> {
    let mut faults = Report::default();
    for function in functions.iter().filter(|function| !Function::is_ours(&function.config)) {
        let is_exec = function.is_exec();
        if !flags.enable_alpha_plugins || (is_exec && !flags.enable_exec) {
            let needed =
                if is_exec { "--enable-alpha-plugins --enable-exec" } else { "--enable-alpha-plugins" };
            let cause = "this config runs someone else's function, which would see the plaintext";
            let fault = Diagnostic::error(Code::Unsupported, cause)
                .fix(format!("if you trust it, run `unsops build {needed}`"));
            let file = &tree.files[function.file];
            let title = if file.has_secret_settings { None } else { function.config.title() };
            faults.add(fault.file(&file.name).resource(title));
        }
    }
    faults.or_ok(())
}

/// Refuses the configs that kustomize would write to a temporary file in plaintext.
pub fn check_configs(tree: &Tree) -> Result<()> {
    let files = tree.functions.iter().map(|function| &tree.files[function.file]);
    let faults = files.filter(|file| file.has_secret_settings).map(|file| {
        let cause = "a plugin's config is encrypted, and kustomize would write it to a temporary file";
        Diagnostic::error(Code::Unsupported, cause)
            .file(&file.name)
            .fix("keep the config in a plain file, and its secrets in files that it names")
    });
    faults.collect::<Report>().without_repeats().or_ok(())
}

/// Whether `config` has no work to do in a mirror, where the files are plaintext already and nothing is ever skipped.
///
/// Running it would not only cost time. kustomize prints and parses again whatever passes through a function, and
/// forgets which values had quotes.
pub fn is_needless(config: &Node, goal: &Goal) -> bool {
    let is_goal = matches!(goal, Goal::InputOf(position) if position.config.title() == config.title());
    guard::marker_of(config).is_some() || (Function::is_bare(config) && !is_goal)
}

/// If `config` is ours, makes it run from the plugin folder, whatever program it names. Says whether it is ours.
pub fn to_plugin_form(config: &mut Node) -> bool {
    if !Function::is_ours(config) {
        return false;
    }
    config.remove_annotations(|name| annotation::FUNCTIONS.contains(&name));
    if Function::is_ksops(config) {
        config.set("apiVersion", Node::string("viaduct.ai/v1"));
        config.set("kind", Node::string("ksops"));
    }
    true
}

/// The entry of `transformers` that gives the renderer a step of its own at the end of a build.
pub fn last_step_entry() -> Node {
    Node::string(format!("apiVersion: unsops/v1\nkind: Decrypt\nmetadata:\n  name: {LAST_STEP_NAME}\n"))
}

pub fn is_last_step(config: &Node) -> bool {
    config.name() == LAST_STEP_NAME
}
