//! AUTO on true rates: finds the incidents that are worth a page.
//!
//! The unit is known here, and zero means that there was no traffic. So the rules can speak of
//! minutes and bytes, which those for a series in any unit cannot. An incident starts with one of:
//!
//! - a [sudden] change from the last hour, unless the series does this at this time of day, or often;
//! - a rate far from the daily or weekly [pattern], however slowly it got there.
//!
//! It then [lasts](incident) until the rate is back near the expected one.

mod history;
mod incident;
mod pattern;
mod side;
mod sudden;

use super::episode::Episode;
use history::{Clock, History};
use incident::Open;
use sudden::Sudden;

/// Nothing is judged before the series has been watched for this many minutes.
const WARM_UP: u32 = 20;

/// 100 Tbit/s. No network carries this: such a rate comes from a counter that wrapped.
const ABSURD: f64 = 1e14;

/// The traffic of one series, in buckets of equal width.
#[derive(Clone, Copy, Debug)]
pub struct Rates<'a> {
    /// The Unix time of the first bucket.
    pub start: i64,
    /// The width of a bucket, in seconds.
    pub interval: i64,
    /// Bits a second. Zero is a bucket without traffic. NaN is a bucket of which nothing is
    /// known: it is neither judged nor learned from.
    pub values: &'a [f64],
    /// The Unix time since which traffic would have been seen. The series had none from then
    /// until `start`.
    pub watched_since: i64,
}

impl Rates<'_> {
    /// The Unix time of a bucket.
    pub fn time(&self, index: usize) -> i64 {
        (self.start).saturating_add(self.interval.saturating_mul(index as i64))
    }

    /// The buckets that have a believable rate, each with its index.
    pub(super) fn known(&self) -> impl Iterator<Item = (usize, f64)> {
        let buckets = self.values.iter().copied().enumerate();
        buckets.filter(|&(_, rate)| is_known(rate))
    }

    pub(super) fn is_too_short(&self) -> bool {
        self.idle_buckets() + self.known().count() <= Clock::new(self.interval).window(WARM_UP)
    }

    /// The empty buckets before the first one. More than two hours of them would change nothing.
    fn idle_buckets(&self) -> usize {
        let watched = self.start.saturating_sub(self.watched_since) / self.interval.max(1);
        let enough = 2 * Clock::new(self.interval).window(60);
        usize::try_from(watched).map_or(0, |watched| watched.min(enough))
    }
}

fn is_known(rate: f64) -> bool {
    (0.0..ABSURD).contains(&rate)
}

/// The expected rate of each bucket, and the incidents.
pub(super) fn judge(rates: &Rates, sensitivity: f64) -> (Vec<f64>, Vec<Episode>) {
    let strictness = 3.0_f64.powf(1.0 - 2.0 * sensitivity);
    let clock = Clock::new(rates.interval);
    let mut history = History::new(clock, rates.idle_buckets());
    let mut sudden = Sudden::new(clock, strictness);
    let mut open: Option<Open> = None;
    let (mut expected, mut episodes) = (Vec::with_capacity(rates.values.len()), Vec::new());
    for &rate in rates.values {
        if !is_known(rate) {
            history.skip();
            expected.push(expected.last().copied().unwrap_or(0.0));
            continue;
        }
        history.add(rate, open.is_some());
        if open.is_none()
            && let Some(change) =
                (sudden.find(&history)).or_else(|| pattern::find(&history, strictness))
        {
            open = Some(Open::new(change, &mut history));
        }
        expected.push(match &mut open {
            Some(incident) => incident.follow(&history),
            None => history.usual(),
        });
        if let Some(incident) = open.take_if(|incident| incident.is_over(&history)) {
            episodes.push(incident.close(&mut history, &mut sudden));
        }
    }
    episodes.extend(open.map(Open::into_episode));
    (expected, episodes)
}
