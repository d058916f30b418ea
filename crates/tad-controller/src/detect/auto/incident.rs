//! Folds the many odd points of one incident into one alarm, or a few.

use super::views::Alarm;
use crate::detect::Reason;

/// An incident gets another alarm when it becomes this many times worse.
const ESCALATION: f64 = 2.0;

#[derive(Default)]
pub(super) struct Incident {
    /// The first point that would belong to a new incident.
    end: usize,
    worst: f64,
    /// The reason of the first alarm. A spike that turns into a drop, or back, gets one more alarm.
    direction: Option<Reason>,
}

impl Incident {
    pub(super) fn covers(&self, index: usize) -> bool {
        index < self.end
    }

    /// Whether `alarm` at point `index` says something new. The incident ends after `calm` points
    /// with no alarm.
    pub(super) fn admits(&mut self, index: usize, alarm: &Alarm, calm: usize) -> bool {
        let opens = !self.covers(index);
        if opens {
            self.worst = 0.0;
            self.direction = Some(alarm.reason);
        }
        let reverses = alarm.out_of_range
            && matches!(
                (self.direction, alarm.reason),
                (Some(Reason::Spike), Reason::Drop) | (Some(Reason::Drop), Reason::Spike)
            );
        if reverses {
            self.direction = None;
        }
        let escalates = alarm.severity > ESCALATION * self.worst;
        self.worst = self.worst.max(alarm.severity);
        self.end = index + calm;
        opens || reverses || escalates
    }
}
