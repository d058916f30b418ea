//! The series table, in which a schedule's buckets outlive the flows.
//!
//! A row holds the bytes that one bucket got from the flows inserted in one five-minute slot. Such
//! a sum only grows until its flows expire, so the table keeps the largest that it is given.
//! Writing a slot again is therefore harmless: crashes, retries and several workers double nothing.
//!
//! The table also holds how many records of each slot it has taken in. A slot that has more in the
//! flows is written again, however late they came.

use std::collections::BTreeMap;
use std::ops::Range;

use super::arrivals;
use super::sums::{self, Bucketing};
use crate::api::Memory;
use crate::plan::{Grouping, Selection};
use crate::store::flows::CLUSTER;
use crate::store::sql::{self, comma};
use crate::store::tables::Table;
use crate::store::{Result, Share, Store, error};

const SLOT: i64 = 300;
const ARRIVAL: &str = "toUInt32(intDiv(toUInt32(timeInserted), 300) * 300)";

/// The `aggType` of the rows whose `bytes` count the records that ended in one beat.
const ARRIVALS: &str = "pulse";
/// The `aggType` of the rows whose `bytes` count the records of a slot that have been taken in.
const TAKEN: &str = "taken";

/// ClickHouse holds this many rows at most, to answer one query for series.
const ROWS_IN_A_QUERY: u64 = 2_000_000;
const SERIES_IN_A_QUERY: usize = 2000;

/// One schedule's part of the table.
pub(in crate::store) struct SeriesTable<'a> {
    pub(in crate::store) store: &'a Store,
    pub(in crate::store) bucketing: &'a Bucketing<'a>,
    pub(in crate::store) schedule: &'a Memory,
    /// Opens each long query.
    pub(in crate::store) tag: &'a str,
}

/// The number of records in each of some slots.
type Slots = BTreeMap<i64, u64>;

/// What an update found.
#[derive(Default)]
pub(in crate::store) struct Update {
    /// Selects the rows of slots that have grown although an earlier run saw them end. They are
    /// stored by `postponed`, after the run has seen what they change.
    pub(in crate::store) behind: Option<String>,
    pub(in crate::store) postponed: Vec<String>,
    /// The flows are whole from this time on. Some older ones have expired.
    pub(in crate::store) whole_from: i64,
    /// The oldest slot that has flows.
    pub(in crate::store) oldest: Option<i64>,
}

impl SeriesTable<'_> {
    fn table(&self) -> String {
        self.store.table(&self.store.args.series_table)
    }

    /// A hash of all that decides the sums, so that an edited schedule does not mix two kinds.
    fn variant_of(&self, selection: &Selection) -> String {
        let mut ignored = selection.ignored_namespaces.clone();
        ignored.sort();
        let (choice, cluster) = (selection.grouping.filters(), selection.clusters.as_str());
        let (table, width) = (&self.bucketing.flows.table, self.bucketing.width);
        let text = serde_json::json!([table, width, choice, cluster, ignored]).to_string()
            + selection.tenant.as_deref().unwrap_or_default();
        // FNV-1a. The hash is stored, so it must be the same in every release.
        let hash = text.bytes().fold(0xcbf2_9ce4_8422_2325_u64, |hash, byte| {
            (hash ^ u64::from(byte)).wrapping_mul(0x0100_0000_01b3)
        });
        format!("{}-{hash:016x}", selection.grouping.agg_type())
    }

    pub(in crate::store) fn variant(&self) -> String {
        self.variant_of(self.bucketing.selection)
    }

    /// The table, and the condition for this schedule's rows of some kinds.
    fn rows_of(&self, kinds: &[impl AsRef<str>]) -> String {
        let [schedule, variant] = [&self.schedule.id, &self.variant()].map(|it| sql::text(it));
        format!(
            "{} WHERE schedule = {schedule} AND variant = {variant} AND aggType IN ({})",
            self.table(),
            comma(kinds.iter().map(|kind| sql::text(kind.as_ref()))),
        )
    }

    /// The `aggType` of the rows with a series' bytes, and of those with its other sums.
    fn kinds(&self) -> [String; 4] {
        let total = self.bucketing.selection.grouping.agg_type();
        ["", "/sent", "/halfOpen", "/refused"].map(|ending| format!("{total}{ending}"))
    }

    pub(in crate::store) async fn is_empty(&self) -> Result<bool> {
        let query = format!("SELECT count() FROM {}", self.rows_of(&[ARRIVALS]));
        Ok(self.store.one(&query, |from| from.u64()).await? == 0)
    }

    async fn slots(&self, query: &str) -> Result<Slots> {
        let (store, tag) = (self.store, self.tag);
        let query = format!("{tag}SELECT groupArray((toUInt32(slot), toUInt64(n))) FROM ({query})");
        let slots = store.one_within(&query, store.patience(), |from| {
            from.list(|from| Some((i64::from(from.u32()?), from.u64()?)))
        });
        Ok(slots.await?.into_iter().collect())
    }

    /// Stores the flows that were inserted in `span`, and that the table lacks. An earlier run has
    /// seen the time before `seen`. A schedule that has stored nothing takes in its whole retention.
    pub(in crate::store) async fn update(&self, span: Range<i64>, seen: i64) -> Result<Update> {
        let mut from = span.start / SLOT * SLOT;
        let taken = format!(
            "SELECT insertedSlot AS slot, max(bytes) AS n FROM {} AND insertedSlot >= {} GROUP BY slot",
            self.rows_of(&[TAKEN]),
            sql::second(from),
        );
        let taken = match self.slots(&taken).await {
            Err(missing) if missing.reason == error::TABLE_MISSING => {
                let created = self.store.create(Table::Series).await;
                created.map_err(|cause| missing.and(cause))?;
                self.slots(&taken).await
            }
            other => other,
        }?;
        let Bucketing {
            flows, selection, ..
        } = self.bucketing;
        if taken.is_empty() {
            from = from.min((span.end - selection.retention) / SLOT * SLOT);
            self.inherit().await?;
        }
        // The counts are read before the sums, so a record that comes in between is not lost.
        let own = flows
            .cluster_filter(&selection.clusters)
            .map(|it| it.condition);
        let conditions = [sql::within("timeInserted", &(from..span.end))];
        let present = format!(
            "SELECT {ARRIVAL} AS slot, count() AS n FROM {} WHERE {} GROUP BY slot",
            flows.table,
            sql::all(conditions.iter().chain(&own)),
        );
        let present = self.slots(&present).await?;
        let count = |slots: &Slots, slot| slots.get(slot).copied().unwrap_or(0);
        let grown = present.iter().filter(|(slot, n)| **n > count(&taken, slot));
        let (behind, new): (Slots, Slots) =
            grown.partition(|(slot, _)| *slot + SLOT <= seen && !taken.is_empty());
        for statement in self.statements(&new, span.end) {
            self.store.write(&statement).await?;
        }
        let shrunk = taken.iter().rfind(|(slot, n)| **n > count(&present, slot));
        Ok(Update {
            behind: (!behind.is_empty()).then(|| self.sums(&Self::inserted_in(&behind, span.end))),
            postponed: self.statements(&behind, span.end),
            whole_from: shrunk.map_or(from, |(slot, _)| slot + SLOT),
            oldest: present.keys().next().copied(),
        })
    }

    /// Copies what was learned by an earlier schedule of this name. A schedule that has lost the
    /// sight of other namespaces keeps the series of its own.
    async fn inherit(&self) -> Result<()> {
        if !self.is_empty().await? {
            return Ok(());
        }
        let (table, selection) = (self.table(), self.bucketing.selection);
        let name = self.schedule.name.as_deref().unwrap_or(&self.schedule.id);
        let [id, variant, name] = [&self.schedule.id, &self.variant(), name].map(sql::text);
        let namesake = format!(
            "SELECT toString(argMax(schedule, expires)) FROM {table} WHERE variant = {variant} \
             AND aggType = '{TAKEN}' AND podName = {name}"
        );
        let namesake = self.store.one(&namesake, |from| from.string()).await?;
        let (source, own) = match &selection.tenant {
            _ if !namesake.is_empty() => (
                format!(
                    "schedule = {} AND variant = {variant}",
                    sql::text(&namesake)
                ),
                "1".to_owned(),
            ),
            Some(tenant) => {
                let wide = self.variant_of(&Selection {
                    tenant: None,
                    ..selection.clone()
                });
                let [wide, tenant] = [&wide, tenant].map(|it| sql::text(it));
                (
                    format!("schedule = {id} AND variant = {wide}"),
                    format!(
                        "podNamespace = {tenant} OR startsWith(destinationServicePortName, concat({tenant}, '/'))"
                    ),
                )
            }
            None => return Ok(()),
        };
        // The arrivals come last, as they tell that the copy is whole.
        let series = format!("aggType NOT IN ('{ARRIVALS}', '{TAKEN}') AND ({own})");
        for rows in [series, format!("aggType = '{ARRIVALS}'")] {
            let copy = format!(
                "{}INSERT INTO {table} SELECT {id}, {variant}, * EXCEPT (schedule, variant) \
                 FROM {table} WHERE {source} AND {rows}",
                self.tag
            );
            self.store.write(&copy).await?;
        }
        Ok(())
    }

    /// The conditions for the flows of `slots` that were inserted before `until`.
    fn inserted_in(slots: &Slots, until: i64) -> [String; 2] {
        let first = slots.keys().next().map_or(until, |first| *first);
        let list = comma(slots.keys().map(i64::to_string));
        [
            sql::within("timeInserted", &(first..until)),
            format!("{ARRIVAL} IN ({list})"),
        ]
    }

    /// Selects the table's rows for the flows that meet `conditions`: the key, `aggType`,
    /// `bucketStart`, `insertedSlot`, `bytes` and `doubtfulBytes`.
    fn sums(&self, conditions: &[String]) -> String {
        let (key, width) = (self.bucketing.key(), self.bucketing.width);
        let (keys, kinds) = (key.list(), comma(self.kinds().map(|kind| sql::text(&kind))));
        let sums = key.lasting(self.bucketing.sums(conditions, ARRIVAL, None));
        // A row of `sent` is written even for none. Its absence marks the rows of release 0.1.
        format!(
            "SELECT {keys}, kind, toDateTime(b * {width}) AS bucket, toDateTime(arrival) AS slot, \
             toUInt64(amount), toUInt64(doubt) FROM (SELECT {keys}, b, arrival, \
             [sum(x), sum(s), sum(h), sum(r)] AS amounts, [sum(d), 0, 0, 0] AS doubts \
             FROM ({sums}) GROUP BY {keys}, b, arrival) \
             ARRAY JOIN [{kinds}] AS kind, amounts AS amount, doubts AS doubt, [1, 1, 0, 0] AS always \
             WHERE always OR amount > 0"
        )
    }

    /// The inserts that store `slots`. Their counts come last, as they tell that the rest is there.
    fn statements(&self, slots: &Slots, until: i64) -> Vec<String> {
        if slots.is_empty() {
            return Vec::new();
        }
        let Bucketing {
            flows,
            selection,
            pace,
            width,
        } = *self.bucketing;
        let name = self.schedule.name.as_deref().unwrap_or(&self.schedule.id);
        let [schedule, variant, name] = [&self.schedule.id, &self.variant(), name].map(sql::text);
        let insert = |key: &str, seconds: i64, rows: String| {
            format!(
                "{}INSERT INTO {} (schedule, variant, expires, bucketSeconds, {key}, aggType, bucketStart, \
                 insertedSlot, bytes, doubtfulBytes) SELECT {schedule}, {variant}, now() + {}, {seconds}, {rows}",
                self.tag,
                self.table(),
                selection.retention,
            )
        };
        let flows_of = Self::inserted_in(slots, until);
        let beats = arrivals::beats(flows, &selection.clusters, pace, ARRIVAL, &flows_of);
        let counts = comma(
            slots
                .iter()
                .map(|(slot, count)| format!("({slot}, {count})")),
        );
        vec![
            insert(
                &self.bucketing.key().names.join(", "),
                width,
                format!("* FROM ({})", self.sums(&flows_of)),
            ),
            insert(
                CLUSTER,
                pace.beat(),
                format!("cluster, '{ARRIVALS}', t, arrival, x, 0 FROM ({beats})"),
            ),
            insert(
                "podName",
                SLOT,
                format!(
                    "{name}, '{TAKEN}', p.1, p.1, p.2, 0 FROM (SELECT arrayJoin([{counts}]) AS p)"
                ),
            ),
        ]
    }

    /// Rows like those of [`arrivals::beats`], with those of the flows that `update` has postponed.
    pub(in crate::store) fn beats(&self, span: Range<i64>, update: &Update) -> String {
        let Bucketing {
            flows,
            selection,
            pace,
            ..
        } = *self.bucketing;
        let mut rows = vec![format!(
            "SELECT toString(clusterUUID) AS cluster, toUInt32(bucketStart) AS t, \
             toUInt32(insertedSlot) AS arrival, toUInt64(bytes) AS x FROM {} AND {}",
            self.rows_of(&[ARRIVALS]),
            sql::within("bucketStart", &span),
        )];
        if update.behind.is_some() {
            let conditions = ["flowEndSeconds", "timeInserted"].map(|it| sql::within(it, &span));
            rows.push(arrivals::beats(
                flows,
                &selection.clusters,
                pace,
                ARRIVAL,
                &conditions,
            ));
        }
        let rows = sql::union(rows);
        format!("SELECT cluster, t, max(x) AS x FROM ({rows}) GROUP BY cluster, t, arrival")
    }

    /// Splits the stored series into parts that ClickHouse can hold at once, each as a list of keys.
    /// The addresses of one prefix stay together. If one part holds all, there is no list.
    async fn parts(&self, span: &Range<i64>) -> Result<Vec<Option<String>>> {
        let names = self.bucketing.key().names;
        let family = match self.bucketing.selection.grouping {
            Grouping::External { .. } => format!("cityHash64({})", sql::prefix("destinationIP")),
            _ => format!("cityHash64({})", names.join(", ")),
        };
        let literal = comma(
            names
                .iter()
                .map(|name| format!("concat('unhex(\\'', hex({name}), '\\')')")),
        );
        let query = format!(
            "{}SELECT groupArray((keys, rows)) FROM (SELECT groupArray(key) AS keys, sum(n) AS rows FROM \
             (SELECT toString(concat('(', arrayStringConcat([{literal}], ','), ')')) AS key, {family} AS family, \
             count() AS n FROM {} AND {} GROUP BY {}) GROUP BY family ORDER BY min(key))",
            self.tag,
            self.rows_of(&self.kinds()[..1]),
            sql::within("bucketStart", span),
            names.join(", "),
        );
        let families = self
            .store
            .one_within(&query, self.store.patience(), |from| {
                from.list(|from| from.list(|from| from.string()).zip(from.u64()))
            });
        let mut parts: Vec<(Vec<String>, u64)> = Vec::new();
        for (keys, rows) in families.await? {
            match parts.last_mut() {
                Some(last)
                    if last.1 + rows <= ROWS_IN_A_QUERY && last.0.len() < SERIES_IN_A_QUERY =>
                {
                    last.0.extend(keys);
                    last.1 += rows;
                }
                _ => parts.push((keys, rows)),
            }
        }
        Ok(match parts.len() {
            0 | 1 => vec![None],
            _ => parts.into_iter().map(|part| Some(comma(part.0))).collect(),
        })
    }

    /// Queries that together give one row for each series, with its buckets in `span`. The flows
    /// that meet `late` are among them, and are also counted apart, as are those of `update`.
    pub(in crate::store) async fn series(
        &self,
        span: Range<i64>,
        late: &[String],
        update: &Update,
        share: Option<Share>,
    ) -> Result<Vec<String>> {
        let (key, width) = (self.bucketing.key(), self.bucketing.width);
        let (keys, names) = (key.list(), key.names.join(", "));
        let [total, sent, half_open, refused] = self.kinds().map(|it| format!("kind = '{it}'"));
        let late = format!(
            "SELECT {keys}, b, toUInt64(0) AS z, z AS z1, x, z AS z2, z AS z3, z AS z4, z AS z5 FROM ({})",
            key.lasting(self.bucketing.sums(late, "toUInt8(1)", share))
        );
        let query = |part: Option<String>| {
            let only = |keys: &str| {
                part.as_ref()
                    .map_or("1".to_owned(), |it| format!("({keys}) IN ({it})"))
            };
            let stored = format!(
                "SELECT {}, aggType AS kind, bucketStart AS bucket, insertedSlot AS slot, \
                 toUInt64(bytes) AS amount, toUInt64(doubtfulBytes) AS doubt, 1 AS is_stored FROM {} AND {} AND {}",
                comma(key.names.iter().map(|name| format!("{name} AS k_{name}"))),
                self.rows_of(&self.kinds()),
                sql::within("bucketStart", &span),
                only(&names),
            );
            let behind = update.behind.as_ref();
            let behind =
                behind.map(|rows| format!("SELECT *, 0 FROM ({rows}) WHERE {}", only(&keys)));
            let buckets = format!(
                "SELECT {keys}, toUInt32(intDiv(toUInt32(bucket), {width})) AS b, maxIf(amount, {total}) AS x, \
                 max(doubt) AS d, toUInt64(x - maxIf(amount, {total} AND is_stored)) AS n, maxIf(amount, {sent}) AS s, \
                 maxIf(amount, {half_open}) AS h, maxIf(amount, {refused}) AS r, toUInt64(countIf({sent}) = 0) AS u \
                 FROM ({}) GROUP BY {keys}, b, slot",
                sql::union([stored].into_iter().chain(behind)),
            );
            let late = format!("SELECT * FROM ({late}) WHERE {}", only(&keys));
            key.output(
                &sums::arrays(&key, &sql::union([buckets, late])),
                share,
                &[],
            )
        };
        Ok(self.parts(&span).await?.into_iter().map(query).collect())
    }
}
