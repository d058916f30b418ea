//! The queries that spread flow records over time buckets. A bucket's number is its start, in
//! Unix seconds, divided by its width.

use super::flows::{Flows, Key};
use super::timeline::Pace;
use super::wire::Reader;
use super::{SeriesKey, Share, records, sql};
use crate::plan::Selection;

/// What a job's buckets are made from.
pub(super) struct Bucketing<'a> {
    pub(super) flows: &'a Flows,
    pub(super) selection: &'a Selection,
    pub(super) pace: Pace,
    pub(super) width: i64,
}

impl Bucketing<'_> {
    pub(super) fn key(&self) -> Key {
        Key::new(&self.flows.sides(self.selection)[0], self.selection)
    }

    /// Selects the flows' own key, the bucket `b`, `arrival`, and the bytes `x` that are known
    /// and `d` that are in doubt. `arrival` is an expression on `timeInserted` that splits a bucket.
    ///
    /// Each record's part is rounded, so that the sums do not depend on the order of the rows.
    pub(super) fn sums(
        &self,
        conditions: &[String],
        arrival: &str,
        share: Option<Share>,
    ) -> String {
        let (key, width) = (self.key(), self.width);
        let records = sql::union(self.flows.sides(self.selection).iter().map(|side| {
            let mut conditions = conditions.to_vec();
            conditions.extend(key.early_share(side, share));
            let extra = [("arrival", arrival)];
            records::query(self.flows, side, self.pace, &extra, &conditions)
        }));
        let part = records::part_within(
            &format!("toInt64(b) * {width}"),
            &format!("(toInt64(b) + 1) * {width}"),
        );
        let keys = key.list();
        format!(
            "SELECT {keys}, b, arrival, sum(toUInt64(known * {part} + 0.5)) AS x, \
             sum(toUInt64(doubtful * {part} + 0.5)) AS d FROM ({records}) \
             ARRAY JOIN range(toUInt32(intDiv(began, {width})), toUInt32(intDiv(ended - 1, {width}) + 1)) AS b \
             GROUP BY {keys}, b, arrival"
        )
    }

    /// One row for each series, from the flows that meet `conditions`. Those inserted from
    /// `late_from` on also count as late.
    pub(super) fn series(
        &self,
        conditions: &[String],
        late_from: i64,
        share: Option<Share>,
    ) -> String {
        let key = self.key();
        let keys = key.list();
        let is_late = format!("timeInserted >= {}", sql::second(late_from));
        let sums = self.sums(conditions, &is_late, share);
        let mut series = arrays(&key, &format!("SELECT *, x * arrival AS n FROM ({sums})"));
        if key.changes() {
            let own = key.lasting(format!("SELECT {keys}, points AS own FROM ({series})"));
            series = format!(
                "SELECT {keys}, sumMap(own.1, own.2, own.3, own.4) AS points FROM ({own}) GROUP BY {keys}"
            );
        }
        key.output(&series, share, &[])
    }
}

/// Gathers rows of `b`, `x`, `d` and the late bytes `n` into what [`Sums::read`] takes.
pub(super) fn arrays(key: &Key, rows: &str) -> String {
    let keys = key.list();
    format!(
        "SELECT {keys}, (groupArray(toUInt32(b)), groupArray(toUInt64(x)), groupArray(toUInt64(d)), \
         groupArray(toUInt64(n))) AS points FROM ({rows}) GROUP BY {keys}"
    )
}

/// The buckets of one series that hold anything, in no order. A bucket may come in parts.
#[derive(Debug, Default)]
pub(super) struct Sums {
    pub(super) key: SeriesKey,
    pub(super) cluster: String,
    pub(super) parts: Vec<Part>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) struct Part {
    pub(super) bucket: i64,
    pub(super) known: u64,
    pub(super) doubtful: u64,
    /// How many of the known bytes the run before did not see.
    pub(super) late: u64,
}

impl Sums {
    pub(super) fn read(from: &mut Reader) -> Option<Self> {
        let (key, cluster) = (SeriesKey::read(from)?, from.string()?);
        // Taken whole first, so that a long series is not decoded again for each chunk of it.
        let mut array = |width: usize| {
            let count = from.length()?;
            from.bytes(count.checked_mul(width)?).map(Reader)
        };
        let (mut buckets, mut known, mut doubtful, mut late) =
            (array(4)?, array(8)?, array(8)?, array(8)?);
        let mut parts = Vec::with_capacity(buckets.0.len() / 4);
        while let Some(bucket) = buckets.u32() {
            parts.push(Part {
                bucket: bucket.into(),
                known: known.u64()?,
                doubtful: doubtful.u64()?,
                late: late.u64()?,
            });
        }
        Some(Self {
            key,
            cluster,
            parts,
        })
    }
}
