//! The only module that names the `backoff` crate, which is unmaintained (see `deny.toml`).

use std::time::Duration;

use backoff::backoff::Backoff as _;
use backoff::{ExponentialBackoff, ExponentialBackoffBuilder};

/// Delays that double from a first to a longest one, each moved by up to a fifth at random.
pub(crate) struct Backoff(ExponentialBackoff);

impl Backoff {
    pub(crate) fn new(first: Duration, longest: Duration) -> Self {
        Self(
            ExponentialBackoffBuilder::new()
                .with_initial_interval(first)
                .with_max_interval(longest)
                .with_multiplier(2.0)
                .with_randomization_factor(0.2)
                .with_max_elapsed_time(None)
                .build(),
        )
    }

    pub(crate) fn next_delay(&mut self) -> Duration {
        let longest = self.0.max_interval;
        self.0
            .next_backoff()
            .map_or(longest, |delay| delay.min(longest))
    }

    pub(crate) fn reset(&mut self) {
        self.0.reset();
    }
}
