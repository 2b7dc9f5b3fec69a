//! Runs the Go templates in which controllers let a manifest describe other manifests.

mod actions;
mod functions;
mod printing;
mod values;

use std::fmt;

use gotmpl::{MissingKey, TemplateError, Value};

pub use self::functions::dns_name;
use crate::base::diagnostic::{Code, Diagnostic, Result};
use crate::base::secret::SecretString;
use crate::base::wording::{named, wording};
use crate::yaml::Node;

/// The limit for a template's output, and for each string on the way to it.
const MAX_TEXT_BYTES: usize = 16 << 20;
const MAX_LOOP_ROUNDS: u64 = 100_000;

/// Whose templates these are. Each has its own delimiters, and a few functions of its own.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Dialect {
    FluxOperator,
    ArgoCd { fails_on_missing_key: bool },
}

#[derive(Clone)]
pub struct Template(gotmpl::Template);

/// What `.` stands for in a template.
pub struct Data {
    value: Value,
    /// The maps in it that hold only strings in Go, so that `index` gives an empty one for a missing key.
    string_maps: Vec<Value>,
}

impl Template {
    pub fn parse(text: &str, dialect: Dialect) -> Result<Self> {
        let action =
            if dialect == Dialect::FluxOperator { actions::in_angles() } else { actions::in_braces() };
        if let Some(line) = actions::line_of_unmatched(text, action) {
            return malformed(line).refuse();
        }
        let template =
            gotmpl::Template::new("").funcs(functions::all(dialect)).max_range_iters(MAX_LOOP_ROUNDS);
        let parsed = match dialect {
            Dialect::FluxOperator => template.delims("<<", ">>").missing_key(MissingKey::Error).parse(text),
            Dialect::ArgoCd { fails_on_missing_key } => {
                let missing_key = if fails_on_missing_key { MissingKey::Error } else { MissingKey::Invalid };
                printing::parse_to_print_as_go(template.missing_key(missing_key), text)
            }
        };
        Ok(Self(parsed.map_err(describe)?))
    }

    /// The text that the template gives if the function called `name` returns `value`.
    pub fn run(&self, name: &str, value: &Node) -> Result<SecretString> {
        let value = values::from_node(value);
        Self(self.0.clone().func(name, move |_| Ok(value.clone()))).execute(&Value::Nil)
    }

    pub fn run_on(&self, data: &Data) -> Result<SecretString> {
        if data.string_maps.is_empty() {
            return self.execute(&data.value);
        }
        let string_maps = data.string_maps.clone();
        Self(self.0.clone().func("index", move |arguments| values::index(arguments, &string_maps)))
            .execute(&data.value)
    }

    fn execute(&self, value: &Value) -> Result<SecretString> {
        let mut output = Capped::default();
        self.0.execute_fmt(&mut output, value).map_err(describe)?;
        Ok(output.0.into())
    }
}

impl Data {
    /// `node` as Go reads it from JSON, where every number is a float. The maps at the paths `string_maps` hold strings.
    pub fn from_json(node: &Node, string_maps: &[&[&str]]) -> Self {
        let value = values::with_floats(&values::from_node(node));
        let at = |path: &&[&str]| {
            path.iter().try_fold(value.clone(), |map, key| map.index(&Value::String((*key).into())).ok())
        };
        Self { string_maps: string_maps.iter().filter_map(at).collect(), value }
    }
}

/// What Go's `%v` prints for `node`, once that has been read from JSON.
pub fn print_as_go(node: &Node) -> String {
    printing::print(&values::with_floats(&values::from_node(node)))
}

#[derive(Default)]
struct Capped(String);

impl fmt::Write for Capped {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        self.0 += text;
        if self.0.len() > MAX_TEXT_BYTES { Err(fmt::Error) } else { Ok(()) }
    }
}

fn malformed(line: usize) -> Diagnostic {
    Diagnostic::worded(Code::Syntax, wording("the template is malformed in its line {}", [line.into()]))
        .fix("close each action, quote and block")
}

/// The library's own messages are dropped, since they may quote a value.
fn describe(error: TemplateError) -> Diagnostic {
    let (cause, fix) = match error {
        TemplateError::Parse { line, .. } | TemplateError::Lex { line, .. } => return malformed(line),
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
        let output =
            Template::parse(text, Dialect::FluxOperator).and_then(|template| template.run("inputs", inputs));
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
    fn the_templates_of_argo_cd_print_floats_as_go_does() {
        let data = Data::from_json(
            &yaml::parse("{big: 1000000, small: 3, list: [2500000], name: My_App.v2}").unwrap()[0],
            &[],
        );
        for (text, expected) in [
            ("{{ .big }} {{- .small -}} {{ .list }} {{ .big | quote }}", r#"1e+063[2.5e+06] "1e+06""#),
            ("{{ .big | toJson }} {{ .list | toYaml }} {{ .big | int }}", "1000000 - 2500000 1000000"),
            (r#"{{ $n := .big }}{{/* "a */}}{{ if $n }}{{ "}}" }}{{ $n }}{{ end }}"#, "}}1e+06"),
            ("{{ .absent }} {{ .name | normalize }} {{ .name | slugify 7 }}", "<no value> my-app.v2 my-app"),
        ] {
            let template = Template::parse(text, Dialect::ArgoCd { fails_on_missing_key: false }).unwrap();
            assert_eq!(template.run_on(&data).unwrap().expose(), expected, "{text}");
        }
    }

    #[test]
    fn a_fault_names_its_cause_and_no_value() {
        for (text, words) in [
            ("<< inputs.absent >>", "reads `absent`"),
            ("<< now >>", "calls `now`"),
            ("a\n<< if >><< end >>", "line 2"),
            ("a\n<< if 1 >>\n<< range 1 >><< end >>", "line 2"),
            ("a\n<<- end >>b", "line 2"),
            ("<< inputs.name | div 1 >>", "gives `div` arguments"),
            ("<< $a := inputs.name >><< range 64 >><< $a = cat $a $a >><< end >>", "limit"),
            ("<< repeat 999999999999 inputs.name >>", "limit"),
        ] {
            let said = run(text);
            assert!(said.contains(words) && !said.contains("Shop"), "{text}: {said}");
        }
    }
}
