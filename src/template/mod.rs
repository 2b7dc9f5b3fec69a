//! Runs the Go templates in which controllers let a manifest describe other manifests.

mod functions;
mod values;

use std::fmt;

use gotmpl::{MissingKey, TemplateError, Value};

use crate::base::diagnostic::{Code, Diagnostic, Result};
use crate::base::secret::SecretString;
use crate::base::wording::{named, wording};
use crate::yaml::Node;

/// The limit for a template's output, and for each string on the way to it.
const MAX_TEXT_BYTES: usize = 16 << 20;
const MAX_LOOP_ROUNDS: u64 = 100_000;

/// A template in which a missing key is an error.
#[derive(Clone)]
pub struct Template(gotmpl::Template);

impl Template {
    pub fn parse(text: &str, [left, right]: [&str; 2]) -> Result<Self> {
        let template = gotmpl::Template::new("").delims(left, right).funcs(functions::all());
        let template = template.missing_key(MissingKey::Error).max_range_iters(MAX_LOOP_ROUNDS);
        Ok(Self(template.parse(text).map_err(describe)?))
    }

    /// The text that the template gives if the function called `name` returns `value`.
    pub fn run(&self, name: &str, value: &Node) -> Result<SecretString> {
        let (value, mut output) = (values::from_node(value), Capped::default());
        let template = self.0.clone().func(name, move |_| Ok(value.clone()));
        template.execute_fmt(&mut output, &Value::Nil).map_err(describe)?;
        Ok(output.0.into())
    }
}

#[derive(Default)]
struct Capped(String);

impl fmt::Write for Capped {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        self.0 += text;
        if self.0.len() > MAX_TEXT_BYTES { Err(fmt::Error) } else { Ok(()) }
    }
}

/// The library's own messages are dropped, since they may quote a value.
fn describe(error: TemplateError) -> Diagnostic {
    let (cause, fix) = match error {
        TemplateError::Parse { line, .. } | TemplateError::Lex { line, .. } => (
            wording("the template is malformed in its line {}", [line.into()]),
            "close each action, quote and block",
        ),
        TemplateError::UndefinedFunction(name) => (
            wording("the template calls {}, and unsops does not have that function", [named(name)]),
            "correct the name, or do without that function",
        ),
        TemplateError::MissingKey { key } => (
            wording("the template reads {}, which has no value", [named(key)]),
            "set it, or read it with `get`",
        ),
        TemplateError::TypeMismatch { expected: functions::REFUSED, got: "fail" } => {
            ("the template calls `fail`".into(), "give it the inputs that it checks for")
        }
        TemplateError::TypeMismatch { expected: functions::REFUSED, got: name } => (
            wording("the template gives `{}` arguments that it does not take here", [name.into()]),
            "check their number and types; unsops also takes only ASCII in `slugify`",
        ),
        TemplateError::Write | TemplateError::RangeIterLimit | TemplateError::RecursionLimit => {
            let cause = "the template passes the limit of 16 MiB, of 100,000 rounds, or of 200 nested calls";
            return Diagnostic::error(Code::Limit, cause).fix("split it");
        }
        _ => (
            "the template fails, since a function or an action has got a value that it does not take".into(),
            "check the number and the types of the arguments",
        ),
    };
    Diagnostic::worded(Code::Syntax, cause).fix(fix)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::yaml;

    fn run(text: &str) -> String {
        let inputs =
            &yaml::parse("{name: Shop Front, count: 3, tags: [b, a, b], map: {z: 1, a: 'on'}, none: ''}")
                .unwrap()[0];
        let output = Template::parse(text, ["<<", ">>"]).and_then(|template| template.run("inputs", inputs));
        output.map_or_else(|faults| faults.to_string(), |output| output.expose().to_owned())
    }

    #[test]
    fn functions_give_what_their_namesakes_in_go_give() {
        for (text, expected) in [
            ("<< inputs.name | slugify | quote >>", r#""shop-front""#),
            (r#"<< "A&b_c's -- d@e!" | slugify >>"#, "aandb_cs-date"),
            (r#"<< inputs.none | default "x" >> << inputs.count | default 1 >>"#, "x 3"),
            (r#"<< get inputs "absent" | empty >> << hasKey inputs.map "z" >>"#, "true true"),
            ("<< inputs.map | toYaml | nindent 2 >>", "\n  a: \"on\"\n  z: 1\n  "),
            ("<< inputs.map | toJson >>", r#"{"a":"on","z":1}"#),
            (r#"<< inputs.tags | uniq | sortAlpha | join "," >>"#, "a,b"),
            (
                r#"<< until 3 | toStrings | join "-" >> << "a b-c" | title >> << kindIs "map" inputs.map >>"#,
                "0-1-2 A B-C true",
            ),
            (r#"<< add inputs.count "4" | mul 2 >> << "12" | int | add1 >>"#, "14 13"),
            (r#"<< inputs.name | trunc -5 | lower | replace "o" "0" | b64enc >>"#, "ZnIwbnQ="),
            (r#"<< range $i, $part := splitList "." "a.b" >><< $i >><< $part >><< end >>"#, "0a1b"),
            (
                r#"<< regexReplaceAll "(S)hop" inputs.name "${1}x" >> << dig "map" "q" 7 inputs >>"#,
                "Sx Front 7",
            ),
        ] {
            assert_eq!(run(text), expected, "{text}");
        }
    }

    #[test]
    fn a_fault_names_its_cause_and_no_value() {
        for (text, words) in [
            ("<< inputs.absent >>", "reads `absent`"),
            ("<< now >>", "calls `now`"),
            ("a\n<< if >>", "line 2"),
            ("<< inputs.name | div 1 >>", "gives `div` arguments"),
            ("<< $a := inputs.name >><< range 64 >><< $a = cat $a $a >><< end >>", "limit"),
            ("<< repeat 999999999999 inputs.name >>", "limit"),
        ] {
            let said = run(text);
            assert!(said.contains(words) && !said.contains("Shop"), "{text}: {said}");
        }
    }
}
