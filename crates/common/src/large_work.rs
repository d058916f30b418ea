//! Work on large input takes turns, so that its memory does not add up. It runs off the runtime's one
//! thread, which holds the Lease.

use std::sync::LazyLock;

use tokio::runtime::{Builder, Handle, Runtime};
use tokio::sync::{Semaphore, SemaphorePermit};
use tokio::task::JoinError;

use crate::retry::Failure;

/// One kind of large work. Keep it in a `static`.
pub struct LargeWork {
    /// Work waits here, not in the thread's queue, so that it is dropped with a pass that ends.
    turns: Semaphore,
    /// glibc keeps freed memory for each thread, so the work always gets the same one.
    thread: LazyLock<Option<Runtime>>,
}

/// While a turn is held, no other work of the same kind begins.
pub struct Turn {
    _permit: Option<SemaphorePermit<'static>>,
}

impl LargeWork {
    #[expect(clippy::new_without_default, reason = "a static needs a const fn")]
    pub const fn new() -> Self {
        Self {
            turns: Semaphore::const_new(1),
            thread: LazyLock::new(|| {
                Builder::new_current_thread()
                    .max_blocking_threads(1)
                    .build()
                    .ok()
            }),
        }
    }

    pub async fn turn(&'static self) -> Turn {
        Turn {
            _permit: self.turns.acquire().await.ok(),
        }
    }

    /// Waits for a turn, and does `work` in it.
    pub async fn run<T: Send + 'static>(
        &'static self,
        work: impl FnOnce() -> T + Send + 'static,
    ) -> Result<T, Failure> {
        let turn = self.turn().await;
        self.run_in_turn(move || {
            let _turn = turn;
            work()
        })
        .await
    }

    /// Runs work for a caller that has taken its [`Self::turn`].
    pub async fn run_in_turn<T: Send + 'static>(
        &self,
        work: impl FnOnce() -> T + Send + 'static,
    ) -> Result<T, Failure> {
        let thread = self
            .thread
            .as_ref()
            .map_or_else(Handle::current, |it| it.handle().clone());
        thread.spawn_blocking(work).await.map_err(panicked)
    }
}

/// Runs work that is too long for the runtime's thread, and too small to wait for a turn.
pub async fn run_small<T: Send + 'static>(
    work: impl FnOnce() -> T + Send + 'static,
) -> Result<T, Failure> {
    tokio::task::spawn_blocking(work).await.map_err(panicked)
}

fn panicked(_: JoinError) -> Failure {
    Failure::retry("Panicked", "the controller has a bug: it panicked")
}
