//! What we tell users. No message holds a value of a key, and none quotes the value of an
//! annotation: people paste secrets in odd places.

use super::object::Id;

/// A warning or a fault. It becomes an event.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{message}")]
pub struct Notice {
    pub reason: &'static str,
    pub message: String,
    /// The source that is the cause, and the words for its own event.
    pub for_source: Option<Box<(Id, String)>>,
    /// If values are each valid but do not go together: their key, and all of its sources.
    pub(super) clash: Option<Box<(String, Vec<Id>)>>,
}

/// Why a primary keeps its last good data.
pub type Fault = Notice;

impl Notice {
    pub fn new(reason: &'static str, message: impl Into<String>) -> Self {
        Self {
            reason,
            message: message.into(),
            for_source: None,
            clash: None,
        }
    }

    pub(super) fn annotation(message: String) -> Self {
        Self::new("InvalidAnnotation", message)
    }

    /// About an annotation of `source`.
    pub(super) fn of_source(reason: &'static str, source: &Id, what: String) -> Self {
        Self {
            reason,
            message: format!("source {source}: {what}"),
            for_source: Some(Box::new((source.clone(), what))),
            clash: None,
        }
    }

    /// About a value of `source`. `place` is like `key a.json, line 2`.
    pub(super) fn of_value(reason: &'static str, source: &Id, place: &str, what: &str) -> Self {
        Self {
            reason,
            message: format!("source {source}, {place}: {what}"),
            for_source: Some(Box::new((source.clone(), format!("{place}: {what}")))),
            clash: None,
        }
    }

    pub(super) fn source(&self) -> Option<&Id> {
        self.for_source.as_deref().map(|(source, _)| source)
    }

    /// Adds to the words for the source what its problem does to the primary.
    pub(super) fn with_effect(mut self, effect: &str) -> Self {
        if let Some((_, note)) = self.for_source.as_deref_mut() {
            note.extend([". ", effect]);
        }
        self
    }
}
