//! What the controller's flags allow.

use super::consent::Consent;
use super::object::{Head, Kind};

pub struct Policy {
    pub consent: Consent,
    /// The kinds that can be sources and primaries.
    pub kinds: &'static [Kind],
    /// The namespaces whose primaries may have copies.
    pub copy_from: Vec<String>,
}

impl Policy {
    pub fn may_copy(&self, primary: &Head) -> bool {
        self.copy_from.iter().any(|it| it == primary.id.namespace())
    }
}
