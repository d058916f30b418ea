//! Asks which nodes stopped reporting flows, and which series they carried.

use std::ops::Range;

use super::Key;
use crate::plan::Selection;
use crate::store::{Result, Scope, SeriesKey, Store, sql};

/// More nodes than this at once are a fault of the pipeline, and not of a node.
const MOST_NODES: usize = 20;

/// A node whose flows stopped.
pub(crate) struct StoppedNode {
    pub name: String,
    /// The series that had flows on it, each with its cluster.
    pub series: Vec<(SeriesKey, String)>,
}

impl Store {
    /// The nodes that have records which end in `before`, and none that end in `during`.
    pub(crate) async fn stopped_nodes(
        &self,
        selection: &Selection,
        scope: &Scope,
        [before, during]: [Range<i64>; 2],
    ) -> Result<Vec<StoppedNode>> {
        let (flows, tag) = (self.flows().await?, scope.tag());
        if !flows.has("sourceNodeName") || !flows.has("destinationNodeName") {
            return Ok(Vec::new());
        }
        let [before, during] = [before, during].map(|span| sql::within("flowEndSeconds", &span));
        let query = format!(
            "{tag}SELECT groupArray(toString(node)) FROM (SELECT node FROM {} \
             ARRAY JOIN [sourceNodeName, destinationNodeName] AS node \
             WHERE ({before} OR {during}) AND node != '' GROUP BY node \
             HAVING countIf({during}) = 0 ORDER BY node LIMIT {MOST_NODES})",
            flows.table
        );
        let names = self.one_within(&query, self.patience(), |from| from.list(|it| it.string()));
        let mut nodes = Vec::new();
        for name in names.await? {
            let node = sql::text(&name);
            let on_it = [
                format!("sourceNodeName = {node} OR destinationNodeName = {node}"),
                before.clone(),
            ];
            let sides = flows.sides(selection);
            let key = Key::new(&sides[0], selection);
            let rows =
                sql::union((sides.iter()).map(|side| side.select(&flows, "0 AS points", &on_it)));
            let series = key.output(
                &key.lasting(format!("SELECT DISTINCT * FROM ({rows})")),
                None,
                &[],
            );
            let query = format!("{tag}SELECT groupUniqArray(tuple(*)) FROM ({series})");
            let series = self.one_within(&query, self.patience(), |from| {
                from.list(|from| {
                    let series = (SeriesKey::read(from)?, from.string()?);
                    from.u8().map(|_| series)
                })
            });
            let series = series.await?;
            nodes.push(StoppedNode { name, series });
        }
        Ok(nodes)
    }
}
