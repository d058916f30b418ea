//! Builds one Secret from the others of its group.
//!
//! ```text
//! merge        bytes in, bytes out, by format; knows no Kubernetes
//! rules        annotations, consent and ownership of keys; pure
//! threads      where work on users' input runs
//! api          reads and patches Secrets and ConfigMaps
//! controller   watches metadata, and keeps every primary as the rules want it
//! commands     `explain` and `preview`, on the same rules
//! ```

mod api;
mod cli;
mod commands;
mod controller;
#[cfg(test)]
mod fuzzing;
pub mod merge;
mod rules;
mod threads;

#[doc(hidden)]
pub use cli::main;
