//! A job's series, one at a time: Theia's points, or rates from the flows or the series table.

use std::collections::BTreeMap;
use std::ops::Range;
use std::time::Duration;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::buckets::{Bucketing, Sums};
use super::flows::{CLUSTER, Flows};
use super::memory::Memory;
use super::rates::Grid;
use super::reply::TOTAL;
use super::timeline::{Pace, Pulse};
use super::wire::Reader;
use super::{MOST_POINTS, Reply, Result, Scope, Series, Store, error, points, pulse, sql};
use crate::api::Warning;
use crate::plan::{Clusters, Selection};

/// What a job learns about the flows as a whole.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Outlook {
    /// The end of the last bucket that is complete.
    pub judged_until: Option<i64>,
    pub flows_arriving: Option<bool>,
    pub last_flow_time: Option<i64>,
    pub warnings: Vec<Warning>,
}

pub struct Feed {
    rows: Rows,
    has_several_clusters: bool,
    pub(crate) outlook: Outlook,
}

enum Rows {
    Points(Reply<Series>),
    /// With the unknown times of each cluster.
    Rates(Reply<Sums>, Grid, BTreeMap<String, Vec<Range<i64>>>),
}

impl Feed {
    /// The next series, in no order. `None` means that all of them have come.
    pub async fn next(&mut self) -> Result<Option<Series>> {
        let mut series = match &mut self.rows {
            Rows::Points(reply) => reply.next().await?,
            Rows::Rates(reply, grid, unknown) => loop {
                let Some(sums) = reply.next().await? else {
                    break None;
                };
                // A cluster without a pulse wrote its first record a moment ago.
                let series =
                    (unknown.get(&sums.cluster)).and_then(|times| grid.series(sums, times));
                if series.is_some() {
                    break series;
                }
            },
        };
        if let Some(series) = series.as_mut().filter(|_| !self.has_several_clusters) {
            series.cluster = None;
        }
        Ok(series)
    }

    /// About how many series there are, once the first has come.
    pub(crate) fn total(&self) -> Option<u64> {
        match &self.rows {
            Rows::Points(reply) => reply.total(),
            Rows::Rates(reply, ..) => reply.total(),
        }
    }
}

impl Store {
    /// The series of `selection`. This needs no more than a read-only user.
    pub async fn series(&self, selection: &Selection) -> Result<Feed> {
        self.open(selection, None).await
    }

    /// The series that belong to `scope`, by queries that [`Self::stop_queries`] can find. A
    /// schedule's run first brings the series table up to date.
    pub(crate) async fn series_for(&self, selection: &Selection, scope: &Scope) -> Result<Feed> {
        self.open(selection, Some(scope)).await
    }

    async fn open(&self, selection: &Selection, scope: Option<&Scope>) -> Result<Feed> {
        let tag = scope.map(Scope::tag).unwrap_or_default();
        let flows = match selection.interval {
            Some(_) => self.metered_flows(&tag).await?,
            None => self.flows().await?,
        };
        let now = match &selection.incremental {
            Some(run) => run.until.inserted_before.0,
            None => self.one("SELECT toUInt32(now())", read_time).await?,
        };
        let reading = Reading {
            store: self,
            selection,
            scope,
            tag,
            pace: self.pace(),
            now: now.as_second(),
        };
        match selection.interval {
            Some(width) if flows.has_bytes => reading.rates(&flows, width).await,
            Some(_) => {
                let mut feed = reading.points(&flows).await?;
                let message = "the flows table has no byte counts (octetDeltaCount), so there are no \
                    buckets: a point is the throughput of the records that end in one second";
                (feed.outlook.warnings).push(Warning::new("NoByteColumns", message));
                Ok(feed)
            }
            None => reading.points(&flows).await,
        }
    }

    /// How many series of Theia's points there are, how many points, and how many series have
    /// fewer than `min_points`.
    pub(crate) async fn count_series(
        &self,
        selection: &Selection,
        scope: &Scope,
        min_points: usize,
        limit: Duration,
    ) -> Result<[u64; 3]> {
        let series = points::query(&self.flows().await?, selection, None);
        let query = format!(
            "{}SELECT count(), sum(n), countIf(n < {min_points}) \
             FROM (SELECT arrayUniq(arrayMap(p -> p.1, points)) AS n FROM ({series}))",
            scope.tag()
        );
        let counts = |from: &mut Reader| Some([from.u64()?, from.u64()?, from.u64()?]);
        self.one_within(&query, limit, counts).await
    }
}

fn read_time(from: &mut Reader) -> Option<Timestamp> {
    Timestamp::from_second(from.u32()?.into()).ok()
}

/// The opening of one feed. Times are Unix seconds.
struct Reading<'a> {
    store: &'a Store,
    selection: &'a Selection,
    scope: Option<&'a Scope>,
    tag: String,
    pace: Pace,
    /// The job sees the flows that were inserted before this.
    now: i64,
}

impl Reading<'_> {
    fn reply<T>(
        &self,
        series: &str,
        read: impl Fn(&mut Reader) -> Option<T> + Send + Sync + 'static,
    ) -> Result<Reply<T>> {
        let (store, tag) = (self.store, &self.tag);
        let text = format!("{tag}SELECT {TOTAL}, * FROM ({series})");
        let query = match self.scope {
            Some(_) => store.heavy_query(&text)?,
            None => store.query(&text)?,
        };
        let any = format!("{tag}SELECT count() > 0 FROM ({series})");
        Reply::new(store, query, any, Box::new(read))
    }

    /// The conditions for the records that end in `span`, and that the job may see.
    fn ending_in(&self, span: Range<i64>) -> Vec<String> {
        let [from, until, now] = [span.start, span.end, self.now].map(sql::second);
        let mut conditions = vec![format!(
            "flowEndSeconds >= {from} AND flowEndSeconds < {until}"
        )];
        if self.selection.incremental.is_some() {
            conditions.push(format!("timeInserted < {now}"));
        }
        conditions
    }

    /// The job's window, of which `learn_from` is the start unless the spec has a later one.
    fn window(&self, learn_from: i64) -> Range<i64> {
        let [start, end] = [self.selection.start, self.selection.end];
        let start = start.map_or(learn_from, |start| start.as_second().max(learn_from));
        start..end.map_or(self.now, |end| end.as_second().min(self.now))
    }

    fn learn_from(&self) -> i64 {
        let run = self.selection.incremental.as_ref();
        run.map_or(0, |run| run.learn_from.0.as_second())
    }

    /// Wider than the window, so that its first and last buckets are known to be complete.
    fn around(&self, window: &Range<i64>) -> Range<i64> {
        let margin = self.pace.patience();
        window.start - margin..(window.end + margin).min(self.now + 1)
    }

    async fn pulses(&self, flows: &Flows, span: Range<i64>) -> Result<Vec<Pulse>> {
        let (clusters, conditions) = (&self.selection.clusters, self.ending_in(span));
        let beats = pulse::beats(flows, clusters, self.pace, "toUInt8(0)", &conditions);
        self.store.pulses(&self.tag, &beats).await
    }

    async fn points(&self, flows: &Flows) -> Result<Feed> {
        let selection = self.selection;
        let is_run = selection.incremental.is_some();
        let may_be_several = flows.has(CLUSTER) && selection.clusters == Clusters::Apart;
        // Theia's points need not be in the past.
        let end = selection.end.map_or(i64::MAX, |end| end.as_second());
        let span = self.window(self.learn_from()).start..end;
        let pulses = if is_run {
            self.pulses(flows, span).await?
        } else if may_be_several {
            let clusters = pulse::clusters(flows, &self.ending_in(span));
            self.store.pulses(&self.tag, &clusters).await?
        } else {
            Vec::new()
        };
        // One cluster's name in every key would only slow the query down.
        let mut selection = Selection {
            interval: None,
            ..selection.clone()
        };
        if may_be_several && pulses.len() < 2 {
            selection.clusters = Clusters::Together;
        }
        let series = points::query(flows, &selection, self.scope.and_then(|scope| scope.share));
        let layout = points::Layout::of(&selection);
        Ok(Feed {
            rows: Rows::Points(self.reply(&series, move |from| layout.read(from))?),
            has_several_clusters: pulses.len() > 1,
            outlook: self.outlook(&pulses, is_run),
        })
    }

    async fn rates(&self, flows: &Flows, width: i64) -> Result<Feed> {
        let (selection, pace) = (self.selection, self.pace);
        let bucketing = Bucketing {
            flows,
            selection,
            pace,
            width,
        };
        let mut warnings = Vec::new();
        let memory = self.memory(&bucketing, &mut warnings).await?;
        let window = self.window(match memory {
            Some(_) => self.now - selection.retention,
            None => self.learn_from(),
        });
        let around = self.around(&window);
        let pulses = match &memory {
            Some(memory) => self.store.pulses(&self.tag, &memory.beats(around)).await?,
            None => self.pulses(flows, around).await?,
        };
        let grid = self.grid(window, width, &pulses);
        let span = grid.buckets.start * width..grid.buckets.end * width;

        let run = selection.incremental.as_ref();
        let since = run.and_then(|run| run.since.as_ref());
        let late_from = since.map_or(i64::MAX, |since| since.inserted_before.0.as_second());
        let share = self.scope.and_then(|scope| scope.share);
        let covering = |end: i64| self.ending_in(span.start..end + pace.longest_record());
        let series = match &memory {
            Some(memory) => {
                let mut late = covering(grid.first_new.min(grid.buckets.end) * width);
                late.push(format!("timeInserted >= {}", sql::second(late_from)));
                memory.series(span.clone(), &late, share)
            }
            None => bucketing.series(&covering(span.end), late_from, share),
        };

        let mut outlook = self.outlook(&pulses, true);
        outlook.judged_until = (!span.is_empty()).then_some(span.end.max(grid.first_new * width));
        if grid.buckets.end - grid.buckets.start == MOST_POINTS as i64 {
            let message = format!(
                "only the newest {MOST_POINTS} buckets were judged: set startInterval or a longer interval"
            );
            warnings.push(Warning::new("SeriesTooLong", message));
        }
        outlook.warnings.append(&mut warnings);
        let unknown = (pulses.iter()).map(|pulse| (pulse.cluster.clone(), pulse.unknown(pace)));
        Ok(Feed {
            rows: Rows::Rates(self.reply(&series, Sums::read)?, grid, unknown.collect()),
            has_several_clusters: pulses.len() > 1,
            outlook,
        })
    }

    /// The schedule's memory, if the job has one and may use it.
    async fn memory<'a>(
        &'a self,
        bucketing: &'a Bucketing<'a>,
        warnings: &mut Vec<Warning>,
    ) -> Result<Option<Memory<'a>>> {
        let run = self.selection.incremental.as_ref();
        let Some(wanted) = run.and_then(|run| run.memory.as_ref()) else {
            return Ok(None);
        };
        let memory = Memory {
            store: self.store,
            bucketing,
            schedule: &wanted.id,
            tag: &self.tag,
        };
        let is_ready = match self.scope {
            Some(_) => memory.update(self.now).await.map(|()| true),
            None => memory.newest_slot().await.map(|slot| slot > 0),
        };
        match is_ready {
            Err(cause) if [error::DENIED, error::TABLE_MISSING].contains(&cause.reason) => {
                let message = format!(
                    "learning only from the flows, as the table {} cannot be created or used: {cause}",
                    self.store.args.series_table
                );
                warnings.push(Warning::new("NoMemory", message));
                Ok(None)
            }
            other => Ok(other?.then_some(memory)),
        }
    }

    /// The whole buckets of `window` that have all their records.
    fn grid(&self, window: Range<i64>, width: i64, pulses: &[Pulse]) -> Grid {
        let (pace, run) = (self.pace, self.selection.incremental.as_ref());
        let oldest = pulses.iter().filter_map(Pulse::oldest).min().unwrap_or(0);
        let newest = pulses.iter().filter_map(Pulse::newest).max().unwrap_or(0);
        let settled = |cutoff: &crate::api::Cutoff| {
            let inserted = cutoff.inserted_before.0.as_second() - pace.settling();
            inserted.min(cutoff.ended_before.0.as_second())
        };
        let complete = run.map_or(self.now - pace.settling(), |run| settled(&run.until));
        let end = window.end.min(complete).min(newest - pace.edge()).max(0) / width;
        let start = (window.start.max(oldest + pace.beat()) + width - 1) / width;
        let reported = run.and_then(|run| match &run.report_from {
            Some(time) => Some(time.0.as_second()),
            None => run.since.as_ref().map(settled),
        });
        Grid {
            width,
            buckets: start.clamp(end - MOST_POINTS as i64, end)..end,
            first_new: reported.unwrap_or(0) / width,
        }
    }

    /// `is_watching` says that the job's owner wants to know whether flows still arrive.
    fn outlook(&self, pulses: &[Pulse], is_watching: bool) -> Outlook {
        let is_fresh = |time: i64| time + self.pace.patience() >= self.now;
        let newest = pulses.iter().filter_map(Pulse::newest).max();
        let mut outlook = Outlook::default();
        let is_watching = is_watching && self.selection.end.is_none();
        if is_watching {
            outlook.flows_arriving = Some(newest.is_some_and(is_fresh));
            outlook.last_flow_time = newest;
        }
        if pulses.len() > 1 {
            let name = |pulse: &Pulse| match is_watching && !pulse.newest().is_some_and(is_fresh) {
                true => format!("{:?} (its flows have stopped)", pulse.cluster),
                false => format!("{:?}", pulse.cluster),
            };
            let message = format!(
                "the flows come from {} clusters, which are judged apart. A row does not name its \
                 cluster: set clusterUUID to one of {}",
                pulses.len(),
                sql::comma(pulses.iter().take(10).map(name)),
            );
            (outlook.warnings).push(Warning::new("SeveralClusters", message));
        }
        outlook
    }
}
