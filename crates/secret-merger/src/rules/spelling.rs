//! Annotations that were meant for us, but that we do not know.

use strsim::osa_distance;

use super::annotation::{self, FROM, SHARE_KEYS, TEMPLATE, TO};

/// Whether `name` is one of our annotations, or looks like an attempt at one. No other annotation
/// is ever kept in memory: kubectl's last-applied one holds the Secret's data.
pub fn is_ours(name: &str) -> bool {
    let name = name.to_ascii_lowercase();
    let Some((domain, word)) = name.split_once('/') else {
        return name.contains("kmerge.io");
    };
    if domain.rsplit('.').take(2).any(|label| label == "kmerge") || domain.ends_with("kmerge.io") {
        return true;
    }
    let start = domain
        .rmatch_indices('.')
        .nth(1)
        .map_or(0, |(dot, _)| dot + 1);
    let site = &domain[start..];
    (8..=10).contains(&site.len())
        && (domain.starts_with("template.")
            || annotation::settable().any(|known| last_word(known) == word))
        && osa_distance(site, "kmerge.io") <= 1
}

fn last_word(name: &str) -> &str {
    name.rsplit('/').next().unwrap_or(name)
}

/// What an unknown annotation was probably meant to be.
pub(super) struct Guess {
    pub nearest: &'static str,
    /// The name differs by a letter or two, or only before the slash.
    is_close: bool,
}

impl Guess {
    pub(super) fn of(name: &str) -> Self {
        let name = common::truncate(&name.to_ascii_lowercase(), 64);
        let (domain, word) = name.split_once('/').unwrap_or(("", &name));
        let first_label = domain.split('.').next().unwrap_or_default();
        if osa_distance(first_label, "template") <= 2 {
            return Self {
                nearest: TEMPLATE,
                is_close: true,
            };
        }
        let distance = |known: &str| {
            if last_word(known) == word {
                0
            } else {
                osa_distance(known, &name)
            }
        };
        let nearest = annotation::settable()
            .min_by_key(|known| distance(known))
            .unwrap_or(TO);
        Self {
            nearest,
            is_close: distance(nearest) <= 2,
        }
    }

    /// Whether a source that has this annotation may have wanted to share less than it does.
    pub(super) fn may_limit_sharing(&self, has_to: bool) -> bool {
        self.nearest == SHARE_KEYS
            || !has_to && (!self.is_close || [TO, FROM].contains(&self.nearest))
    }

    pub(super) fn is_close_to(&self, name: &str) -> bool {
        self.nearest == name && self.is_close
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_typo_on_either_side_of_the_slash_finds_its_name() {
        for (typo, name) in [
            ("namespace.kmerge.io/too", TO),
            ("namespaces.kmerge.io/to", TO),
            ("namespace.kmerg.io/to", TO),
            ("namespace.kmrege.io/to", TO),
            ("namespace.kmerge.com/to", TO),
            ("namespace.kmerge/to", TO),
            ("namespace-kmerge.io/to", TO),
            ("namespace.kmerge.io.to", TO),
            ("kmerge.io/to", TO),
            ("namespace.kmerge.io/To", TO),
            ("kmerge.io/shareKeys", SHARE_KEYS),
            ("kmerge.io/nmae", annotation::NAME),
            ("templates.kmerge.io/url", TEMPLATE),
        ] {
            assert!(is_ours(typo) && !annotation::is_known(typo), "{typo}");
            assert_eq!(Guess::of(typo).nearest, name, "{typo}");
        }
    }

    #[test]
    fn other_peoples_annotations_are_not_ours() {
        for name in [
            common::manifest::LAST_APPLIED,
            "example.com/to",
            "emerge.io/owner",
            "kmerge.example.com/to",
            "name",
        ] {
            assert!(!is_ours(name), "{name}");
        }
    }
}
