//! What is wrong with a cluster.

use common::retry::Failure;

use crate::doris::Error;
use crate::reason::Reason;

/// One finding, for a condition and an event.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Problem {
    pub reason: Reason,
    /// Starts with the field at fault.
    pub message: String,
    /// The group is left as it is until this is mended. Otherwise it is only a warning.
    pub blocks: bool,
}

impl Problem {
    pub fn warning(reason: Reason, message: String) -> Self {
        Self {
            reason,
            message,
            blocks: false,
        }
    }
}

/// Findings in the order found, each once.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Problems(Vec<Problem>);

impl Problems {
    pub fn block(&mut self, reason: Reason, message: String) {
        self.add(Problem {
            reason,
            message,
            blocks: true,
        });
    }

    pub fn warn(&mut self, reason: Reason, message: String) {
        self.add(Problem::warning(reason, message));
    }

    /// Reports a fault that must not freeze a group that already runs with it.
    pub fn block_if_new(&mut self, exists: bool, reason: Reason, message: String) {
        match exists {
            true => self.warn(reason, message),
            false => self.block(reason, message),
        }
    }

    pub fn add(&mut self, problem: Problem) {
        if !self.0.contains(&problem) {
            self.0.push(problem);
        }
    }

    pub fn extend(&mut self, others: impl IntoIterator<Item = Problem>) {
        others.into_iter().for_each(|problem| self.add(problem));
    }

    pub fn iter(&self) -> impl Iterator<Item = &Problem> {
        self.0.iter()
    }

    pub fn blocking(&self) -> impl Iterator<Item = &Problem> {
        self.iter().filter(|problem| problem.blocks)
    }

    pub fn warnings(&self) -> impl Iterator<Item = &Problem> {
        self.iter().filter(|problem| !problem.blocks)
    }

    pub fn blocks(&self) -> bool {
        self.blocking().next().is_some()
    }
}

impl IntoIterator for Problems {
    type Item = Problem;
    type IntoIter = std::vec::IntoIter<Problem>;

    fn into_iter(self) -> Self::IntoIter {
        self.0.into_iter()
    }
}

/// A reason and a message, for a condition or an event.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Cause {
    pub reason: Reason,
    pub message: String,
}

impl Cause {
    pub fn new(reason: Reason, message: impl Into<String>) -> Self {
        Self {
            reason,
            message: message.into(),
        }
    }
}

impl From<&Error> for Cause {
    fn from(error: &Error) -> Self {
        Self::new(error.reason(), common::truncate(&error.to_string(), 1024))
    }
}

impl From<Error> for Cause {
    fn from(error: Error) -> Self {
        Self::from(&error)
    }
}

impl From<Failure> for Cause {
    fn from(failure: Failure) -> Self {
        Self::new(Reason::of(&failure), failure.message)
    }
}
