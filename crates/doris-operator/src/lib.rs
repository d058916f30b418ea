//! Runs Apache Doris clusters on Kubernetes. The library serves the binary and its tests, and is
//! not a stable interface.
//!
//! Each queue has a folder with its own steps. Each module imports only those above it:
//!
//! | Module | Job |
//! |---|---|
//! | `api`, `names`, `reason` | The types of the clusters' resources, the names of their objects, and the reasons in their status |
//! | `doris` | The SQL client, and what Doris says |
//! | `problem`, `leader`, `request_queue`, `own_secret`, `finalizer` | What the queues share |
//! | `passwords` | The passwords of Doris's administrators |
//! | `backup` | Backups, restores and schedules |
//! | `users` | DorisUsers |
//! | `pod_monitor` | PodMonitors |
//! | `cluster` | Clusters of both kinds. Its pass hands work to the four queues above |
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
mod finalizer;
mod leader;
mod names;
mod own_secret;
mod passwords;
mod pod_monitor;
mod problem;
mod reason;
mod request_queue;
mod users;
