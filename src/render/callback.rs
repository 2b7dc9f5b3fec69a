//! Defines what the copies of unsops that kustomize starts in a mirror ask of the renderer.
//!
//! kustomize starts unsops as a plugin, and in place of git and Helm. Such an inner unsops holds no key and reads no
//! file. It passes its input to the renderer, and acts on the reply.

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::process::ExitStatusExt;
use std::path::{Path, PathBuf};
use std::process::ExitStatus;

use crate::base::diagnostic::{Code, Diagnostic, Result};
use crate::base::files;
use crate::base::secret::SecretBytes;
use crate::krm::ResourceList;
use crate::process::{self, Message, Output};
use crate::yaml::{self, Layout, Node, Options};

/// The variable that gives the inner unsops the path of the channel to the renderer.
pub const CHANNEL_VARIABLE: &str = "UNSOPS_INTERNAL_CHANNEL";
/// The name under which kustomize is given unsops as its Helm.
pub const HELM_NAME: &str = "unsops-helm";

pub enum Request {
    /// kustomize runs one of our configs in `folder`.
    Function {
        folder: PathBuf,
        list: ResourceList,
    },
    /// kustomize runs git in `folder`, to fetch a remote base.
    Git {
        folder: PathBuf,
        arguments: Vec<OsString>,
    },
    Helm {
        arguments: Vec<OsString>,
    },
}

pub enum Reply {
    /// The caller is no part of this render, as when someone else's function starts it. It must do the work itself.
    NotMine,
    /// The caller must fail, so that kustomize stops. The renderer reports the reason, if there is one.
    Stop,
    /// The function's output. For git, whose work is done, this is empty.
    Items(Vec<Node>),
    /// The caller must run this Helm with the same arguments.
    RunHelm(OsString),
    /// The renderer has run Helm. The caller must print the same, and exit with the same status.
    HelmHasRun(Output),
}

impl Request {
    /// Sends the request to the renderer behind `channel`, and waits for the reply.
    pub fn send(&self, channel: &Path) -> Result<Reply> {
        let part = |text: &OsStr| SecretBytes::from(text.as_bytes());
        let (name, parts): (&str, Message) = match self {
            Self::Function { folder, list } => {
                ("function", vec![part(folder.as_os_str()), emit(&list.function_config), emit(&list.items)])
            }
            Self::Git { folder, arguments } => (
                "git",
                [folder.as_os_str()]
                    .into_iter()
                    .chain(arguments.iter().map(OsString::as_os_str))
                    .map(part)
                    .collect(),
            ),
            Self::Helm { arguments } => ("helm", arguments.iter().map(|argument| part(argument)).collect()),
        };
        let reply = process::call(channel, &named(name, parts)).map_err(|error| {
            Diagnostic::error(
                Code::System,
                format!("the unsops that started kustomize cannot be reached: {error}"),
            )
            .fix(format!("if no such unsops is running, unset {CHANNEL_VARIABLE}"))
        })?;
        Ok(match &exposed(&reply)[..] {
            [b"not mine"] => Reply::NotMine,
            [b"items", items] => Reply::Items(parse(items)?),
            [b"run helm", program] => Reply::RunHelm(text(program)),
            [b"helm has run", status, stdout, stderr] => Reply::HelmHasRun(Output {
                status: ExitStatus::from_raw((*status).try_into().map_or(1, i32::from_le_bytes)),
                stdout: (*stdout).into(),
                stderr: (*stderr).into(),
            }),
            _ => Reply::Stop,
        })
    }

    pub(super) fn read(message: &[SecretBytes]) -> Result<Self> {
        let texts = |parts: &[&[u8]]| parts.iter().map(|part| text(part)).collect();
        match &exposed(message)[..] {
            [b"function", folder, config, items] => {
                let list = ResourceList { items: parse(items)?, function_config: parse(config)?.pop() };
                Ok(Self::Function { folder: text(folder).into(), list })
            }
            [b"git", folder, arguments @ ..] => {
                Ok(Self::Git { folder: text(folder).into(), arguments: texts(arguments) })
            }
            [b"helm", arguments @ ..] => Ok(Self::Helm { arguments: texts(arguments) }),
            _ => Diagnostic::error(Code::System, "an unsops of another version was started in the mirror")
                .fix("keep only one version of unsops on PATH")
                .refuse(),
        }
    }
}

impl Reply {
    pub(super) fn into_message(self) -> Message {
        match self {
            Self::NotMine => named("not mine", Vec::new()),
            Self::Stop => named("stop", Vec::new()),
            Self::Items(items) => named("items", vec![emit(&items)]),
            Self::RunHelm(program) => named("run helm", vec![program.as_bytes().into()]),
            Self::HelmHasRun(Output { status, stdout, stderr }) => {
                named("helm has run", vec![status.into_raw().to_le_bytes()[..].into(), stdout, stderr])
            }
        }
    }
}

fn named(name: &str, mut parts: Message) -> Message {
    parts.insert(0, name.as_bytes().into());
    parts
}

fn exposed(message: &[SecretBytes]) -> Vec<&[u8]> {
    message.iter().map(SecretBytes::expose).collect()
}

fn text(part: &[u8]) -> OsString {
    OsStr::from_bytes(part).to_owned()
}

fn emit<'a>(documents: impl IntoIterator<Item = &'a Node>) -> SecretBytes {
    yaml::emit_stream(documents, Layout::Kustomize).into_bytes()
}

fn parse(stream: &[u8]) -> Result<Vec<Node>> {
    let mut documents = yaml::parse_with(&files::text(stream)?, Options::AS_GO_READS)?;
    documents.retain(Node::is_map);
    Ok(documents)
}
