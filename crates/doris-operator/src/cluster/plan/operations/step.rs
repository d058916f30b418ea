//! The steps of an operation.

use crate::cluster::observe::OperationRecord;
use crate::doris::Change;

#[derive(Clone, Debug, PartialEq)]
pub enum Step {
    /// Stores how far an operation has come, on the group's StatefulSet.
    Remember(OperationRecord),
    Scale(u32),
    /// Deletes a pod, which its StatefulSet makes again.
    Restart {
        ordinal: u32,
        uid: String,
    },
    DeleteClaim {
        name: String,
        uid: String,
    },
    Sql(Change),
    /// Asks FE's master to hand over to the follower with this `Name`.
    HandOver {
        successor: String,
    },
}
