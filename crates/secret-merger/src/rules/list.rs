//! The lists that annotations hold. They are read in place, so a long one costs no extra memory.

/// The trimmed entries of a list, without the empty ones. An entry ends at a comma or, as in a
/// YAML block, at the end of a line.
pub(super) fn entries(list: &str) -> impl Iterator<Item = &str> {
    list.split([',', '\n'])
        .map(str::trim)
        .filter(|entry| !entry.is_empty())
}

/// Whether `name` fits `pattern`, in which `*` stands for any text.
pub(super) fn matches(pattern: &str, name: &str) -> bool {
    let Some((start, rest)) = pattern.split_once('*') else {
        return pattern == name;
    };
    let (middle, end) = rest.rsplit_once('*').unwrap_or(("", rest));
    let inner = name
        .strip_prefix(start)
        .and_then(|name| name.strip_suffix(end));
    let mut parts = middle.split('*');
    inner.is_some_and(|inner| {
        parts
            .try_fold(inner, |rest, part| Some(rest.split_once(part)?.1))
            .is_some()
    })
}

/// Whether the API server accepts `name` as a key of a Secret.
pub(super) fn is_key(name: &str) -> bool {
    is_key_pattern(name) && !name.contains('*') && name != "." && !name.starts_with("..")
}

pub(super) fn is_key_pattern(pattern: &str) -> bool {
    let allowed = |b: u8| b.is_ascii_alphanumeric() || b"-_.*".contains(&b);
    (1..=253).contains(&pattern.len()) && pattern.bytes().all(allowed)
}

/// The value of `namespace.kmerge.io/from` or `namespace.kmerge.io/to`.
#[derive(Clone, Copy)]
pub(super) struct Namespaces<'a>(pub &'a str);

impl Namespaces<'_> {
    pub(super) fn contains(self, namespace: &str) -> bool {
        entries(self.0).any(|pattern| matches(pattern, namespace))
    }

    /// The place, from 1, of the first entry that can name no namespace.
    pub(super) fn wrong_entry(self) -> Option<usize> {
        let allowed = |b| matches!(b, b'a'..=b'z' | b'0'..=b'9' | b'-' | b'*');
        let place = entries(self.0).position(|entry| !entry.bytes().all(allowed));
        place.map(|index| index + 1)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_star_stands_for_any_text_and_parts_never_overlap() {
        for (pattern, name) in [
            ("*", ""),
            ("a*", "a"),
            ("*.crt", "ca.crt"),
            ("a*b*c", "a-c-b-c"),
            ("a**b", "ab"),
        ] {
            assert!(matches(pattern, name), "{pattern}");
        }
        for (pattern, name) in [
            ("a", "ab"),
            ("a*a", "a"),
            ("*ab*ba*", "aba"),
            ("a?", "ab"),
            ("*.crt", "a.crt.key"),
        ] {
            assert!(!matches(pattern, name), "{pattern}");
        }
    }
}
