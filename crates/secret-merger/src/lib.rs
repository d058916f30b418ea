//! Builds one Secret from the others of its group.
//!
//! ```text
//! merge        bytes in, bytes out, by format; knows no Kubernetes
//! rules        annotations, consent and ownership of keys; pure
//! api          reads and writes Secrets and ConfigMaps
//! controller   watches metadata, and keeps every primary and copy as the rules want it
//! commands     `explain`, `preview` and `pin`, on the same rules
//! ```

mod api;
mod cli;
mod commands;
mod controller;
#[cfg(test)]
mod fuzzing;
pub mod merge;
mod rules;

#[doc(hidden)]
pub use cli::main;
