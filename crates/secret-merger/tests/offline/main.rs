//! The merge library and the commands that need no cluster.

#![allow(clippy::unwrap_used, reason = "a test's helpers fail by panicking")]

mod certificates;
mod formats;
mod line_formats;
mod lists;
mod overrides;
mod pin;
mod preview;
mod properties;
mod reference;

use secret_merger::merge::{Arrays, Error, Format, Options, merge};

fn try_merge(format: Format, arrays: Arrays, inputs: &[impl AsRef<[u8]>]) -> Result<String, Error> {
    let mut options = Options::default();
    options.arrays = arrays;
    let inputs: Vec<&[u8]> = inputs.iter().map(AsRef::as_ref).collect();
    merge(format, &options, &inputs).map(|bytes| String::from_utf8(bytes).unwrap())
}

#[track_caller]
fn merged(format: Format, inputs: &[impl AsRef<[u8]>]) -> String {
    try_merge(format, Arrays::Replace, inputs).unwrap()
}
