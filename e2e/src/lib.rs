//! Runs the controllers' real binaries against real servers on loopback.
//!
//! [`harness`] starts the servers and the controllers. Each controller has a module of fixtures
//! and stand-ins that its tests, its part of the demo and its benchmark share.

pub mod backup;
pub mod chaos;
pub mod detectors;
pub mod doris;
pub mod fe;
pub mod handover;
pub mod harness;
pub mod images;
pub mod manual;
pub mod merger;
mod stress;
pub mod tad;
pub mod tools;

use std::sync::{Arc, LazyLock};

use rustls::crypto::CryptoProvider;
use tokio::runtime::{Builder, Runtime};
pub use xtask::{CONTROLLERS, chart, root};

/// The runtime behind the synchronous harness. Stand-ins spawn their tasks on it.
pub fn runtime() -> &'static Runtime {
    static RUNTIME: LazyLock<Runtime> = LazyLock::new(|| {
        let _ = CryptoProvider::clone(&crypto()).install_default();
        let mut builder = Builder::new_multi_thread();
        builder.worker_threads(2).enable_all().build().unwrap()
    });
    &RUNTIME
}

/// The TLS provider, for a stand-in's own clients and servers.
#[allow(deprecated, reason = "ring is the one provider that we build")]
pub fn crypto() -> Arc<CryptoProvider> {
    Arc::new(rustls::crypto::ring::default_provider())
}
