//! The subcommands that change nothing.

pub mod check_fe;
pub mod plan;
pub mod render;
