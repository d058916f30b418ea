//! What one merge carries along: its options, its limit, and what it has noticed.

use super::budget::Work;
use super::{Error, Options};

/// Something that merged, and that is right in some keys and wrong in others.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Remark {
    PrivateKey,
    ExpiredCertificateDropped,
    LoginReplaced,
}

/// What a merge has noticed, apart from its result.
#[derive(Default)]
pub(crate) struct Findings {
    /// What the merge has noticed, each with the index of its input.
    pub remarks: Vec<(usize, Remark)>,
    /// The Unix time at which the same inputs give another result, because a certificate expires.
    pub changes_at: Option<i64>,
    /// No input had more than comments, `null` or `{}`. Set for JSON and YAML.
    pub is_blank: bool,
}

pub(super) struct Job<'a> {
    pub options: &'a Options,
    pub work: &'a mut Work,
    pub findings: Findings,
}

impl Job<'_> {
    /// Notes `remark` once for each input.
    pub(super) fn remark(&mut self, input: usize, remark: Remark) {
        let remarks = &mut self.findings.remarks;
        let mut of_input = remarks.iter().rev().take_while(|(of, _)| *of == input);
        if !of_input.any(|(_, known)| *known == remark) {
            remarks.push((input, remark));
        }
    }

    pub(super) fn spend(&mut self, units: usize) -> Result<(), Error> {
        self.work.spend(units).map_err(Error::without_line)
    }
}
