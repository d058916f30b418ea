//! The names of the annotations.

pub const NAME: &str = "kmerge.io/name";
pub const PRIMARY: &str = "kmerge.io/primary";
pub const FROM: &str = "namespace.kmerge.io/from";
pub const TO: &str = "namespace.kmerge.io/to";
pub const ORDER: &str = "kmerge.io/order";
pub const TYPE: &str = "kmerge.io/type";
pub const TYPES: &str = "kmerge.io/types";
pub const KEYS: &str = "kmerge.io/keys";
pub const SEPARATOR: &str = "kmerge.io/separator";
pub const ARRAYS: &str = "kmerge.io/arrays";
pub const PAUSED: &str = "kmerge.io/paused";

pub const HASH: &str = "kmerge.io/hash";
pub const SOURCES: &str = "kmerge.io/sources";
pub const MERGED_KEYS: &str = "kmerge.io/merged-keys";
pub const ERROR: &str = "kmerge.io/error";

/// No other annotation is ever kept: kubectl's last-applied one holds the Secret's data.
pub const ALL: &[&str] = &[
    NAME,
    PRIMARY,
    FROM,
    TO,
    ORDER,
    TYPE,
    TYPES,
    KEYS,
    SEPARATOR,
    ARRAYS,
    PAUSED,
    HASH,
    SOURCES,
    MERGED_KEYS,
    ERROR,
];

/// Our annotation of that name, if there is one.
pub fn known(name: &str) -> Option<&'static str> {
    ALL.iter().copied().find(|known| *known == name)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_reference_lists_every_annotation_and_type() {
        let path = concat!(
            env!("CARGO_MANIFEST_DIR"),
            "/../../docs/secret-merger/reference.md"
        );
        let reference = std::fs::read_to_string(path).unwrap();
        let formats = crate::merge::Format::ALL.iter().map(|format| format.name());
        for name in ALL.iter().copied().chain(formats) {
            assert!(reference.contains(&format!("\n| `{name}` |")), "{name}");
        }
    }
}
