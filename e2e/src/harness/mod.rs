//! A control plane, the controllers as processes, and a synchronous client that speaks JSON.
//! Whatever goes wrong panics, and whatever was started is stopped, however the program ends.
//!
//! ```text
//! let cluster = Cluster::shared();
//! let ns = cluster.namespace("merge");
//! let merger = cluster.controller("secret-merger").watching(&ns).start();
//! ns.apply(json!({"apiVersion": "v1", "kind": "Secret", "metadata": {"name": "all"}, …}));
//! ns.wait("Secret", "all", "the merge", |secret| secret["data"]["key"] == "YWI=");
//! merger.assert_at_rest();
//! ```

mod api;
mod audit;
pub mod bench;
mod cluster;
mod control_plane;
mod controller;
mod discovery;
mod http;
mod listener;
mod nodes;
mod object;
mod prometheus;
mod reaper;
mod server;
mod wait;
mod watch;

use std::sync::{Mutex, MutexGuard, PoisonError};

pub use self::api::{Api, ApiError};
pub use self::audit::Request;
pub use self::bench::BenchOptions;
pub use self::cluster::{Cluster, Namespace, values_file};
pub use self::controller::{Controller, Launch};
pub use self::http::http_get;
pub use self::listener::Listener;
pub use self::nodes::{Fate, Nodes};
pub use self::object::text;
pub use self::object::{condition, each, name_of, parse_yaml, read_yaml};
pub use self::prometheus::Prometheus;
pub use self::reaper::scratch;
pub use self::server::{Server, Signal, free_address};
pub use self::wait::{PATIENCE, holds_for, wait_for, wait_until, wait_within};
pub use self::watch::{Change, Watch};

/// Locks `mutex` even if another test failed while it held it.
pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
