//! Renders a cluster, and then as much of its redacted twin as is needed.

use super::cluster::{Cluster, Findings, Rendering, Shared};
use super::messages::Messages;
use super::outcome::{Outcome, Status};
use super::public::Public;
use super::reconcile::Builds;
use super::reconcile::inventory::Inventories;
use super::releases::{self, Charts};
use super::request::{Job, Request, Tools};
use super::sources::Sources;
use crate::base::diagnostic::{Code, Diagnostic, Report, Result, Severity};
use crate::sops::Mode;

/// How much of the twin is rendered.
#[derive(Clone, Copy)]
pub enum TwinExtent {
    ForMessages,
    Whole,
}

/// Fails only if the request itself is faulty. The faults of single Kustomizations are in the outcome.
pub fn render(request: &Request, tools: Tools<'_>, extent: TwinExtent) -> Result<Outcome> {
    let job = Job { request, tools };
    let sources = &Sources::new(request, tools)?;
    let (inventories, charts) = (&Inventories::new(sources, job), &Charts::new(sources, tools));
    let shared = Shared { sources, inventories, charts };
    let cluster = Rendering::start(job, shared, Builds::new())?.finish()?;
    let twin = match extent {
        TwinExtent::Whole if !knows_secrets(job) => {
            return Ok(outcome(cluster, None, job, inventories).with_itself_as_twin());
        }
        TwinExtent::Whole => render_twin(request.clone(), &cluster, job, shared),
        TwinExtent::ForMessages if must_mask(job) => request_for_messages(&cluster, request)
            .and_then(|request| render_twin(request, &cluster, job, shared)),
        TwinExtent::ForMessages => None,
    };
    Ok(outcome(cluster, twin, job, inventories))
}

pub fn knows_secrets(Job { request, tools }: Job<'_>) -> bool {
    request.mode == Mode::Plaintext && (tools.cache.has_used_a_key() || !request.supplied.is_empty())
}

fn must_mask(job: Job<'_>) -> bool {
    knows_secrets(job) && !job.request.unmask
}

pub fn outcome(
    cluster: Cluster,
    twin: Option<Cluster>,
    job: Job<'_>,
    inventories: &Inventories<'_>,
) -> Outcome {
    let public = if must_mask(job) { Public::of_twin(twin.as_ref()) } else { Public::Everything };
    let path = job.tools.loader.name(&job.request.path);
    let messages = Messages { cluster: &cluster, public: &public, inventories, path }.all();
    let (faults, warnings): (Vec<_>, Vec<_>) =
        messages.into_iter().partition(|message| message.severity == Severity::Error);
    let entries = |cluster: Cluster| cluster.findings.into_iter().map(|findings| findings.entry).collect();
    Outcome {
        entries: entries(cluster),
        twin: twin.map(entries).unwrap_or_default(),
        faults: Report::from_iter(faults),
        warnings: Report::from_iter(warnings),
    }
}

/// The request for as much of the twin as the messages of `cluster` need, if they need any.
fn request_for_messages(cluster: &Cluster, request: &Request) -> Option<Request> {
    let is_shown_by_default = |message: &Diagnostic| message.code != Code::Detail;
    let is_mentioned = |own: &&Findings| {
        matches!(own.entry.status, Status::Skipped(_))
            || !own.skipped_releases.is_empty()
            || own.messages.iter().any(is_shown_by_default)
    };
    let mentioned: Vec<&Findings> = cluster.findings.iter().filter(is_mentioned).collect();
    if mentioned.is_empty() {
        return None;
    }
    let mut request = request.clone();
    request.names = mentioned.iter().map(|own| (&own.entry.name).into()).collect();
    let is_about_a_release = |message: &Diagnostic| {
        message.resource.as_ref().is_some_and(|title| title.starts_with(releases::KIND))
    };
    if !mentioned.iter().flat_map(|own| own.messages.iter()).any(is_about_a_release) {
        request.helm = None;
    }
    Some(request)
}

fn render_twin(request: Request, cluster: &Cluster, job: Job<'_>, shared: Shared<'_>) -> Option<Cluster> {
    let request = Request { mode: Mode::Twin, ..request };
    let twin = Rendering::start(Job { request: &request, ..job }, shared, cluster.builds_for_twin());
    twin.and_then(Rendering::finish).ok()
}
