//! Java properties, as `java.util.Properties.load` reads them.
//!
//! Only keys are unescaped, to compare them. The winning entry keeps its spelling, so it means the
//! same to a reader that expects UTF-8 and to one that expects `\u` escapes.

use std::collections::HashMap;

use common::properties;
use indexmap::IndexMap;

use super::budget::{Budget, COLLECTION};
use super::text::{self, Output};
use super::{Arrays, Documents, Error, Options, Problem};

/// Spring Boot starts a new document at these lines. To other readers they are comments.
const DOCUMENT_MARKS: [&str; 2] = ["#---", "!---"];

/// Lines by their keys.
type Document = IndexMap<Vec<u16>, String>;

pub(super) fn merge(options: &Options, inputs: &[&[u8]]) -> Result<String, Error> {
    let mut documents = Vec::new();
    let mut budget = Budget::default();
    let mut has_several = false;
    text::for_each(inputs, |input, text| {
        let read = read(text, &mut budget)?;
        has_several |= read.len() > 1;
        documents.extend(read.into_iter().map(|document| (input, document)));
        Ok(())
    })?;
    if !options
        .documents
        .map_or(has_several, |chosen| chosen == Documents::Keep)
    {
        documents = vec![(0, flatten(documents, options.arrays)?)];
    }
    let mut out = Output::default();
    for (_, document) in documents {
        if !out.is_empty() {
            out.push("#---\n")?;
        }
        for line in document.values() {
            out.push_all(&[line, "\n"])?;
        }
    }
    Ok(out.finish())
}

/// One document from several, each with its input. As in Spring, a list such as `hosts[0]`,
/// `hosts[1]` comes whole from the last document that has it.
fn flatten(documents: Vec<(usize, Document)>, arrays: Arrays) -> Result<Document, Error> {
    let mut last = HashMap::new();
    for (place, (_, document)) in documents.iter().enumerate() {
        last.extend(document.keys().map(|key| (list_of(key).0, place)));
    }
    let mut flat = Document::new();
    for (place, (_, document)) in documents.iter().enumerate() {
        for (key, line) in document {
            let (list, is_field) = list_of(key);
            let (input, winner) = &documents[last[list]];
            if last[list] == place || winner.contains_key(key) {
                flat.insert(key.clone(), line.clone());
            } else if is_field && arrays != Arrays::Replace {
                return Err(Error::without_line(Problem::ListReplaced).in_input(*input));
            }
        }
    }
    Ok(flat)
}

/// The key up to its first index, and whether a field follows: `routes` and true for `routes[0].id`.
fn list_of(key: &[u16]) -> (&[u16], bool) {
    let is_index = |pair: &[u16]| pair[0] == u16::from(b'[') && (0x30..=0x39).contains(&pair[1]);
    match key.windows(2).position(is_index) {
        Some(start) => (&key[..start], key[start..].contains(&u16::from(b'.'))),
        None => (key, false),
    }
}

/// The documents of `text`, without the empty ones.
fn read(text: &str, budget: &mut Budget) -> Result<Vec<Document>, Error> {
    let (mut documents, mut document) = (Vec::new(), Document::new());
    let mut lines = text::lines(text);
    while let Some((number, line)) = lines.next() {
        if DOCUMENT_MARKS.contains(&line.trim_end()) && !document.is_empty() {
            documents.push(std::mem::take(&mut document));
        }
        let Some(entry) = properties::entry(line, lines.by_ref().map(|(_, next)| next)) else {
            continue;
        };
        let [key, _] = properties::key_and_value(&entry).ok_or(Error::malformed(
            number,
            "expected four hex digits after \\u; write a backslash as \\\\",
        ))?;
        budget
            .spend(COLLECTION)
            .map_err(|problem| Error::at(number, problem))?;
        document.insert(key, entry);
    }
    documents.extend((!document.is_empty()).then_some(document));
    Ok(documents)
}
