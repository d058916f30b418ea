//! The names of the annotations, and the limits on their size.

pub const NAME: &str = "kmerge.io/name";
pub const PRIMARY: &str = "kmerge.io/primary";

pub const FROM: &str = "namespace.kmerge.io/from";
pub const TYPE: &str = "kmerge.io/type";
pub const TYPES: &str = "kmerge.io/types";
pub const KEYS: &str = "kmerge.io/keys";
pub const SEPARATOR: &str = "kmerge.io/separator";
pub const ARRAYS: &str = "kmerge.io/arrays";
pub const ARRAY_KEY: &str = "kmerge.io/array-key";
pub const DOCUMENTS: &str = "kmerge.io/documents";
pub const EXPIRED: &str = "kmerge.io/expired";
pub const ON_INVALID: &str = "kmerge.io/on-invalid";
pub const REQUIRE: &str = "kmerge.io/require";
pub const PAUSED: &str = "kmerge.io/paused";
pub const ONLY: &str = "kmerge.io/only";
pub const OVERWRITE: &str = "kmerge.io/overwrite";
pub const KEEP_REMOVED: &str = "kmerge.io/keep-removed";
pub const COPY_TO: &str = "kmerge.io/copy-to";
pub const COPY_TO_SELECTOR: &str = "kmerge.io/copy-to-selector";
pub const COPY_AS: &str = "kmerge.io/copy-as";
/// The start of a template's annotation. A key's name follows it.
pub const TEMPLATE: &str = "template.kmerge.io/";

pub const TO: &str = "namespace.kmerge.io/to";
pub const ORDER: &str = "kmerge.io/order";
pub const SHARE_KEYS: &str = "kmerge.io/share-keys";
pub const RENAME: &str = "kmerge.io/rename";
pub const GROUPS: &str = "kmerge.io/groups";

pub const HASH: &str = "kmerge.io/hash";
pub const SOURCES: &str = "kmerge.io/sources";
pub const MERGED_KEYS: &str = "kmerge.io/merged-keys";
pub const ERROR: &str = "kmerge.io/error";
pub const WARNINGS: &str = "kmerge.io/warnings";
pub const RULES: &str = "kmerge.io/rules";
pub const HELD: &str = "kmerge.io/held";
pub const CERTIFICATES: &str = "kmerge.io/certificates";
pub const COPY_ERROR: &str = "kmerge.io/copy-error";

pub const COPY_OF: &str = "kmerge.io/copy-of";
pub const COPY_IN: &str = "kmerge.io/copy-in";

pub const OF_PRIMARY: &[&str] = &[
    FROM,
    TYPE,
    TYPES,
    KEYS,
    SEPARATOR,
    ARRAYS,
    ARRAY_KEY,
    DOCUMENTS,
    EXPIRED,
    ON_INVALID,
    REQUIRE,
    PAUSED,
    ONLY,
    OVERWRITE,
    KEEP_REMOVED,
    COPY_TO,
    COPY_TO_SELECTOR,
    COPY_AS,
];
pub const OF_SOURCE: &[&str] = &[TO, ORDER, SHARE_KEYS, RENAME, GROUPS];
/// The annotations that the controller writes.
pub const WRITTEN: &[&str] = &[
    HASH,
    SOURCES,
    MERGED_KEYS,
    ERROR,
    WARNINGS,
    RULES,
    HELD,
    CERTIFICATES,
    COPY_ERROR,
    COPY_OF,
    COPY_IN,
];

/// The longest value of an annotation that users write.
pub const MAX_BYTES: usize = 16 << 10;
/// The most entries with a `*` in a list of keys. Each is tried on every key.
pub const MAX_GLOBS: usize = 100;
/// The most groups that one source feeds.
pub const MAX_GROUPS: usize = 64;

/// The annotations that users write, apart from templates.
pub fn settable() -> impl Iterator<Item = &'static str> {
    [NAME, PRIMARY]
        .iter()
        .chain(OF_PRIMARY)
        .chain(OF_SOURCE)
        .copied()
}

pub fn is_known(name: &str) -> bool {
    name.starts_with(TEMPLATE) || WRITTEN.contains(&name) || settable().any(|known| known == name)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_reference_lists_every_annotation_and_type() {
        let path = concat!(env!("CARGO_MANIFEST_DIR"), "/../../docs/secret-merger");
        let read = |page| std::fs::read_to_string(format!("{path}/{page}.md")).unwrap();
        let reference = read("reference") + &read("types");
        let formats = crate::merge::Format::ALL.iter().map(|format| format.name());
        for name in settable().chain(WRITTEN.iter().copied()).chain(formats) {
            assert!(reference.contains(&format!("\n| `{name}` |")), "{name}");
        }
    }
}
