//! A series in buckets of equal width.

/// What is measured of a series.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub enum Measure {
    /// The delivered bits a second, of both directions.
    #[default]
    Total,
    /// The bits a second of the direction that has fewer. The total shows the other one.
    OneWay,
    /// The TCP connections a second that got no answer.
    HalfOpen,
    /// The connections a second that a network policy refused.
    Refused,
}

/// 100 Tbit/s. No network carries this: such a rate comes from a counter that wrapped.
const ABSURD: f64 = 1e14;

/// The traffic of one series, in buckets of equal width.
#[derive(Clone, Copy, Debug)]
pub struct Rates<'a> {
    /// The Unix time of the first bucket.
    pub start: i64,
    /// The width of a bucket, in seconds.
    pub interval: i64,
    /// The total rate. Zero is a bucket without traffic. NaN is a bucket of which nothing is
    /// known: it is neither judged nor learned from.
    pub values: &'a [f64],
    /// The bits a second that a value of 1 stands for.
    pub unit: f64,
    /// For each bucket, the other three [`Measure`]s. The slice is empty if they are not known.
    pub others: &'a [[f64; 3]],
    /// The Unix time since which traffic would have been seen. The series had none from then
    /// until `start`.
    pub watched_since: i64,
}

impl<'a> Rates<'a> {
    /// A series of bits a second, which was not watched before its first bucket.
    pub fn new(start: i64, interval: i64, values: &'a [f64]) -> Self {
        Self {
            start,
            interval,
            values,
            unit: 1.0,
            others: &[],
            watched_since: start,
        }
    }

    /// The Unix time of a bucket.
    pub fn time(&self, index: i64) -> i64 {
        (self.start).saturating_add(self.interval.saturating_mul(index))
    }

    /// One measure of one bucket, if it is known and believable.
    pub fn get(&self, measure: Measure, index: usize) -> Option<f64> {
        let value = match measure {
            Measure::Total => self.values[index],
            other => self.others.get(index)?[other as usize - 1],
        };
        (0.0..ABSURD)
            .contains(&(value * self.unit))
            .then_some(value)
    }

    /// The buckets that have a total, each with its index.
    pub(super) fn known(&self) -> impl Iterator<Item = (usize, f64)> {
        (0..self.values.len()).filter_map(|index| Some((index, self.get(Measure::Total, index)?)))
    }
}

/// Points at any times, put into buckets as wide as their usual distance.
pub(super) struct Resampled {
    pub(super) start: i64,
    pub(super) interval: i64,
    /// The mean of each bucket's points, or NaN.
    pub(super) values: Vec<f64>,
    /// The bucket of each point.
    pub(super) buckets: Vec<usize>,
}

impl Resampled {
    /// `times` are in ascending order.
    pub(super) fn new(times: &[i64], values: &[f64]) -> Self {
        let distances = times.windows(2).map(|pair| pair[1].abs_diff(pair[0]));
        let mut distances = Vec::from_iter(distances.filter(|&distance| distance > 0));
        distances.sort_unstable();
        let (start, end) = (
            times.first().map_or(0, |it| *it),
            times.last().map_or(0, |it| *it),
        );
        // A few points that lie years apart must not make millions of empty buckets.
        let least = end.abs_diff(start) / (1_000_000 + 10 * times.len() as u64) + 1;
        let interval = (distances.get(distances.len() / 2)).map_or(60, |usual| least.max(*usual));
        let bucket =
            |time: &i64| (time.abs_diff(start).saturating_add(interval / 2) / interval) as usize;
        let buckets = Vec::from_iter(times.iter().map(bucket));
        let (mut means, mut points) = (Vec::new(), values.iter());
        for same in buckets.chunk_by(|a, b| a == b) {
            means.resize(same[0], f64::NAN);
            let share = |value: &f64| value / same.len() as f64;
            means.push(points.by_ref().take(same.len()).map(share).sum());
        }
        Self {
            start,
            interval: interval.try_into().unwrap_or(i64::MAX),
            values: means,
            buckets,
        }
    }
}
