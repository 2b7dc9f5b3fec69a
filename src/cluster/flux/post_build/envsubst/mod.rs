//! Expands `${...}` in a text, by Flux's grammar. That looks like a shell's, and differs from it in many details.

mod glob;

use self::glob::{End, Extent};
use crate::base::files::MAX_STREAM_BYTES;
use crate::base::secret::SecretString;
use crate::yaml::MAX_DEPTH;

pub struct Expansion<'t> {
    pub text: SecretString,
    /// Each variable, as often as the text names it.
    pub uses: Vec<Use<'t>>,
}

#[derive(Clone, Copy)]
pub struct Use<'t> {
    pub name: &'t str,
    pub has_default: bool,
    /// The whole expression, if it cuts, counts or changes the value.
    pub reshaping: Option<&'t str>,
}

#[derive(Debug, PartialEq, Eq)]
pub enum Fault<'t> {
    /// The text from the `${` of an expression that is not in the grammar.
    Broken(&'t str),
    /// A slice of this variable has a negative length, or a slice or prefix cuts a character in two.
    BadSlice(&'t str),
    /// This variable's value is not UTF-8.
    NotText(&'t str),
    TooDeep,
    TooLarge,
}

/// `value_of` gives nothing for a variable that is unset.
pub fn expand<'t, 'v>(
    text: &'t str,
    value_of: &dyn Fn(&str) -> Option<&'v [u8]>,
) -> Result<Expansion<'t>, Fault<'t>> {
    let mut expander = Expander { rest: text, value_of, uses: Vec::new(), starts: Vec::new(), work: 0 };
    let mut expanded = String::with_capacity(text.len());
    while !expander.rest.is_empty() {
        expanded += &expander.part(&[], &["$$"])?;
    }
    Ok(Expansion { text: expanded.into(), uses: expander.uses })
}

/// The variable name that `text` starts with, which may be empty.
pub fn leading_name(text: &str) -> &str {
    let rest = text.trim_start_matches(|c: char| c.is_alphanumeric() || c == '_');
    &text[..text.len() - rest.len()]
}

/// Parses and evaluates in one pass. That works because Flux evaluates every argument, even a default that is unused.
struct Expander<'t, 'v, 'f> {
    rest: &'t str,
    value_of: &'f dyn Fn(&str) -> Option<&'v [u8]>,
    uses: Vec<Use<'t>>,
    /// The text from the start of each expression that is open, the innermost last.
    starts: Vec<&'t str>,
    /// The bytes that were read or made so far. Nested replacements multiply, so there is a limit.
    work: usize,
}

impl<'t> Expander<'t, '_, '_> {
    /// One expression, or the text up to the next expression or one of `ends`. An escape stands for its last character.
    fn part(&mut self, ends: &[char], escapes: &[&str]) -> Result<String, Fault<'t>> {
        if self.rest.starts_with("${") {
            return self.expression();
        }
        let mut text = String::new();
        while let Some(next) = self.rest.chars().next()
            && !ends.contains(&next)
            && !self.rest.starts_with("${")
        {
            if let Some(escape) = self.take_any(escapes) {
                text.push_str(&escape[1..]);
            } else {
                text.push(next);
                self.rest = &self.rest[next.len_utf8()..];
            }
        }
        if text.is_empty() { Err(self.broken()) } else { Ok(text) }
    }

    fn expression(&mut self) -> Result<String, Fault<'t>> {
        if self.starts.len() == MAX_DEPTH {
            return Err(Fault::TooDeep);
        }
        self.starts.push(self.rest);
        self.take("${");
        let is_length = self.take("#");
        let name = leading_name(self.rest);
        if name.is_empty() {
            return Err(self.broken());
        }
        self.take(name);
        let value =
            str::from_utf8((self.value_of)(name).unwrap_or_default()).or(Err(Fault::NotText(name)))?;
        self.spend(value.len())?;

        // Unlike a shell, Flux reads all five of these as "the value, or else the default".
        let has_default = !is_length && self.take_any(&[":-", ":=", ":+", ":?", "="]).is_some();
        let (position, is_reshaped) =
            (self.uses.len(), is_length || !(has_default || self.rest.starts_with('}')));
        self.uses.push(Use { name, has_default, reshaping: None });
        let result = if is_length {
            value.len().to_string()
        } else if has_default {
            self.or_default(value)?
        } else {
            self.operate(name, value)?
        };
        if !self.take("}") {
            return Err(self.broken());
        }
        let expression = self.starts.pop().map(|start| &start[..start.len() - self.rest.len()]);
        self.uses[position].reshaping = expression.filter(|_| is_reshaped);
        Ok(result)
    }

    fn or_default(&mut self, value: &str) -> Result<String, Fault<'t>> {
        let mut default = String::new();
        while !self.rest.starts_with('}') {
            default += &self.part(&['}'], &[])?;
        }
        Ok(if value.is_empty() { default } else { value.to_owned() })
    }

    fn operate(&mut self, name: &'t str, value: &str) -> Result<String, Fault<'t>> {
        const OPERATORS: [&str; 15] =
            ["^^", ",,", "^,", ",^", "^", ",", "##", "#", "%%", "%", "//", "/#", "/%", "/", ":"];
        let (first, others) = value.split_at(value.chars().next().map_or(0, char::len_utf8));
        match self.take_any(&OPERATORS) {
            None | Some("^," | ",^") => Ok(value.to_owned()),
            Some("^^") => Ok(value.chars().map(upper).collect()),
            Some(",,") => Ok(value.chars().map(lower).collect()),
            Some("^") => Ok(first.chars().map(upper).chain(others.chars()).collect()),
            Some(",") => Ok(first.chars().map(lower).chain(others.chars()).collect()),
            Some("##") => self.cut(name, value, End::Front, Extent::Longest),
            Some("#") => self.cut(name, value, End::Front, Extent::Shortest),
            Some("%%") => self.cut(name, value, End::Back, Extent::Longest),
            Some("%") => self.cut(name, value, End::Back, Extent::Shortest),
            Some(":") => self.slice(name, value),
            Some(operator) => self.replace(value, operator),
        }
    }

    fn cut(&mut self, name: &'t str, value: &str, end: End, extent: Extent) -> Result<String, Fault<'t>> {
        let pattern = self.part(&['}'], &[])?;
        self.spend(value.len().saturating_mul(pattern.len()))?;
        glob::cut(value, &pattern, end, extent).ok_or(Fault::BadSlice(name))
    }

    fn slice(&mut self, name: &'t str, value: &str) -> Result<String, Fault<'t>> {
        let position = self.part(&[':', '}'], &[])?.parse::<isize>();
        let length = if self.take_repeated(':') { self.part(&['}'], &[])?.parse() } else { Ok(isize::MAX) };
        let (Ok(position), Ok(length)) = (position, length) else { return Ok(value.to_owned()) };
        let start = usize::try_from(position).unwrap_or_else(|_| value.len().saturating_add_signed(position));
        let slice = match start.checked_add_signed(length) {
            Some(end) if end >= value.len() => value.get(start.min(value.len())..),
            end => end.and_then(|end| value.get(start..end)),
        };
        slice.map(str::to_owned).ok_or(Fault::BadSlice(name))
    }

    fn replace(&mut self, value: &str, operator: &str) -> Result<String, Fault<'t>> {
        const ESCAPES: [&str; 3] = ["$$", r"\/", r"\\"];
        let old = self.part(&['/'], &ESCAPES)?;
        if !self.take_repeated('/') {
            return Err(self.broken());
        }
        let new = if self.rest.starts_with('}') { None } else { Some(self.part(&['}'], &ESCAPES)?) };
        self.spend(value.matches(&old).count().saturating_mul(new.as_ref().map_or(0, String::len)))?;
        let replaced = match (operator, new) {
            ("//", new) => Some(value.replace(&old, &new.unwrap_or_default())),
            ("/", new) => Some(value.replacen(&old, &new.unwrap_or_default(), 1)),
            ("/#", Some(new)) => value.strip_prefix(&old).map(|rest| new + rest),
            ("/%", Some(new)) => value.strip_suffix(&old).map(|rest| rest.to_owned() + &new),
            _ => None,
        };
        Ok(replaced.unwrap_or_else(|| value.to_owned()))
    }

    fn take(&mut self, text: &str) -> bool {
        self.rest.strip_prefix(text).map(|rest| self.rest = rest).is_some()
    }

    fn take_any<'c>(&mut self, choices: &[&'c str]) -> Option<&'c str> {
        choices.iter().copied().find(|choice| self.take(choice))
    }

    fn take_repeated(&mut self, separator: char) -> bool {
        let is_there = self.rest.starts_with(separator);
        self.rest = self.rest.trim_start_matches(separator);
        is_there
    }

    fn spend(&mut self, bytes: usize) -> Result<(), Fault<'t>> {
        self.work = self.work.saturating_add(bytes);
        if self.work as u64 > MAX_STREAM_BYTES { Err(Fault::TooLarge) } else { Ok(()) }
    }

    fn broken(&self) -> Fault<'t> {
        Fault::Broken(self.starts.last().unwrap_or(&self.rest))
    }
}

/// Go changes the case of one character into one character, so `ß` stays as it is.
fn upper(letter: char) -> char {
    let mut changed = letter.to_uppercase();
    if changed.len() == 1 { changed.next().unwrap_or(letter) } else { letter }
}

fn lower(letter: char) -> char {
    letter.to_lowercase().next().unwrap_or(letter)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn expanded(text: &str) -> Result<String, Fault<'_>> {
        let value_of = |name: &str| (name == "V").then_some("a/é/bb".as_bytes());
        expand(text, &value_of).map(|expansion| expansion.text.expose().to_owned())
    }

    #[test]
    fn each_form_gives_its_result() {
        for (text, result) in [
            ("$V $$ $${V} ${#V}", "$V $ ${V} 7"),
            ("${V:+x} ${U:?x${V^}$$}", "a/é/bb xA/é/bb$$"),
            ("${V:2:2} ${V:9} ${V: -2}", "é  a/é/bb"),
            ("${V#*/} ${V##*/} ${V%b} ${V%%/*}", "é/bb bb a/é/b a"),
            (r"${V//\//-} ${V/b/} ${V/#a/} ${V/%b/c}", "a-é-bb a/é/b a/é/bb a/é/bc"),
        ] {
            assert_eq!(expanded(text).as_deref(), Ok(result), "{text}");
        }
    }

    #[test]
    fn a_fault_points_to_the_innermost_expression() {
        assert_eq!(expanded("a ${U:-${V-x}} b"), Err(Fault::Broken("${V-x}} b")));
        assert_eq!(expanded("${V:0:3}"), Err(Fault::BadSlice("V")));
    }

    #[test]
    fn depth_and_growth_are_limited() {
        assert_eq!(expanded(&"${U:-".repeat(100_000)), Err(Fault::TooDeep));
        assert_eq!(expanded(&format!("{}x{}", "${V//b/".repeat(40), "}".repeat(40))), Err(Fault::TooLarge));
    }
}
