//! Makes the objects that Flux Operator would make from a ResourceSet or a FluxInstance.

mod inputs;
mod instance;
mod resource_set;

use std::sync::Arc;

use super::fault;
use super::job::Job;
use super::spec::applied::Applied;
use super::spec::fields;
use super::spec::kinds::FLUX_INSTANCE;
use super::spec::objects::Objects;
use crate::base::diagnostic::{Report, Result};
use crate::cluster::{Maker, Reference};
use crate::krm::Resource;
use crate::yaml::{Digest, Node};

/// What one maker has made, with all that this depended on.
pub struct Made {
    /// Stands for the maker and all that it has read. If that is the same, it need not run again.
    pub inputs: Digest,
    /// The objects that it has looked for, whether they are there or not.
    pub objects_read: Vec<Reference>,
    pub output: Result<Applied>,
    pub warnings: Report,
}

/// Runs a ResourceSet or a FluxInstance, unless its `earlier` result still holds.
pub fn run(maker: &Maker, earlier: Option<&Arc<Made>>, objects: &Objects, job: Job<'_>) -> Arc<Made> {
    if let Some(earlier) =
        earlier.filter(|earlier| earlier.inputs == digest(maker, &earlier.objects_read, objects))
    {
        return Arc::clone(earlier);
    }
    let (Reference { kind, name }, mut objects_read) = (&maker.reference, Vec::new());
    let made = fields::check_object(&maker.object).and_then(|()| match &**kind {
        _ if name.namespace.is_empty() => {
            let fix = "set its `metadata.namespace`, or the Kustomization's `targetNamespace`";
            fault::error("this has no namespace, so Flux cannot apply it").fix(fix).refuse()
        }
        FLUX_INSTANCE => instance::root_and_source(maker, job),
        _ => resource_set::make(maker, objects, job.run.mode, &mut objects_read),
    });
    let output = made.map(|made| Applied::new(made, &name.namespace, name.cluster.clone()));
    Arc::new(Made {
        inputs: digest(maker, &objects_read, objects),
        objects_read,
        output: output.map_err(|faults| faults.map(|fault| fault.resource(maker.object.title()))),
        warnings: Report::default(),
    })
}

/// A selector may come to match a provider that was not there before, so the providers are looked for anew.
fn digest(maker: &Maker, objects_read: &[Reference], objects: &Objects) -> Digest {
    let read = [&inputs::providers(maker, objects).unwrap_or_default(), objects_read].concat();
    Node::list([(*maker.object).clone(), objects.listed(&read)]).digest()
}
