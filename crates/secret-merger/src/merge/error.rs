//! Why a merge failed. An error can hold numbers and fixed words only, so it cannot quote a secret.

/// A failed merge.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{}{problem}", line.map(|line| format!("line {line}: ")).unwrap_or_default())]
#[non_exhaustive]
pub struct Error {
    /// The index of the input at fault, if a single one is.
    pub input: Option<usize>,
    /// The line in that input, from 1.
    pub line: Option<usize>,
    /// What is wrong.
    pub problem: Problem,
}

/// What is wrong with an input or the result.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Problem {
    /// The input is not of its format.
    #[error("{0}")]
    Malformed(&'static str),
    /// The input would make something of an earlier one go in silence.
    #[error("{0}")]
    Conflict(&'static str),
    /// The same for a list of mappings, for which [`Arrays`](super::Arrays) must be chosen.
    #[error("it would replace a list of mappings from an earlier source")]
    ListReplaced,
    /// Collections nest past [`MAX_DEPTH`](super::MAX_DEPTH), or past the parser's own limit.
    #[error("the nesting is too deep")]
    TooDeep,
    /// YAML aliases stand for more than [`MAX_BYTES`](super::MAX_BYTES).
    #[error("aliases expand past the size limit of 1 MiB")]
    AliasesTooLarge,
    /// The document has so many tiny values that holding it would take too much memory.
    #[error("there are too many values to hold in memory")]
    TooManyValues,
    /// The result has more than [`MAX_BYTES`](super::MAX_BYTES).
    #[error("the result is too large: it passes the size limit of 1 MiB")]
    TooLarge,
    /// YAML `%TAG` prefixes stand for more than [`MAX_BYTES`](super::MAX_BYTES).
    #[error("%TAG prefixes expand past the size limit of 1 MiB")]
    TagsTooLarge,
    /// The inputs together, with their aliases expanded, are too much to read.
    #[error("the sources together are too much work to merge")]
    TooMuchWork,
}

impl Problem {
    pub(super) const KEY_TWICE: Self =
        Self::Malformed("a key comes twice in one mapping; join the two");
}

impl Error {
    pub(super) const TOO_LARGE: Self = Self {
        input: None,
        line: None,
        problem: Problem::TooLarge,
    };

    pub(super) fn at(line: usize, problem: Problem) -> Self {
        Self {
            input: None,
            line: Some(line),
            problem,
        }
    }

    pub(super) fn without_line(problem: Problem) -> Self {
        Self {
            input: None,
            line: None,
            problem,
        }
    }

    pub(super) fn malformed(line: usize, why: &'static str) -> Self {
        Self::at(line, Problem::Malformed(why))
    }

    pub(super) fn conflict(why: &'static str) -> Self {
        Self::without_line(Problem::Conflict(why))
    }

    /// Blames an input, unless the problem is one of all inputs together.
    pub(super) fn in_input(self, index: usize) -> Self {
        let is_shared = matches!(self.problem, Problem::TooLarge | Problem::TooMuchWork);
        Self {
            input: (!is_shared).then_some(index),
            ..self
        }
    }
}
