//! The commands that show what the controller would do.

mod describe;
pub mod explain;
mod manifest;
mod outlook;
pub mod preview;
mod search;
