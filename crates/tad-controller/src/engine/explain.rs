//! From a whole job's tally to its summary: who caused the worst anomalies, or why there is no series.

use std::time::Duration;

use super::tally::{Candidate, Tally};
use crate::api::{Summary, Warning};
use crate::plan::{Grouping, Selection};
use crate::store::{Change, Store};

/// A peer's usual rate is its mean over this many seconds before the incident, or five buckets.
const BEFORE: i64 = 1800;
/// The rows are stored by now, so an explanation is not worth a long wait, or a failure.
const PATIENCE: Duration = Duration::from_secs(30);

pub(super) async fn summary(store: &Store, selection: &Selection, mut tally: Tally) -> Summary {
    let trouble = match tally.series {
        0 => "NoFlowsMatch",
        _ => "NoContributors",
    };
    let explain = async {
        match tally.series {
            0 => store.why_no_series(selection).await,
            _ => add_contributors(store, selection, &mut tally)
                .await
                .map(|()| None),
        }
    };
    let failed = |cause: String| {
        Some(Warning::new(
            trouble,
            format!("cannot find out more: {cause}"),
        ))
    };
    let warning = match tokio::time::timeout(PATIENCE, explain).await {
        Ok(Ok(warning)) => warning,
        Ok(Err(error)) => failed(error.to_string()),
        Err(_) => failed(format!("ClickHouse took more than {PATIENCE:?}")),
    };
    tally.outlook.warnings.extend(warning);
    tally.summary()
}

async fn add_contributors(
    store: &Store,
    selection: &Selection,
    tally: &mut Tally,
) -> Result<(), crate::store::StoreError> {
    // A connection's name already says who its two ends are.
    if selection.grouping == Grouping::Connection {
        return Ok(());
    }
    let step = selection.interval.unwrap_or(store.record_interval());
    let all = tally.worst.0.iter_mut().chain(&mut tally.ongoing.0);
    let new: Vec<_> = all.filter(|one| one.is_new).collect();
    let changes: Vec<_> = new.iter().map(|one| change(one, step)).collect();
    let found = store.contributors(selection, &changes).await?;
    for (one, contributors) in new.into_iter().zip(found) {
        one.finding.contributors = contributors;
    }
    Ok(())
}

fn change(candidate: &Candidate, step: i64) -> Change<'_> {
    let finding = &candidate.finding;
    let end = finding.time.0.as_second();
    let start = (finding.since.as_ref()).map_or(end - step, |since| since.0.as_second());
    // The bucket just before the first odd one may hold the start of the change.
    let calm = start - step;
    Change {
        key: &candidate.key,
        cluster: candidate.cluster.as_deref(),
        before: calm - BEFORE.max(5 * step)..calm,
        during: start..end,
        is_rise: finding.throughput >= finding.algo_calc,
    }
}
