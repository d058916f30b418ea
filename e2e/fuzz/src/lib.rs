//! Seeded mutation fuzzing, for the tests of our parsers. `FUZZ_SECONDS=n` runs each for that long.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::time::{Duration, Instant};

pub use fastrand::Rng;

const QUICK_ROUNDS: u64 = 3_000;

/// What means something in one of our formats, or is easily mishandled in any.
#[rustfmt::skip]
const PIECES: &[&str] = &[
    "\n", "\r", "\r\n", " ", "\t", "\"", "'", "`", "\\", "\\u", "\\ud800", "#", "=", ":", ": ", ",",
    ";", "/", "*", "-", "- ", "+", "~", "?", "!", "|", ">", "&a ", "*a", "<<", "[", "]", "{", "}",
    "${", "${A}", ".", "---", "-----", "export ", "-1", "18446744073709551615", "é", "😀",
    "\u{feff}", "\u{85}", "\u{a0}", "\u{2028}",
];

/// Calls `check` with a generator for each seed in turn. A failure prints its seed.
pub fn rounds(mut check: impl FnMut(&mut Rng)) {
    let seconds = std::env::var("FUZZ_SECONDS").map_or(Ok(0), |text| text.parse());
    assert!(seconds.is_ok(), "FUZZ_SECONDS must be a whole number");
    let end = Instant::now() + Duration::from_secs(seconds.unwrap_or(0));
    let mut seed = 0;
    while seed < QUICK_ROUNDS || Instant::now() < end {
        let round = AssertUnwindSafe(|| check(&mut Rng::with_seed(seed)));
        assert!(catch_unwind(round).is_ok(), "seed {seed}");
        seed += 1;
    }
    println!("{seed} rounds");
}

/// One of `samples`, with up to seven cuts, insertions and replacements.
pub fn mutant(rng: &mut Rng, samples: &[impl AsRef<[u8]>]) -> Vec<u8> {
    let sample = |rng: &mut Rng| samples[rng.usize(..samples.len())].as_ref();
    let span = |rng: &mut Rng, length: usize| {
        let start = rng.usize(..=length);
        let longest = [0, 0, 2, 30][rng.usize(..4)];
        start..rng.usize(start..=length.min(start + longest))
    };
    let mut bytes = sample(rng).to_vec();
    // Mostly few, so that many mutants get past a parser's first check.
    for _ in 0..rng.usize(..8).min(rng.usize(1..8)) {
        let piece = match rng.u8(..10) {
            0 => vec![rng.u8(..)],
            1 => vec![b"09\xFF"[rng.usize(..3)]; rng.usize(1..24)],
            2 => Vec::new(),
            3..=5 => {
                let other = sample(rng);
                let start = rng.usize(..=other.len());
                other[start..other.len().min(start + rng.usize(1..30))].to_vec()
            }
            _ => PIECES[rng.usize(..PIECES.len())].into(),
        };
        bytes.splice(span(rng, bytes.len()), piece);
    }
    bytes
}

/// As [`mutant`], with what is not UTF-8 replaced.
pub fn mutant_text(rng: &mut Rng, samples: &[&str]) -> String {
    String::from_utf8_lossy(&mutant(rng, samples)).into_owned()
}

/// Gives `check` mutants of `samples`. A failure prints the input.
pub fn bytes(samples: &[impl AsRef<[u8]>], check: impl Fn(&[u8])) {
    rounds(|rng| {
        let input = mutant(rng, samples);
        let result = catch_unwind(AssertUnwindSafe(|| check(&input)));
        assert!(result.is_ok(), "input: {}", input.escape_ascii());
    });
}

/// As [`bytes`], with what is not UTF-8 replaced.
pub fn text(samples: &[&str], check: impl Fn(&str)) {
    bytes(samples, |input| check(&String::from_utf8_lossy(input)));
}

#[cfg(test)]
mod tests {
    #[test]
    #[should_panic(expected = "seed ")]
    fn a_parser_that_cuts_inside_a_character_is_caught() {
        super::text(&["key=value"], |text| _ = text.split_at(text.len().min(3)));
    }
}
