//! The commands that show what the controller would do.

mod copies;
mod describe;
pub mod explain;
mod manifest;
mod outlook;
pub mod pin;
pub mod preview;
mod search;
