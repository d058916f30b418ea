//! How much input a pass has taken on. A pass over a large cluster needs tens of MiB and much
//! time, so such passes take turns, and compute on another thread.

use std::time::Duration;

use common::large_work::LargeWork;
use common::retry::Failure;
use tokio_util::task::AbortOnDropHandle;

/// The bytes of a large cluster's spec and conf files. Most clusters have a few KiB.
const LARGE: usize = 32 << 10;

/// A pass that waits for a slow FE keeps the other large ones waiting for at most this long.
const LONGEST_TURN: Duration = Duration::from_secs(2);

static LARGE_PASSES: LargeWork = LargeWork::new();

#[derive(Default)]
pub struct Load {
    bytes: usize,
    /// The task that holds the turn. It ends with the pass.
    turn: Option<AbortOnDropHandle<()>>,
}

impl Load {
    /// Waits for a turn if these bytes make the pass a large one.
    pub async fn add(&mut self, bytes: usize) {
        self.bytes += bytes;
        if self.bytes > LARGE && self.turn.is_none() {
            let turn = LARGE_PASSES.turn().await;
            self.turn = Some(AbortOnDropHandle::new(tokio::spawn(async move {
                tokio::time::sleep(LONGEST_TURN).await;
                drop(turn);
            })));
        }
    }

    pub async fn run<T: Send + 'static>(
        &self,
        work: impl FnOnce() -> T + Send + 'static,
    ) -> Result<T, Failure> {
        if self.turn.is_none() {
            return Ok(work());
        }
        LARGE_PASSES.run_in_turn(work).await
    }
}

#[cfg(test)]
mod tests {
    use futures::FutureExt;

    use super::*;

    #[tokio::test]
    async fn large_passes_take_turns_and_small_ones_do_not_wait() {
        let [mut first, mut second, mut third] = [(); 3].map(|()| Load::default());
        first.add(LARGE + 1).await;
        assert!(second.add(LARGE).now_or_never().is_some());
        assert!(second.add(1).now_or_never().is_none());

        drop(first);
        tokio::task::yield_now().await;
        assert!(second.add(0).now_or_never().is_some());

        // The second pass never ends, but its turn does.
        let waited = tokio::time::timeout(30 * LONGEST_TURN, third.add(LARGE + 1)).await;
        assert!(waited.is_ok());
    }
}
