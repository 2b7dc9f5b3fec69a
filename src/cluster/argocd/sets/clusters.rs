//! Runs a `clusters` generator, which gives parameters for each cluster that Argo CD knows.

use std::collections::BTreeMap;

use kube_core::SelectorExt;

use super::filler::Filler;
use super::parameters::Parameters;
use crate::base::diagnostic::{Result, Severity};
use crate::base::wording::{named, wording};
use crate::cluster::argocd::fault;
use crate::cluster::argocd::product::Reader;
use crate::cluster::argocd::secrets::{Declared, IN_CLUSTER_NAME, IN_CLUSTER_SERVER};
use crate::krm::{Resource, label_selector};
use crate::secrecy::pieces::holds_placeholder;
use crate::template::dns_name;
use crate::yaml::Node;

const CLUSTERS: &str = "the Secrets that declare clusters";
const SUPPLY_THEM: &str = "give those Secrets with `--supply <(kubectl get secret -n argocd -l argocd.argoproj.io/secret-type=cluster -o yaml)`";

pub fn generate(settings: &Node, filler: &Filler, reader: &mut Reader<'_>) -> Result<Vec<Parameters>> {
    let secrets = &reader.locator.installation.secrets;
    if let Some(maker) = secrets.maker_of_unknown_cluster() {
        let title = named(maker.title().unwrap_or_default());
        return fault::unsupported(wording(
            "it lists the clusters, and {} declares one whose Secret is not in git",
            [title],
        ))
        .fix(SUPPLY_THEM)
        .refuse();
    }
    let declared: Vec<Declared<'_>> = secrets.clusters().collect();
    if declared.iter().any(|cluster| holds_placeholder(cluster.text("name"))) && !reader.run().is_twin {
        let warning = fault::error("a cluster's name is encrypted, so a render without keys cannot tell which Applications are its own")
            .fix("encrypt only `config` in the Secret of a cluster, with `encrypted_regex: ^config$`");
        reader.warnings.add(warning.severity(Severity::Warning));
    }
    reader
        .record
        .inputs
        .settings
        .insert(CLUSTERS, Node::list(declared.iter().map(|cluster| cluster.secret.clone())).digest());
    let written = settings.get("selector").filter(|selector| !selector.is_null());
    let selector = written
        .map(|written| label_selector(written, "spec.generators.clusters.selector"))
        .transpose()?
        .unwrap_or_default();
    // The cluster that Argo CD runs in has no labels unless a Secret declares it. So this set would give nothing.
    if declared.is_empty() && !selector.selects_all() {
        return fault::unsupported(
            "it selects clusters by their labels, and no Secret in git declares a cluster",
        )
        .fix(SUPPLY_THEM)
        .refuse();
    }
    let selected = declared.iter().filter(|cluster| selector.matches(&cluster.secret.metadata_map("labels")));
    let by_name: BTreeMap<&str, &Declared<'_>> =
        selected.map(|cluster| (cluster.text("name"), cluster)).collect();
    let mut all: Vec<Parameters> =
        by_name.values().map(|cluster| of_declared(cluster, filler.uses_go())).collect();
    if selector.selects_all() && !by_name.values().any(|cluster| cluster.text("server") == IN_CLUSTER_SERVER)
    {
        all.push(Parameters::new(identity(IN_CLUSTER_NAME, IN_CLUSTER_SERVER, "")));
    }
    let all: Vec<Parameters> =
        all.into_iter().map(|parameters| filler.add_values(parameters, settings)).collect::<Result<_>>()?;
    if settings.text_at(&["flatList"]) != Some("true") {
        return Ok(all);
    }
    Ok(vec![Parameters::listed_under("clusters", &all)])
}

fn of_declared(cluster: &Declared<'_>, uses_go: bool) -> Parameters {
    let mut values = identity(cluster.text("name"), cluster.text("server"), cluster.text("project"));
    if uses_go {
        values.set("metadata", Node::empty_map());
    }
    Parameters::new(values)
        .with_strings(&["metadata", "annotations"], cluster.secret.metadata_map("annotations"), uses_go)
        .with_strings(&["metadata", "labels"], cluster.secret.metadata_map("labels"), uses_go)
}

fn identity(name: &str, server: &str, project: &str) -> Node {
    let pairs =
        [("name", name), ("nameNormalized", &dns_name(name)), ("project", project), ("server", server)];
    Node::map(pairs.map(|(key, text)| (key, Node::string(text))))
}
