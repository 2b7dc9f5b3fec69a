//! Finds the present time in a text.
//!
//! A kpt pipeline's twin runs a moment after the real one, so a mutator that stamps the time gives it another value.
//! Both texts are compared with that time masked. Only the minutes of the last hour count as a time, so the digits of a
//! secret and those of its placeholder, which differ in number, are never masked alike.

use std::borrow::Cow;
use std::collections::{BTreeSet, HashSet};

use jiff::tz::TimeZone;
use jiff::{SignedDuration, Timestamp};
use regex::{Captures, Regex};

use crate::yaml::{Node, Scalar, Value};

pub struct Clock<'a> {
    /// Without a pattern nothing is masked, so a time counts as secret.
    pattern: Option<Regex>,
    /// Any digits can be the fraction of a second, so these are not taken for one.
    secrets: HashSet<&'a str>,
}

impl<'a> Clock<'a> {
    pub fn new(now: Timestamp, zone: TimeZone, secrets: HashSet<&'a str>) -> Self {
        let (mut minutes, mut unix_times) = (BTreeSet::new(), BTreeSet::new());
        for time in (0..=60).filter_map(|back| now.checked_sub(SignedDuration::from_mins(back)).ok()) {
            for zone in [TimeZone::UTC, zone.clone()] {
                minutes.insert(time.to_zoned(zone).strftime("%Y-?%m-?%d[T _-]?%H[:.-]?%M").to_string());
            }
            unix_times.insert((time.as_second() / 100).to_string());
        }
        let [minutes, unix_times] = [minutes, unix_times].map(|forms| Vec::from_iter(forms).join("|"));
        let calendar = format!(r"(?:{minutes})(?:[:.-]?[0-5][0-9](\.[0-9]+)?)?");
        let unix = format!(r"(?:{unix_times})[0-9]{{2}}(\.[0-9]+|(?:[0-9]{{3}}){{1,3}})?");
        Self { pattern: Regex::new(&format!("{calendar}|{unix}")).ok(), secrets }
    }

    pub fn mask<'t>(&self, text: &'t str) -> Cow<'t, str> {
        let Some(pattern) = &self.pattern else { return text.into() };
        pattern.replace_all(text, |time: &Captures<'_>| {
            let fraction = time.get(1).or(time.get(2)).map_or("", |fraction| fraction.as_str());
            let is_secret = self.secrets.contains(fraction.trim_start_matches('.'));
            format!("\0{}", if is_secret { fraction } else { "" })
        })
    }

    pub fn masked(&self, mut node: Node) -> Node {
        self.mask_below(&mut node);
        node
    }

    fn mask_below(&self, node: &mut Node) {
        if let Value::Scalar(scalar) = &mut node.value
            && let Cow::Owned(text) = self.mask(scalar.text())
        {
            *scalar = Scalar::string(text);
        }
        node.children_mut().for_each(|child| self.mask_below(child));
    }
}

#[cfg(test)]
mod tests {
    use jiff::tz::offset;

    use super::*;

    #[test]
    fn only_a_time_of_the_last_hour_is_masked() {
        let now = "2026-03-01T10:00:00Z".parse().unwrap();
        let clock = Clock::new(now, TimeZone::fixed(offset(-11)), HashSet::from(["482913"]));
        for (text, expected) in [
            ("at 2026-03-01T09:59:01.25Z", "at \0Z"),
            ("2026-02-28 23:00:00-11:00", "\0-11:00"),
            ("build-20260301-1000", "build-\0"),
            ("1772359200 1772359200123456789", "\0 \0"),
            ("1772359200.482913 1772359200482913", "\0.482913 \x00482913"),
        ] {
            assert_eq!(clock.mask(text), expected);
        }
        for text in [
            "2025-03-01T10:00:00Z",
            "1672359200",
            "1772300000",
            "4711",
            "2026-03-01-48291377",
            "2026-03-01-0815",
        ] {
            assert_eq!(clock.mask(text), text);
        }
    }
}
