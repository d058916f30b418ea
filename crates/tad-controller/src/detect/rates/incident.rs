//! Follows an incident from its alarm until the rate is normal again.

use super::history::{DAY, History};
use super::pattern::typical;
use super::side::{Change, Side};
use super::sudden::Sudden;
use crate::detect::episode::Episode;
use crate::detect::{Anomaly, Reason};

/// An incident is over after this many normal minutes.
const CALM: u32 = 5;

/// After this many minutes the new rate counts as normal, and the incident is over.
const LONGEST: u32 = DAY;

/// Severity compares rates with this many bits a second added, so that zero has a ratio too.
const TRICKLE: f64 = 100e3;

pub(super) struct Open {
    change: Change,
    episode: Episode,
    onset: usize,
    alarm: usize,
    reason: Reason,
    /// The usual level at the time of day of the alarm.
    typical: Option<f64>,
    last_unusual: usize,
    /// The latest unusual buckets in a row.
    run: usize,
    /// The known buckets since `last_unusual`.
    calm: usize,
}

impl Open {
    pub(super) fn new(change: Change, history: &mut History) -> Self {
        let (onset, now) = (history.retract(change.buckets), history.now());
        let reason = match change.side {
            Side::Rise if history.is_new() && change.usual == 0.0 => Reason::NewTraffic,
            Side::Fall if history.rates[now] == 0.0 => Reason::Silence,
            _ if change.breaks_pattern => Reason::PatternBreak,
            Side::Rise => Reason::Spike,
            Side::Fall => Reason::Drop,
        };
        Self {
            episode: Episode::starting_at(onset),
            onset,
            alarm: now,
            reason,
            typical: typical(history),
            last_unusual: now,
            run: change.run,
            calm: 0,
            change,
        }
    }

    /// Judges the latest bucket, and returns the rate that was expected in it.
    pub(super) fn follow(&mut self, history: &History) -> f64 {
        let Change {
            side, usual, limit, ..
        } = self.change;
        let (index, expected) = (history.now(), self.expected(history));
        let rate = history.rates[index];
        // Halfway back to the expected rate, so that a rate near the limit does not flap.
        let edge = match side {
            Side::Rise => (expected + (limit - usual) / 2.0)
                .max(expected * 1.4)
                .max(expected + TRICKLE / 2.0),
            Side::Fall => expected * (limit / usual).sqrt(),
        };
        let is_unusual = index == self.alarm || side.is_beyond(rate, edge);
        self.run = if is_unusual { self.run + 1 } else { 0 };
        if self.run >= self.change.run {
            (self.last_unusual, self.calm) = (index, 0);
            let ratio = (rate + TRICKLE) / (expected + TRICKLE);
            let severity = ratio.max(ratio.recip());
            self.episode.add(
                Anomaly {
                    index,
                    reason: self.reason,
                    severity,
                },
                false,
            );
        } else if expected > 0.0 || side == Side::Rise || rate > 0.0 {
            // Silence at an hour that is always silent does not show that the traffic is back.
            self.calm += 1;
        }
        expected
    }

    /// The rate from before the incident, moved as the daily pattern has moved since.
    fn expected(&self, history: &History) -> f64 {
        let usual = self.change.usual;
        match (self.typical, typical(history)) {
            (Some(then), Some(now)) if then > usual / 3.0 => usual * now / then,
            (Some(then), Some(now)) => (usual + now - then).max(0.0),
            _ => usual,
        }
    }

    pub(super) fn is_over(&self, history: &History) -> bool {
        self.calm >= history.clock.buckets(CALM) + self.change.run - 1
            || history.now() - self.onset >= history.clock.buckets(LONGEST)
    }

    pub(super) fn close(mut self, history: &mut History, sudden: &mut Sudden) -> Episode {
        sudden.learn(history, &self.change, self.onset..self.last_unusual + 1);
        history.calm_since = self.last_unusual + 1;
        self.episode.ongoing = false;
        self.episode
    }

    pub(super) fn into_episode(self) -> Episode {
        self.episode
    }
}
