//! The summary of a Spark job.
//!
//! Spark cannot hand anything back. So each worker leaves its tally in the results table, as a
//! note: a row under an id of its own, which the controller reads and then deletes.

use std::collections::BTreeMap;
use std::time::Duration;

use common::retry::Failure;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::explain;
use super::judge::Judge;
use super::tally::{Candidate, Tally, WORST, finding};
use crate::api::{JobId, Summary};
use crate::plan::Plan;
use crate::store::{Batch, Scope, SeriesKey, Share, Store};

/// For counting the series, and again for explaining them. Both fit in the deadline of a reconcile.
const PATIENCE: Duration = Duration::from_secs(45);

#[derive(Serialize, Deserialize)]
struct Note {
    share: u32,
    shares: u32,
    tally: Tally,
}

/// Theia's manager may run the other jobs with our image, and would never delete their notes.
fn has_notes(plan: &Plan) -> bool {
    plan.selection.interval.is_some() || plan.selection.incremental.is_some()
}

pub(super) async fn leave(
    store: &Store,
    plan: &Plan,
    scope: &Scope,
    tally: Tally,
) -> Result<(), Failure> {
    let Some(Share { index, count }) = scope.share.filter(|_| has_notes(plan)) else {
        return Ok(());
    };
    let note = Note {
        share: index,
        shares: count,
        tally,
    };
    // The rows are read in the order of this key, so a later attempt's note comes later.
    let key = SeriesKey {
        flow_start_seconds: Timestamp::now().as_second() as u32,
        pod_labels: serde_json::json!(note).to_string(),
        ..SeriesKey::default()
    };
    let mut batch = Batch::default();
    batch.push(
        &scope.id.of_notes(),
        &Judge::new(plan).blank_row(key.into()),
    );
    Ok(store.insert(scope, batch.take()).await?)
}

/// The whole job's tally, if every share has left its own.
async fn collect(store: &Store, id: &JobId) -> Result<Option<Tally>, Failure> {
    let (mut rows, mut notes) = (store.results(&id.of_notes())?, BTreeMap::new());
    while let Some(row) = rows.next().await? {
        let note = serde_json::from_str::<Note>(&row.key.pod_labels);
        notes.extend(note.map(|note| (note.share, note)));
    }
    let count = notes.len();
    if notes.values().any(|note| note.shares as usize != count) {
        return Ok(None);
    }
    let tallies = notes.into_values().map(|note| note.tally);
    Ok(tallies.reduce(|mut total, tally| {
        total.add(tally);
        total
    }))
}

/// What a completed Spark job found. `plan` is absent if its spec is no longer valid.
pub async fn summarise(store: &Store, plan: Option<&Plan>, id: &JobId) -> Result<Summary, Failure> {
    let mut tally = from_rows(store, id).await?;
    let Some(plan) = plan else {
        return Ok(uncounted(tally));
    };
    let (selection, scope) = (&plan.selection, Scope::whole(id.clone()));
    if has_notes(plan) {
        let noted = collect(store, id).await?;
        if let Some(noted) = noted.filter(|noted| noted.anomalies == tally.anomalies) {
            return Ok(explain::summary(store, selection, &scope, noted, PATIENCE).await);
        }
    }
    if selection.interval.is_some() {
        let message = "the Spark job left no tally: its image must have the controller's version";
        return Err(Failure::retry("SparkFailed", message));
    }
    let shortest = plan.detector.min_points();
    let counting = store.count_series(selection, &scope, shortest, PATIENCE);
    match counting.await {
        Ok(counts) => {
            [tally.series, tally.points, tally.short_series] = counts;
            Ok(explain::summary(store, selection, &scope, tally, PATIENCE).await)
        }
        Err(error) if error.is_timeout() => {
            store.stop_queries(&scope).await;
            Ok(uncounted(tally))
        }
        Err(error) => Err(error.into()),
    }
}

/// What the job's rows alone tell.
async fn from_rows(store: &Store, id: &JobId) -> Result<Tally, Failure> {
    let (mut tally, mut rows) = (Tally::default(), store.worst_results(id, WORST)?);
    let worst = rows.first(WORST).await?.into_iter().map(|row| {
        let (name, second) = (row.key.to_string(), row.flow_end_seconds.into());
        Candidate {
            severity: 0.0,
            finding: finding(&name, second, row.throughput, row.algo_calc),
            key: SeriesKey::clone(&row.key),
            cluster: String::new(),
            measure: Default::default(),
            is_of_replies: false,
            is_rise: row.throughput >= row.algo_calc,
            is_new: true,
        }
    });
    tally.worst.0 = worst.collect();
    tally.anomalies = rows.total().unwrap_or(0);
    Ok(tally)
}

fn uncounted(tally: Tally) -> Summary {
    Summary {
        series: None,
        points: None,
        short_series: None,
        ..tally.summary()
    }
}
