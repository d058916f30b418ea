//! The way to ClickHouse: its address, its login, and how queries and their answers are written.

pub(super) mod args;
pub(super) mod error;
pub(super) mod reply;
pub(super) mod sql;
pub(super) mod tls;
pub(super) mod wire;
