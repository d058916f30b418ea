//! From the sums of a series to its rate in every bucket. Pure.

use std::ops::Range;

use super::sums::{Part, Sums};
use super::timeline::overlap;
use crate::store::{Buckets, Series};

/// How many buckets show the level that a doubtful one is taken to keep.
const RECENT: usize = 5;

/// The buckets that a job judges, by number.
#[derive(Clone, Debug)]
pub(in crate::store) struct Grid {
    pub(in crate::store) width: i64,
    pub(in crate::store) buckets: Range<i64>,
    /// The first bucket that no earlier run has judged.
    pub(in crate::store) first_new: i64,
    /// Since when a series that has no traffic in the first bucket would have been seen.
    pub(in crate::store) watched_since: i64,
}

impl Grid {
    /// The series from its first traffic to the grid's end. It has none if all that is `unknown`.
    /// One that `goes_on` from an earlier run starts with the grid.
    pub(in crate::store) fn series(
        &self,
        sums: Sums,
        unknown: &[Range<i64>],
        goes_on: bool,
    ) -> Option<Series> {
        let width = self.width;
        let is_known =
            |bucket: i64| 10 * overlap(unknown, bucket * width..(bucket + 1) * width) <= width;
        let parts = || (sums.parts.iter()).filter(|part| self.buckets.contains(&part.bucket));
        let numbers = parts().map(|part| part.bucket);
        let first = match goes_on {
            true => self.buckets.start,
            false => numbers.filter(|&bucket| is_known(bucket)).min()?,
        };
        let mut totals: Vec<_> = (first..self.buckets.end)
            .map(|bucket| is_known(bucket).then(Part::default))
            .collect();
        for part in parts().filter(|part| part.bucket >= first) {
            if let Some(total) = &mut totals[(part.bucket - first) as usize] {
                total.add(part);
            }
        }

        let first_new = (self.first_new - first).clamp(0, totals.len() as i64) as usize;
        let judged = &totals[..first_new];
        let has_changed = judged.iter().flatten().any(|total| total.late > 0);
        let count = |test: fn(&&Part) -> bool| totals.iter().flatten().filter(test).count();
        let watched = self.watched_since..first * width;
        let buckets = Buckets {
            width,
            watched_since: watched.start + overlap(unknown, watched),
            first_new,
            earlier: has_changed
                .then(|| self.rates(judged, |total| total.known.saturating_sub(total.late))),
            others: totals.iter().map(|total| self.others(*total)).collect(),
            has_fewer_replies: count(|total| total.sent > total.known / 2)
                > count(|total| total.sent < total.known / 2),
            is_mostly_guessed: count(|total| total.doubtful > total.known)
                > RECENT + count(|total| total.known > total.doubtful),
        };
        Some(Series {
            key: sums.key,
            cluster: sums.cluster,
            times: (first..self.buckets.end).map(|n| (n + 1) * width).collect(),
            values: self.rates(&totals, |total| total.known),
            buckets: Some(buckets),
            ..Series::default()
        })
    }

    /// What [`Buckets::others`] holds for one bucket.
    fn others(&self, total: Option<Part>) -> [f64; 3] {
        let Some(total) = total.filter(|total| !total.is_only_total) else {
            return [f64::NAN; 3];
        };
        let one_way = match total.doubtful {
            0 => 8.0 * total.sent.min(total.known.saturating_sub(total.sent)) as f64,
            _ => f64::NAN,
        };
        let [half_open, refused] = [total.half_open, total.refused].map(|it| it as f64 / 1000.0);
        [one_way, half_open, refused].map(|amount| amount / self.width as f64)
    }

    /// Bits a second. A record whose count is wrong may stand for anything up to its connection's
    /// total. Within those bounds, the series is taken to have kept its level.
    fn rates(&self, totals: &[Option<Part>], known: fn(&Part) -> u64) -> Vec<f64> {
        let rate = |bytes: u64| bytes as f64 * 8.0 / self.width as f64;
        let mut rates = Vec::with_capacity(totals.len());
        for total in totals {
            rates.push(match total {
                None => f64::NAN,
                Some(total) if total.doubtful == 0 => rate(known(total)),
                Some(total) => {
                    let least = rate(known(total));
                    let most = least + rate(total.doubtful);
                    level(&rates).map_or(f64::NAN, |level| level.clamp(least, most))
                }
            });
        }
        rates
    }
}

/// The median of the last few rates.
fn level(rates: &[f64]) -> Option<f64> {
    let recent = rates.iter().rev().take(RECENT).copied();
    let mut recent: Vec<f64> = recent.filter(|rate| !rate.is_nan()).collect();
    recent.sort_by(f64::total_cmp);
    recent.get(recent.len() / 2).copied()
}

#[cfg(test)]
mod tests {
    use super::*;

    /// With buckets of eight seconds, a rate is the number of bytes.
    fn series(parts: &[(i64, u64, u64, u64)], unknown: &[Range<i64>]) -> Series {
        let grid = Grid {
            width: 8,
            buckets: 0..8,
            first_new: 4,
            watched_since: 0,
        };
        let part = |&(bucket, known, doubtful, late)| Part {
            bucket,
            known,
            doubtful,
            late,
            ..Part::default()
        };
        let sums = Sums {
            parts: parts.iter().map(part).collect(),
            ..Sums::default()
        };
        grid.series(sums, unknown, false).unwrap()
    }

    #[test]
    fn an_empty_bucket_is_zero_and_one_in_an_outage_is_unknown() {
        let parts = [
            (3, 5, 0, 0),
            (2, 1, 0, 0),
            (3, 2, 0, 0),
            (5, 9, 0, 0),
            (8, 9, 0, 0),
        ];
        let series = series(&parts, &[0..8, 41..56]);
        assert_eq!(
            format!("{:?}", series.values),
            "[1.0, 7.0, 0.0, NaN, NaN, 0.0]"
        );
        assert_eq!(series.times, [24, 32, 40, 48, 56, 64]);
        assert_eq!(series.buckets.unwrap().watched_since, 8);
    }

    #[test]
    fn a_wrong_count_makes_no_spike_and_hides_neither_a_spike_nor_a_drop() {
        let steady = [(2, 100, 0, 0), (3, 100, 0, 0), (4, 100, 0, 0)];
        let doubts = [(5, 40, 9000, 0), (6, 700, 9000, 0), (7, 5, 3, 0)];
        let values = series(&[steady, doubts].concat(), &[]).values;
        assert_eq!(values[3..], [100.0, 700.0, 8.0]);
    }

    #[test]
    fn only_late_bytes_in_a_judged_bucket_change_the_past() {
        let earlier = |parts: &[_]| series(parts, &[]).buckets.unwrap().earlier;
        assert_eq!(earlier(&[(3, 9, 0, 0), (4, 9, 0, 9)]), None);
        assert_eq!(earlier(&[(2, 9, 0, 0), (3, 9, 0, 7)]), Some(vec![9.0, 2.0]));
    }
}
