//! Rewrites templates for a [probe](super::probe), so that they show its helpers each file before they read it.
//!
//! | as written | in the probe |
//! |---|---|
//! | `.Files.Get NAME`, and the other methods that choose files | `list ($v := .Files) NAME \| include "unsops.Get" \| $v.Get` |
//! | `tpl TEXT CONTEXT` | `list TEXT CONTEXT \| include "unsops.tpl"` |
//! | `$files := .Files`, `dict "files" .Files` | unchanged, and `$files` or `.files` is then an *alias*, treated like `.Files` |
//! | any other use of `.Files` | `(first (list ($v := .Files) (include "unsops.read" $v)))`, which reads every file |
//!
//! No rewrite changes a value, and the helpers look at what a value holds. So it does no harm to mistake something
//! else for `.Files`.

use std::collections::BTreeSet;
use std::ops::Range;

use super::actions::{Token, actions};

/// The methods of `.Files` whose argument chooses files.
const METHODS: [&str; 4] = ["Get", "GetBytes", "Glob", "Lines"];
/// The position of the method among the tokens of `range $path, $bytes := .Files.Glob PATTERN`.
const GLOB_POSITION: usize = 5;
/// Each pass finds the aliases of the aliases that are known. One that is left over counts as reading every file.
const MAX_PASSES: usize = 4;

/// The names of variables, with their `$`, and of fields, with their `.`.
pub type Aliases = BTreeSet<Vec<u8>>;

/// Rewrites all the templates of a chart, since one may make an alias that another uses.
pub fn rewrite_all(templates: &[&[u8]]) -> (Vec<Vec<u8>>, Aliases) {
    let (mut rewritten, mut aliases) = (Vec::new(), Aliases::from([b".Files".to_vec()]));
    for _ in 0..MAX_PASSES {
        let mut new_aliases = Aliases::new();
        rewritten = templates.iter().map(|template| rewrite(template, &aliases, &mut new_aliases)).collect();
        if new_aliases.is_empty() {
            break;
        }
        aliases.append(&mut new_aliases);
    }
    (rewritten, aliases)
}

fn rewrite(template: &[u8], aliases: &Aliases, new_aliases: &mut Aliases) -> Vec<u8> {
    let mut rewriter = Rewriter { aliases, new_aliases, blocks: Vec::new(), edits: Vec::new() };
    let actions = actions(template);
    for (position, tokens) in actions.iter().enumerate() {
        rewriter.action(tokens, &actions[position + 1..]);
    }
    rewriter.edits.sort_by_key(|(range, _)| (range.start, range.end));
    let (mut rewritten, mut done) = (Vec::new(), 0);
    for (range, text) in rewriter.edits {
        rewritten.extend_from_slice(&template[done..range.start]);
        rewritten.extend_from_slice(text.as_bytes());
        done = range.end;
    }
    rewritten.extend_from_slice(&template[done..]);
    rewritten
}

struct Rewriter<'a> {
    aliases: &'a Aliases,
    new_aliases: &'a mut Aliases,
    /// For each block that is open, whether `.` is in it what the template was given, and not a part of that.
    blocks: Vec<bool>,
    /// The ranges to replace, which do not overlap.
    edits: Vec<(Range<usize>, String)>,
}

/// A function or method with its arguments, as far as it has been read.
#[derive(Default)]
struct Command<'a> {
    function: &'a [u8],
    /// The position of the first token of the latest operand. `(index . 0).Files` is one operand.
    operand: usize,
    /// What to add after the last argument.
    suffix: String,
}

impl Rewriter<'_> {
    fn action(&mut self, tokens: &[Token<'_>], later: &[Vec<Token<'_>>]) {
        match text_at(tokens, Some(0)) {
            b"with" | b"range" => self.blocks.push(false),
            b"if" | b"define" | b"block" => self.blocks.push(self.blocks.last() != Some(&false)),
            b"end" => drop(self.blocks.pop()),
            _ => {}
        }
        let (mut command, mut outer_commands) = (Command::default(), Vec::new());
        let mut previous_end = 0;
        for (position, token) in tokens.iter().enumerate() {
            match token.text {
                b"(" => outer_commands.push(Command { operand: position, ..std::mem::take(&mut command) }),
                b")" | b"|" => {
                    self.insert(previous_end, std::mem::take(&mut command).suffix);
                    if token.text == b")" {
                        command = outer_commands.pop().unwrap_or_default();
                    }
                }
                _ if position == GLOB_POSITION && ranges_over_names(tokens, later) => {}
                b":=" | b"=" | b"if" | b"else" | b"with" | b"range" => command.function = b"",
                text => {
                    if command.function.is_empty() {
                        command.function = text;
                    }
                    if token.start > previous_end || text_at(tokens, position.checked_sub(1)) != b")" {
                        command.operand = position;
                    }
                    self.operand(tokens, position, &mut command);
                }
            }
            previous_end = token.end();
        }
        self.insert(previous_end, command.suffix);
    }

    /// Rewrites the operand that ends with the token at `position`.
    fn operand(&mut self, tokens: &[Token<'_>], position: usize, command: &mut Command<'_>) {
        let (token, start) = (tokens[position], tokens[command.operand].start);
        if token.text == b"tpl" {
            self.edits.push((start..token.end(), "list".to_owned()));
            command.suffix = r#" | include "unsops.tpl""#.to_owned();
        } else if let Some(key) = token.string() {
            let is_lookup = matches!(command.function, b"index" | b"get" | b"dig" | b"pluck");
            if is_lookup && self.aliases.contains(&[b".", key].concat()) {
                self.edits.push((start..token.end(), r#"(include "unsops.all" 0)"#.to_owned()));
            }
        } else if self.prints_context(tokens, position) {
            self.read_whole(start..token.end());
        } else if let Some(length) = self.length_through_alias(token.text) {
            let (files, rest) = (start..token.start + length, &token.text[length..]);
            if let Some(method) = METHODS.iter().find(|method| rest.get(1..) == Some(method.as_bytes())) {
                let variable = variable_for(&files);
                self.insert(start, format!("list ({variable} := "));
                self.edits.push((files.end..token.end(), ")".to_owned()));
                command.suffix = format!(r#" | include "unsops.{method}" | {variable}.{method}"#);
            } else if !rest.is_empty() || !self.is_only_named(tokens, position, command) {
                self.read_whole(files);
            }
        }
    }

    /// The length of `word` up to the end of the last alias in it, as of `$.Files` in `$.Files.Get`.
    fn length_through_alias(&self, word: &[u8]) -> Option<usize> {
        let mut end = word.len();
        while end > 0 {
            let start = memchr::memrchr(b'.', &word[..end]).unwrap_or(0);
            if self.aliases.contains(&word[start..end]) {
                return Some(end);
            }
            end = start;
        }
        None
    }

    /// Whether the operand is being declared, or is being given a name that is a known alias.
    fn is_only_named(&mut self, tokens: &[Token<'_>], position: usize, command: &Command<'_>) -> bool {
        if matches!(text_at(tokens, Some(position + 1)), b":=" | b"=" | b",") {
            return true;
        }
        let name = match &tokens[..command.operand] {
            [variable, sign] if matches!(sign.text, b":=" | b"=") && position + 1 == tokens.len() => {
                Some(variable.text.to_vec())
            }
            [.., key] if matches!(command.function, b"dict" | b"set") => {
                key.string().map(|key| [b".", key].concat())
            }
            _ => None,
        };
        let Some(name) = name else { return false };
        if self.aliases.contains(&name) {
            return true;
        }
        self.new_aliases.insert(name);
        false
    }

    /// Whether the token is the whole context, which holds `.Files`, and goes to a function such as `toYaml`.
    fn prints_context(&self, tokens: &[Token<'_>], position: usize) -> bool {
        let is_context = match tokens[position].text {
            b"." => self.blocks.last() != Some(&false),
            text => text == b"$",
        };
        let function = match text_at(tokens, Some(position + 1)) {
            b"|" if !is_printer(text_at(tokens, position.checked_sub(1))) => Some(position + 2),
            _ => position.checked_sub(1),
        };
        is_context && is_printer(text_at(tokens, function))
    }

    fn read_whole(&mut self, value: Range<usize>) {
        let variable = variable_for(&value);
        self.insert(value.start, format!("(first (list ({variable} := "));
        self.insert(value.end, format!(r#") (include "unsops.read" {variable})))"#));
    }

    fn insert(&mut self, at: usize, text: String) {
        if !text.is_empty() {
            self.edits.push((at..at, text));
        }
    }
}

/// Whether the action starts a loop over a `Glob` that uses only the files' names, and so reads none of them.
fn ranges_over_names(tokens: &[Token<'_>], later: &[Vec<Token<'_>>]) -> bool {
    let [range, _, comma, bytes, _, glob, pattern @ ..] = tokens else { return false };
    let is_loop = range.text == b"range" && comma.text == b"," && glob.text.ends_with(b".Files.Glob");
    if !is_loop || pattern.iter().any(|token| token.text == b"|") {
        return false;
    }
    let mut depth = 0;
    for action in later {
        match text_at(action, Some(0)) {
            b"end" if depth == 0 => return true,
            b"end" => depth -= 1,
            b"if" | b"with" | b"range" | b"block" => depth += 1,
            _ => {}
        }
        // The search also ends at the next `Glob`, so that nested loops do not each search the same text.
        if action
            .iter()
            .any(|token| token.text == b"." || token.text == bytes.text || token.text.ends_with(b".Glob"))
        {
            return false;
        }
    }
    false
}

/// A name that no other value in the template gets.
fn variable_for(value: &Range<usize>) -> String {
    format!("$unsops{}", value.end)
}

fn is_printer(function: &[u8]) -> bool {
    function.starts_with(b"to") || function.starts_with(b"mustTo")
}

fn text_at<'a>(tokens: &[Token<'a>], position: Option<usize>) -> &'a [u8] {
    position.and_then(|position| tokens.get(position)).map_or(b"", |token| token.text)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn rewritten(template: &str) -> String {
        String::from_utf8(rewrite_all(&[template.as_bytes()]).0.concat()).unwrap()
    }

    #[test]
    fn a_method_gets_its_argument_through_a_helper() {
        assert_eq!(
            rewritten(r#"{{- "a" | (index . 0).Files.Get | quote -}}"#),
            r#"{{- "a" | list ($unsops27 := (index . 0).Files) | include "unsops.Get" | $unsops27.Get | quote -}}"#
        );
    }

    #[test]
    fn what_reads_no_file_is_unchanged() {
        for template in [
            r#".Files.Get {{ "tpl .Files" }} {{/* .Files */}} {{ .Values.myFiles }} {{ .Values.tpl }}"#,
            r#"{{ with .Values.a }}{{ if . }}{{ toYaml . }}{{ end }}{{ . | toJson }}{{ end }}{{ include "a" . }}"#,
            r#"{{ $files := .Files }}{{ include "a" (dict "files" $files) }}"#,
            "{{ ) | ( }} {{ \"",
        ] {
            assert_eq!(rewritten(template), template);
        }
    }
}
