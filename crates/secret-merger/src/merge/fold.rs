//! Merges the documents of several inputs into one tree.

use super::budget::LIMIT;
use super::job::{Job, Remark};
use super::tree::{Map, Node, Scalar};
use super::{Arrays, Error, Problem, text};

/// Merges every document of every input. With none, the result is an empty map.
pub(super) fn merge<Documents: IntoIterator<Item = Node>>(
    job: &mut Job,
    arrays: Arrays,
    inputs: &[&[u8]],
    read: impl Fn(&str) -> Result<Documents, Error>,
) -> Result<Node, Error> {
    let names = match job.options.array_keys.as_slice() {
        [] => vec![Scalar::string("", "name")],
        names => names.iter().map(|name| Scalar::string("", name)).collect(),
    };
    let mut merged = Node::map(Map::new());
    // An upper bound, so that the whole tree is weighed only when it may be too heavy.
    let mut weight = 0;
    job.findings.is_blank = true;
    text::for_each(inputs, |input, text| {
        let documents = read(text)?
            .into_iter()
            .filter(|document| !document.is_blank());
        for (place, document) in documents.enumerate() {
            if place > 0 && job.options.documents.is_none() {
                job.remark(input, Remark::DocumentsFlattened);
            }
            let added = document.weight();
            job.spend(added)?;
            weight += added;
            let is_first = std::mem::take(&mut job.findings.is_blank);
            let other_shape = !is_first && !merged.has_shape_of(&document);
            if other_shape && document.is_empty_list() {
                continue;
            }
            if merged.merge(document, arrays) || other_shape {
                job.remark(input, Remark::ShapeChanged);
            }
        }
        if weight > LIMIT {
            job.spend(weight)?;
            if merged.remove_repeats(arrays, &names) {
                job.remark(input, Remark::ShapeChanged);
            }
            weight = merged.weight();
        }
        if weight > LIMIT {
            return Err(Error::without_line(Problem::TooManyValues));
        }
        Ok(())
    })?;
    if merged.remove_repeats(arrays, &names) {
        job.remark(inputs.len(), Remark::ShapeChanged);
    }
    Ok(merged)
}
