//! The statements that create the tables, and the grants that the controller needs. Pure.

use crate::store::StoreArgs;
use crate::store::rows::ResultRow;
use crate::store::sql::{self, comma};

/// The columns that Antrea 2.7 writes, by type.
const FLOW_COLUMNS: [(&str, &str); 5] = [
    (
        "DateTime",
        "flowStartSeconds flowEndSeconds flowEndSecondsFromSourceNode flowEndSecondsFromDestinationNode",
    ),
    (
        "String",
        "sourceIP sourcePodName sourcePodNamespace sourcePodLabels sourceNodeName destinationIP \
         destinationPodName destinationPodNamespace destinationPodLabels destinationNodeName \
         destinationClusterIP destinationServicePortName ingressNetworkPolicyName \
         ingressNetworkPolicyNamespace ingressNetworkPolicyRuleName egressNetworkPolicyName \
         egressNetworkPolicyNamespace egressNetworkPolicyRuleName egressName egressIP egressNodeName \
         tcpState clusterUUID",
    ),
    (
        "UInt8",
        "flowType flowEndReason protocolIdentifier ingressNetworkPolicyRuleAction \
         ingressNetworkPolicyType egressNetworkPolicyRuleAction egressNetworkPolicyType",
    ),
    (
        "UInt16",
        "sourceTransportPort destinationTransportPort destinationServicePort",
    ),
    (
        "UInt64",
        "octetDeltaCount octetTotalCount packetDeltaCount packetTotalCount reverseOctetDeltaCount \
         reverseOctetTotalCount reversePacketDeltaCount reversePacketTotalCount throughput \
         throughputFromSourceNode throughputFromDestinationNode reverseThroughput \
         reverseThroughputFromSourceNode reverseThroughputFromDestinationNode",
    ),
];

/// The columns that name a series in the series table.
const SERIES_KEY: [&str; 7] = [
    "clusterUUID",
    "podNamespace",
    "podName",
    "podLabels",
    "direction",
    "destinationServicePortName",
    "destinationIP",
];

/// Theia's monitor counts the parts that a merge has replaced, so ours stay only this many seconds.
const OLD_PARTS: &str = "old_parts_lifetime = 30";

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Table {
    Flows,
    Results,
    Owners,
    Series,
}

/// Each column of Antrea's flows, with its type.
pub(super) fn flow_columns() -> impl Iterator<Item = (&'static str, &'static str)> {
    let of_type = |(kind, names): (_, &'static str)| names.split(' ').map(move |name| (name, kind));
    FLOW_COLUMNS.into_iter().flat_map(of_type)
}

impl Table {
    pub const ALL: [Self; 4] = [Self::Flows, Self::Results, Self::Owners, Self::Series];

    pub(in crate::store) fn name(self, args: &StoreArgs) -> String {
        match self {
            Self::Flows => args.flows_table.clone(),
            Self::Results => args.results_table.clone(),
            Self::Owners => format!("{}_owners", args.results_table),
            Self::Series => args.series_table.clone(),
        }
    }

    fn columns(self) -> Vec<String> {
        let typed = |(name, kind)| format!("{name} {kind}");
        let largest = |kind| format!("SimpleAggregateFunction(max, {kind}) CODEC(Delta, ZSTD)");
        match self {
            Self::Flows => [("timeInserted", "DateTime DEFAULT now()")]
                .into_iter()
                .chain(flow_columns())
                .map(typed)
                .collect(),
            Self::Results => (ResultRow::columns().chain([("id", "String")]))
                .map(typed)
                .collect(),
            Self::Owners => vec!["id String".into(), "owner String".into()],
            Self::Series => (["schedule", "variant", "aggType"].iter().chain(&SERIES_KEY))
                .map(|name| format!("{name} LowCardinality(String)"))
                .chain([
                    "bucketStart DateTime CODEC(Delta, ZSTD)".into(),
                    "bucketSeconds UInt32".into(),
                    "insertedSlot DateTime CODEC(Delta, ZSTD)".into(),
                    format!("bytes {}", largest("UInt64")),
                    format!("doubtfulBytes {}", largest("UInt64")),
                    format!("expires {}", largest("DateTime")),
                ])
                .collect(),
        }
    }

    /// The engine, what follows it, and what spreads the rows over shards.
    fn layout(self) -> (&'static str, String, String) {
        let key = SERIES_KEY.join(", ");
        match self {
            Self::Flows => (
                "MergeTree",
                "PARTITION BY toStartOfHour(timeInserted)\nORDER BY (timeInserted, flowEndSeconds)\n\
                 TTL timeInserted + INTERVAL 12 HOUR\nSETTINGS ttl_only_drop_parts = 1"
                    .into(),
                "rand()".into(),
            ),
            Self::Results => (
                "MergeTree",
                format!("ORDER BY id\nSETTINGS {OLD_PARTS}"),
                "cityHash64(id)".into(),
            ),
            Self::Owners => (
                "ReplacingMergeTree",
                format!("ORDER BY (id, owner)\nSETTINGS {OLD_PARTS}"),
                "cityHash64(id)".into(),
            ),
            // With a partition for each week, no merge and no expiry rewrites the whole table.
            Self::Series => (
                "AggregatingMergeTree",
                format!(
                    "PARTITION BY toMonday(insertedSlot)\n\
                     ORDER BY (schedule, variant, aggType, {key}, bucketStart, bucketSeconds, insertedSlot)\n\
                     TTL toDateTime(expires)\nSETTINGS ttl_only_drop_parts = 1, {OLD_PARTS}"
                ),
                format!("cityHash64({key})"),
            ),
        }
    }
}

/// Creates `table`. On a `cluster` it is a replicated table behind a Distributed one.
pub fn statements(table: Table, args: &StoreArgs, cluster: Option<&str>) -> Vec<String> {
    let (database, name) = (&args.clickhouse_database, table.name(args));
    let (columns, (engine, layout, shard)) = (table.columns().join(",\n    "), table.layout());
    let create = |name: &str, engine: String| {
        let (table, hosts) = (sql::table(database, name), sql::on_cluster(cluster));
        format!("CREATE TABLE IF NOT EXISTS {table}{hosts} (\n    {columns}\n) ENGINE = {engine}")
    };
    let Some(cluster) = cluster else {
        return vec![create(&name, format!("{engine}\n{layout}"))];
    };
    let local = format!("{name}_local");
    let path = "'/clickhouse/tables/{shard}/{database}/{table}', '{replica}'";
    let target = comma([cluster, database, &local].map(sql::text));
    vec![
        create(&local, format!("Replicated{engine}({path})\n{layout}")),
        create(&name, format!("Distributed({target}, {shard})")),
    ]
}

/// What the controller's user needs, each as it follows `GRANT`.
pub fn grants(args: &StoreArgs, is_cluster: bool) -> Vec<String> {
    let mut grants = Vec::new();
    for table in Table::ALL {
        let rights = match table {
            Table::Flows if !args.create_flows_table => "SELECT",
            Table::Flows => "CREATE TABLE, SELECT",
            Table::Results | Table::Owners => "CREATE TABLE, SELECT, INSERT, ALTER DELETE",
            Table::Series => "CREATE TABLE, SELECT, INSERT",
        };
        for ending in ["", "_local"].iter().take(1 + usize::from(is_cluster)) {
            let table = sql::table(&args.clickhouse_database, &(table.name(args) + ending));
            grants.push(format!("{rights} ON {table}"));
        }
    }
    let replicated = if is_cluster { "Replicated" } else { "" };
    let engines = ["", "Replacing", "Aggregating"];
    grants.extend(engines.map(|kind| format!("TABLE ENGINE ON {replicated}{kind}MergeTree")));
    grants.push("SELECT ON system.processes".into());
    if is_cluster {
        let more = [
            "SELECT ON system.macros",
            "SELECT ON system.clusters",
            "TABLE ENGINE ON Distributed",
            "CLUSTER, REMOTE ON *.*",
        ];
        grants.extend(more.map(String::from));
    }
    grants
}

/// The statement that gives one of [`grants`] to `user`.
pub fn grant(rights: &str, user: &str) -> String {
    format!("GRANT {rights} TO {};", sql::name(user))
}
