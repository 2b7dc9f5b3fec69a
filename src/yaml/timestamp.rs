//! Reads the timestamps that go-yaml accepts, and prints them as Go does.

use std::ops::RangeInclusive;
use std::str::FromStr;

use jiff::civil::{Date, Time};

/// A time with the offset that it was written in.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Timestamp {
    date: Date,
    time: Time,
    offset_minutes: i32,
}

impl Timestamp {
    /// The time in UTC and in whole seconds, as sops records it.
    pub fn now() -> String {
        format!("{:.0}", jiff::Timestamp::now())
    }

    /// Reads a date, a date and time with `T` and a zone, or a date and time with a space and no zone.
    pub fn parse(text: &str) -> Option<Self> {
        let mut reader = Reader { rest: text };
        let mut timestamp = Self { date: reader.date()?, time: Time::midnight(), offset_minutes: 0 };
        if reader.skip(&['T', 't']) {
            timestamp.time = reader.time()?;
            timestamp.offset_minutes = reader.offset_minutes()?;
        } else if reader.skip(&[' ']) {
            reader.rest = reader.rest.trim_start_matches(' ');
            timestamp.time = reader.time()?;
        }
        reader.rest.is_empty().then_some(timestamp)
    }

    pub fn in_whole_seconds(self) -> Self {
        let time = Time::new(self.time.hour(), self.time.minute(), self.time.second(), 0);
        Self { time: time.unwrap_or(self.time), ..self }
    }

    /// Prints RFC 3339, without trailing zeros in the fraction.
    pub fn to_rfc_3339(self) -> String {
        let Self { date, time, offset_minutes } = self;
        if offset_minutes == 0 {
            return format!("{date}T{time}Z");
        }
        let sign = if offset_minutes > 0 { '+' } else { '-' };
        let minutes = offset_minutes.abs();
        format!("{date}T{time}{sign}{:02}:{:02}", minutes / 60, minutes % 60)
    }
}

/// Reads the parts of a timestamp from left to right.
struct Reader<'a> {
    rest: &'a str,
}

impl Reader<'_> {
    fn date(&mut self) -> Option<Date> {
        let year = self.number("", 4..=4)?;
        let month = self.number("-", 1..=2)?;
        let day = self.number("-", 1..=2)?;
        Date::new(year, month, day).ok()
    }

    fn time(&mut self) -> Option<Time> {
        let hour = self.number("", 1..=2)?;
        let minute = self.number(":", 1..=2)?;
        let second = self.number(":", 1..=2)?;
        let nanosecond = if self.skip(&['.', ',']) { self.nanoseconds()? } else { 0 };
        Time::new(hour, minute, second, nanosecond).ok()
    }

    /// Reads the fraction of a second. Like Go, this drops any digits after the ninth.
    fn nanoseconds(&mut self) -> Option<i32> {
        let (digits, rest) = self.rest.split_at(self.rest.bytes().take_while(u8::is_ascii_digit).count());
        if digits.is_empty() {
            return None;
        }
        self.rest = rest;
        format!("{digits:0<9.9}").parse().ok()
    }

    /// Reads a zone: `Z`, `+hh:mm` or `-hh:mm`.
    fn offset_minutes(&mut self) -> Option<i32> {
        if self.skip(&['Z']) {
            return Some(0);
        }
        let (prefix, sign) = if self.rest.starts_with('-') { ("-", -1) } else { ("+", 1) };
        let hours: i32 = self.number(prefix, 2..=2)?;
        let minutes: i32 = self.number(":", 2..=2)?;
        (hours <= 24 && minutes <= 60).then_some(sign * (hours * 60 + minutes))
    }

    /// Reads `prefix` and then a number whose count of digits is in `width`.
    fn number<T: FromStr>(&mut self, prefix: &str, width: RangeInclusive<usize>) -> Option<T> {
        let text = self.rest.strip_prefix(prefix)?;
        let length = text.bytes().take(*width.end()).take_while(u8::is_ascii_digit).count();
        if !width.contains(&length) {
            return None;
        }
        self.rest = &text[length..];
        text[..length].parse().ok()
    }

    /// Skips the next character if it is one of `chars`, and returns whether it was.
    fn skip(&mut self, chars: &[char]) -> bool {
        let Some(rest) = self.rest.strip_prefix(chars) else { return false };
        self.rest = rest;
        true
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn times_are_printed_as_go_prints_them() {
        let time = Timestamp::parse("2024-3-1t1:2:3.500+02:00").unwrap();
        assert_eq!(time.to_rfc_3339(), "2024-03-01T01:02:03.5+02:00");
        assert_eq!(time.in_whole_seconds().to_rfc_3339(), "2024-03-01T01:02:03+02:00");
    }
}
