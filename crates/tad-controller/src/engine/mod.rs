//! Runs a job, or one share of it, in this process. Both engines end up here.
//!
//! ```text
//! ClickHouse ──series──▶ batches ──▶ a thread for each core ──rows──▶ batches ──▶ ClickHouse
//! ```
//!
//! Each arrow holds a few batches at most, so memory follows the longest series.
//!
//! Rows are written exactly once because an attempt owns all the rows of its scope: it stops the
//! queries of earlier attempts, deletes what they wrote, and counts the rows before it succeeds.

mod checkpoints;
mod explain;
mod judge;
mod news;
mod nodes;
mod notes;
mod prefixes;
mod tally;
pub mod worker;

use std::pin::pin;
use std::time::Duration;

use common::large_work::{LargeWork, Turn};
use common::process::CancellationToken;
use common::retry::Failure;
use futures::{TryStreamExt, stream};
use jiff::Timestamp;
use tokio::sync::{Mutex, OnceCell, mpsc};

pub(crate) use self::checkpoints::Checkpoints;
use self::checkpoints::{Checkpoint, MOST_SERIES};
use self::judge::{Judge, Verdicts};
pub(crate) use self::news::detect;
pub(crate) use self::notes::summarise;
use self::tally::Tally;
use crate::api::{Summary, Warning};
use crate::detect::Algorithm;
use crate::plan::Plan;
use crate::store::{Batch, Block, Feed, Group, ResultRow, Scope, Store};

/// About this many points go to a thread at a time.
const BATCH_POINTS: usize = 16_384;
/// A series costs about as much memory as this many points, however short it is.
const KEY_POINTS: usize = 24;
/// One reader cannot feed more.
const MOST_THREADS: usize = 32;

/// Judging takes about 150 bytes a point. So the whole process judges only one batch at a time
/// that has more points than this.
const LONG_BATCH: usize = 100_000;
static LONG_BATCHES: LargeWork = LargeWork::new();

/// An alert waits for the contributors, but not for longer than this.
const LONGEST_EXPLANATION: Duration = Duration::from_secs(90);

/// One attempt at a scope.
pub(crate) struct Attempt<'a> {
    pub store: &'a Store,
    pub plan: &'a Plan,
    pub scope: &'a Scope,
    /// Ends the attempt early, with a failure. An insert that has begun is seen through, so that
    /// none lands after the attempt has returned.
    pub cancel: &'a CancellationToken,
    pub checkpoints: &'a Checkpoints,
    /// The install to record as the owner of the rows, before the first is written.
    pub owner: Option<&'a str>,
}

impl Attempt<'_> {
    /// Makes sure that the job can start, and removes what an earlier attempt may have left.
    pub async fn prepare(&self, may_be_repeat: bool) -> Result<(), Failure> {
        self.unless_cancelled(async {
            check(self.store, self.plan).await?;
            if may_be_repeat {
                self.store.stop_queries(self.scope).await;
            }
            Ok(self.store.delete(self.scope).await?)
        })
        .await
    }

    /// Runs a whole job. `progress` is told how many series are done, and of how many.
    pub async fn complete(&self, progress: impl Fn(u64, u64) + Sync) -> Result<Summary, Failure> {
        let tally = self.run(progress).await?;
        if tally.anomalies == 0 {
            self.record_nothing_found().await?;
        }
        let summary = explain::summary(
            self.store,
            &self.plan.selection,
            self.scope,
            tally,
            LONGEST_EXPLANATION,
        );
        self.unless_cancelled(async { Ok(summary.await) }).await
    }

    /// Writes the scope's rows.
    async fn run(&self, progress: impl Fn(u64, u64) + Sync) -> Result<Tally, Failure> {
        let (sender, batches) = mpsc::channel(1);
        let batches = (Mutex::new(batches), OnceCell::new());
        let detect = self.unless_cancelled(self.detect(sender, progress));
        // Two writers, as ClickHouse spends only one core on an insert.
        let result = match tokio::join!(self.write(&batches), self.write(&batches), detect) {
            (Ok(()), Ok(()), Ok(tally)) => Ok(tally),
            (Err(failure), _, _) | (_, Err(failure), _) | (_, _, Err(failure)) => Err(failure),
        };
        if self.cancel.is_cancelled() {
            self.store.stop_queries(self.scope).await;
        }
        let tally = result?;
        self.store.expect_count(self.scope, tally.anomalies).await?;
        Ok(tally)
    }

    /// If recording the owner fails, the only harm is that no sweep deletes the rows. The next sweep
    /// tries again.
    async fn record_owner(&self) {
        let ids = std::slice::from_ref(&self.scope.id);
        if let Some(owner) = self.owner
            && let Err(error) = self.store.record_owner(owner, ids).await
        {
            tracing::debug!(id = %self.scope.id, "cannot record who owns the job: {error}");
        }
    }

    /// Writes the one row of a job that has found no anomaly. A schedule's run gets none, since
    /// deleting it would cost a mutation.
    async fn record_nothing_found(&self) -> Result<(), Failure> {
        if self.plan.selection.incremental.is_some() {
            return Ok(());
        }
        self.record_owner().await;
        let mut batch = Batch::default();
        batch.push(
            &self.scope.id,
            &Judge::new(self.plan).nothing_found(Timestamp::now()),
        );
        self.store.insert(self.scope, batch.take()).await?;
        Ok(self.store.expect_count(self.scope, 1).await?)
    }

    /// Inserts batches until there are no more. A failure stops the detection, but cuts no other
    /// insert short: its rows could land after the next attempt has cleaned up.
    async fn write(
        &self,
        (batches, owned): &(Mutex<mpsc::Receiver<Block>>, OnceCell<()>),
    ) -> Result<(), Failure> {
        let next = || async { batches.lock().await.recv().await };
        while let Some(batch) = next().await {
            owned.get_or_init(|| self.record_owner()).await;
            if let Err(error) = self.store.insert(self.scope, batch).await {
                batches.lock().await.close();
                return Err(error.into());
            }
        }
        Ok(())
    }

    async fn detect(
        &self,
        writer: mpsc::Sender<Block>,
        progress: impl Fn(u64, u64),
    ) -> Result<Tally, Failure> {
        let (selection, detector) = (&self.plan.selection, self.plan.detector);
        let memory = selection
            .incremental
            .as_ref()
            .and_then(|run| run.memory.as_ref());
        let schedule = memory.filter(|_| detector.algorithm() == Algorithm::Auto);
        let checkpoint = schedule.and_then(|it| self.checkpoints.get(&it.id, &detector));
        let resume = checkpoint.as_ref().map(|it| {
            let mut series = Vec::from_iter(it.series.keys().cloned());
            series.sort_unstable();
            (it.bookmark.clone(), series)
        });
        let feed = self.store.series_for(selection, self.scope, resume).await?;
        let bookmark = feed
            .bookmark
            .clone()
            .filter(|_| schedule.is_some() && self.scope.share.is_none());
        let mut judge = Judge::new(self.plan);
        judge.checkpoint = checkpoint.filter(|_| feed.is_resumed);
        judge.bookmark = bookmark.as_ref().map(|it| it.time);
        let mut all = Verdicts::default();
        all.tally.outlook = feed.outlook.clone();
        let threads = std::thread::available_parallelism().map_or(1, usize::from);
        let on_a_thread = |Work { batch, of, turn }| {
            let judge = judge.clone();
            let work = tokio::task::spawn_blocking(move || (judge.judge(batch), of, turn));
            async {
                let bug =
                    |_| Failure::retry("Panicked", "the controller has a bug: a detector panicked");
                work.await.map_err(bug)
            }
        };
        let judged = stream::try_unfold(feed, next_batch).map_ok(on_a_thread);
        let mut judged = pin!(judged.try_buffer_unordered(threads.min(MOST_THREADS)));

        let mut batch = Batch::default();
        while let Some((verdicts, of, _turn)) = judged.try_next().await? {
            self.send(&writer, &mut batch, &verdicts.rows).await?;
            all.tally.add(verdicts.tally);
            all.falls.extend(verdicts.falls);
            all.paused.extend(verdicts.paused);
            all.paused.truncate(MOST_SERIES + 1);
            progress(all.tally.series, of);
        }
        let mut falls = std::mem::take(&mut all.falls);
        // A share sees only some of a node's series.
        if self.scope.share.is_none() {
            falls = nodes::fold(self.store, selection, self.scope, &judge, falls).await?;
        }
        falls.into_iter().for_each(|fall| all.report(fall));
        self.send(&writer, &mut batch, &all.rows).await?;
        if !batch.is_empty() {
            writer.send(batch.take()).await.map_err(writer_failed)?;
        }
        if let Some((schedule, bookmark)) = schedule.zip(bookmark) {
            let series = all.paused.into_iter().collect();
            if !self.checkpoints.put(
                &schedule.id,
                Checkpoint {
                    detector,
                    bookmark,
                    series,
                },
            ) {
                let message = format!(
                    "the schedules have more than {MOST_SERIES} series, so each run of this one reads \
                     its whole retention: use filters, or run it less often"
                );
                all.tally
                    .outlook
                    .warnings
                    .push(Warning::new("TooManySeries", message));
            }
        }
        Ok(all.tally)
    }

    async fn send(
        &self,
        writer: &mpsc::Sender<Block>,
        batch: &mut Batch,
        rows: &[ResultRow],
    ) -> Result<(), Failure> {
        for row in rows {
            batch.push(&self.scope.id, row);
            if batch.is_full() {
                writer.send(batch.take()).await.map_err(writer_failed)?;
            }
        }
        Ok(())
    }

    async fn unless_cancelled<T>(
        &self,
        work: impl Future<Output = Result<T, Failure>>,
    ) -> Result<T, Failure> {
        let result = self.cancel.run_until_cancelled(work).await;
        result.unwrap_or_else(|| Err(Failure::retry("Cancelled", "the job was stopped")))
    }
}

/// The writer has the cause, and its failure is the one that is reported.
fn writer_failed<T>(_: T) -> Failure {
    Failure::retry("Cancelled", "an insert failed")
}

/// Fails unless ClickHouse has both tables, and every flow that the job is to see.
pub(crate) async fn check(store: &Store, plan: &Plan) -> Result<(), Failure> {
    let now = store.check().await?;
    let Some(incremental) = &plan.selection.incremental else {
        return Ok(());
    };
    // ClickHouse's clock sets `timeInserted`. If that is behind ours, more flows will get an earlier
    // time.
    let cutoff = incremental.until.inserted_before.0;
    match Duration::try_from(store.insert_lag() - now.duration_since(cutoff)) {
        Ok(wait) if !wait.is_zero() => {
            let message = format!("waiting for ClickHouse's clock to pass {cutoff}");
            Err(Failure::look_again(wait, "ClockBehind", message))
        }
        _ => Ok(()),
    }
}

/// Some series for one thread.
struct Work {
    batch: Vec<Group>,
    /// The number of all series.
    of: u64,
    /// Held by a long batch until its rows are on their way.
    turn: Option<Turn>,
}

async fn next_batch(mut feed: Feed) -> Result<Option<(Work, Feed)>, Failure> {
    let (mut batch, mut points) = (Vec::new(), 0);
    while points < BATCH_POINTS
        && let Some(group) = feed.next().await?
    {
        points += group.points() + KEY_POINTS;
        batch.push(group);
    }
    let turn = match points > LONG_BATCH {
        true => Some(LONG_BATCHES.turn().await),
        false => None,
    };
    let of = feed.total().unwrap_or(0);
    Ok((points > 0).then_some((Work { batch, of, turn }, feed)))
}
