//! Why FE could not be asked, or did not do as it was told.

use super::Address;
use crate::reason::Reason;

/// No variant holds a credential.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    #[error("cannot reach FE at {address}: {cause}")]
    Unreachable { address: Address, cause: String },
    #[error("FE at {0} did not answer in time")]
    TimedOut(Address),
    #[error("FE at {0} refuses the login: check the user and the password")]
    LoginRefused(Address),
    #[error("FE has no master: a majority of its followers must be up to elect one")]
    NoMaster,
    #[error(
        "FE's master cannot save changes, because only {alive} of the {followers} followers are \
         alive. Start the others"
    )]
    NoMajority { alive: usize, followers: usize },
    #[error("no address was given for the {0} port of FE's master")]
    NoAddress(&'static str),
    #[error("Doris refuses {statement}: {cause}")]
    Refused { statement: String, cause: String },
    #[error("cannot use the reply to {statement}: {cause}")]
    Unreadable { statement: String, cause: String },
}

impl Error {
    /// Whether FE answered. If not, a change may or may not have been made.
    pub fn is_answer(&self) -> bool {
        matches!(self, Self::Refused { .. } | Self::Unreadable { .. })
    }

    /// Whether the user lacks a privilege. FE has no error code for that.
    pub fn is_denied(&self) -> bool {
        matches!(self, Self::Refused { cause, .. } if cause.contains("denied"))
    }

    /// Whether the database or table was dropped, as may happen between two statements.
    pub fn is_gone(&self) -> bool {
        let wordings = ["unknown table", "unknown database", "does not exist"];
        matches!(self, Self::Refused { cause, .. } if wordings.iter().any(|it| cause.to_lowercase().contains(it)))
    }

    /// Whether a disaggregated cluster will take the statement once its members have settled.
    pub fn is_too_early(&self) -> bool {
        let wordings = ["not in safe time", "does not have a cloudUniqueId"];
        matches!(self, Self::Refused { cause, .. } if wordings.iter().any(|it| cause.contains(it)))
    }

    /// The reason for a condition or an event.
    pub fn reason(&self) -> Reason {
        match self {
            Self::Unreachable { .. } | Self::TimedOut(_) | Self::NoAddress(_) => {
                Reason::FeUnreachable
            }
            Self::LoginRefused(_) => Reason::LoginRefused,
            Self::NoMaster | Self::NoMajority { .. } => Reason::NoMaster,
            Self::Refused { .. } => Reason::DorisRefused,
            Self::Unreadable { .. } => Reason::UnreadableReply,
        }
    }

    pub(super) fn unreadable(statement: &str, cause: impl Into<String>) -> Self {
        let (statement, cause) = (statement.to_owned(), cause.into());
        Self::Unreadable { statement, cause }
    }

    /// What FE's error `cause` for `statement` means.
    pub(super) fn of_reply(statement: &str, cause: String) -> Self {
        // How an FE says that it could not pass a statement on to the master.
        let wordings = [
            "forward to master",
            "forwarded to master",
            "failed to get master",
            "master is not ready",
        ];
        let lower = cause.to_lowercase();
        if wordings.iter().any(|words| lower.contains(words)) {
            return Self::NoMaster;
        }
        let statement = statement.to_owned();
        Self::Refused { statement, cause }
    }
}
