//! The type that go-yaml gives to text without quotes, and how it prints numbers and times.

use jiff::civil::{Date, Time};

/// A scalar's type, with the value where that is not simply the text.
#[derive(Clone, Copy, PartialEq)]
pub enum Typed {
    Null,
    Bool(bool),
    /// Anything that fits 64 bits, signed or not.
    Int(i128),
    Float(f64),
    Time(Timestamp),
    String,
}

pub(super) fn is_null(text: &str) -> bool {
    matches!(text, "" | "~" | "null" | "Null" | "NULL")
}

pub(super) fn resolve(text: &str) -> Typed {
    match text {
        _ if is_null(text) => Typed::Null,
        "true" | "True" | "TRUE" => Typed::Bool(true),
        "false" | "False" | "FALSE" => Typed::Bool(false),
        ".nan" | ".NaN" | ".NAN" => Typed::Float(f64::NAN),
        ".inf" | ".Inf" | ".INF" | "+.inf" | "+.Inf" | "+.INF" => Typed::Float(f64::INFINITY),
        "-.inf" | "-.Inf" | "-.INF" => Typed::Float(f64::NEG_INFINITY),
        _ if text.starts_with(|c: char| c.is_ascii_digit() || matches!(c, '+' | '-' | '.')) => {
            Timestamp::parse(text).map(Typed::Time).or_else(|| number(text)).unwrap_or(Typed::String)
        }
        _ => Typed::String,
    }
}

/// Whether YAML 1.1, which Kubernetes and Helm read, gives `text` a type that go-yaml does not.
pub(super) fn is_typed_in_yaml_1_1(text: &str) -> bool {
    old_bool(text).is_some() || is_base_60(text)
}

pub(super) fn old_bool(text: &str) -> Option<bool> {
    match text {
        "y" | "Y" | "yes" | "Yes" | "YES" | "on" | "On" | "ON" => Some(true),
        "n" | "N" | "no" | "No" | "NO" | "off" | "Off" | "OFF" => Some(false),
        _ => None,
    }
}

fn is_base_60(text: &str) -> bool {
    let text = text.strip_prefix(['+', '-']).unwrap_or(text);
    if !text.starts_with(|c: char| c.is_ascii_digit()) {
        return false;
    }
    let grouped_digits = |part: &str| part.bytes().all(|b| b.is_ascii_digit() || b == b'_');
    let (whole, fraction) = text.split_once('.').unwrap_or((text, ""));
    whole.split_once(':').is_some_and(|(first, rest)| {
        let below_60 = |part: &str| matches!(part.as_bytes(), [b'0'..=b'9'] | [b'0'..=b'5', b'0'..=b'9']);
        grouped_digits(first) && grouped_digits(fraction) && rest.split(':').all(below_60)
    })
}

fn number(text: &str) -> Option<Typed> {
    if !text.bytes().all(|b| b.is_ascii_hexdigit() || b"+-._xXoO".contains(&b)) {
        return None;
    }
    // After a leading dot, an underscore counts only between two digits.
    let is_digit = |c: char| c.is_ascii_digit();
    let stray =
        |(at, _): (usize, &str)| !text[..at].ends_with(is_digit) || !text[at + 1..].starts_with(is_digit);
    if text.starts_with('.') && text.match_indices('_').any(stray) {
        return None;
    }
    let digits = text.replace('_', "");
    let float = || digits.parse().ok().filter(|float: &f64| float.is_finite());
    integer(&digits).map(Typed::Int).or_else(|| float().map(Typed::Float))
}

fn integer(text: &str) -> Option<i128> {
    let unsigned = text.strip_prefix(['+', '-']).unwrap_or(text);
    let has_sign = unsigned.len() < text.len();
    let (radix, digits) = match unsigned.as_bytes() {
        // A quirk of go-yaml: these two prefixes may come before the sign.
        [b'0', b'b', b'+' | b'-', ..] if !has_sign => {
            return i64::from_str_radix(&text[2..], 2).ok().map(i128::from);
        }
        [b'0', b'o', b'+' | b'-', ..] if !has_sign => {
            return i64::from_str_radix(&text[2..], 8).ok().map(i128::from);
        }
        [b'0', b'x' | b'X', ..] => (16, &unsigned[2..]),
        [b'0', b'o' | b'O', ..] => (8, &unsigned[2..]),
        [b'0', b'b' | b'B', ..] => (2, &unsigned[2..]),
        [b'0', _, ..] => (8, &unsigned[1..]),
        _ => (10, unsigned),
    };
    let size = i128::from(u64::from_str_radix(digits, radix).ok().filter(|_| !digits.starts_with('+'))?);
    let value = if text.starts_with('-') { -size } else { size };
    (!has_sign || i64::try_from(value).is_ok()).then_some(value)
}

/// A float as go-yaml prints it: the shortest digits, with an exponent outside 0.0001 to a million.
pub fn format_float(float: f64) -> String {
    if float.is_nan() {
        return ".nan".to_owned();
    }
    if float.is_infinite() {
        return if float > 0.0 { ".inf" } else { "-.inf" }.to_owned();
    }
    let scientific = format!("{float:e}");
    let parts =
        scientific.split_once('e').and_then(|(digits, power)| Some((digits, power.parse::<i32>().ok()?)));
    match parts {
        Some((digits, power)) if !(-4..6).contains(&power) => format!("{digits}e{power:+03}"),
        _ => float.to_string(),
    }
}

/// A time with the offset that it was written in.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Timestamp {
    date: Date,
    time: Time,
    offset_minutes: i32,
}

impl Timestamp {
    /// Reads a date, a date and time with `T` and a zone, or a date and time with a space and no zone.
    pub fn parse(text: &str) -> Option<Self> {
        let rest = &mut &*text;
        let year = field(rest, "", 4, 4)?;
        let date = Date::new(year, field(rest, "-", 1, 2)?, field(rest, "-", 1, 2)?).ok()?;
        if rest.is_empty() {
            return Some(Self { date, time: Time::midnight(), offset_minutes: 0 });
        }
        let has_zone = !rest.starts_with(' ');
        *rest = if has_zone { rest.strip_prefix(['T', 't'])? } else { rest.trim_start_matches(' ') };
        let (hour, minute, second) =
            (field(rest, "", 1, 2)?, field(rest, ":", 1, 2)?, field(rest, ":", 1, 2)?);
        let mut nanosecond = 0;
        if let Some(fraction) = rest.strip_prefix(['.', ',']) {
            *rest = fraction.trim_start_matches(|c: char| c.is_ascii_digit());
            let digits =
                Some(&fraction[..fraction.len() - rest.len()]).filter(|digits| !digits.is_empty())?;
            nanosecond = format!("{digits:0<9.9}").parse().ok()?;
        }
        let time = Time::new(hour, minute, second, nanosecond).ok()?;
        let offset_minutes = if has_zone { offset(rest)? } else { 0 };
        rest.is_empty().then_some(Self { date, time, offset_minutes })
    }

    pub fn in_whole_seconds(self) -> Self {
        let time = Time::new(self.time.hour(), self.time.minute(), self.time.second(), 0);
        Self { time: time.unwrap_or(self.time), ..self }
    }

    /// RFC 3339, without trailing zeros in the fraction.
    pub fn to_rfc_3339(self) -> String {
        let minutes = self.offset_minutes.abs();
        let zone = match self.offset_minutes.signum() {
            0 => "Z".to_owned(),
            sign => format!("{}{:02}:{:02}", if sign > 0 { '+' } else { '-' }, minutes / 60, minutes % 60),
        };
        format!("{}T{}{zone}", self.date, self.time)
    }
}

fn offset(rest: &mut &str) -> Option<i32> {
    if let Some(after) = rest.strip_prefix('Z') {
        *rest = after;
        return Some(0);
    }
    let (prefix, sign) = if rest.starts_with('-') { ("-", -1) } else { ("+", 1) };
    let (hours, minutes): (i32, i32) = (field(rest, prefix, 2, 2)?, field(rest, ":", 2, 2)?);
    (hours <= 24 && minutes <= 60).then_some(sign * (hours * 60 + minutes))
}

/// Takes `prefix` and then `least` to `most` digits off the front of `rest`.
fn field<T: std::str::FromStr>(rest: &mut &str, prefix: &str, least: usize, most: usize) -> Option<T> {
    let text = rest.strip_prefix(prefix)?;
    let (digits, after) = text.split_at(text.bytes().take(most).take_while(u8::is_ascii_digit).count());
    *rest = after;
    digits.parse().ok().filter(|_| digits.len() >= least)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn plain_text_is_typed_as_go_yaml_types_it() {
        for (text, value) in [("0755", 493), ("0x1F", 31), ("1_000", 1000), ("+5", 5), ("-0b11", -3)] {
            assert!(resolve(text) == Typed::Int(value), "{text}");
        }
        for (text, value) in [("089", 89.0), (".5", 0.5), ("1e3", 1000.0), ("1.", 1.0)] {
            assert!(resolve(text) == Typed::Float(value), "{text}");
        }
        for text in ["yes", "12:30", "1e999", "0x", "1.2.3", "-", "._5", "2024-13-01", "+inf"] {
            assert!(resolve(text) == Typed::String, "{text}");
        }
    }

    #[test]
    fn floats_and_times_are_printed_as_go_prints_them() {
        for (float, text) in
            [(1.0, "1"), (1.5e-7, "1.5e-07"), (1_234_567.5, "1.2345675e+06"), (0.0001, "0.0001")]
        {
            assert_eq!(format_float(float), text);
        }
        let time = Timestamp::parse("2024-3-1t1:2:3.500+02:00").unwrap();
        assert_eq!(time.to_rfc_3339(), "2024-03-01T01:02:03.5+02:00");
        assert_eq!(time.in_whole_seconds().to_rfc_3339(), "2024-03-01T01:02:03+02:00");
    }
}
