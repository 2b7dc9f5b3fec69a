//! Gathers a Kustomization's variables, and puts them into one object's text.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::sync::Arc;

use super::envsubst::{self, Fault, Use};
use crate::base::diagnostic::{Code, Diagnostic, Report, Result, Severity};
use crate::base::secret::SecretBytes;
use crate::base::wording::{all_named, named, wording};
use crate::cluster::data_of;
use crate::cluster::flux::fault;
use crate::cluster::flux::job::Strictness;
use crate::cluster::flux::spec::kustomization::PostBuildSpec;
use crate::cluster::operators;
use crate::sops::placeholders_in;
use crate::yaml::{self, Digest, Integers, Node, Options, Scalar};

/// How much of a broken expression a message repeats.
const MAX_QUOTED_CHARACTERS: usize = 40;

#[derive(Clone)]
pub struct Variables {
    values: BTreeMap<String, SecretBytes>,
    /// The last made-up Secret among the inputs that may have any key.
    open_input: Option<Arc<Node>>,
    strictness: Strictness,
}

pub struct Substituted {
    pub object: Node,
    /// The names of the variables that the object uses.
    pub names: BTreeSet<String>,
    /// `None` if no value has a placeholder. Otherwise, the expressions that cut, count or change such a value.
    pub secret_expressions: Option<Vec<String>>,
    pub warnings: Report,
}

impl Variables {
    /// `inputs` are the objects under `substituteFrom`. Without any variable, Flux does not look at the text at all.
    pub fn of<'a>(
        post_build: &PostBuildSpec,
        inputs: impl Iterator<Item = &'a Arc<Node>>,
        strictness: Strictness,
    ) -> Result<Option<Self>> {
        let mut values = BTreeMap::new();
        let mut add = |name: &str, value: &[u8]| {
            let one_line: Vec<u8> = value.iter().copied().filter(|byte| *byte != b'\n').collect();
            values.insert(name.to_owned(), one_line.into());
        };
        let mut open_input = None;
        for input in inputs {
            if operators::guess(input, "").is_some() {
                open_input = Some(Arc::clone(input));
            }
            data_of(input)?.iter().for_each(|(name, value)| add(name, value.expose()));
        }
        post_build.substitute.iter().for_each(|(name, value)| add(name, value.expose().as_bytes()));

        let invalid: Vec<&String> = values.keys().filter(|name| !is_valid_name(name)).collect();
        if !invalid.is_empty() {
            return fault::error(wording(
                "Flux does not take {} as the name of a variable",
                [all_named(invalid, ", ")],
            ))
            .fix("use only letters, digits and `_`, with no digit first, even for a key that nothing uses")
            .refuse();
        }
        let is_active =
            !values.is_empty() || open_input.is_some() || post_build.substitute_strategy == "Always";
        Ok(is_active.then_some(Self { values, open_input, strictness }))
    }

    pub fn substitute(&self, text: &str) -> Result<Substituted> {
        let expansion = envsubst::expand(text, &|name| self.value(name)).map_err(|fault| describe(&fault))?;
        let unset = self.unset(&expansion.uses);
        if let Some(input) = self.open_input.as_ref().filter(|_| !unset.is_empty()) {
            let mut completed = self.clone();
            completed.values.extend(
                unset.iter().filter_map(|name| Some(((*name).to_owned(), operators::guess(input, name)?))),
            );
            return Self { open_input: None, ..completed }.substitute(text);
        }
        let warnings = self.check_unset(unset)?;
        let object = parse(expansion.text.expose()).ok_or_else(|| self.blame(text, &expansion.uses))?;
        let is_placeholder = |value| placeholders_in(&String::from_utf8_lossy(value)).next().is_some();
        let mut secret_uses =
            expansion.uses.iter().filter(|used| self.value(used.name).is_some_and(is_placeholder)).peekable();
        let has_placeholders = secret_uses.peek().is_some();
        let expressions = secret_uses.filter_map(|used| used.reshaping.map(str::to_owned));
        let names = expansion.uses.iter().map(|used| used.name.to_owned()).collect();
        Ok(Substituted {
            object,
            names,
            secret_expressions: has_placeholders.then(|| expressions.collect()),
            warnings,
        })
    }

    /// Stands for the values of the variables with these `names`.
    pub fn digest(&self, names: &BTreeSet<String>) -> Digest {
        let entry = |name: &'_ String| {
            Some((name.clone(), Scalar::from_bytes(self.values.get(name)?.clone()).into()))
        };
        Node::map(names.iter().filter_map(entry)).digest()
    }

    fn value(&self, name: &str) -> Option<&[u8]> {
        self.values.get(name).map(SecretBytes::expose)
    }

    fn unset<'u>(&self, uses: &[Use<'u>]) -> BTreeSet<&'u str> {
        let needed = uses.iter().filter(|used| !used.has_default).map(|used| used.name);
        needed.filter(|name| self.value(name).is_none()).collect()
    }

    fn check_unset(&self, unset: BTreeSet<&str>) -> Result<Report> {
        let fault = |name| {
            fault::error(wording("the variable {} is not set", [named(name)])).fix(
                "set it, give a default as in `${NAME:=text}`, or write `$${NAME}` to keep the text; \
                 Flux puts nothing in its place, and from 2.9 on it fails",
            )
        };
        let faults: Report = unset.into_iter().map(fault).collect();
        match self.strictness {
            Strictness::Warning => Ok(faults.map(|fault| fault.severity(Severity::Warning))),
            Strictness::Error => faults.or_ok(Report::default()),
        }
    }

    /// Finds the variable that breaks the YAML, by giving harmless values to all that come after it.
    fn blame(&self, text: &str, uses: &[Use<'_>]) -> Diagnostic {
        let names = Vec::from_iter(uses.iter().map(|used| used.name).collect::<BTreeSet<_>>());
        let parses_as_far_as = |last: &&str| {
            let real: HashSet<&str> = names.iter().copied().filter(|name| name <= last).collect();
            let value_of = |name: &str| if real.contains(name) { self.value(name) } else { Some(&b"x"[..]) };
            envsubst::expand(text, &value_of).is_ok_and(|expansion| parse(expansion.text.expose()).is_some())
        };
        let culprit = names.get(names.partition_point(parses_as_far_as)).unwrap_or(&"$$");
        fault::error(wording("with the value of {} put in, this is no longer valid YAML", [named(culprit)]))
            .fix(
                "Flux does not quote or escape a value, and kustomize drops needless quotes; \
             put the expression in a block scalar, after `|-`, or put quotes in the value itself",
            )
    }
}

fn is_valid_name(name: &str) -> bool {
    name.is_ascii() && envsubst::leading_name(name) == name && name.starts_with(|c: char| !c.is_ascii_digit())
}

/// The parser's own message is dropped, since its line and wording depend on the values.
fn parse(text: &str) -> Option<Node> {
    let mut object = yaml::parse_with(text, Options::AS_GO_READS).ok()?.into_iter().next()?;
    yaml::through_json(&mut object, Integers::AsFloats).ok()?;
    object.is_map().then_some(object)
}

fn describe(fault: &Fault<'_>) -> Diagnostic {
    match fault {
        Fault::Broken(rest) => {
            let expression = rest.split_inclusive(['}', '\n']).next().unwrap_or_default().trim_end();
            let quoted: String = expression.chars().take(MAX_QUOTED_CHARACTERS).collect();
            fault::error(wording("{} is not an expression that Flux can expand", [named(quoted)])).fix(
                "write `${NAME}` or `${NAME:=default}`; to keep the text, write `$${`, \
                 or annotate the object with `kustomize.toolkit.fluxcd.io/substitute: disabled`",
            )
        }
        Fault::BadSlice(name) => fault::error(wording(
            "a slice of {} has a negative length, or cuts a character in two",
            [named(name)],
        ))
        .fix("count in bytes from the start, or cut a suffix with `${NAME%pattern}`"),
        Fault::NotText(name) => fault::error(wording("the value of {} is not UTF-8", [named(name)]))
            .fix("put the value in the variable in base64"),
        Fault::TooDeep => {
            Diagnostic::error(Code::Limit, "expressions are nested deeper than the limit of 200")
                .fix("close each `${` with a `}`")
        }
        Fault::TooLarge => Diagnostic::error(Code::Limit, "the variables expand past the limit of 256 MiB")
            .fix("use shorter values, or fewer replacements"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_spec_outranks_later_inputs_and_those_outrank_earlier_ones() {
        let read = |text: &str| yaml::parse(text).unwrap().remove(0);
        let inputs = [
            "{kind: ConfigMap, data: {A: first, B: first, C: first}}",
            r#"{kind: Secret, stringData: {B: "sec\nond", C: second}}"#,
        ];
        let inputs = inputs.map(|input| Arc::new(read(input)));
        let spec: PostBuildSpec =
            yaml::deserialize_lenient(&read("{substitute: {C: spec, N: '80', BAD: 'a: b'}}")).unwrap();
        for (text, strictness, expected) in [
            ("a: ${A} ${B} ${C}", Strictness::Error, Ok("a: first second spec")),
            ("a: ${N}\nb: '${N}'", Strictness::Error, Ok("{a: 80, b: '80'}")),
            ("a: ${U:=none} $${U}", Strictness::Error, Ok("a: none ${U}")),
            ("a: x${U}", Strictness::Warning, Ok("a: x")),
            ("a: x${U}", Strictness::Error, Err("`U` is not set")),
            ("a: ${A}\nb: ${BAD}", Strictness::Warning, Err("the value of `BAD`")),
        ] {
            let variables = Variables::of(&spec, inputs.iter(), strictness).unwrap().unwrap();
            match (variables.substitute(text), expected) {
                (Ok(found), Ok(expected)) => assert!(found.object.has_same_data(&read(expected)), "{text}"),
                (Err(faults), Err(words)) => assert!(faults.to_string().contains(words), "{faults}"),
                _ => panic!("{text}"),
            }
        }
    }
}
