//! Splits a Go template into its actions, the parts between `{{` and `}}`, and those into tokens.
//!
//! Helm reports a template that does not parse, so any text is accepted here.

use std::sync::LazyLock;

use memchr::memmem;
use regex::bytes::Regex;

static TOKEN: LazyLock<Regex> = LazyLock::new(|| {
    let strings = r#""(?:[^"\\]|\\.)*"?|'(?:[^'\\]|\\.)*'?|`[^`]*`?"#;
    Regex::new(&format!(r#"(?s-u)/\*.*?(?:\*/|\z)|{strings}|\}}\}}|:=|[()|=,]|[^\s"'`()|=,:}}]+"#))
        .expect("a valid pattern")
});

/// A string, a sign such as `(` or `:=`, or a word such as `if`, `80` or `$.Values.port`.
#[derive(Clone, Copy)]
pub struct Token<'a> {
    pub text: &'a [u8],
    /// The offset in the template.
    pub start: usize,
}

impl Token<'_> {
    pub fn end(&self) -> usize {
        self.start + self.text.len()
    }

    /// Whether this is a variable, a field or `.`, and not a constant such as `.5` or the name of a function.
    pub fn is_data(&self) -> bool {
        matches!(self.text, [b'$' | b'.', ..]) && !matches!(self.text, [b'.', b'0'..=b'9', ..])
    }
}

/// The tokens of each action, without comments and without the `-` that trims white space.
pub fn actions(template: &[u8]) -> Vec<Vec<Token<'_>>> {
    let (mut actions, mut at) = (Vec::new(), 0);
    while let Some(offset) = memmem::find(&template[at..], b"{{") {
        at += offset + b"{{".len();
        let mut tokens = Vec::new();
        while let Some(found) = TOKEN.find_at(template, at) {
            at = found.end();
            match found.as_bytes() {
                b"}}" => break,
                b"-" | [b'/', b'*', ..] => {}
                text => tokens.push(Token { text, start: found.start() }),
            }
        }
        actions.push(tokens);
    }
    actions
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn strings_and_comments_can_hold_any_sign() {
        let template = br#"a {{- /* it's }} */ -}} b {{- $x:=f "\"}}" (`|`).A '"' -}} "c {{end"#;
        let words =
            |tokens: &Vec<Token<'_>>| tokens.iter().map(|token| token.text).collect::<Vec<_>>().join(&b' ');
        let expected: [&[u8]; 3] = [b"", br#"$x := f "\"}}" ( `|` ) .A '"'"#, b"end"];
        assert_eq!(actions(template).iter().map(words).collect::<Vec<_>>(), expected);
    }
}
