//! Lists with one entry on each line, such as `authorized_keys`.

use std::collections::HashSet;

use super::Error;
use super::text::{self, Output};

pub(super) fn merge(inputs: &[&[u8]]) -> Result<String, Error> {
    let mut out = Output::default();
    let mut seen = HashSet::<Box<str>>::new();
    text::for_each(inputs, |_, text| {
        for (_, line) in text::lines(text) {
            if !line.trim().is_empty() && seen.insert(line.into()) {
                out.push_all(&[line, "\n"])?;
            }
        }
        Ok(())
    })?;
    Ok(out.finish())
}
