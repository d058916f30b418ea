//! Runs Apache Doris clusters on Kubernetes. The library serves the binary and its tests, and is
//! not a stable interface.
//!
//! ```text
//! crd + conf ─▶ render ─▶ decide ─▶ controller: writes ─▶ ops: scales and restarts ─▶ status
//!                           ▲                              │
//!                          live                           doris
//! ```

pub mod commands;
mod conf;
pub mod controller;
pub mod crd;
mod decide;
mod disaggregated;
pub mod doris;
mod live;
mod login;
mod names;
mod ops;
mod problem;
mod render;
mod status;
