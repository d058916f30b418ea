//! Asks when each cluster's records ended.

use super::timeline::Arrivals;
use crate::plan::Clusters;
use crate::store::flows::Flows;
use crate::store::pace::Pace;
use crate::store::wire::Reader;
use crate::store::{Result, Store, sql};

/// Selects `cluster`, the start `t` of a beat, `arrival`, and the number `x` of its records.
pub(in crate::store) fn beats(
    flows: &Flows,
    clusters: &Clusters,
    pace: Pace,
    arrival: &str,
    conditions: &[String],
) -> String {
    let own = flows.cluster_filter(clusters).map(|own| own.condition);
    let conditions = sql::all(conditions.iter().chain(&own));
    let (table, cluster, beat) = (&flows.table, flows.cluster(clusters), pace.beat());
    // Grouping by a hash is several times faster than by the text.
    format!(
        "SELECT any({cluster}) AS cluster, toUInt32(intDiv(toUInt32(flowEndSeconds), {beat}) * {beat}) AS t, \
         {arrival} AS arrival, count() AS x FROM {table} WHERE {conditions} \
         GROUP BY cityHash64({cluster}), t, arrival"
    )
}

/// Like [`beats`], with one beat at time 0 for each cluster. This query is quicker where only their
/// names matter.
pub(in crate::store) fn clusters(flows: &Flows, conditions: &[String]) -> String {
    let (table, cluster) = (&flows.table, flows.cluster(&Clusters::Apart));
    let conditions = sql::all(conditions);
    format!(
        "SELECT {cluster} AS cluster, 0 AS t, count() AS x FROM {table} WHERE {conditions} GROUP BY cluster"
    )
}

impl Store {
    /// The arrivals of each cluster, from rows like those of [`beats`].
    pub(in crate::store) async fn arrivals(&self, tag: &str, beats: &str) -> Result<Vec<Arrivals>> {
        let query = format!(
            "{tag}SELECT arraySort(groupArray((toValidUTF8(cluster), beats))) FROM \
             (SELECT cluster, arraySort(groupArray((toUInt32(t), toUInt64(n)))) AS beats FROM \
             (SELECT cluster, t, sum(x) AS n FROM ({beats}) GROUP BY cluster, t) GROUP BY cluster)"
        );
        let of_cluster = |from: &mut Reader| {
            Some(Arrivals {
                cluster: from.string()?,
                beats: from.list(|from| Some((from.u32()?.into(), from.u64()?)))?,
            })
        };
        self.one_within(&query, self.patience(), |from| from.list(of_cluster))
            .await
    }
}
