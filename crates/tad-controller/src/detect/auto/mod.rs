//! AUTO: finds the incidents that are worth a page.
//!
//! It takes a series bucket by bucket, and its state does not grow with the series. So a schedule
//! can go on from where its last run stopped.
//!
//! Each [`Measure`] of a series is a [signal], which keeps a [history] and looks at it through
//! [views]. A view that reads far above its [habit] starts an [incident].

mod clock;
mod habit;
mod history;
mod incident;
mod signal;
mod views;

use self::clock::{Clock, HOUR};
use self::history::rate;
use self::signal::{SMALLEST_RISE, Signal};
pub(super) use self::views::WARM_UP;
use super::minimums::Minimums;
use super::rates::{Measure, Rates};
use super::verdict::{Anomaly, Detection, Incident, Reason};

impl Measure {
    const ALL: [Self; 4] = [Self::Total, Self::OneWay, Self::HalfOpen, Self::Refused];

    /// The bits a second that one of its units counts as, so that one set of rules serves all.
    fn weight(self) -> f64 {
        match self {
            Self::Total | Self::OneWay => 1.0,
            // Ten a second matter.
            Self::HalfOpen => SMALLEST_RISE / 10.0,
            // One a minute matters, since a connection has only one record in a minute.
            Self::Refused => SMALLEST_RISE * 90.0,
        }
    }
}

/// Alarms of several measures within this many minutes are one event.
const TOGETHER: u32 = 15;

/// All that AUTO remembers of one series.
#[derive(Clone)]
pub struct Progress {
    clock: Clock,
    signals: [Signal; 4],
    /// For the incident of each signal, its alarm, once it is large and long enough.
    pages: [Option<Page>; 4],
    /// The number of the next bucket.
    next: usize,
}

#[derive(Clone, Copy)]
struct Page {
    /// The number of the bucket.
    alarm: usize,
    reason: Reason,
    /// False if another measure had already raised the alarm.
    is_own: bool,
}

impl Progress {
    pub(super) fn new(rates: &Rates, sensitivity: f64) -> Self {
        let (clock, strictness) = (
            Clock::new(rates.interval),
            3.0_f32.powf(1.0 - 2.0 * sensitivity as f32),
        );
        let mut progress = Self {
            clock,
            signals: Measure::ALL.map(|measure| Signal::new(measure, clock, strictness)),
            pages: [None; 4],
            next: 0,
        };
        // More than two hours of empty buckets before the first would change nothing.
        let watched = rates.start.saturating_sub(rates.watched_since) / rates.interval.max(1);
        progress.next = usize::try_from(watched).map_or(0, |it| it.min(2 * clock.window(HOUR)));
        for number in 0..progress.next {
            for signal in &mut progress.signals {
                signal.step(number, Some(0.0));
            }
        }
        progress
    }

    /// Judges the buckets of `rates` from `range`, and adds the verdicts to `detection`.
    pub(super) fn judge(
        &mut self,
        rates: &Rates,
        range: std::ops::Range<usize>,
        minimums: &Minimums,
        detection: &mut Detection,
    ) {
        for index in range {
            let is_page = self.step(rates, index, minimums);
            let total = &self.signals[0];
            let open = total.open().map(|(incident, _)| incident.expected);
            let expected = rounded(rate(open.unwrap_or(total.history.level)));
            detection.expected.push(expected / rates.unit);
            self.describe(rates, index, is_page, detection);
            self.next += 1;
        }
        detection.too_short = self.signals[0].history.age <= self.clock.window(WARM_UP);
    }

    /// Says whether the bucket raises an alarm.
    fn step(&mut self, rates: &Rates, index: usize, minimums: &Minimums) -> bool {
        let (now, mut is_page) = (self.next, false);
        let measures = if rates.others.is_empty() { 1 } else { 4 };
        for (at, measure) in Measure::ALL.into_iter().enumerate().take(measures) {
            let value = rates.get(measure, index);
            let signal = &mut self.signals[at];
            let is_new = signal.step(now, value.map(|it| it * measure.weight() * rates.unit));
            if is_new || signal.incident.is_none() {
                self.pages[at] = None;
            }
            let (Some((incident, reason)), Some(value)) = (signal.open(), value) else {
                continue;
            };
            let size = (value * measure.weight()).max(rate(incident.expected) / rates.unit);
            let seconds = ((now - incident.onset + 1) as u64).saturating_mul(self.clock.interval);
            if self.pages[at].is_some() || incident.calm > 0 || !minimums.are_met(size, seconds) {
                continue;
            }
            let is_recent = |page: &Page| now - page.alarm <= self.clock.buckets(TOGETHER);
            let is_own = !self.pages.iter().flatten().any(is_recent);
            let (mut reason, refused) = (*reason, &self.signals[3].history);
            let before = refused.usual(self.clock.buckets(TOGETHER));
            if matches!(reason, Reason::Silence | Reason::Drop) && refused.level > before + 1.0 {
                reason = Reason::Refused;
            }
            self.pages[at] = Some(Page {
                alarm: now,
                reason,
                is_own,
            });
            is_page |= is_own;
        }
        is_page
    }

    /// A series shows one incident at a time: that of its latest alarm.
    fn describe(&self, rates: &Rates, index: usize, is_page: bool, detection: &mut Detection) {
        let open = (0..4).filter_map(|at| Some((at, self.pages[at]?, &self.signals[at].open()?.0)));
        let shown = open.max_by_key(|(_, page, _)| (page.is_own, page.alarm));
        let time = |number: usize| rates.time(index as i64 - (self.next - number) as i64);
        if let Some(last) = detection.incidents.last_mut() {
            last.ongoing = shown.is_some_and(|(_, page, _)| time(page.alarm) == last.time);
        }
        let Some((at, page, incident)) = shown else {
            return;
        };
        let (measure, place) = (Measure::ALL[at], |number| {
            index.saturating_sub(self.next - number)
        });
        if !detection.incidents.last().is_some_and(|last| last.ongoing) {
            detection.incidents.push(Incident {
                onset: place(incident.onset),
                alarm: place(page.alarm),
                end: index + 1,
                since: time(incident.onset),
                time: time(page.alarm),
                ongoing: true,
                reason: page.reason,
                severity: 0.0,
                measure,
                usual: 0.0,
            });
        }
        let Some(last) = detection.incidents.last_mut() else {
            return;
        };
        let weight = measure.weight() * rates.unit;
        last.usual = rounded(rate(incident.expected)) / weight;
        let Some(value) = rates.get(measure, index) else {
            return;
        };
        // What is at stake is the rate that is gained or lost.
        let severity = (value * weight - rate(incident.expected)).abs();
        if incident.calm == 0 {
            (last.end, last.severity) = (index + 1, last.severity.max(severity));
        }
        if is_page {
            detection.anomalies.push(Anomaly {
                index,
                reason: page.reason,
                severity,
            });
        }
    }
}

/// A level holds about five digits of a rate. The rest is noise.
fn rounded(rate: f64) -> f64 {
    let mut step = 1.0;
    while rate >= step * 1e4 {
        step *= 10.0;
    }
    (rate / step).round() * step
}
