//! `cargo xtask image`: its archives, a registry on loopback, and each image doing its job.

mod archive;
mod jobs;
mod pod;
mod registry;
mod release;
mod spark;
mod support;
