//! Where work on users' input runs: never on the runtime's one thread, which holds the lease.
//!
//! glibc keeps freed memory for each thread. So work that allocates much always runs on the same
//! thread, or that memory would add up.

use std::sync::LazyLock;

use common::retry::Failure;
use tokio::runtime::{Builder, Handle, Runtime};
use tokio::sync::Semaphore;
use tokio::task::JoinError;

pub static LARGE_MERGES: Thread = Thread::new();
pub static LONG_REPLIES: Thread = Thread::new();

/// One thread, which starts when it is first needed.
pub struct Thread {
    runtime: LazyLock<Option<Runtime>>,
    /// Work waits here, not in the thread's queue, so that it is dropped with a pass that ends.
    place: Semaphore,
}

impl Thread {
    const fn new() -> Self {
        Self {
            runtime: LazyLock::new(|| {
                let mut builder = Builder::new_current_thread();
                builder.max_blocking_threads(1).build().ok()
            }),
            place: Semaphore::const_new(1),
        }
    }

    pub async fn run<T: Send + 'static>(
        &'static self,
        work: impl FnOnce() -> T + Send + 'static,
    ) -> Result<T, JoinError> {
        let place = self.place.acquire().await;
        let handle = match &*self.runtime {
            Some(runtime) => runtime.handle().clone(),
            None => Handle::current(),
        };
        let running = handle.spawn_blocking(move || {
            let _place = place;
            work()
        });
        running.await
    }
}

pub async fn run_small<T: Send + 'static>(
    work: impl FnOnce() -> T + Send + 'static,
) -> Result<T, Failure> {
    tokio::task::spawn_blocking(work).await.map_err(panicked)
}

pub fn panicked(_: JoinError) -> Failure {
    Failure::retry("Panicked", "the controller has a bug: a merge panicked")
}
