//! Seeded property tests. `UNSOPS_TEST_SEED` picks other inputs, and `UNSOPS_TEST_SCALE` multiplies their number.

mod documents;
mod formats;
mod leaks;
mod merged_edits;
mod merges;
mod reviews;
mod secrets;
mod trees;
mod variables;
mod workloads;

use fastrand::Rng;

pub fn tests() -> Vec<libtest_mimic::Trial> {
    [
        formats::tests(),
        leaks::tests(),
        merged_edits::tests(),
        merges::tests(),
        reviews::tests(),
        secrets::tests(),
        trees::tests(),
        variables::tests(),
    ]
    .into_iter()
    .flatten()
    .collect()
}

fn setting(name: &str) -> u64 {
    std::env::var(name).map_or(1, |value| value.parse().unwrap())
}

/// A generator for each of `count` rounds, with the seed to name if it fails.
pub fn rounds(count: u64) -> impl Iterator<Item = (u64, Rng)> {
    let first = setting("UNSOPS_TEST_SEED") * 1_000_000;
    (first..first + count * setting("UNSOPS_TEST_SCALE")).map(|seed| (seed, Rng::with_seed(seed)))
}

pub fn pick<'a>(rng: &mut Rng, choices: &[&'a str]) -> &'a str {
    choices[rng.usize(..choices.len())]
}

pub fn one_in(rng: &mut Rng, odds: u8) -> bool {
    rng.u8(..odds) == 0
}
