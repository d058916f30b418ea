//! The series table, in which a schedule's buckets outlive the flows.
//!
//! A row holds the bytes that one bucket got from the flows inserted in one five-minute slot. Such
//! a sum only grows until its flows expire, so the table keeps the largest that it is given.
//! Writing a slot again is therefore harmless: crashes, retries and several workers double
//! nothing, and a late flow adds a row for its own slot.

use std::ops::Range;

use super::buckets::{self, Bucketing};
use super::flows::CLUSTER;
use super::sql::{self, comma};
use super::{BRIEF, Result, Share, Store, StoreError, error, pulse};

const SLOT: i64 = 300;
const ARRIVAL: &str = "toUInt32(intDiv(toUInt32(timeInserted), 300) * 300)";
/// A series that has had no traffic for this long is not judged until it has some again.
const FORGOTTEN_AFTER: i64 = 2 * 24 * 3600;
/// The `aggType` of the rows that hold a cluster's pulse. Their `bytes` count records.
const PULSE: &str = "pulse";

const KEY: [&str; 7] = [
    CLUSTER,
    "podNamespace",
    "podName",
    "podLabels",
    "direction",
    "destinationServicePortName",
    "destinationIP",
];

/// One schedule's part of the table.
pub(super) struct Memory<'a> {
    pub(super) store: &'a Store,
    pub(super) bucketing: &'a Bucketing<'a>,
    pub(super) schedule: &'a str,
    /// Opens each long query.
    pub(super) tag: &'a str,
}

impl Memory<'_> {
    fn table(&self) -> String {
        self.store.table(&self.store.args.series_table)
    }

    /// A hash of all that decides the sums, so that an edited schedule does not mix two kinds.
    fn variant(&self) -> String {
        let Bucketing {
            flows, selection, ..
        } = self.bucketing;
        let mut ignored = selection.ignored_namespaces.clone();
        ignored.sort();
        let choice = selection.grouping.filters();
        let cluster = selection.clusters.as_str();
        let (table, width) = (&flows.table, self.bucketing.width);
        let text = serde_json::json!([table, width, choice, cluster, ignored]).to_string();
        // FNV-1a. The hash is stored, so it must be the same in every release.
        let hash = text.bytes().fold(0xcbf2_9ce4_8422_2325_u64, |hash, byte| {
            (hash ^ u64::from(byte)).wrapping_mul(0x0100_0000_01b3)
        });
        format!("{}-{hash:016x}", selection.grouping.agg_type())
    }

    /// The table, and the condition for this schedule's rows of one kind.
    fn rows_of(&self, agg_type: &str) -> String {
        let [schedule, variant] = [self.schedule, &self.variant()].map(sql::text);
        format!(
            "{} WHERE schedule = {schedule} AND variant = {variant} AND aggType = '{agg_type}'",
            self.table()
        )
    }

    /// The newest slot that has been stored, or 0. The pulse is written last, so it tells.
    pub(super) async fn newest_slot(&self) -> Result<i64> {
        let rows = self.rows_of(PULSE);
        let query = format!("SELECT toUInt32(max(insertedSlot)) FROM {rows}");
        Ok(self.store.one(&query, |from| from.u32()).await?.into())
    }

    /// Stores the flows that were inserted before `until`, and that the table may lack.
    pub(super) async fn update(&self, until: i64) -> Result<()> {
        let newest = match self.newest_slot().await {
            Err(missing) if missing.reason == error::TABLE_MISSING => {
                self.create().await.map(|()| 0)
            }
            other => other,
        }?;
        let Bucketing {
            flows,
            selection,
            pace,
            width,
        } = *self.bucketing;
        // From one slot earlier, for the flows that a lagging replica did not show last time.
        let new = [
            format!("timeInserted >= {}", sql::second(newest - SLOT)),
            format!("timeInserted < {}", sql::second(until)),
            format!(
                "flowEndSeconds >= {}",
                sql::second(until - selection.retention)
            ),
        ];
        let key = self.bucketing.key();
        let sums = key.lasting(self.bucketing.sums(&new, ARRIVAL, None));
        let values = format!("toUInt32(b * {width}), {width}, arrival, sum(x), sum(d)");
        let keys = key.list();
        let series = format!("{keys}, {values} FROM ({sums}) GROUP BY {keys}, b, arrival");
        let agg_type = selection.grouping.agg_type();
        self.insert(agg_type, &key.names, &series).await?;

        let beats = pulse::beats(flows, &selection.clusters, pace, ARRIVAL, &new);
        let beats = format!("cluster, t, {}, arrival, x, 0 FROM ({beats})", pace.beat());
        self.insert(PULSE, &[CLUSTER], &beats).await
    }

    async fn insert(&self, agg_type: &str, key: &[&str], selected: &str) -> Result<()> {
        let [schedule, variant] = [self.schedule, &self.variant()].map(sql::text);
        let statement = format!(
            "{}INSERT INTO {} (schedule, variant, aggType, expires, {}, bucketStart, bucketSeconds, \
             insertedSlot, bytes, doubtfulBytes) \
             SELECT {schedule}, {variant}, '{agg_type}', now() + {}, {selected}",
            self.tag,
            self.table(),
            key.join(", "),
            self.bucketing.selection.retention,
        );
        let store = self.store;
        let query = (store.heavy_query(&statement)?).with_setting("insert_distributed_sync", "1");
        store.fence.check()?;
        store.within(store.patience(), query.execute()).await
    }

    /// On several hosts it is laid out as Theia's tables are: replicated, behind a Distributed one.
    async fn create(&self) -> Result<()> {
        let store = self.store;
        let key = KEY.join(", ");
        let columns = format!(
            "(schedule String, variant String, aggType String, {}, bucketStart DateTime, \
             bucketSeconds UInt32, insertedSlot DateTime, bytes SimpleAggregateFunction(max, UInt64), \
             doubtfulBytes SimpleAggregateFunction(max, UInt64), expires SimpleAggregateFunction(max, DateTime))",
            comma(KEY.map(|name| format!("{name} String")))
        );
        let layout = format!(
            "ORDER BY (schedule, variant, aggType, {key}, bucketStart, bucketSeconds, insertedSlot) \
             TTL toDateTime(expires)"
        );
        let on_cluster = store.storage().await?.on_cluster;
        let create = |table: &str, engine: &str| {
            format!("CREATE TABLE IF NOT EXISTS {table}{on_cluster} {columns} ENGINE = {engine}")
        };
        let statements = match on_cluster.strip_prefix(" ON CLUSTER ") {
            None => vec![create(
                &self.table(),
                &format!("AggregatingMergeTree {layout}"),
            )],
            Some(cluster) => {
                let local = format!("{}_local", store.args.series_table);
                let [database, name] =
                    [&store.args.clickhouse_database, &local].map(|n| sql::text(n));
                let replicated = "ReplicatedAggregatingMergeTree(\
                    '/clickhouse/tables/{shard}/{database}/{table}', '{replica}')";
                let spread =
                    format!("Distributed({cluster}, {database}, {name}, cityHash64({key}))");
                vec![
                    create(&store.table(&local), &format!("{replicated} {layout}")),
                    create(&self.table(), &spread),
                ]
            }
        };
        for statement in statements {
            store.fence.check()?;
            let created = store
                .within(BRIEF, store.query(&statement)?.execute())
                .await;
            // Whatever ClickHouse refuses here, it will refuse again.
            created.map_err(|cause| match cause.reason {
                error::OTHER => StoreError::new(error::DENIED, cause.to_string()),
                _ => cause,
            })?;
        }
        Ok(())
    }

    fn within(span: &Range<i64>) -> String {
        let [from, until] = [span.start, span.end].map(sql::second);
        format!("bucketStart >= {from} AND bucketStart < {until}")
    }

    /// Rows like those of [`pulse::beats`].
    pub(super) fn beats(&self, span: Range<i64>) -> String {
        format!(
            "SELECT clusterUUID AS cluster, toUInt32(bucketStart) AS t, max(bytes) AS x FROM {} AND {} \
             GROUP BY cluster, t, insertedSlot",
            self.rows_of(PULSE),
            Self::within(&span),
        )
    }

    /// One row for each series with its buckets in `span`. The flows that meet `late` are among
    /// them, and are also counted apart.
    pub(super) fn series(&self, span: Range<i64>, late: &[String], share: Option<Share>) -> String {
        let (key, width) = (self.bucketing.key(), self.bucketing.width);
        let keys = key.list();
        let stored = format!(
            "SELECT {}, toUInt32(intDiv(toUInt32(bucketStart), {width})) AS b, \
             toUInt64(max(bytes)) AS x, toUInt64(max(doubtfulBytes)) AS d, toUInt64(0) AS n \
             FROM {} AND {} GROUP BY {keys}, b, insertedSlot",
            comma(key.names.iter().map(|name| format!("{name} AS k_{name}"))),
            self.rows_of(self.bucketing.selection.grouping.agg_type()),
            Self::within(&span),
        );
        let late = format!(
            "SELECT {keys}, b, toUInt64(0), toUInt64(0), x FROM ({})",
            key.lasting(self.bucketing.sums(late, "toUInt8(1)", share))
        );
        let series = buckets::arrays(&key, &sql::union([stored, late]));
        let recent = (span.end - FORGOTTEN_AFTER) / width;
        key.output(&series, share, &[format!("arrayMax(points.1) >= {recent}")])
    }
}
