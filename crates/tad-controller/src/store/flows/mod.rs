//! The flows table: which of its rows a job reads, and the series that each belongs to.
//!
//! In queries a key column is called `k_<name>`, as an alias would hide the flows' own column.

mod hints;
mod identity;
mod nodes;
mod peers;
pub(super) mod points;
pub(super) mod records;

use std::collections::HashMap;

pub(crate) use self::nodes::StoppedNode;
pub(crate) use self::peers::Change;
use crate::plan::{Clusters, Grouping, PodsBy, Selection};
use crate::store::sql::{self, comma};
use crate::store::{Result, Share, Store};

/// The name of the cluster's column, and of its place in a key.
pub(in crate::store) const CLUSTER: &str = "clusterUUID";

/// The table, and what it can tell.
#[derive(Clone, Debug)]
pub(in crate::store) struct Flows {
    pub(in crate::store) table: String,
    /// The type of each column.
    columns: HashMap<String, String>,
    /// Whether records are known to say how many bytes they stand for.
    pub(in crate::store) has_bytes: bool,
}

impl Store {
    /// Reads no flows, and so leaves [`Flows::has_bytes`] false.
    pub(in crate::store) async fn flows(&self) -> Result<Flows> {
        let query = format!(
            "SELECT groupArray((name, type)) FROM system.columns WHERE database = {} AND table = {}",
            sql::text(&self.args.clickhouse_database),
            sql::text(&self.args.flows_table),
        );
        let columns = self.one(&query, |from| {
            from.list(|from| from.string().zip(from.string()))
        });
        Ok(Flows {
            table: self.table(&self.args.flows_table),
            columns: columns.await?.into_iter().collect(),
            has_bytes: false,
        })
    }

    /// Describes the table, and also looks for byte counts, by a query that starts with `tag`.
    pub(in crate::store) async fn metered_flows(&self, tag: &str) -> Result<Flows> {
        let mut flows = self.flows().await?;
        if flows.has("octetDeltaCount") {
            // A writer other than Antrea may have the columns, and fill only `throughput`.
            let query = format!(
                "{tag}SELECT max(bytes) > 0 OR max(rate) = 0 FROM (SELECT greatest(octetDeltaCount, {}) \
                 AS bytes, throughput AS rate FROM {} LIMIT 10000)",
                flows.or_zero("reverseOctetDeltaCount"),
                flows.table
            );
            let answer = self.one_within(&query, self.patience(), |from| from.u8());
            flows.has_bytes = answer.await? != 0;
        }
        Ok(flows)
    }
}

impl Flows {
    pub(in crate::store) fn has(&self, column: &str) -> bool {
        self.columns.contains_key(column)
    }

    /// A column of addresses as text, whether it is a `String` or an `IPv6`.
    pub(in crate::store) fn address(&self, column: &str) -> String {
        match self.columns.get(column) {
            Some(kind) if kind.contains("IPv") => {
                format!("replaceRegexpOne(toString({column}), '^::ffff:|^::$', '')")
            }
            _ => column.to_owned(),
        }
    }

    pub(in crate::store) fn or_zero<'a>(&self, column: &'a str) -> &'a str {
        if self.has(column) {
            column
        } else {
            "toUInt64(0)"
        }
    }

    /// The cluster that a flow counts for.
    pub(in crate::store) fn cluster(&self, clusters: &Clusters) -> &'static str {
        match clusters {
            Clusters::Apart if self.has(CLUSTER) => "toString(clusterUUID)",
            _ => "materialize('')",
        }
    }

    pub(in crate::store) fn cluster_filter(&self, clusters: &Clusters) -> Option<Filter> {
        let Clusters::Only(uuid) = clusters else {
            return None;
        };
        // Without the column, no flow is known to be that cluster's.
        let column = if self.has(CLUSTER) { CLUSTER } else { "''" };
        Filter::equals(CLUSTER, &format!("toString({column})"), uuid)
    }

    /// The flows of `selection`, at any time. The traffic of pods has two sides, the rest has one.
    pub(in crate::store) fn sides(&self, selection: &Selection) -> Vec<Side> {
        let mut sides = match &selection.grouping {
            Grouping::Connection => vec![connections(self)],
            Grouping::External { ip } => {
                let address = self.address("destinationIP");
                let ip = ip
                    .parse::<std::net::IpAddr>()
                    .map_or(ip.clone(), |ip| ip.to_string());
                let filter = Filter::equals("externalIp", &address, &ip);
                vec![Side::keyed_by(
                    ("destinationIP", address),
                    "flowType = 3",
                    filter,
                )]
            }
            Grouping::Service { port_name } => vec![Side::keyed_by(
                (
                    "destinationServicePortName",
                    "destinationServicePortName".into(),
                ),
                "destinationServicePortName != ''",
                Filter::equals("servicePortName", "destinationServicePortName", port_name),
            )],
            Grouping::Pods {
                by,
                name,
                label,
                namespace,
            } => ["inbound", "outbound"]
                .map(|direction| pods(direction, *by, [name, label, namespace]))
                .into(),
        };
        for side in &mut sides {
            let shared = [
                of_tenant(selection),
                self.cluster_filter(&selection.clusters),
                ignoring(&selection.ignored_namespaces),
            ];
            side.filters.splice(..0, shared.into_iter().flatten());
            side.key
                .push((CLUSTER, self.cluster(&selection.clusters).to_owned()));
        }
        sides
    }
}

/// One condition on flows.
#[derive(Clone, Debug)]
pub(in crate::store) struct Filter {
    /// The field of the spec that it comes from.
    pub(in crate::store) field: &'static str,
    pub(in crate::store) condition: String,
    /// The text that the filter looks for, and an expression for the texts that flows have.
    pub(in crate::store) wanted: Option<(String, String)>,
}

impl Filter {
    pub(in crate::store) fn new(field: &'static str, condition: impl Into<String>) -> Self {
        Self {
            field,
            condition: condition.into(),
            wanted: None,
        }
    }

    fn equals(field: &'static str, column: &str, value: &str) -> Option<Self> {
        (!value.is_empty()).then(|| Self {
            wanted: Some((value.to_owned(), column.to_owned())),
            ..Self::new(field, format!("{column} = {}", sql::text(value)))
        })
    }
}

/// Some flows, and the key of each.
pub(in crate::store) struct Side {
    /// A key column and the expression that fills it, before [`Key::lasting`].
    pub(in crate::store) key: Vec<(&'static str, String)>,
    /// The filters, from the widest to the narrowest.
    pub(in crate::store) filters: Vec<Filter>,
    /// Which end of a flow is the series' peer: `source` or `destination`.
    pub(in crate::store) peer: &'static str,
}

impl Side {
    fn keyed_by(column: (&'static str, String), kind: &str, filter: Option<Filter>) -> Self {
        let kind = Filter::new("aggFlow", kind);
        Self {
            key: vec![column],
            filters: [kind].into_iter().chain(filter).collect(),
            peer: "source",
        }
    }

    pub(in crate::store) fn column(&self, name: &str) -> Option<String> {
        Some(self.key.iter().find(|key| key.0 == name)?.1.clone())
    }

    /// Selects the key and `values` of the flows that also meet `more`.
    pub(in crate::store) fn select(&self, flows: &Flows, values: &str, more: &[String]) -> String {
        let key = (self.key.iter()).map(|(name, value)| format!("{value} AS k_{name}"));
        let own = self.filters.iter().map(|filter| &filter.condition);
        let (key, conditions) = (comma(key), sql::all(more.iter().chain(own)));
        let table = &flows.table;
        format!("SELECT {key}, {values} FROM {table} WHERE {conditions}")
    }
}

fn connections(flows: &Flows) -> Side {
    let key = crate::store::rows::KEY_COLUMNS[..6].iter();
    Side {
        key: key.map(|(name, _)| (*name, flows.address(name))).collect(),
        filters: Vec::new(),
        peer: "source",
    }
}

/// The [`Filter::field`] of the condition that a pod has labels.
pub(in crate::store) const HAS_LABELS: &str = "labels";

fn pods(direction: &str, by: PodsBy, [name, label, namespace]: [&String; 3]) -> Side {
    let (end, peer) = match direction {
        "inbound" => ("destination", "source"),
        _ => ("source", "destination"),
    };
    let [pod, labels, space] =
        ["Name", "Labels", "Namespace"].map(|part| format!("{end}Pod{part}"));
    let has_label = Filter {
        field: "podLabel",
        condition: format!(
            "positionCaseInsensitiveUTF8({labels}, {}) > 0",
            sql::text(label)
        ),
        wanted: Some((
            label.clone(),
            format!(r#"arrayJoin(extractAll({labels}, '"[^"]*": ?"[^"]*"'))"#),
        )),
    };
    let needs_labels = by == PodsBy::Labels || !label.is_empty();
    let filters = [
        (by == PodsBy::Workload).then(|| Filter::new("aggFlow", format!("{pod} != ''"))),
        (by == PodsBy::Namespace).then(|| Filter::new("aggFlow", format!("{space} != ''"))),
        needs_labels.then(|| Filter::new(HAS_LABELS, format!("{labels} != ''"))),
        Filter::equals("podNameSpace", &space, namespace),
        Filter::equals("podName", &pod, name),
        (!label.is_empty()).then_some(has_label),
    ];
    let who = match by {
        PodsBy::Name | PodsBy::Workload => Some(("podName", pod)),
        PodsBy::Labels => Some(("podLabels", labels)),
        PodsBy::Namespace => None,
    };
    let direction = ("direction", format!("materialize('{direction}')"));
    let key = [Some(("podNamespace", space)), who, Some(direction)];
    Side {
        key: key.into_iter().flatten().collect(),
        filters: filters.into_iter().flatten().collect(),
        peer,
    }
}

/// The flows that a job may see, unless it may see all: those with one end in its namespace.
fn of_tenant(selection: &Selection) -> Option<Filter> {
    let namespace = sql::text(selection.tenant.as_ref()?);
    let condition = format!(
        "sourcePodNamespace = {namespace} OR destinationPodNamespace = {namespace} \
         OR startsWith(destinationServicePortName, concat({namespace}, '/'))"
    );
    Some(Filter::new("namespace", condition))
}

fn ignoring(namespaces: &[String]) -> Option<Filter> {
    let names = comma(namespaces.iter().map(|name| sql::text(name)));
    let condition =
        format!("sourcePodNamespace NOT IN ({names}) AND destinationPodNamespace NOT IN ({names})");
    (!namespaces.is_empty()).then(|| Filter::new("nsIgnoreList", condition))
}

/// The key columns of a job's series.
pub(in crate::store) struct Key {
    pub(in crate::store) names: Vec<&'static str>,
    /// A column whose value changes while the series stays, and the value that lasts.
    lasting: Option<(&'static str, String)>,
}

impl Key {
    pub(in crate::store) fn new(side: &Side, selection: &Selection) -> Self {
        let lasting = match selection.grouping {
            Grouping::Pods { by, .. } => match (by, selection.interval) {
                (PodsBy::Labels, None) => {
                    Some(("podLabels", identity::theias_labels("k_podLabels")))
                }
                (PodsBy::Labels, _) => Some(("podLabels", identity::lasting_labels("k_podLabels"))),
                (PodsBy::Workload, _) => Some(("podName", identity::workload("k_podName"))),
                _ => None,
            },
            _ => None,
        };
        Self {
            names: side.key.iter().map(|(name, _)| *name).collect(),
            lasting,
        }
    }

    pub(in crate::store) fn list(&self) -> String {
        comma(self.names.iter().map(|name| format!("k_{name}")))
    }

    pub(in crate::store) fn changes(&self) -> bool {
        self.lasting.is_some()
    }

    pub(in crate::store) fn changes_in(&self, name: &str) -> bool {
        (self.lasting.as_ref()).is_some_and(|(column, _)| *column == name)
    }

    /// `rows` with their lasting key. That is slow, so `rows` should have few for each series.
    pub(in crate::store) fn lasting(&self, rows: String) -> String {
        match &self.lasting {
            Some((name, value)) => format!(
                "SELECT * EXCEPT kept, kept AS k_{name} FROM \
                 (SELECT * EXCEPT k_{name} FROM (SELECT *, {value} AS kept FROM ({rows})))"
            ),
            None => rows,
        }
    }

    /// The condition that leaves other shares' flows unread, where the flow's own key tells.
    pub(in crate::store) fn early_share(
        &self,
        side: &Side,
        share: Option<Share>,
    ) -> Option<String> {
        let share = share.filter(|_| !self.changes())?;
        Some(share.condition(|name| side.column(name)))
    }

    /// The columns of the results' key, the cluster and `points`, for the series of `share`.
    pub(in crate::store) fn output(
        &self,
        series: &str,
        share: Option<Share>,
        more: &[String],
    ) -> String {
        let column = |name: &str| self.names.contains(&name).then(|| format!("k_{name}"));
        let columns = crate::store::rows::KEY_COLUMNS.into_iter();
        let key =
            columns
                .chain([(CLUSTER, "String")])
                .map(|(name, kind)| match (column(name), kind) {
                    (Some(value), "String") => format!("toValidUTF8({value}) AS o_{name}"),
                    (None, "String") => format!("'' AS o_{name}"),
                    (value, _) => {
                        format!("to{kind}({}) AS o_{name}", value.as_deref().unwrap_or("0"))
                    }
                });
        let share = share.map(|share| share.condition(column));
        let (key, conditions) = (comma(key), sql::all(more.iter().chain(&share)));
        format!("SELECT {key}, points FROM ({series}) WHERE {conditions}")
    }
}
