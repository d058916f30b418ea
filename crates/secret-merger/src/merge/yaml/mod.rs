//! YAML.
//!
//! Readers disagree on what `no`, `0755` and `1e3` are, so scalars are never resolved: a plain one
//! stays plain and a quoted one stays quoted, and each reader finds what it found in the source.

mod read;
mod scalar;
mod write;

pub(super) use read::read;
pub(super) use write::write;

use super::{Arrays, tree};

/// Whether two values differ only in layout, key order and needless quotes.
pub(super) fn same_meaning(one: &[u8], other: &[u8]) -> bool {
    let parse = |value| tree::fold(&[value], Arrays::Replace, read);
    matches!((parse(one), parse(other)), (Ok(one), Ok(other)) if one == other)
}
