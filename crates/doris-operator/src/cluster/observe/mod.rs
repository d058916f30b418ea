//! What exists: Kubernetes objects cut down to what decisions need, and Doris's members.
//!
//! ```text
//! wire ─▶ stateful_set, pod, objects ─▶ caches (watches) or live (requests) ─▶ Snapshot
//! doris ─▶ survey ─▶ members (matched to pods)
//! ```

mod caches;
pub mod live;
mod members;
mod meta;
mod neighbours;
mod objects;
mod observation;
pub mod operation_record;
mod pod;
mod questions;
mod record;
mod references;
mod snapshot;
mod stateful_set;
mod survey;
mod wire;

pub use self::caches::{Caches, Fresh, Summary};
pub use self::members::{DorisState, Member};
pub use self::meta::{Meta, Ownership};
pub use self::neighbours::Neighbour;
pub use self::objects::{LiveAutoscaler, LiveBudget, LiveClaim, LiveService};
pub use self::observation::Observation;
pub use self::operation_record::{Drain, OperationRecord, Replaced, Rollout};
pub use self::pod::{LivePod, PodState};
#[cfg(test)]
pub use self::questions::Answers;
pub use self::questions::Questions;
pub use self::record::{ConfInUse, ServiceRecord, SetRecord};
pub use self::references::{ALLOWED_NAMESPACES, Files, Needs, References, SecretData, conf_files};
pub use self::snapshot::{GroupObjects, Snapshot};
pub use self::stateful_set::LiveSet;
pub use self::survey::Surveyor;
pub use self::wire::{JsonText, Wire};
