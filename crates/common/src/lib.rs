//! What the controllers share. A library, not a framework: each controller owns its `main`, its
//! watches and its decisions, and calls these modules for the parts that must behave alike.
//!
//! ```text
//! watch ──changes──▶ retry::Queue ──key──▶ the controller's reconcile ──▶ status, events
//!                          ▲                          │
//!                          └── Outcome or Failure ────┘
//! ```

mod decode;
mod delays;
mod delete;
pub mod events;
mod key;
pub mod large_work;
pub mod manifest;
pub mod metrics;
pub mod process;
pub mod properties;
pub mod quantity;
pub mod retry;
pub mod status;
mod text;
pub mod timetable;
pub mod watch;

pub use decode::{NotText, decode, decode_as};
pub use delete::delete;
pub use key::Key;
pub use text::{describe, printable, truncate};

use std::sync::{Mutex, MutexGuard, PoisonError};

/// Locks `mutex` even if a panicking reconcile held it, so that one panic does not spread.
pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
