//! Runs Apache Doris clusters on Kubernetes. The library serves the binary and its tests, and is
//! not a stable interface.
//!
//! A pass over a cluster has four steps. `reconcile/cluster.rs` shows them on one screen.
//!
//! ```text
//! observe ─▶ plan ─▶ apply ─▶ report
//! ```
//!
//! Each module imports only those above it:
//!
//! | Module | Job |
//! |---|---|
//! | `api` | The custom resources' types |
//! | `doris` | The SQL client, and what Doris says |
//! | `model` | A cluster as a list of groups of pods, whichever resource describes it |
//! | `bucket` | Deletes snapshots in S3 |
//! | `observe` | Kubernetes objects and Doris's members, as one summary |
//! | `conf` | Doris's conf files |
//! | `plan` | Pure: the next writes and steps |
//! | `report` | Health, conditions, events and metrics |
//! | `kinds` | Each resource to the model, its pod templates, and its status back |
//! | `apply` | The only writer |
//! | `reconcile`, `commands` | The controller, and the subcommands that change nothing |
//! | `cli` | The command line |

pub mod api;
mod apply;
mod bucket;
pub mod cli;
pub mod commands;
mod conf;
pub mod doris;
mod kinds;
mod model;
mod observe;
mod plan;
pub mod reconcile;
mod report;
