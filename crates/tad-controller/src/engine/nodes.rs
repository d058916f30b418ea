//! When a node stops reporting flows, every series on it falls. One finding then names the node.

use super::judge::{Fall, Judge};
use super::tally::Candidate;
use crate::api::Finding;
use crate::plan::Selection;
use crate::store::{Scope, SeriesKey, StoppedNode, Store, StoreError};

/// Falls that begin within this many seconds can have one cause.
const TOGETHER: i64 = 300;

/// How many such moments are asked about, the latest first.
const MOST_MOMENTS: usize = 10;

/// `falls`, with one in the place of those that a stopped node explains.
pub(super) async fn fold(
    store: &Store,
    selection: &Selection,
    scope: &Scope,
    judge: &Judge,
    mut falls: Vec<Fall>,
) -> Result<Vec<Fall>, StoreError> {
    falls.sort_by_key(|fall| fall.span.start);
    let (mut folded, mut asked) = (Vec::new(), 0);
    while let Some(start) = falls.last().map(|fall| fall.span.start) {
        let mut together =
            falls.split_off(falls.partition_point(|it| it.span.start < start - TOGETHER));
        let ends = together.iter().map(|fall| fall.span.end);
        if let Some(end) = ends
            .min()
            .filter(|_| together.len() > 1 && asked < MOST_MOMENTS)
        {
            asked += 1;
            // The records of a node that is back cover the minute before them.
            let end = end - store.record_interval();
            let spans = [
                start - 2 * TOGETHER..start,
                (start + 60).max(end - TOGETHER)..end,
            ];
            for node in store.stopped_nodes(selection, scope, spans).await? {
                folded.extend(take_those_on(&node, &mut together, judge));
            }
        }
        folded.append(&mut together);
    }
    Ok(folded)
}

/// One fall is no proof that its node is at fault: the node may carry nothing else.
fn take_those_on(node: &StoppedNode, falls: &mut Vec<Fall>, judge: &Judge) -> Option<Fall> {
    let is_on_it = |fall: &Fall| {
        let Candidate { key, cluster, .. } = &fall.candidate;
        node.series
            .iter()
            .any(|it| (&it.0, &it.1) == (key, cluster))
    };
    if falls.iter().filter(|fall| is_on_it(fall)).count() < 2 {
        return None;
    }
    let on_it = Vec::from_iter(falls.extract_if(.., |fall| is_on_it(fall)));
    let first = on_it
        .iter()
        .min_by_key(|fall| fall.candidate.finding.time.0)?;
    let sum = |of: fn(&Candidate) -> f64| on_it.iter().map(|fall| of(&fall.candidate)).sum();
    let key = SeriesKey::of_node(&node.name);
    let finding = Finding {
        series: common::truncate(&key.to_string(), 300),
        namespace: String::new(),
        throughput: sum(|it| it.finding.throughput),
        algo_calc: sum(|it| it.finding.algo_calc),
        reason: Some("NodeSilent".to_owned()),
        detail: Some(format!(
            "its flows have stopped, and {} series fell with them",
            on_it.len()
        )),
        ..first.candidate.finding.clone()
    };
    let row = first.row.clone().map(|mut row| {
        (row.key, row.throughput, row.algo_calc) =
            (key.clone().into(), finding.throughput, finding.algo_calc);
        row
    });
    let is_muted = judge.mutes(&finding.series);
    Some(Fall {
        candidate: Candidate {
            severity: sum(|it| it.severity),
            finding,
            key,
            // A node has no contributors to ask for.
            is_new: false,
            ..first.candidate.clone()
        },
        row: row.filter(|_| !is_muted),
        span: first.span.clone(),
        ongoing: (on_it.iter().find_map(|fall| fall.ongoing).map(|_| {
            let now = on_it.iter().filter_map(|fall| fall.ongoing);
            now.fold([0.0; 2], |sum, it| [sum[0] + it[0], sum[1] + it[1]])
        }))
        .filter(|_| !is_muted),
    })
}
