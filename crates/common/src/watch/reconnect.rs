//! When a watch that failed tries again.

use std::time::{Duration, Instant};

use crate::delays::Backoff;

/// Spaces out the attempts of a watch that keeps failing.
pub struct Reconnect {
    backoff: Backoff,
    last_attempt: Instant,
}

impl Default for Reconnect {
    fn default() -> Self {
        Self {
            backoff: Backoff::new(Duration::from_millis(200), Duration::from_secs(10)),
            last_attempt: Instant::now(),
        }
    }
}

impl Reconnect {
    /// A watch that has worked for this long starts its backoff afresh.
    const CALM: Duration = Duration::from_secs(30);

    /// Waits until the next attempt is due.
    pub async fn wait(&mut self) {
        if self.last_attempt.elapsed() > Self::CALM {
            self.backoff.reset();
        }
        tokio::time::sleep(self.backoff.next_delay()).await;
        self.last_attempt = Instant::now();
    }
}
