//! Retry queues: what runs next, and when a failure is tried again.

mod backoff;
mod cut_off;
mod failure;
mod lanes;
mod queue;
mod schedule;

pub(crate) use self::backoff::Backoff;
pub use failure::{Failure, Next, Outcome};
pub use queue::{Limits, Queue};
