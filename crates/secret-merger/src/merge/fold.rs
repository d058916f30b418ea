//! Merges the documents of several inputs into one tree.

use super::budget::LIMIT;
use super::job::Job;
use super::tree::{Map, Node, Scalar};
use super::{Arrays, Error, Problem, text};

const OTHER_SHAPE: &str = "the whole document is of another kind than an earlier source's: one is a \
                           mapping, a list or text, and the other is not";

/// Merges every document of every input. With none, the result is an empty map.
pub(super) fn merge<Documents: IntoIterator<Item = Node>>(
    job: &mut Job,
    arrays: Arrays,
    inputs: &[&[u8]],
    mut read: impl FnMut(&str) -> Result<Documents, Error>,
) -> Result<Node, Error> {
    let names = match job.options.array_keys.as_slice() {
        [] => vec![Scalar::string("", "name")],
        names => names.iter().map(|name| Scalar::string("", name)).collect(),
    };
    let mut merged = Node::map(Map::new());
    // An upper bound, so that the whole tree is weighed only when it may be too heavy.
    let mut weight = 0;
    job.findings.is_blank = true;
    text::for_each(inputs, |_, text| {
        for document in read(text)?.into_iter().filter(|it| !it.is_blank()) {
            let added = document.weight();
            job.spend(added)?;
            weight += added;
            let is_first = std::mem::take(&mut job.findings.is_blank);
            if is_first || merged.is_empty_list() {
                merged = document;
            } else if merged.has_shape_of(&document) {
                merged.merge(document, arrays)?;
            } else if !document.is_empty_list() {
                return Err(Error::conflict(OTHER_SHAPE));
            }
        }
        if weight > LIMIT {
            job.spend(weight)?;
            merged.remove_repeats(arrays, &names)?;
            weight = merged.weight();
        }
        if weight > LIMIT {
            return Err(Error::without_line(Problem::TooManyValues));
        }
        Ok(())
    })?;
    let last = inputs.len().saturating_sub(1);
    (merged.remove_repeats(arrays, &names)).map_err(|error| error.in_input(last))?;
    Ok(merged)
}
