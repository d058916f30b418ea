//! YAML.
//!
//! Readers disagree on what `no`, `0755` and `1e3` are, so scalars are never resolved: a plain one
//! stays plain and a quoted one stays quoted, and each reader finds what it found in the source.

mod dotted;
mod read;
mod scalar;
mod syntax;
mod write;

pub(super) use read::read;
use write::write;

use super::job::Job;
use super::text::{self, Output};
use super::{Documents, Error, fold};

pub(super) fn merge(job: &mut Job, inputs: &[&[u8]]) -> Result<String, Error> {
    let stay_apart = match job.options.documents {
        Some(chosen) => chosen == Documents::Keep,
        None => inputs.iter().any(|input| has_several_documents(input)),
    };
    if !stay_apart {
        let mut paths = dotted::Paths::default();
        let read = |text: &str| {
            let documents = read(text)?;
            if inputs.len() > 1 {
                paths.add(&documents)?;
            }
            Ok(documents)
        };
        return write(&fold::merge(job, job.options.arrays, inputs, read)?);
    }
    let mut out = Output::default();
    text::for_each(inputs, |_, text| {
        for document in read(text)?.iter().filter(|document| !document.is_blank()) {
            let mark = if out.is_empty() { "" } else { "---\n" };
            out.push_all(&[mark, &write(document)?])?;
        }
        Ok(())
    })?;
    if out.is_empty() {
        job.findings.is_blank = true;
        out.push("{}\n")?;
    }
    Ok(out.finish())
}

fn has_several_documents(input: &[u8]) -> bool {
    let may_have = |text: &str| text.contains("\n---") || text.contains("\n...");
    let text = text::decode(input).ok().filter(|text| may_have(text));
    let documents = text.and_then(|text| read(&text).ok()).unwrap_or_default();
    documents.iter().filter(|it| !it.is_blank()).count() > 1
}
