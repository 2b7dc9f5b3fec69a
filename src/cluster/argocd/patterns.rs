//! Compiles the wildcards of paths. Argo CD reads them with another library in each place.

use globset::{GlobBuilder, GlobMatcher};
use regex::regex;

use super::fault;
use crate::base::diagnostic::Result;
use crate::base::wording::{named, wording};

/// For `include` and `exclude`: a star crosses `/`, and braces list choices.
pub fn for_directory(pattern: &str) -> Result<GlobMatcher> {
    compile(pattern, &with_single_stars(pattern), false)
}

/// For `valueFiles`: only `**` crosses `/`.
pub fn for_values(pattern: &str) -> Result<GlobMatcher> {
    compile(pattern, pattern, true)
}

/// For a git generator's `directories`: no star crosses `/`, and only `^` negates a class.
pub fn for_git_directories(pattern: &str) -> Result<GlobMatcher> {
    let with_plain_marks = regex!(r"\[!([^\]]+)\]").replace_all(pattern, "[$1!]");
    compile(pattern, &with_plain_braces(&with_single_stars(&with_plain_marks)), true)
}

/// For a git generator's `files`, as `git ls-files` reads it: a star crosses `/`.
pub fn for_git_files(pattern: &str) -> Result<GlobMatcher> {
    compile(pattern, &with_plain_braces(&with_single_stars(pattern)), false)
}

fn with_single_stars(pattern: &str) -> String {
    regex!(r"\*+").replace_all(pattern, "*").into_owned()
}

fn with_plain_braces(pattern: &str) -> String {
    regex!("[{}]").replace_all(pattern, "[$0]").into_owned()
}

fn compile(written: &str, pattern: &str, stops_at_slash: bool) -> Result<GlobMatcher> {
    let glob = GlobBuilder::new(pattern).literal_separator(stops_at_slash).backslash_escape(true).build();
    let glob = glob.map_err(|_| {
        fault::error(wording("{} is not a valid pattern", [named(written)]))
            .fix("close each bracket and brace")
    });
    Ok(glob?.compile_matcher())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_place_has_its_own_wildcards() {
        // Each row has the verdicts of a directory, of values, of git's directories and of git's files.
        for (pattern, path, expected) in [
            ("a/*", "a/b/c", [true, false, false, true]),
            ("a/**", "a/b/c", [true, true, false, true]),
            ("a/**/c", "a/c", [false, true, false, false]),
            ("{a,b}/c", "a/c", [true, true, false, false]),
            ("[!a]b", "bb", [true, true, false, true]),
            ("a/[b-c]?", "a/cd", [true, true, true, true]),
        ] {
            let compilers = [for_directory, for_values, for_git_directories, for_git_files];
            assert_eq!(
                compilers.map(|compile| compile(pattern).unwrap().is_match(path)),
                expected,
                "{pattern}"
            );
        }
    }
}
