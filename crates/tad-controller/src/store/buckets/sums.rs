//! The queries that spread flow records over time buckets. A bucket's number is its start, in
//! Unix seconds, divided by its width.

use crate::plan::Selection;
use crate::store::flows::{Flows, Key, records};
use crate::store::pace::Pace;
use crate::store::wire::Reader;
use crate::store::{SeriesId, SeriesKey, Share, sql};

/// What a job's buckets are made from.
pub(in crate::store) struct Bucketing<'a> {
    pub(in crate::store) flows: &'a Flows,
    pub(in crate::store) selection: &'a Selection,
    pub(in crate::store) pace: Pace,
    pub(in crate::store) width: i64,
}

impl Bucketing<'_> {
    pub(in crate::store) fn key(&self) -> Key {
        Key::new(&self.flows.sides(self.selection)[0], self.selection)
    }

    /// Selects the flows' own key, the bucket `b`, `arrival`, and the bytes `x` that are known
    /// and `d` that are in doubt. Of `x`, `s` were sent by the side that opened the connection. `h` and
    /// `r` are the half-open and the refused connections, in thousandths. `arrival` is an expression on `timeInserted` that splits a bucket.
    ///
    /// Each record's part is rounded, so that the sums do not depend on the order of the rows.
    pub(in crate::store) fn sums(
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
             sum(toUInt64(doubtful * {part} + 0.5)) AS d, sum(toUInt64(known_sent * {part} + 0.5)) AS s, \
             sum(toUInt64(1000 * is_half_open * {part} + 0.5)) AS h, \
             sum(toUInt64(1000 * is_refused * {part} + 0.5)) AS r FROM ({records}) \
             ARRAY JOIN range(toUInt32(intDiv(began, {width})), toUInt32(intDiv(ended - 1, {width}) + 1)) AS b \
             GROUP BY {keys}, b, arrival"
        )
    }

    /// Gives a true byte if any record that meets `conditions` has bytes for a series.
    pub(in crate::store) fn any(&self, conditions: &[String]) -> String {
        format!(
            "SELECT count() > 0 FROM ({})",
            self.sums(conditions, "0", None)
        )
    }

    /// One row for each series, from the flows that meet `conditions`. Those inserted from
    /// `late_from` on also count as late.
    pub(in crate::store) fn series(
        &self,
        conditions: &[String],
        late_from: i64,
        share: Option<Share>,
    ) -> String {
        let key = self.key();
        let keys = key.list();
        let is_late = format!("timeInserted >= {}", sql::second(late_from));
        let sums = self.sums(conditions, &is_late, share);
        let mut series = arrays(
            &key,
            &format!("SELECT *, x * arrival AS n, 0 AS u FROM ({sums})"),
        );
        if key.changes() {
            let own = key.lasting(format!("SELECT {keys}, points AS own FROM ({series})"));
            series = format!(
                "SELECT {keys}, sumMap(own.1, own.2, own.3, own.4, own.5, own.6, own.7, own.8) AS points FROM ({own}) GROUP BY {keys}"
            );
        }
        key.output(&series, share, &[])
    }
}

/// Gathers rows like those of [`Bucketing::sums`], with the late bytes `n` and the mark `u` that
/// only the total is known, into what [`Sums::read`] takes.
pub(in crate::store) fn arrays(key: &Key, rows: &str) -> String {
    let keys = key.list();
    let sums = sql::comma(
        "xdnshru"
            .chars()
            .map(|name| format!("groupArray(toUInt64({name}))")),
    );
    format!(
        "SELECT {keys}, (groupArray(toUInt32(b)), {sums}) AS points FROM ({rows}) GROUP BY {keys}"
    )
}

/// The buckets of one series that hold anything, in no order. A bucket may come in parts.
#[derive(Debug, Default)]
pub(in crate::store) struct Sums {
    pub(in crate::store) key: SeriesKey,
    pub(in crate::store) cluster: String,
    pub(in crate::store) parts: Vec<Part>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(in crate::store) struct Part {
    pub(in crate::store) bucket: i64,
    pub(in crate::store) known: u64,
    pub(in crate::store) doubtful: u64,
    /// How many of the known bytes the run before did not see.
    pub(in crate::store) late: u64,
    /// How many of the known bytes came from the side that opened the connection.
    pub(in crate::store) sent: u64,
    /// Connections, in thousandths.
    pub(in crate::store) half_open: u64,
    pub(in crate::store) refused: u64,
    /// The part was stored without those three sums.
    pub(in crate::store) is_only_total: bool,
}

impl Part {
    pub(super) fn add(&mut self, other: &Self) {
        for (sum, more) in [
            (&mut self.known, other.known),
            (&mut self.doubtful, other.doubtful),
            (&mut self.late, other.late),
            (&mut self.sent, other.sent),
            (&mut self.half_open, other.half_open),
            (&mut self.refused, other.refused),
        ] {
            *sum = sum.saturating_add(more);
        }
        self.is_only_total |= other.is_only_total;
    }
}

impl Sums {
    pub(in crate::store) fn empty((key, cluster): SeriesId) -> Self {
        let parts = Vec::new();
        Self {
            key,
            cluster,
            parts,
        }
    }

    pub(in crate::store) fn id(&self) -> SeriesId {
        (self.key.clone(), self.cluster.clone())
    }

    pub(in crate::store) fn read(from: &mut Reader) -> Option<Self> {
        let (key, cluster) = (SeriesKey::read(from)?, from.string()?);
        // Taken whole first, so that a long series is not decoded again for each chunk of it.
        let mut array = |width: usize| {
            let count = from.length()?;
            from.bytes(count.checked_mul(width)?).map(Reader)
        };
        let (mut buckets, mut known, mut doubtful, mut late) =
            (array(4)?, array(8)?, array(8)?, array(8)?);
        let (mut sent, mut half_open, mut refused, mut only_total) =
            (array(8)?, array(8)?, array(8)?, array(8)?);
        let mut parts = Vec::with_capacity(buckets.0.len() / 4);
        while let Some(bucket) = buckets.u32() {
            parts.push(Part {
                bucket: bucket.into(),
                known: known.u64()?,
                doubtful: doubtful.u64()?,
                late: late.u64()?,
                sent: sent.u64()?,
                half_open: half_open.u64()?,
                refused: refused.u64()?,
                is_only_total: only_total.u64()? > 0,
            });
        }
        Some(Self {
            key,
            cluster,
            parts,
        })
    }
}
