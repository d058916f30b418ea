//! AUTO on a series in any unit: flags what the series has not done before.
//!
//! Each point is looked at through several [views], such as the value itself, its recent
//! median, or its distance from the same time on earlier days. All obey one rule: a reading is
//! an anomaly when it is both far outside that view's noise and clearly beyond the peaks that
//! the view remembers. The first test keeps steady noise quiet, and the second keeps recurring
//! bursts quiet.
//!
//! It takes one pass, and constant time for each point. Every limit is a ratio, so the unit
//! does not matter.

mod calendar;
mod incident;
mod peaks;
mod shape;
mod view;
mod views;

use super::{Anomaly, episode::Episode, stats::Average};
use calendar::{Calendar, DAY};
use incident::Incident;
use view::Bar;
pub use view::Limits;
use views::{LOCAL, Point, Views, local_level};

/// No point is judged until this many have been seen.
pub(super) const WARM_UP: usize = 20;

/// A change under this share of the usual magnitude is never worth an alarm, even
/// in a series that was perfectly constant.
const SMALLEST_CHANGE: f64 = 0.005;

/// Far beyond any throughput, and small enough to square.
const LARGEST_VALUE: f64 = 1e150;

/// The limits start twice as wide, and narrow over this many seconds: the first days of a daily
/// cycle set many records.
const YOUTH: f64 = 2.0 * DAY as f64;

/// The expected value of each point, and the points that open an incident.
pub(super) fn judge(times: &[i64], values: &[f64], limits: Limits) -> (Vec<f64>, Vec<Episode>) {
    let bounded = |value: &f64| value.clamp(-LARGEST_VALUE, LARGEST_VALUE);
    let values: Vec<f64> = values.iter().map(bounded).collect();
    let mut calendar = Calendar::new(times, &values);
    let mut views = Views::new();
    let mut forecaster = Forecaster::new();
    let mut incident = Incident::default();
    let mut magnitude = Average::new(1000);

    let mut expected = Vec::with_capacity(values.len());
    let mut episodes: Vec<Episode> = Vec::new();
    for (index, &value) in values.iter().enumerate().take(times.len()) {
        let earlier = calendar.look_back(index);
        let recent = &values[index.saturating_sub(LOCAL).max(earlier.run_start)..index];
        let usual = (index > 0).then(|| views.usual_value());
        let (day, week) = (earlier.days.median(), earlier.weeks.median());
        let forecasts = [usual, local_level(recent), day, week];
        let mut forecast = forecaster.best(forecasts).unwrap_or(value);

        let age = times[index].abs_diff(times[0]) as f64;
        let bar = Bar {
            limits,
            floor: SMALLEST_CHANGE * magnitude.add(value.abs()),
            caution: 2.0 - (age / YOUTH).min(1.0),
            interval: calendar.interval(),
        };
        let point = Point {
            index,
            value,
            forecast,
            magnitude: magnitude.value(),
            recent,
        };
        let alarm = views.observe(&point, &earlier, &bar);
        if let Some(alarm) = alarm.filter(|_| index >= WARM_UP) {
            if !incident.covers(index) {
                episodes.push(Episode::starting_at(index));
            }
            let is_news = incident.admits(index, &alarm, peaks::stretch(index, bar.interval));
            if is_news {
                forecast = alarm.expected;
            }
            let anomaly = Anomaly {
                index,
                reason: alarm.reason,
                severity: alarm.severity,
            };
            if let Some(episode) = episodes.last_mut() {
                episode.add(anomaly, is_news);
            }
        }
        if let Some(episode) = episodes.last_mut() {
            episode.ongoing = incident.covers(index);
        }
        // During an incident the best forecast is the one that follows it, which is not what
        // was expected.
        if !incident.covers(index) {
            forecaster.mark(forecasts, value);
        }
        expected.push(forecast);
    }
    (expected, episodes)
}

/// Picks, among simple forecasts, the one that has lately been closest. It supplies
/// `algoCalc` and has no part in the verdicts.
struct Forecaster {
    errors: [Average; 4],
}

impl Forecaster {
    fn new() -> Self {
        Self {
            errors: [Average::new(200); 4],
        }
    }

    fn best(&self, forecasts: Forecasts) -> Option<f64> {
        let proven = forecasts
            .into_iter()
            .zip(&self.errors)
            .filter(|(_, error)| error.count() >= WARM_UP / 2);
        let offers = proven.filter_map(|(forecast, error)| Some((forecast?, error.value())));
        let best = offers.min_by(|a, b| a.1.total_cmp(&b.1));
        best.map(|(forecast, _)| forecast).or(forecasts[0])
    }

    fn mark(&mut self, forecasts: Forecasts, value: f64) {
        for (forecast, error) in forecasts.into_iter().zip(&mut self.errors) {
            if let Some(forecast) = forecast {
                error.add((value - forecast).abs());
            }
        }
    }
}

/// The long-run average, the points just before, earlier days and earlier weeks.
type Forecasts = [Option<f64>; 4];
