//! How high a view usually reads.

use super::clock::{Clock, DAY, HOUR};

/// The stretches for which a peak is remembered. A stretch is a quarter of the series' life so
/// far, but at least three hours and at most a day.
const STRETCHES: usize = 14;

/// A reading joins the peaks one to two of these periods later, in minutes. An incident that builds
/// up slowly would otherwise raise its own limit.
pub(super) const PERIOD: u32 = 30;

#[derive(Clone, Default)]
pub(super) struct Habit {
    /// The peak of each stretch, newest first.
    peaks: [f32; STRETCHES],
    /// The age of the series when the newest stretch began.
    began: usize,
    /// The peak of this period, and of the one before.
    waiting: [f32; 2],
    /// The second highest peak, so that one incident does not hide the next.
    pub(super) height: f32,
}

impl Habit {
    /// A reading up to the floor would change nothing that is remembered.
    pub(super) fn floor(&self) -> f32 {
        self.peaks[0].max(self.waiting[0])
    }

    pub(super) fn note(&mut self, reading: f32) {
        self.waiting[0] = self.waiting[0].max(reading);
    }

    /// Ends a period, at which the series has `age` known buckets.
    pub(super) fn turn(&mut self, clock: Clock, age: usize) {
        self.peaks[0] = self.peaks[0].max(self.waiting[1]);
        self.waiting = [0.0, self.waiting[0]];
        let mut peaks = self.peaks;
        peaks.sort_unstable_by(|a, b| b.total_cmp(a));
        self.height = peaks[1];
        if age - self.began >= (age / 4).clamp(clock.buckets(3 * HOUR), clock.buckets(DAY)) {
            self.peaks.rotate_right(1);
            (self.peaks[0], self.began) = (0.0, age);
        }
    }
}
