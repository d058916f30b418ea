//! Runs Apache Doris clusters on Kubernetes. The library serves the binary and its tests, and is
//! not a stable interface.
//!
//! Each queue has a folder with its own steps. Each module imports only those above it:
//!
//! | Module | Job |
//! |---|---|
//! | `api`, `names` | The types of the clusters' resources, and the names and labels of their objects |
//! | `doris` | The SQL client, and what Doris says |
//! | `problem`, `leader`, `request_queue` | What the queues share |
//! | `backup` | Backups, restores and schedules |
//! | `passwords` | The passwords of Doris's administrators |
//! | `pod_monitor` | PodMonitors |
//! | `cluster` | Clusters of both kinds. Its pass hands work to the three queues above |
//! | `controller`, `commands`, `crds` | The controller, and the subcommands that change nothing |
//! | `cli` | The command line |

pub mod api;
mod backup;
pub mod cli;
mod cluster;
pub mod commands;
pub mod controller;
pub mod crds;
pub mod doris;
mod leader;
mod names;
mod passwords;
mod pod_monitor;
mod problem;
mod request_queue;
