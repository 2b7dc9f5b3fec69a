//! Reads ranges of versions as Flux and Helm do.
//!
//! Their grammar differs from Cargo's: `1.2` means any 1.2.x, a space means "and", and there are `||`, `!=` and `A - B`.

use regex::regex;
use semver::{Prerelease, Version};

/// A version is in the range if it meets all bounds of any one group.
pub struct Range(Vec<Vec<Bound>>);

struct Bound {
    operator: String,
    /// The version as it is written, with 0 for each number that is missing or is a wildcard.
    version: Version,
    /// How many of its three numbers are given.
    given: usize,
}

/// Reads a whole version. It may start with `v`, and its numbers may start with zeros, as in `2025.02.03`.
pub fn parse(text: &str) -> Option<Version> {
    Version::parse(&regex!(r"^v?0*(\d+)\.0*(\d+)\.0*(\d+)").replace(text, "$1.$2.$3")).ok()
}

impl Range {
    /// Whether `text` is a range, where it could also be a tag. One version, even a short one such as `1.2`, is a tag.
    pub fn is_written_as_one(text: &str) -> bool {
        !regex!(r"^v?\d+(\.\d+){0,2}([-+][\w.+-]+)?$").is_match(text) && Self::parse(text).is_some()
    }

    pub fn parse(text: &str) -> Option<Self> {
        let text = regex!(r"(\S+)\s+-\s+(\S+)").replace_all(text, ">=$1 <=$2");
        let text = regex!(r"([<>=~^])\s+").replace_all(&text, "$1");
        let group = |text: &str| {
            let bounds = text.split([',', ' ', '\t']).filter(|word| !word.is_empty()).map(Bound::parse);
            bounds.collect::<Option<Vec<_>>>().filter(|bounds| !bounds.is_empty())
        };
        text.split("||").map(group).collect::<Option<_>>().map(Self)
    }

    /// A pre-release is in the range only if a bound of the same group names one.
    pub fn contains(&self, version: &Version) -> bool {
        self.0.iter().any(|group| {
            (version.pre.is_empty() || group.iter().any(|bound| !bound.version.pre.is_empty()))
                && group.iter().all(|bound| bound.admits(version))
        })
    }

    /// The one of `candidates` with the highest version in the range. `version_of` reads a candidate.
    pub fn highest<T>(
        &self,
        candidates: impl IntoIterator<Item = T>,
        version_of: impl Fn(&T) -> Option<Version>,
    ) -> Option<T> {
        let versions =
            candidates.into_iter().filter_map(|candidate| Some((version_of(&candidate)?, candidate)));
        let highest = versions.filter(|(version, _)| self.contains(version)).max_by(|a, b| a.0.cmp(&b.0));
        highest.map(|(_, candidate)| candidate)
    }
}

impl Bound {
    fn parse(text: &str) -> Option<Self> {
        let grammar = regex!(
            r"^(|=|!=|>|<|>=|=>|<=|=<|~>?|\^)v?((?:\d+|[xX*])(?:\.(?:\d+|[xX*])){0,2})(?:-([^+]+))?(?:\+.+)?$"
        );
        let parts = grammar.captures(text)?;
        let numbers: Vec<u64> = parts[2].split('.').map_while(|number| number.parse().ok()).collect();
        let [major, minor, patch] = [0, 1, 2].map(|position| numbers.get(position).copied().unwrap_or(0));
        let pre = Prerelease::new(parts.get(3).map_or("", |pre| pre.as_str())).ok()?;
        let version = Version { pre, ..Version::new(major, minor, patch) };
        Some(Self { operator: parts[1].to_owned(), version, given: numbers.len() })
    }

    fn admits(&self, version: &Version) -> bool {
        let order = version.cmp_precedence(&self.version);
        let [numbers, bound] =
            [version, &self.version].map(|version| [version.major, version.minor, version.patch]);
        let shares = |count: usize| order.is_ge() && numbers[..count] == bound[..count];
        let is_named = if self.given == 3 { order.is_eq() } else { shares(self.given) };
        match &*self.operator {
            "!=" => !is_named,
            ">" => order.is_gt() && (self.given == 0 || !is_named),
            "<" => order.is_lt(),
            ">=" | "=>" => order.is_ge(),
            "<=" | "=<" => order.is_le() || is_named,
            "~" | "~>" => shares(self.given.min(2)),
            "^" => shares(
                bound.iter().position(|number| *number > 0).map_or(3, |first| first + 1).min(self.given),
            ),
            _ => is_named,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_range_picks_the_highest_version_that_it_admits() {
        let tags =
            ["0.0.3", "0.0.4", "0.2.1", "0.02.09", "1.2.0", "v1.2.7", "1.3.0", "2.0.0-rc.1", "2.0", "latest"];
        for (range, expected) in [
            ("*", Some("1.3.0")),
            ("1.2", Some("v1.2.7")),
            ("1.x", Some("1.3.0")),
            ("=1.2.0", Some("1.2.0")),
            ("~1.2.3", Some("v1.2.7")),
            ("^1.2.3", Some("1.3.0")),
            ("^0.2.1", Some("0.02.09")),
            ("^0.0.3", Some("0.0.3")),
            (">= 0.2, < 1.2.5", Some("1.2.0")),
            (">0.2 <=1.2", Some("v1.2.7")),
            ("0.1 - 0.2", Some("0.02.09")),
            ("<2 !=1.3.x", Some("v1.2.7")),
            ("0.0.x || 0.2.1", Some("0.2.1")),
            (">=1.0.0-0", Some("2.0.0-rc.1")),
            (">1.3", None),
        ] {
            assert_eq!(Range::parse(range).unwrap().highest(tags, |tag| parse(tag)), expected, "{range}");
        }
        assert!(
            ["", "latest", "1 ||", "1.2.3.4", ">>1"].into_iter().all(|text| Range::parse(text).is_none())
        );
    }
}
