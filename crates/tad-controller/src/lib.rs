//! Finds throughput anomalies in the network flows that ClickHouse holds.
//!
//! ```text
//! controller, schedule ─▶ engine ─▶ detect     the detectors; no I/O
//!      │                   ▲  └───▶ store      ClickHouse
//!      └─▶ spark ··▶ worker┘
//! cli ─▶ api, plan, store, detect, report
//! ```

mod api;
pub mod cli;
pub mod controller;
pub mod detect;
mod engine;
mod plan;
mod report;
mod schedule;
mod spark;
mod store;

pub use api::crds;
pub use engine::worker;
