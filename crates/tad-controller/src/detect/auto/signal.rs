//! Judges one measure of a series, bucket by bucket.

use super::clock::{Clock, DAY, HOUR, Side};
use super::history::{History, TRICKLE, level, rate};
use super::incident::Incident;
use super::views::{Alarm, RUN_UP, Reference, VIEWS, View, Views, WARM_UP};
use crate::detect::rates::Measure;
use crate::detect::verdict::Reason;

/// A rise must add this many bits a second.
pub(super) const SMALLEST_RISE: f64 = 100e3;

/// A series that was idle must move this many bytes in ten minutes.
const SMALLEST_TRANSFER: f64 = 300e6;

/// Traffic that has gone on for this many minutes is a Service, and no job.
const STEADY: u32 = 200;

/// An alarm during an incident is news if it is this much further, as a level: four times the rate.
const MUCH_WORSE: f32 = 1.4;

#[derive(Clone)]
pub(super) struct Signal {
    measure: Measure,
    pub(super) history: History,
    views: Views,
    /// The latest incident, also for a while after it has ended.
    pub(super) incident: Option<(Incident, Reason)>,
    /// The known buckets with traffic since the series was last idle. An outage is no idleness.
    busy: usize,
    /// The latest known buckets that have no traffic.
    idle: usize,
    /// The age of the history at the first bucket with traffic.
    first_traffic: Option<usize>,
}

impl Signal {
    pub(super) fn new(measure: Measure, clock: Clock, strictness: f32) -> Self {
        Self {
            measure,
            history: History::new(clock),
            views: Views::new(strictness),
            incident: None,
            busy: 0,
            idle: 0,
            first_traffic: None,
        }
    }

    /// Takes in bucket number `now`, and says whether it starts an incident.
    pub(super) fn step(&mut self, now: usize, rate: Option<f64>) -> bool {
        self.history.add(rate.map(level));
        let Some(rate) = rate else { return false };
        self.count_idleness(rate);
        let (history, measure) = (&self.history, self.measure);
        if self.first_traffic.is_none() {
            return false;
        }
        if let Some((incident, _)) = &mut self.incident {
            incident.follow(history);
        }
        self.incident.take_if(|(it, _)| it.is_forgotten(history));

        let looks = |view: &View| match measure {
            Measure::Total => true,
            _ => view.side == Side::Rise && view.minutes == 3,
        };
        let (incident, busy) = (self.incident.as_ref().map(|(it, _)| it), self.busy);
        let counts = |alarm: &Alarm| {
            matters(measure, history, busy, alarm) && incident.is_none_or(|it| is_news(it, alarm))
        };
        let is_known = |alarm: &Alarm| {
            incident.is_some_and(|it| it.side() == Side::Fall && !is_news(it, alarm))
        };
        let silence = silence(history, busy, self.idle).filter(|alarm| !is_known(alarm));
        let Some(alarm) = (self.views.read(history, looks, counts))
            .or(silence.filter(|_| measure == Measure::Total))
        else {
            return false;
        };
        let reason = self.reason(&alarm);
        self.incident = Some((Incident::new(alarm, history, now), reason));
        true
    }

    /// The incident that goes on.
    pub(super) fn open(&self) -> Option<&(Incident, Reason)> {
        (self.incident.as_ref()).filter(|(incident, _)| incident.is_open(&self.history))
    }

    fn count_idleness(&mut self, rate: f64) {
        if rate > 0.0 {
            self.first_traffic.get_or_insert(self.history.age);
            (self.busy, self.idle) = (self.busy + 1, 0);
            return;
        }
        self.idle += 1;
        let clock = self.history.clock;
        let is_outage = (self.open()).is_some_and(|(incident, _)| incident.side() == Side::Fall);
        if !is_outage && (self.idle > clock.buckets(RUN_UP) || self.busy < clock.buckets(WARM_UP)) {
            self.busy = 0;
        }
    }

    fn reason(&self, alarm: &Alarm) -> Reason {
        let (history, view) = (&self.history, alarm.view);
        let is_new = |first| first > 1 && history.age - first <= history.clock.buckets(HOUR);
        match (self.measure, view.side) {
            (Measure::OneWay, _) => Reason::OneWay,
            (Measure::HalfOpen, _) => Reason::HalfOpen,
            (Measure::Refused, _) => Reason::Refused,
            (_, Side::Rise) if self.first_traffic.is_some_and(is_new) => Reason::NewTraffic,
            (_, Side::Fall) if self.idle > 0 => Reason::Silence,
            _ if view.reference == Reference::OtherDays => Reason::PatternBreak,
            (_, Side::Rise) => Reason::Spike,
            (_, Side::Fall) => Reason::Drop,
        }
    }
}

/// A steady Service that stops is an incident, whatever its habits are. The one exception is a
/// Service that has paused for an hour twice in the last week, as one that sleeps at night does.
fn silence(history: &History, busy: usize, idle: usize) -> Option<Alarm> {
    let (clock, view) = (history.clock, VIEWS[4]);
    let was_never_idle = busy + idle == history.age && busy >= clock.window(WARM_UP);
    if idle != clock.buckets(view.minutes) || !(was_never_idle || busy >= clock.window(STEADY)) {
        return None;
    }
    let usual = history.usual(idle);
    let is_steady = history.jitter < 0.5;
    let idle_slots = Vec::from_iter(history.means(7 * DAY).map(|mean| mean == 0.0));
    let pauses = idle_slots
        .chunk_by(|a, b| a == b)
        .filter(|run| run[0] && run.len() >= 3);
    (is_steady && pauses.count() < 2 && rate(usual) >= 10.0 * TRICKLE).then_some(Alarm {
        view,
        usual,
        held: 0.0,
    })
}

/// Whether a change is large enough for anybody to care.
fn matters(measure: Measure, history: &History, busy: usize, alarm: &Alarm) -> bool {
    let (clock, [usual, held]) = (history.clock, [alarm.usual, alarm.held].map(rate));
    // In the quietest hours of a busy series, a few clients make a large ratio.
    let least = rate(history.mean) / 10.0;
    let was_idle = busy < history.age.min(clock.window(STEADY));
    match alarm.view.side {
        Side::Fall => usual >= TRICKLE.max(least / 2.0),
        // The first hour of an idle series cannot tell an hourly job from an incident.
        Side::Rise if was_idle && history.age < clock.buckets(HOUR + alarm.view.minutes) => false,
        Side::Rise if was_idle && matches!(measure, Measure::Total | Measure::OneWay) => {
            let latest = history.levels(0).take(clock.buckets(10));
            latest.map(rate).sum::<f64>() * clock.interval as f64 / 8.0 >= SMALLEST_TRANSFER
        }
        Side::Rise if measure == Measure::OneWay => held >= SMALLEST_RISE.max(8.0 * usual),
        Side::Rise => held - usual >= SMALLEST_RISE.max(2.0 * least),
    }
}

/// Whether `alarm` is more than `incident` going on, coming back or ending.
fn is_news(incident: &Incident, alarm: &Alarm) -> bool {
    let side = alarm.view.side;
    match (side == incident.side(), side) {
        (true, Side::Rise) => alarm.held - incident.furthest > MUCH_WORSE,
        (true, Side::Fall) => alarm.held == 0.0 && incident.furthest < 0.0 && incident.calm > 0,
        (false, _) => side.of(alarm.held - incident.expected) > MUCH_WORSE,
    }
}
