//! The lists in `namespace.kmerge.io/from` and `namespace.kmerge.io/to`.

use wildmatch::WildMatch;

/// Namespaces, with `*` globs, separated by commas.
#[derive(Clone, Debug, PartialEq)]
pub struct Namespaces {
    patterns: Vec<WildMatch>,
    /// The place, from 1, of the first entry that can name no namespace. It matches nothing.
    pub wrong_entry: Option<usize>,
}

impl Namespaces {
    pub fn parse(list: &str) -> Self {
        let mut parsed = Self {
            patterns: Vec::new(),
            wrong_entry: None,
        };
        for (place, entry) in (1..).zip(entries(list)) {
            if entry
                .bytes()
                .all(|b| matches!(b, b'a'..=b'z' | b'0'..=b'9' | b'-' | b'*'))
            {
                parsed.patterns.push(WildMatch::new(entry));
            } else {
                parsed.wrong_entry.get_or_insert(place);
            }
        }
        parsed
    }

    pub fn is_empty(&self) -> bool {
        self.patterns.is_empty() && self.wrong_entry.is_none()
    }

    pub fn contains(&self, namespace: &str) -> bool {
        self.patterns
            .iter()
            .any(|pattern| pattern.matches(namespace))
    }
}

/// The trimmed entries of a comma-separated list, without the empty ones.
pub(super) fn entries(list: &str) -> impl Iterator<Item = &str> {
    list.split(',')
        .map(str::trim)
        .filter(|entry| !entry.is_empty())
}
