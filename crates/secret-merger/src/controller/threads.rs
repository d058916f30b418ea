//! Where work on users' input runs: never on the runtime's one thread, which holds the lease.

use common::retry::Failure;
use tokio::runtime::{Builder, Handle, Runtime};

/// The one thread for large merges. The allocator keeps freed memory for each thread, so large
/// merges on ever other threads would add up.
pub struct LargeThread(Option<Runtime>);

impl LargeThread {
    pub fn new() -> std::io::Result<Self> {
        let runtime = Builder::new_current_thread()
            .max_blocking_threads(1)
            .build()?;
        Ok(Self(Some(runtime)))
    }

    pub async fn run<T: Send + 'static>(
        &self,
        work: impl FnOnce() -> T + Send + 'static,
    ) -> Result<T, Failure> {
        let handle = self
            .0
            .as_ref()
            .map_or_else(Handle::current, |runtime| runtime.handle().clone());
        handle.spawn_blocking(work).await.map_err(panicked)
    }
}

impl Drop for LargeThread {
    fn drop(&mut self) {
        // A plain drop would block, which tokio forbids inside another runtime.
        self.0
            .take()
            .into_iter()
            .for_each(Runtime::shutdown_background);
    }
}

pub async fn run_small<T: Send + 'static>(
    work: impl FnOnce() -> T + Send + 'static,
) -> Result<T, Failure> {
    tokio::task::spawn_blocking(work).await.map_err(panicked)
}

fn panicked(_: tokio::task::JoinError) -> Failure {
    Failure::retry("Panicked", "the controller has a bug: a merge panicked")
}
