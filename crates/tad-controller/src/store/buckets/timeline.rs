//! When flow records can be trusted to be complete. Pure. Times are Unix seconds.
//!
//! A Service without traffic has no records, and neither has one whose records are lost. Only the
//! whole cluster tells them apart: when the pipeline is down, every series stops.

use std::iter::once;
use std::ops::Range;

use crate::store::pace::Pace;

/// When the records of one cluster ended, before any of a job's filters.
#[derive(Clone, Debug, Default)]
pub(in crate::store) struct Arrivals {
    pub(in crate::store) cluster: String,
    /// The start of each beat that has records, and their number, in order.
    pub(in crate::store) beats: Vec<(i64, u64)>,
}

/// A table in which traffic never goes on for this long holds only occasional jobs.
const STEADY: i64 = 2 * 3600;
/// With this many records in four beats, even one empty beat is no chance.
const BUSY: u64 = 100;

impl Arrivals {
    pub(in crate::store) fn oldest(&self) -> Option<i64> {
        Some(self.beats.first()?.0)
    }

    pub(in crate::store) fn newest(&self) -> Option<i64> {
        Some(self.beats.last()?.0)
    }

    /// The times at which the cluster's traffic is not known, in order and apart.
    pub(in crate::store) fn unknown(&self, pace: Pace) -> Vec<Range<i64>> {
        let (Some(oldest), Some(newest)) = (self.oldest(), self.newest()) else {
            return once(i64::MIN..i64::MAX).collect();
        };
        let mut gaps = self.gaps(pace);
        if is_occasional(oldest..newest, &gaps) {
            gaps.clear();
        }
        let mut unknown = Vec::from_iter(once(i64::MIN..oldest));
        let edged = (gaps.iter()).map(|gap| gap.start - pace.edge()..gap.end + pace.edge());
        for range in edged.chain(once(newest - pace.edge()..i64::MAX)) {
            match unknown.last_mut().filter(|last| range.start <= last.end) {
                Some(last) => last.end = last.end.max(range.end),
                None => unknown.push(range),
            }
        }
        unknown
    }

    fn gaps(&self, pace: Pace) -> Vec<Range<i64>> {
        let beat = pace.beat();
        let was_busy = |last: usize| {
            let four = last.checked_sub(3).map(|first| &self.beats[first..=last]);
            four.is_some_and(|four| {
                let records: u64 = four.iter().map(|(_, records)| records).sum();
                four[3].0 - four[0].0 == 3 * beat && records >= BUSY
            })
        };
        let pairs = self.beats.windows(2).enumerate();
        pairs
            .map(|(index, pair)| (index, pair[0].0 + beat..pair[1].0))
            .filter(|(index, gap)| {
                gap.end - gap.start >= pace.longest_record() || !gap.is_empty() && was_busy(*index)
            })
            .map(|(_, gap)| gap)
            .collect()
    }
}

/// Whether gaps are the normal state of this table, so that they mean no traffic.
fn is_occasional(all: Range<i64>, gaps: &[Range<i64>]) -> bool {
    let starts = [all.start]
        .into_iter()
        .chain(gaps.iter().map(|gap| gap.end));
    let ends = gaps.iter().map(|gap| gap.start).chain([all.end]);
    let longest = starts.zip(ends).map(|(start, end)| end - start).max();
    let longest = longest.unwrap_or(0);
    let longer_gaps = gaps.iter().filter(|gap| gap.end - gap.start > longest);
    longest < STEADY && longer_gaps.count() >= 2
}

/// How much of `span` lies in `ranges`, which are in order and apart.
pub(in crate::store) fn overlap(ranges: &[Range<i64>], span: Range<i64>) -> i64 {
    let first = ranges.partition_point(|range| range.end <= span.start);
    ranges[first..]
        .iter()
        .take_while(|range| range.start < span.end)
        .map(|range| range.end.min(span.end) - range.start.max(span.start))
        .sum()
}

#[cfg(test)]
mod tests {
    use super::*;

    const HOUR: i64 = 3600;

    /// The unknown times between the first and the last.
    fn outages(spans: &[Range<i64>], step: usize, records: u64) -> Vec<Range<i64>> {
        let ends = spans.iter().flat_map(|span| span.clone().step_by(step));
        let arrivals = Arrivals {
            beats: ends.map(|end| (end / 30 * 30, records)).collect(),
            ..Arrivals::default()
        };
        let unknown = arrivals.unknown(Pace(60));
        unknown[1..unknown.len() - 1].to_vec()
    }

    #[test]
    fn one_connection_whose_timer_slips_is_no_outage() {
        assert_eq!(outages(&[0..HOUR, HOUR + 40..2 * HOUR], 65, 1), []);
    }

    #[test]
    fn an_outage_takes_its_edges_with_it_however_long_it_is() {
        for end in [HOUR + 90, 20 * HOUR] {
            let found = outages(&[0..HOUR, end..end + HOUR], 30, 1);
            assert_eq!(found, Vec::from_iter(once(HOUR - 120..end + 120)));
        }
    }

    #[test]
    fn a_short_gap_counts_only_in_a_busy_cluster() {
        let spans = [0..HOUR, HOUR + 30..2 * HOUR];
        assert_eq!(outages(&spans, 30, 2).len(), 0);
        assert_eq!(outages(&spans, 30, 50).len(), 1);
    }

    #[test]
    fn a_table_of_only_a_nightly_job_has_no_outages() {
        let nights = [0, 24, 48].map(|hour| hour * HOUR..hour * HOUR + 600);
        assert_eq!(outages(&nights, 60, 1), []);
    }

    #[test]
    fn overlap_counts_each_second_once() {
        let ranges = [i64::MIN..10, 20..30, 40..i64::MAX];
        assert_eq!(
            [5..45, 10..20, 22..25].map(|span| overlap(&ranges, span)),
            [20, 0, 3]
        );
    }
}
