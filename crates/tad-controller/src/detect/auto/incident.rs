//! Follows an incident from its alarm until the rate is normal again.

use super::clock::{DAY, HOUR, Side};
use super::history::History;
use super::views::Alarm;

/// An incident is over after this many normal minutes. A rate that flaps does not end it sooner.
const CALM: u32 = 30;

/// For this many minutes after its last unusual bucket, a like alarm is the same event.
const SAME_EVENT: u32 = 2 * HOUR;

/// After this many minutes a new rate counts as normal. No traffic at all never does.
const LONGEST: u32 = DAY;

#[derive(Clone)]
pub(super) struct Incident {
    pub(super) alarm: Alarm,
    /// The number of the incident's first unusual bucket.
    pub(super) onset: usize,
    /// The typical level at the time of day of the alarm.
    typical: Option<f32>,
    /// The level that the latest bucket should have had.
    pub(super) expected: f32,
    /// The furthest level that the incident has held.
    pub(super) furthest: f32,
    /// The known buckets since the last unusual one.
    pub(super) calm: usize,
    /// The known buckets since the alarm, without those in which there was no traffic.
    lasted: usize,
}

impl Incident {
    /// `now` is the number of the latest bucket.
    pub(super) fn new(alarm: Alarm, history: &History, now: usize) -> Self {
        let (side, edge) = (alarm.view.side, alarm.usual.midpoint(alarm.held));
        let unusual = (history.levels(0)).take_while(|&level| side.of(level - edge) > 0.0);
        Self {
            alarm,
            onset: (now + 1).saturating_sub(unusual.count().max(1)),
            typical: history.typical(),
            expected: alarm.usual,
            furthest: side.of(alarm.held),
            calm: 0,
            lasted: 1,
        }
    }

    pub(super) fn side(&self) -> Side {
        self.alarm.view.side
    }

    /// Judges the latest bucket.
    pub(super) fn follow(&mut self, history: &History) {
        let (Alarm { view, usual, held }, side) = (self.alarm, self.side());
        let is_silent = side == Side::Fall && history.held(Side::Rise, 0, 1) == 0.0;
        // The expected level moves with the daily pattern, unless this incident has shaped that.
        let is_first_day = self.lasted < history.clock.buckets(DAY - HOUR) && !is_silent;
        if let (Some(then), Some(now), true) = (self.typical, history.typical(), is_first_day) {
            self.expected = (usual + now - then).max(0.0);
        }
        // A level must come halfway back, so that one near the limit does not flap.
        let edge = side.of(self.expected) + ((held - usual).abs() / 2.0).clamp(0.2, 1.0);
        let run = history.clock.buckets(view.minutes.min(3));
        let held = history.held(side, 0, run);
        let is_unusual = held > edge || (is_silent && self.calm == 0);
        self.calm = if is_unusual { 0 } else { self.calm + 1 };
        self.lasted += usize::from(!is_silent);
        if self.calm > 0 && self.lasted == self.calm + 1 {
            // One odd bucket is no measure for what follows.
            self.furthest = side.of(usual);
        } else if self.calm > 0 || self.lasted.is_multiple_of(history.clock.buckets(10)) {
            self.furthest = self.furthest.max(held);
        }
    }

    pub(super) fn is_open(&self, history: &History) -> bool {
        self.calm < history.clock.buckets(CALM) && !self.is_the_new_normal(history)
    }

    /// Whether a later alarm is no longer part of this event.
    pub(super) fn is_forgotten(&self, history: &History) -> bool {
        self.calm >= history.clock.buckets(SAME_EVENT) || self.is_the_new_normal(history)
    }

    fn is_the_new_normal(&self, history: &History) -> bool {
        self.lasted > history.clock.buckets(LONGEST)
    }
}
