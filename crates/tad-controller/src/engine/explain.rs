//! From a whole job's tally to its summary: who caused the worst anomalies, or why there is no series.

use std::time::Duration;

use futures::{StreamExt, TryStreamExt, stream};

use super::tally::{Candidate, Tally};
use crate::api::{Summary, Warning};
use crate::plan::{Grouping, Selection};
use crate::store::{Change, Scope, Store, StoreError};

/// A peer's usual rate is its mean over this many seconds before the incident, or five buckets.
const BEFORE: i64 = 1800;

/// How many incidents are asked about at a time. ClickHouse spends much of each query on one core.
const AT_ONCE: usize = 3;

/// The rows are stored by now, so nothing here fails the job. What `patience` has no time for is
/// left out, with a warning.
pub(super) async fn summary(
    store: &Store,
    selection: &Selection,
    scope: &Scope,
    mut tally: Tally,
    patience: Duration,
) -> Summary {
    let (reason, lacking) = match tally.series {
        0 => (
            "NoFlowsMatch",
            "there is no series, and the cause is not known",
        ),
        _ => ("NoContributors", "some contributors are not known"),
    };
    let explain = async {
        match tally.series {
            0 => store.why_no_series(selection, scope).await,
            _ => add_contributors(store, selection, scope, &mut tally)
                .await
                .map(|()| None),
        }
    };
    let failed = |cause: String| Some(Warning::new(reason, format!("{lacking}: {cause}")));
    let warning = match tokio::time::timeout(patience, explain).await {
        Ok(Ok(warning)) => warning,
        Ok(Err(error)) => failed(error.to_string()),
        Err(_) => {
            store.stop_queries(scope).await;
            failed(format!("ClickHouse took more than {patience:?}"))
        }
    };
    tally.outlook.warnings.extend(warning);
    tally.summary()
}

async fn add_contributors(
    store: &Store,
    selection: &Selection,
    scope: &Scope,
    tally: &mut Tally,
) -> Result<(), StoreError> {
    // A connection's name already says who its two ends are.
    if selection.grouping == Grouping::Connection || tally.anomalies == 0 {
        return Ok(());
    }
    let step = selection.interval.unwrap_or(store.record_interval());
    let peers = store.peers(selection, scope).await?;
    // Most incidents that go on are also among the worst, and are asked about once.
    let mut incidents: Vec<Vec<&mut Candidate>> = Vec::new();
    let all = tally.worst.0.iter_mut().chain(&mut tally.ongoing.0);
    for one in all.filter(|one| one.is_new) {
        let is_same = |other: &Candidate| {
            (&other.key, &other.cluster, &other.finding.time)
                == (&one.key, &one.cluster, &one.finding.time)
        };
        match incidents.iter_mut().find(|copies| is_same(copies[0])) {
            Some(copies) => copies.push(one),
            None => incidents.push(vec![one]),
        }
    }
    let questions = incidents.into_iter().map(|mut copies| {
        let peers = &peers;
        async move {
            let found = peers.behind(&change(copies[0], step)).await?;
            for copy in &mut copies {
                copy.finding.contributors.clone_from(&found);
            }
            Ok(())
        }
    });
    let questions: Vec<_> = questions.collect();
    let answers = stream::iter(questions).buffer_unordered(AT_ONCE);
    answers.try_collect().await
}

fn change(candidate: &Candidate, step: i64) -> Change<'_> {
    let finding = &candidate.finding;
    let end = finding.time.0.as_second();
    let start = (finding.since.as_ref()).map_or(end - step, |since| since.0.as_second());
    // The bucket just before the first odd one may hold the start of the change.
    let calm = start - step;
    Change {
        key: &candidate.key,
        cluster: &candidate.cluster,
        measure: candidate.measure,
        is_of_replies: candidate.is_of_replies,
        before: calm - BEFORE.max(5 * step)..calm,
        during: start..end,
        is_rise: candidate.is_rise,
    }
}
