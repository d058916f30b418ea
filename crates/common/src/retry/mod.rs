//! Retry queues: what runs next, and when a failure is tried again.

mod cut_off;
mod failure;
mod lanes;
mod queue;
mod schedule;

pub use failure::{Failure, Next, Outcome};
pub use queue::{Limits, Queue};
