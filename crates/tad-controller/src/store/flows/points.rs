//! Theia's series: a point for each second in which a record ends, from the `throughput` column.

use super::{Filter, Flows, Key};
use crate::api::Cutoff;
use crate::plan::{Grouping, Selection};
use crate::store::wire::Reader;
use crate::store::{MOST_POINTS, Series, SeriesKey, Share, sql};

fn since(selection: &Selection) -> Option<&Cutoff> {
    selection.incremental.as_ref()?.since.as_ref()
}

fn is_within(cutoff: &Cutoff) -> String {
    let [inserted, ended] =
        [&cutoff.inserted_before, &cutoff.ended_before].map(|at| sql::time(at.0));
    format!("(timeInserted < {inserted} AND flowEndSeconds < {ended})")
}

/// The times that a flow must have.
pub(in crate::store) fn window(selection: &Selection) -> Vec<Filter> {
    let start = (selection.start).map(|at| format!("flowStartSeconds >= {}", sql::time(at)));
    let end = (selection.end).map(|at| format!("flowEndSeconds < {}", sql::time(at)));
    let run = selection.incremental.as_ref().map(|run| {
        let (from, until) = (sql::time(run.learn_from.0), is_within(&run.until));
        format!("flowEndSeconds >= {from} AND {until}")
    });
    [
        ("startInterval", start),
        ("endInterval", end),
        ("incremental", run),
    ]
    .into_iter()
    .filter_map(|(field, condition)| Some(Filter::new(field, condition?)))
    .collect()
}

/// One row for each series, with its points sorted in an array. Two points may have one time.
pub(in crate::store) fn query(
    flows: &Flows,
    selection: &Selection,
    share: Option<Share>,
) -> String {
    let sides = flows.sides(selection);
    let key = Key::new(&sides[0], selection);
    let keys = key.list();
    let (seen, seen_as) = match since(selection) {
        Some(cutoff) => (", seen", format!(", {} AS seen", is_within(cutoff))),
        None => ("", String::new()),
    };
    let values = format!("toUInt32(flowEndSeconds) AS t, throughput AS x{seen_as}");
    let mut query = sql::union(sides.iter().map(|side| {
        let window = window(selection).into_iter().map(|filter| filter.condition);
        let conditions: Vec<_> = window.chain(key.early_share(side, share)).collect();
        side.select(flows, &values, &conditions)
    }));
    query = match selection.grouping {
        // A connection rarely has two records for one second, and grouping by time would cost
        // more than all the rest.
        Grouping::Connection => format!("SELECT {keys}, t, toFloat64(x) AS v{seen} FROM ({query})"),
        // A sum of UInt64 would wrap.
        _ => format!(
            "SELECT {keys}, t, toFloat64(sum(toUInt128(x))) AS v{seen} FROM ({query}) GROUP BY {keys}, t{seen}"
        ),
    };
    query =
        format!("SELECT {keys}, groupArray((t, v{seen})) AS own FROM ({query}) GROUP BY {keys}");
    let mut unsorted = "own";
    if key.changes() {
        query = format!(
            "SELECT {keys}, groupArrayArray(own) AS joined FROM ({}) GROUP BY {keys}",
            key.lasting(query)
        );
        unsorted = "joined";
    }
    // One more than the limit shows that the series was cut.
    query = format!(
        "SELECT {keys}, arraySlice(arraySort({unsorted}), greatest(1, length({unsorted}) - {MOST_POINTS})) \
         AS points FROM ({query})"
    );
    let has_news = since(selection).map(|_| "arrayExists(p -> NOT p.3, points)".to_owned());
    key.output(&query, share, has_news.as_slice())
}

/// How the array of a series is to be read.
#[derive(Clone, Copy)]
pub(in crate::store) struct Layout {
    /// Joins two values of one time.
    merge: fn(f64, f64) -> f64,
    /// Whether each value is followed by a byte that says if earlier runs saw it.
    has_seen: bool,
}

impl Layout {
    pub(in crate::store) fn of(selection: &Selection) -> Self {
        Self {
            merge: match selection.grouping {
                Grouping::Connection => f64::max,
                _ => |a, b| a + b,
            },
            has_seen: since(selection).is_some(),
        }
    }

    pub(in crate::store) fn read(self, from: &mut Reader) -> Option<Series> {
        let (key, cluster) = (SeriesKey::read(from)?, from.string()?);
        let (count, width) = (from.length()?, 12 + usize::from(self.has_seen));
        // Taken whole first, so that a long series is not decoded again for each chunk of it.
        let mut points = Reader(from.bytes(count.checked_mul(width)?)?);
        let skipped = count.saturating_sub(MOST_POINTS);
        points.bytes(skipped * width)?;
        let mut series = Series {
            key,
            cluster,
            names_cluster: false,
            times: Vec::with_capacity(count),
            values: Vec::with_capacity(count),
            earlier: self.has_seen.then(Vec::new),
            is_cut: skipped > 0,
            buckets: None,
        };
        for _ in skipped..count {
            let (time, value) = (i64::from(points.u32()?), points.f64()?);
            let is_repeat = series.times.last() == Some(&time);
            match series.values.last_mut().filter(|_| is_repeat) {
                Some(last) => *last = (self.merge)(*last, value),
                None => {
                    series.times.push(time);
                    series.values.push(value);
                }
            }
            if let Some(earlier) = &mut series.earlier {
                earlier.resize(series.times.len(), None);
                if points.u8()? != 0 {
                    let last = earlier.last_mut()?;
                    *last = Some(last.map_or(value, |last| (self.merge)(last, value)));
                }
            }
        }
        Some(series)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::store::ResultRow;
    use crate::store::wire::{write_length, write_string};

    const SUMS: Layout = Layout {
        merge: |a, b| a + b,
        has_seen: true,
    };

    fn bytes(points: &[(u32, f64, u8)]) -> Vec<u8> {
        // A key in which only the labels are not empty.
        let mut out = vec![0; 13];
        write_string(&mut out, &"x".repeat(200));
        out.extend([0; 3]);
        write_string(&mut out, "cluster");
        write_length(&mut out, points.len());
        for (time, value, seen) in points {
            out.extend(time.to_le_bytes());
            out.extend(value.to_le_bytes());
            out.push(*seen);
        }
        out
    }

    #[test]
    fn values_of_one_time_make_one_point() {
        let bytes = bytes(&[(1, 1.0, 1), (1, 2.0, 0), (1, 4.0, 1), (2, 8.0, 0)]);
        let series = SUMS.read(&mut Reader(&bytes)).unwrap();
        assert_eq!((series.times, series.values), (vec![1, 2], vec![7.0, 8.0]));
        assert_eq!(series.earlier, Some(vec![Some(5.0), None]));
    }

    #[test]
    fn no_part_of_a_series_passes_for_one() {
        let bytes = bytes(&[(1, 1.0, 1), (2, 8.0, 0)]);
        for end in 0..bytes.len() {
            assert_eq!(SUMS.read(&mut Reader(&bytes[..end])), None);
        }
    }

    #[test]
    fn fuzzed_replies_never_give_more_points_than_their_bytes_hold() {
        fuzz::bytes(
            &[bytes(&[(1, 1.0, 1), (1, 2.0, 0), (2, 8.0, 0)])],
            |input| {
                let _ = ResultRow::read(&mut Reader(input));
                if let Some(series) = SUMS.read(&mut Reader(input)) {
                    assert!(series.values.capacity() <= input.len() / 13);
                    assert_eq!(series.earlier.unwrap().len(), series.times.len());
                }
            },
        );
    }
}
