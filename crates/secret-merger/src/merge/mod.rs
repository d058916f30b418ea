//! Merges byte strings of one format into one. Nothing here knows Kubernetes.
//!
//! ```
//! use secret_merger::merge::{Format, Options, merge};
//!
//! let inputs: [&[u8]; 2] = [br#"{"db":{"host":"a","port":1}}"#, br#"{"db":{"host":"b"}}"#];
//! let merged = merge(Format::Json, &Options::default(), &inputs)?;
//! assert_eq!(merged, br#"{"db":{"host":"b","port":1}}"#);
//! # Ok::<(), secret_merger::merge::Error>(())
//! ```

mod budget;
mod docker;
mod env;
mod error;
mod fold;
mod format;
mod ini;
mod job;
mod json;
mod lines;
mod pem;
mod properties;
mod text;
mod toml;
mod tree;
mod yaml;

pub(crate) use budget::Work;
pub(crate) use docker::holds_logins;
pub use error::{Error, Problem};
pub use format::{Arrays, Documents, Format, Options};
use job::Job;
pub(crate) use job::{Findings, Remark};
pub(crate) use pem::{Certificate, certificates};
use tree::Node;

/// The most bytes that a result may have, which is also the most that a Secret holds.
pub const MAX_BYTES: usize = 1 << 20;

/// The deepest that collections may nest.
pub const MAX_DEPTH: usize = 128;

/// Merges `inputs` in order, so that later ones win. No input at all gives the format's empty
/// document.
pub fn merge(format: Format, options: &Options, inputs: &[&[u8]]) -> Result<Vec<u8>, Error> {
    merge_within(&mut Work::large(), format, options, inputs).map(|(merged, _)| merged)
}

/// Merges as [`merge`] does, with a limit that several merges share. It also says what it has noticed.
pub(crate) fn merge_within(
    work: &mut Work,
    format: Format,
    options: &Options,
    inputs: &[&[u8]],
) -> Result<(Vec<u8>, Findings), Error> {
    let findings = Findings::default();
    let mut job = Job {
        options,
        work,
        findings,
    };
    let bytes: usize = inputs.iter().map(|input| input.len()).sum();
    job.spend(match format {
        Format::Text | Format::Replace | Format::Pem | Format::Certificates => bytes / 16,
        _ => bytes,
    })?;
    let merged = merge_job(&mut job, format, inputs)?;
    Ok((merged, job.findings))
}

fn merge_job(job: &mut Job, format: Format, inputs: &[&[u8]]) -> Result<Vec<u8>, Error> {
    let options = job.options;
    let merged = match format {
        Format::Text => return text::concatenate(inputs, options.separator.as_bytes()),
        Format::Replace => return text::concatenate(inputs.last().copied().as_slice(), b""),
        Format::Json => json::write(&fold::merge(job, options.arrays, inputs, json::read)?),
        Format::Yaml => yaml::merge(job, inputs),
        Format::Toml => toml::write(&fold::merge(job, options.arrays, inputs, toml::read)?),
        Format::Env => env::merge(inputs),
        Format::Properties => properties::merge(options, inputs),
        Format::Ini => ini::merge(inputs),
        Format::Lines => lines::merge(job, inputs),
        Format::Pem => pem::merge(job, inputs),
        Format::Certificates => pem::merge_certificates(job, inputs),
        Format::DockerConfigJson => docker::merge(job, inputs),
        Format::DockerCfg => docker::merge_legacy(job, inputs),
    };
    merged.map(String::into_bytes)
}

/// What is left of `value` when all is taken out of it. A list stays a list.
pub(crate) fn emptied(work: &mut Work, format: Format, value: &[u8]) -> Vec<u8> {
    let mut is_list = || {
        matches!(
            documents(work, format, value).as_deref(),
            Some([Node::List(_)])
        )
    };
    match format {
        Format::Json if is_list() => b"[]".to_vec(),
        Format::Yaml if is_list() => b"[]\n".to_vec(),
        _ => merge(format, &Options::default(), &[]).unwrap_or_default(),
    }
}

/// Whether `value` is the empty document of some format.
pub(crate) fn is_empty(value: &[u8]) -> bool {
    let marks = value.iter().copied().filter(|b| !b.is_ascii_whitespace());
    let marks = Vec::from_iter(marks.take(16));
    matches!(
        &marks[..],
        b"" | b"{}" | b"[]" | b"null" | b"---" | br#"{"auths":{}}"#
    )
}

/// Whether `value` differs from the result `merged` only in layout, key order and needless quotes.
pub(crate) fn same_meaning(work: &mut Work, format: Format, value: &[u8], merged: &[u8]) -> bool {
    match format {
        Format::Yaml => documents(work, format, value)
            .is_some_and(|value| Some(value) == documents(work, format, merged)),
        Format::DockerConfigJson | Format::DockerCfg | Format::Certificates => {
            merge_within(work, format, &Options::default(), &[value])
                .is_ok_and(|(value, _)| value == merged)
        }
        _ => value == merged,
    }
}

/// The documents of a JSON or YAML value, if it parses.
fn documents(work: &mut Work, format: Format, value: &[u8]) -> Option<Vec<Node>> {
    work.spend(value.len()).ok()?;
    let text = text::decode(value).ok()?;
    match format {
        Format::Yaml => yaml::read(&text).ok(),
        _ => json::read(&text).ok().map(Vec::from_iter),
    }
}
