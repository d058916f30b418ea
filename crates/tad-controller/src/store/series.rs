//! The query that turns flows into series: one row for each, with its points sorted in an array.

use std::time::Duration;

use super::reply::TOTAL;
use super::rows::{KEY_COLUMNS, Layout};
use super::sql::{self, comma};
use super::{Reply, Result, Scope, Series, Share, Store, StoreError, wire};
use crate::api::Cutoff;
use crate::plan::{Grouping, Selection};

/// Beyond this, ClickHouse groups on disk rather than fail.
const GROUPING_MEMORY: &str = "1000000000";

/// Labels as Theia stores them: sorted, spaced, and without those that change at each rollout.
/// Keys and values are all strings, and are copied with their quotes.
const CLEAN_LABELS: &str = r#"if(startsWith(k_podLabels, '{'), concat('{', arrayStringConcat(
    arrayMap(l -> concat(l[1], ': ', l[2]), arraySort(arrayFilter(
        l -> l[1] NOT IN ('"pod-template-hash"', '"controller-revision-hash"', '"pod-template-generation"'),
        extractAllGroupsVertical(k_podLabels, '("(?:[^"\\\\]|\\\\.)*")\\s*:\\s*("(?:[^"\\\\]|\\\\.)*")')
    ))), ', '), '}'), '')"#;

impl Store {
    /// The series of `selection`, in no order. This needs no more than a read-only user.
    pub fn series(&self, selection: &Selection) -> Result<Reply<Series>> {
        self.read_series(selection, None)
    }

    /// The series that belong to `scope`, by a query that [`Self::stop_queries`] can find.
    pub(crate) fn series_for(&self, selection: &Selection, scope: &Scope) -> Result<Reply<Series>> {
        self.read_series(selection, Some(scope))
    }

    fn read_series(&self, selection: &Selection, scope: Option<&Scope>) -> Result<Reply<Series>> {
        let share = scope.and_then(|scope| scope.share);
        let series = series_query(&self.table(&self.args.flows_table), selection, share);
        let tag = scope.map(Scope::tag).unwrap_or_default();
        let text = format!("{tag}SELECT {TOTAL}, * FROM ({series})");
        let mut query = self.client()?.query_raw(&text);
        if scope.is_some() {
            query = query.with_setting("max_bytes_before_external_group_by", GROUPING_MEMORY);
        }
        let layout = Layout {
            merge: match selection.grouping {
                Grouping::Connection => f64::max,
                _ => |a, b| a + b,
            },
            has_seen: since(selection).is_some(),
        };
        let any = format!("{tag}SELECT count() > 0 FROM ({series})");
        Reply::new(
            self,
            query,
            any,
            Box::new(move |from| Series::read(from, layout)),
        )
    }

    /// How many series and points there are, and how many series have fewer than `min_points`.
    pub(crate) async fn count_series(
        &self,
        selection: &Selection,
        scope: &Scope,
        min_points: usize,
        limit: Duration,
    ) -> Result<[u64; 3]> {
        let series = series_query(&self.table(&self.args.flows_table), selection, None);
        let query = format!(
            "{}SELECT count(), sum(n), countIf(n < {min_points}) \
             FROM (SELECT arrayUniq(arrayMap(p -> p.1, points)) AS n FROM ({series}))",
            scope.tag()
        );
        let bytes = self.fetch(&query, limit).await?;
        wire::whole(&bytes, |from| Some([from.u64()?, from.u64()?, from.u64()?]))
            .ok_or_else(StoreError::cut_off)
    }
}

/// Some flows, and the key of each: a results column and the expression that fills it.
struct Source {
    key: Vec<(&'static str, String)>,
    conditions: Vec<String>,
}

fn sources(grouping: &Grouping) -> Vec<Source> {
    let same = |column: &'static str| (column, column.to_owned());
    let equals = |column: &str, value: &str| {
        (!value.is_empty()).then(|| format!("{column} = {}", sql::text(value)))
    };
    match grouping {
        Grouping::Connection => vec![Source {
            key: KEY_COLUMNS[..6]
                .iter()
                .map(|(name, _)| same(name))
                .collect(),
            conditions: Vec::new(),
        }],
        Grouping::External { ip } => vec![Source {
            key: vec![same("destinationIP")],
            conditions: [Some("flowType = 3".to_owned()), equals("destinationIP", ip)]
                .into_iter()
                .flatten()
                .collect(),
        }],
        Grouping::Service { port_name } => {
            let column = "destinationServicePortName";
            vec![Source {
                key: vec![same(column)],
                conditions: vec![equals(column, port_name).unwrap_or(format!("{column} != ''"))],
            }]
        }
        Grouping::Pod {
            name,
            label,
            namespace,
        } => {
            let side = |(direction, end): (&str, &str)| {
                let [pod, labels, space] =
                    ["Name", "Labels", "Namespace"].map(|part| format!("{end}Pod{part}"));
                let has_label = format!(
                    "positionCaseInsensitiveUTF8({labels}, {}) > 0",
                    sql::text(label)
                );
                let conditions = [
                    equals(&pod, name),
                    equals(&space, namespace),
                    (!label.is_empty()).then_some(has_label),
                    name.is_empty().then(|| format!("{labels} != ''")),
                ];
                let who = if name.is_empty() {
                    ("podLabels", labels)
                } else {
                    ("podName", pod)
                };
                Source {
                    key: vec![
                        ("podNamespace", space),
                        who,
                        ("direction", format!("materialize('{direction}')")),
                    ],
                    conditions: conditions.into_iter().flatten().collect(),
                }
            };
            [("inbound", "destination"), ("outbound", "source")]
                .map(side)
                .into()
        }
    }
}

fn since(selection: &Selection) -> Option<&Cutoff> {
    selection.incremental.as_ref()?.since.as_ref()
}

fn is_within(cutoff: &Cutoff) -> String {
    let [inserted, ended] =
        [&cutoff.inserted_before, &cutoff.ended_before].map(|at| sql::time(at.0));
    format!("(timeInserted < {inserted} AND flowEndSeconds < {ended})")
}

/// What every flow must meet, whatever the grouping.
fn window(selection: &Selection) -> Vec<String> {
    let mut conditions = Vec::new();
    conditions.extend(
        selection
            .start
            .map(|at| format!("flowStartSeconds >= {}", sql::time(at))),
    );
    conditions.extend(
        selection
            .end
            .map(|at| format!("flowEndSeconds < {}", sql::time(at))),
    );
    if let Some(incremental) = &selection.incremental {
        conditions.push(format!(
            "flowEndSeconds >= {}",
            sql::time(incremental.learn_from.0)
        ));
        conditions.push(is_within(&incremental.until));
    }
    if !selection.ignored_namespaces.is_empty() {
        let names: Vec<_> = selection
            .ignored_namespaces
            .iter()
            .map(|name| sql::text(name))
            .collect();
        for end in ["source", "destination"] {
            conditions.push(format!("{end}PodNamespace NOT IN ({})", names.join(", ")));
        }
    }
    conditions
}

/// Selects every key column, and `points`. Two points may have one time: see [`Layout`].
///
/// Key columns are called `k_<name>` on the way, as an alias would hide the flows' own column.
fn series_query(flows: &str, selection: &Selection, share: Option<Share>) -> String {
    let sources = sources(&selection.grouping);
    let names: Vec<&str> = sources[0].key.iter().map(|(name, _)| *name).collect();
    let by_labels = names.contains(&"podLabels");
    let keys = comma(names.iter().map(|name| format!("k_{name}")));
    let (seen, seen_as) = match since(selection) {
        Some(cutoff) => (", seen", format!(", {} AS seen", is_within(cutoff))),
        None => ("", String::new()),
    };

    let select = |source: &Source| {
        let mut conditions = [source.conditions.clone(), window(selection)].concat();
        let column = |name: &str| Some(source.key.iter().find(|key| key.0 == name)?.1.clone());
        conditions.extend(
            share
                .filter(|_| !by_labels)
                .map(|share| share.condition(column)),
        );
        conditions.push("1".to_owned());
        format!(
            "SELECT {}, toUInt32(flowEndSeconds) AS t, throughput AS x{seen_as} FROM {flows} WHERE {}",
            comma(
                source
                    .key
                    .iter()
                    .map(|(name, value)| format!("{value} AS k_{name}"))
            ),
            conditions.join(" AND "),
        )
    };
    let mut query = sources
        .iter()
        .map(select)
        .collect::<Vec<_>>()
        .join(" UNION ALL ");
    query = match selection.grouping {
        // A connection rarely has two records for one second, and grouping by time would cost
        // more than all the rest.
        Grouping::Connection => format!("SELECT {keys}, t, toFloat64(x) AS v{seen} FROM ({query})"),
        // A sum of UInt64 would wrap.
        _ => format!(
            "SELECT {keys}, t, toFloat64(sum(toUInt128(x))) AS v{seen} FROM ({query}) GROUP BY {keys}, t{seen}"
        ),
    };
    query = format!(
        "SELECT {keys}, groupArray((t, v{seen})) AS unsorted FROM ({query}) GROUP BY {keys}"
    );

    let mut conditions = vec!["1".to_owned()];
    let column = |name: &str| match name {
        "podLabels" if by_labels => Some("labels".to_owned()),
        _ => names.contains(&name).then(|| format!("k_{name}")),
    };
    let mut points = "unsorted";
    if by_labels {
        // Labels are cleaned once for each series, not for each flow.
        query = format!(
            "SELECT k_podNamespace, {CLEAN_LABELS} AS labels, k_direction, groupArrayArray(unsorted) AS joined \
             FROM ({query}) GROUP BY k_podNamespace, labels, k_direction"
        );
        points = "joined";
        conditions.extend(share.map(|share| share.condition(column)));
    }
    if !seen.is_empty() {
        conditions.push(format!("arrayExists(p -> NOT p.3, {points})"));
    }
    let key = KEY_COLUMNS.map(|(name, kind)| match (column(name), kind) {
        (Some(value), "String") => format!("toValidUTF8({value}) AS o_{name}"),
        (None, "String") => format!("'' AS o_{name}"),
        (value, _) => format!("to{kind}({}) AS o_{name}", value.as_deref().unwrap_or("0")),
    });
    let (key, conditions) = (comma(key), conditions.join(" AND "));
    format!("SELECT {key}, arraySort({points}) AS points FROM ({query}) WHERE {conditions}")
}
