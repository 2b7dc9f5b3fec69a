//! Rewrites a template for a [probe](super::probe), so that it shows each value to a helper before it acts on it.
//!
//! A chart's files travel in variables, in dicts and in the context itself, and the text of a template does not tell
//! which values hold them. So no value is trusted, and the helpers look at each one while Helm renders.
//!
//! | as written | in the probe |
//! |---|---|
//! | `VALUE`, where it is printed, tested or given to a function | `(or (include "unsops.read" ($unsops := VALUE)) $unsops)` |
//! | `tpl TEXT CONTEXT` | `list TEXT CONTEXT \| include "unsops.tpl"` |
//!
//! A helper that finds no encrypted file prints nothing, so `or` gives the value back.

use super::actions::{Token, actions};

/// The functions that store or pass on their arguments without looking at them.
const PASSING_FUNCTIONS: &str = "append dict include list prepend push set ternary tuple";
/// The functions that test a map or a list, or take it apart, but never look into the values that it holds.
const TESTING_FUNCTIONS: &str = "all and any chunk coalesce compact concat deepCopy default dig empty eq first get \
    hasKey index initial keys kindIs kindOf last len merge mergeOverwrite ne not omit or pick pluck required rest \
    reverse slice tpl typeIs typeIsLike typeOf unset values";
/// The methods of `.Files` that give the content of one file.
const READING_METHODS: [&str; 3] = [".Get", ".GetBytes", ".Lines"];

/// What a template does with a value.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Use {
    /// It stores the value, or passes it on.
    Pass,
    /// It looks at the value's top level. That reads a file only if the value is the file's content.
    Test,
    /// It may look at everything in the value.
    Read,
}

pub fn rewrite(template: &[u8]) -> Vec<u8> {
    let (mut rewritten, mut done) = (Vec::new(), 0);
    for tokens in actions(template) {
        for (token, text) in tokens.iter().zip(Action::rewrite(&tokens)) {
            rewritten.extend_from_slice(&template[done..token.start]);
            rewritten.extend(text);
            done = token.end();
        }
    }
    rewritten.extend_from_slice(&template[done..]);
    rewritten
}

struct Action<'a> {
    tokens: &'a [Token<'a>],
    /// What to write in place of each token.
    texts: Vec<Vec<u8>>,
}

/// The tokens of an operand, or of the commands that give a value.
#[derive(Clone, Copy)]
struct Value {
    first: usize,
    last: usize,
    /// False for a constant, and for a result that was made from values which a helper has read.
    may_hold_files: bool,
}

/// A pipeline, as far as it has been read.
#[derive(Default)]
struct Pipeline {
    /// The result of the commands before the current one.
    piped: Option<Value>,
    /// The current command: a function and its arguments, or a single value.
    operands: Vec<Value>,
}

impl<'a> Action<'a> {
    fn rewrite(tokens: &'a [Token<'a>]) -> Vec<Vec<u8>> {
        let mut action = Self { tokens, texts: tokens.iter().map(|token| token.text.to_vec()).collect() };
        let mut result_use = Use::Read;
        let mut pipeline = Pipeline::default();
        // Each open parenthesis, by its position, with the pipeline that it interrupts.
        let mut outer: Vec<(usize, Pipeline)> = Vec::new();
        for (position, token) in tokens.iter().enumerate() {
            match token.text {
                b"else" | b"," => {}
                b"if" | b"with" | b"range" => result_use = Use::Test,
                b"template" | b"block" => result_use = Use::Pass,
                _ if position == 1 && matches!(tokens[0].text, b"template" | b"block") => {}
                b":=" | b"=" => {
                    pipeline.operands.clear();
                    if outer.is_empty() && result_use == Use::Read {
                        result_use = Use::Pass;
                    }
                }
                b"|" => pipeline = Pipeline { piped: action.end_command(pipeline), operands: Vec::new() },
                b"(" => outer.push((position, std::mem::take(&mut pipeline))),
                b")" => {
                    let may_hold_files =
                        action.end_command(pipeline).is_some_and(|value| value.may_hold_files);
                    let (first, interrupted) = outer.pop().unwrap_or_default();
                    pipeline = interrupted;
                    pipeline.operands.push(Value { first, last: position, may_hold_files });
                }
                _ => action.add_operand(&mut pipeline, position),
            }
        }
        if let Some(result) = action.end_command(pipeline) {
            action.show_to_helper(result, result_use);
        }
        action.texts
    }

    fn add_operand(&self, pipeline: &mut Pipeline, position: usize) {
        let token = self.tokens[position];
        match pipeline.operands.last_mut() {
            // `(index . 0).Files` is one operand.
            Some(operand) if self.tokens[operand.last].end() == token.start => operand.last = position,
            _ => pipeline.operands.push(Value {
                first: position,
                last: position,
                may_hold_files: token.is_data(),
            }),
        }
    }

    /// Rewrites the current command, and returns the value of the pipeline up to its end.
    fn end_command(&mut self, Pipeline { piped, operands }: Pipeline) -> Option<Value> {
        let (function, arguments) = operands.split_first()?;
        let name = self.tokens[function.last].text;
        let argument_use = use_by(name);
        for argument in arguments.iter().chain(&piped) {
            self.show_to_helper(*argument, argument_use);
        }
        let mut result = Value {
            first: piped.unwrap_or(*function).first,
            last: operands.last()?.last,
            may_hold_files: function.may_hold_files || argument_use != Use::Read,
        };
        if name == b"tpl" {
            self.texts[function.last] = b"list".to_vec();
            self.texts[result.last].extend(br#" | include "unsops.tpl""#);
        } else if READING_METHODS.iter().any(|method| name.ends_with(method.as_bytes())) {
            self.show_to_helper(result, Use::Read);
            result.may_hold_files = false;
        }
        Some(result)
    }

    fn show_to_helper(&mut self, value: Value, used_as: Use) {
        let helper = match used_as {
            Use::Test if value.may_hold_files => "test",
            Use::Read if value.may_hold_files => "read",
            _ => return,
        };
        self.texts[value.first]
            .splice(..0, format!(r#"(or (include "unsops.{helper}" ($unsops := "#).bytes());
        self.texts[value.last].extend(b")) $unsops)");
    }
}

/// What `function` does with its arguments. One that is not listed may read all that they hold.
fn use_by(function: &[u8]) -> Use {
    // `mustFirst` differs from `first` only in how it fails.
    let function = function.strip_prefix(b"must").unwrap_or(function);
    let is_in = |list: &str| list.split(' ').any(|name| name.as_bytes().eq_ignore_ascii_case(function));
    if is_in(PASSING_FUNCTIONS) {
        Use::Pass
    } else if is_in(TESTING_FUNCTIONS) {
        Use::Test
    } else {
        Use::Read
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The rewritten template, with `read<VALUE>` or `test<VALUE>` for each call of a helper.
    fn rewritten(template: &str) -> String {
        let text = String::from_utf8(rewrite(template.as_bytes())).unwrap();
        text.replace(r#"(or (include "unsops."#, "")
            .replace(r#"" ($unsops := "#, "<")
            .replace(")) $unsops)", ">")
    }

    #[test]
    fn a_value_is_shown_to_the_helper_that_fits_its_use() {
        for (template, expected) in [
            ("{{ . }}", "{{ read<.> }}"),
            (
                r#"{{- "a" | (first .).Files.Get | quote -}}"#,
                r#"{{- read<"a" | (first test<.>).Files.Get> | quote -}}"#,
            ),
            (r#"{{ printf "%s" $ .5 | trim }}"#, r#"{{ printf "%s" read<$> .5 | trim }}"#),
            ("{{ $a | default $b | toYaml }}", "{{ read<test<$a> | default test<$b>> | toYaml }}"),
            (r#"{{ range $a, $b := $f.Glob "*" }}"#, r#"{{ range $a, $b := test<$f.Glob "*"> }}"#),
            ("{{ else if .Files }}", "{{ else if test<.Files> }}"),
            ("{{ $a := tpl .a $ }}", r#"{{ $a := list test<.a> test<$> | include "unsops.tpl" }}"#),
        ] {
            assert_eq!(rewritten(template), expected);
        }
    }

    #[test]
    fn what_acts_on_no_value_is_unchanged() {
        for template in [
            r#".Files.Get {{ "tpl .Files" }} {{/* .Files */}} {{ end }}"#,
            r#"{{ $files := .Files }}{{ template "a" dict "files" $files }}"#,
            "{{ ) | ( }} {{ \"",
        ] {
            assert_eq!(rewritten(template), template);
        }
    }
}
