//! Connects the function, the plugin and the pipe to stdin and stdout.

use std::fs::File;
use std::io::{self, IsTerminal};
use std::path::Path;

use rustix::process::Signal;

use super::invocation::Invocation;
use super::streams::{parse, read_stdin, write_stdout};
use super::{inner, parent};
use crate::base::diagnostic::{Code, Diagnostic, Report, Result};
use crate::base::files::{self, MAX_FILE_BYTES};
use crate::base::parallel;
use crate::commands::function::{self, Output};
use crate::commands::{Context, filter};
use crate::krm::{ItemTexts, ResourceList};
use crate::kustomize::tree::Tree;
use crate::process;
use crate::render::callback::{Reply, Request};
use crate::render::config::Item;
use crate::yaml::{self, Layout, Node};

/// For less input than this, a second thread costs more time than it saves.
const WORTH_A_THREAD: usize = 16 << 10;

/// `unsops` without a command: a KRM function if stdin is a `ResourceList`, and otherwise a filter.
pub fn stdin_to_stdout(invocation: &Invocation, context: &Context) -> anyhow::Result<()> {
    let input = read_stdin()?;
    let (documents, walked) = if input.expose().len() < WORTH_A_THREAD || invocation.channel.is_some() {
        (parse(&input, "stdin"), None)
    } else {
        parallel::join(|| parse(&input, "stdin"), || function::walk_ahead(input.expose(), context))
    };
    let is_list = documents.as_ref().is_ok_and(|documents| documents.iter().any(ResourceList::is_one));
    if !is_list {
        filter::refuse_other_formats(input.expose())?;
    }
    let mut documents = documents?;
    documents.retain(|document| !document.is_null());
    let Some(list) = documents.pop_if(|last| ResourceList::is_one(last)) else {
        return write_stdout(
            filter::run(&files::decode_verbatim(input.expose()).unwrap_or_default(), documents, context)?
                .expose()
                .as_bytes(),
        );
    };
    if !documents.is_empty() {
        let fault = Diagnostic::error(Code::Syntax, "a ResourceList must be the only document");
        return Err(Report::from(fault.file("stdin").fix("correct the input")).into());
    }
    let texts = ItemTexts::new(input.expose(), list.items_at("items"));
    let outcome = match ResourceList::read(list) {
        Ok(list) => run(list, &texts, walked, invocation, context)?,
        Err(faults) => Err(faults),
    };
    let mut results = context.warnings.report();
    match outcome {
        // kpt writes even an unchanged package back, so its anchors and styles must survive.
        Ok(output) if !output.is_changed && results.is_empty() => write_stdout(input.expose()),
        Ok(output) => {
            let with_text = |item: Item| {
                let text = if item.is_changed() { None } else { texts.of(&item.node) };
                (item.node, text)
            };
            write_stdout(
                ResourceList::write(output.items.into_iter().map(with_text), &results).expose().as_bytes(),
            )
        }
        Err(faults) => {
            results.add(faults.clone());
            write_stdout(ResourceList::write([].into_iter(), &results).expose().as_bytes())?;
            Err(faults.into())
        }
    }
}

/// The plugin form, in which the config is in a file, and stdin and stdout are plain streams.
pub fn plugin(config: &Path, invocation: &Invocation, context: &Context) -> anyhow::Result<()> {
    // This is kustomize's temporary copy of the config, not a repository's file, so UNSOPS_ROOT does not bind it.
    let bytes = File::open(config).and_then(|file| files::read_capped(file, MAX_FILE_BYTES));
    let bytes = bytes.map_err(|error| Report::from(context.loader.unreadable(config, &error)))?;
    let function_config = parse(&bytes.into(), &context.loader.name(config))?.into_iter().find(Node::is_map);
    let mut items = if io::stdin().is_terminal() { Vec::new() } else { parse(&read_stdin()?, "stdin")? };
    items.retain(Node::is_map);
    let output =
        run(ResourceList { items, function_config }, &ItemTexts::default(), None, invocation, context)??;
    write_stdout(
        yaml::emit_stream(output.items.iter().map(|item| &item.node), Layout::Kustomize).expose().as_bytes(),
    )
}

/// Has the renderer do the work, if this process is part of a render. Otherwise does it here.
fn run(
    list: ResourceList,
    texts: &ItemTexts<'_>,
    walked: Option<Result<Tree>>,
    invocation: &Invocation,
    context: &Context,
) -> anyhow::Result<Result<Output>> {
    if let Some(channel) = &invocation.channel {
        match (Request::Function { folder: context.loader.working_dir().to_owned(), list: list.clone() })
            .send(channel)?
        {
            Reply::Items(items) => {
                return Ok(Ok(Output {
                    items: items.into_iter().map(Item::added).collect(),
                    is_changed: true,
                }));
            }
            Reply::Stop | Reply::RunHelm(_) | Reply::HelmHasRun(_) => return inner::stopped(),
            Reply::NotMine => {}
        }
    }
    let parent = parent::read(context.loader.working_dir());
    if parent.build.is_some() {
        // A replay may take long, and nobody would read its result. This signal lets it remove its mirror.
        process::die_with_parent(Signal::TERM);
    }
    Ok(function::run(list, texts, walked, &parent, context))
}
