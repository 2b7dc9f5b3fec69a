//! Fills a ResourceSet's templates, once for each of its inputs.

use std::collections::HashMap;
use std::slice;

use super::inputs;
use crate::base::diagnostic::{Code, Diagnostic, Result};
use crate::base::files::MAX_STREAM_BYTES;
use crate::base::wording::{named, wording};
use crate::cluster::flux::fault;
use crate::cluster::flux::spec::kustomization::CommonMetadata;
use crate::cluster::flux::spec::metadata;
use crate::cluster::flux::spec::objects::Objects;
use crate::cluster::operators;
use crate::cluster::{Maker, Name, Reference, data_of};
use crate::krm::{Resource, annotation, resources_as_json};
use crate::secrecy::pieces::placeholders_below;
use crate::sops::Mode;
use crate::template::{Dialect, Template};
use crate::yaml::{self, Layout, Node, Scalar};

const GROUP: &str = "resourceset.fluxcd.controlplane.io";
const RECONCILE: &str = "fluxcd.controlplane.io/reconcile";
const COPY_FROM: &str = "fluxcd.controlplane.io/copyFrom";
/// With these, the operator reads other objects in ways that unsops does not imitate.
const OTHER_READS: [&str; 2] =
    ["fluxcd.controlplane.io/checksumFrom", "fluxcd.controlplane.io/convertKubeConfigFrom"];

/// Adds each object that it looks for to `read`.
pub fn make(set: &Maker, objects: &Objects, mode: Mode, read: &mut Vec<Reference>) -> Result<Vec<Node>> {
    let spec = set.object.get("spec").unwrap_or(&set.object);
    read.extend(inputs::providers(set, objects)?);
    let mut made = expand(spec, &inputs::combined(set, read, objects, "1")?)?;
    // The operator makes a `Static` provider's id from its UID. If two guesses give the same, no template reads it.
    if !read.is_empty()
        && !Node::list(expand(spec, &inputs::combined(set, read, objects, "20")?)?)
            .has_same_data(&Node::list(made.clone()))
    {
        return fault::error(
            "a template reads the `id` of a `Static` provider, which only the cluster knows",
        )
        .fix("give that provider with its status, as in `--supply <(kubectl get rsip NAME -o yaml)`")
        .refuse();
    }
    let common: CommonMetadata =
        spec.get("commonMetadata").map(yaml::deserialize_lenient).transpose()?.unwrap_or_default();
    for object in &mut made {
        check_annotations(object)?;
        let is_made_up = copy_data(object, &set.reference.name.cluster, objects, mode, read)?;
        metadata::add_owner(object, GROUP, &set.reference.name);
        metadata::add_common(object, &common);
        if mode != Mode::Plaintext && (is_made_up || !placeholders_below(object).is_empty()) {
            object.annotate(annotation::REDACTED, "true");
        }
    }
    Ok(made)
}

/// Each template is filled for all inputs before the next. Of two objects with one name in one step, the first stays.
fn expand(spec: &Node, inputs: &[Node]) -> Result<Vec<Node>> {
    // A set that names no provider is filled once even without inputs.
    let no_input = [Node::empty_map()];
    let inputs = if inputs.is_empty() && spec.items_at("inputsFrom").is_empty() { &no_input } else { inputs };
    let (mut made, mut steps_so_far, mut size) = (Vec::new(), HashMap::new(), 0);
    for (position, step) in steps(spec)?.iter().enumerate() {
        let resources =
            step.items_at("resources").iter().map(|resource| yaml::emit(resource, Layout::Kustomize));
        for text in resources.chain(step.text_at(&["resourcesTemplate"]).map(Into::into)) {
            let template = Template::parse(text.expose(), Dialect::FluxOperator)?;
            for input in inputs {
                let text = template.run("inputs", input)?;
                size += text.expose().len() as u64;
                if size > MAX_STREAM_BYTES {
                    let cause = "the templates give more than the limit of 256 MiB";
                    return Diagnostic::error(Code::Limit, cause).fix("split the ResourceSet").refuse();
                }
                for object in objects_in(text.expose())? {
                    let reference = Reference::to(&object, "");
                    match steps_so_far.insert((object.gvk().group, reference.clone()), position) {
                        None => made.push(object),
                        Some(earlier) if earlier == position => {}
                        Some(_) => {
                            let cause = wording("two of its steps make {}", [named(reference)]);
                            return fault::error(cause).fix("keep it in one of them").refuse();
                        }
                    }
                }
            }
        }
    }
    Ok(made)
}

/// A spec without `steps` is one step itself.
fn steps(spec: &Node) -> Result<&[Node]> {
    match spec.items_at("steps") {
        [] => Ok(slice::from_ref(spec)),
        steps if spec.items_at("resources").is_empty() && spec.text_at(&["resourcesTemplate"]).is_none() => {
            Ok(steps)
        }
        _ => fault::error("it has both `steps` and resources of its own")
            .fix("move those into a step")
            .refuse(),
    }
}

/// The objects in `text` that are not turned off. The parser's own message is dropped, since it may quote a value.
fn objects_in(text: &str) -> Result<Vec<Node>> {
    let mut objects = resources_as_json(text).map_err(|_| {
        fault::error("with an input put in, a template is no longer valid YAML")
            .fix("pass the input through `quote`")
    })?;
    objects.retain(|object| object.annotation(RECONCILE) != Some("disabled"));
    if objects.iter().any(|object| [object.api_version(), object.kind(), object.name()].contains(&"")) {
        return fault::error("a template gives an object without an `apiVersion`, a `kind` or a name")
            .fix("set all three, for every input")
            .refuse();
    }
    Ok(objects)
}

fn check_annotations(object: &Node) -> Result<()> {
    let mut found = None;
    object.visit(&mut |path, _| {
        if let [.., parent, last] = path
            && parent.key() == Some("annotations")
        {
            found = found.or(OTHER_READS.into_iter().find(|name| last.key() == Some(name)));
        }
    });
    let Some(name) = found else { return Ok(()) };
    fault::error(wording(
        "{} has the annotation {}, which unsops does not carry out",
        [named(Reference::to(object, "")), name.into()],
    ))
    .fix("go without this ResourceSet by `--skip KUSTOMIZATION`")
    .refuse()
}

/// Fills a ConfigMap or Secret from the one that it names. Returns whether that had to be made up.
fn copy_data(
    copy: &mut Node,
    cluster: &str,
    objects: &Objects,
    mode: Mode,
    read: &mut Vec<Reference>,
) -> Result<bool> {
    let is_secret = copy.kind() == "Secret";
    let Some(written) = copy.annotation(COPY_FROM).filter(|_| is_secret || copy.kind() == "ConfigMap") else {
        return Ok(false);
    };
    let Some((namespace, name)) = written.split_once('/') else {
        return fault::error(wording("`copyFrom` names {}", [named(written)]))
            .fix("write NAMESPACE/NAME")
            .refuse();
    };
    let reference = Reference::new(copy.kind(), Name::new(namespace, name, cluster));
    read.push(reference.clone());
    // A set usually copies a Secret that a person has put into the cluster before Flux started.
    let made_up = (is_secret && mode == Mode::Redacted).then(|| operators::secret_like(name, None));
    let found = objects.get(&reference).map(|original| &**original);
    let original = found.or(made_up.as_ref()).ok_or_else(|| objects.missing(&reference))?;
    let data = data_of(original)?.into_iter().map(|(key, bytes)| (key, Scalar::from_bytes(bytes).into()));
    copy.set(if is_secret { "stringData" } else { "data" }, Node::map(data));
    operators::copy_guesses(original, copy);
    if is_secret && copy.get("type").is_none() {
        copy.set("type", Node::string(original.text_at(&["type"]).unwrap_or("Opaque")));
    }
    if let Some(binary) = original.get("binaryData") {
        copy.set("binaryData", binary.clone());
    }
    Ok(found.is_none())
}
