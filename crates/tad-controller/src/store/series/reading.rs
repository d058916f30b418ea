//! Decides which flows and buckets a job reads, and opens its feed.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;
use std::time::Duration;

use jiff::Timestamp;

use super::feed::{Bookmark, Feed, Frame, Outlook, Rates, Rows};
use crate::api::Warning;
use crate::plan::{Clusters, Selection};
use crate::store::buckets::{Arrivals, Bucketing, Grid, SeriesTable, Sums, Update, arrivals};
use crate::store::flows::{CLUSTER, Flows, points};
use crate::store::pace::Pace;
use crate::store::reply::TOTAL;
use crate::store::wire::Reader;
use crate::store::{MOST_POINTS, Reply, Result, Scope, SeriesId, Store, error, sql};

/// A bookmark stays this many seconds behind the last bucket, so that late records need no more.
const BOOKMARK_LAG: i64 = 900;

/// A run that goes on from a bookmark reads this many seconds of arrivals, to tell an outage from a
/// table of occasional jobs. A cluster that has stopped is named for as long.
const RECENT: i64 = 2 * 24 * 3600;

/// Where an earlier run left off, and the series that it had.
pub(crate) type Resume = (Bookmark, Vec<SeriesId>);

impl Store {
    /// The series of `selection`. This needs no more than a read-only user.
    pub async fn series(&self, selection: &Selection) -> Result<Feed> {
        self.open(selection, None, None).await
    }

    /// The series that belong to `scope`, by queries that [`Self::stop_queries`] can find. A
    /// schedule's run first brings the series table up to date, and goes on from `resume` if
    /// nothing before that has changed.
    pub(crate) async fn series_for(
        &self,
        selection: &Selection,
        scope: &Scope,
        resume: Option<Resume>,
    ) -> Result<Feed> {
        self.open(selection, Some(scope), resume).await
    }

    async fn open(
        &self,
        selection: &Selection,
        scope: Option<&Scope>,
        resume: Option<Resume>,
    ) -> Result<Feed> {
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
            Some(width) if flows.has_bytes => reading.rates(&flows, width, resume).await,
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
        let mut text = format!("SELECT {TOTAL}, * FROM ({series})");
        if self.selection.has_prefixes {
            let prefix = sql::prefix("o_destinationIP");
            text = format!("SELECT * FROM ({text}) ORDER BY o_{CLUSTER}, {prefix}");
        }
        let text = format!("{tag}{text}");
        let query = match self.scope {
            Some(_) => store.heavy_query(&text)?,
            None => store.query(&text)?,
        };
        let any = format!("{tag}SELECT count() > 0 FROM ({series})");
        Reply::new(store, query, any, Box::new(read))
    }

    /// The conditions for the records that end in `span`, and that the job may see.
    fn ending_in(&self, span: Range<i64>) -> Vec<String> {
        let mut conditions = vec![sql::within("flowEndSeconds", &span)];
        if self.selection.incremental.is_some() {
            conditions.push(format!("timeInserted < {}", sql::second(self.now)));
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

    async fn arrivals(&self, flows: &Flows, span: Range<i64>) -> Result<Vec<Arrivals>> {
        let (clusters, conditions) = (&self.selection.clusters, self.ending_in(span));
        let beats = arrivals::beats(flows, clusters, self.pace, "toUInt8(0)", &conditions);
        self.store.arrivals(&self.tag, &beats).await
    }

    async fn points(&self, flows: &Flows) -> Result<Feed> {
        let selection = self.selection;
        let is_run = selection.incremental.is_some();
        let may_be_several = flows.has(CLUSTER) && selection.clusters == Clusters::Apart;
        // Theia's points need not be in the past.
        let end = selection.end.map_or(i64::MAX, |end| end.as_second());
        let span = self.window(self.learn_from()).start..end;
        let arrivals = if is_run {
            self.arrivals(flows, span).await?
        } else if may_be_several {
            let clusters = arrivals::clusters(flows, &self.ending_in(span));
            self.store.arrivals(&self.tag, &clusters).await?
        } else {
            Vec::new()
        };
        // One cluster's name in every key would only slow the query down.
        let mut selection = Selection {
            interval: None,
            ..selection.clone()
        };
        if may_be_several && arrivals.len() < 2 {
            selection.clusters = Clusters::Together;
        }
        let series = points::query(flows, &selection, self.scope.and_then(|scope| scope.share));
        let layout = points::Layout::of(&selection);
        Ok(Feed {
            rows: Rows::Points(
                Box::new(self.reply(&series, move |from| layout.read(from))?),
                arrivals.len() > 1,
            ),
            bookmark: None,
            is_resumed: false,
            outlook: self.outlook(&arrivals, is_run),
        })
    }

    async fn rates(&self, flows: &Flows, width: i64, resume: Option<Resume>) -> Result<Feed> {
        let (selection, pace) = (self.selection, self.pace);
        let bucketing = Bucketing {
            flows,
            selection,
            pace,
            width,
        };
        let mut warnings = Vec::new();
        let table = self.series_table(&bucketing, &mut warnings).await?;
        let resume = match (resume, &table) {
            (Some(resume), Some(table)) if self.still_holds(&resume.0, table).await? => {
                Some(resume)
            }
            _ => None,
        };
        // After a long pause, a run still judges all that it has missed.
        let remembered = self.now.min(self.reported().unwrap_or(self.now)) - selection.retention;
        let window = self.window(match (&resume, &table) {
            (Some((bookmark, _)), _) => bookmark.time - RECENT.min(selection.retention),
            (None, Some(_)) => remembered,
            (None, None) => self.learn_from(),
        });
        let around = self.around(&window);
        let arrivals = match &table {
            Some((table, update)) => {
                self.store
                    .arrivals(&self.tag, &table.beats(around, update))
                    .await?
            }
            None => self.arrivals(flows, around).await?,
        };
        let mut grid = self.grid(window, width, &arrivals);
        if let Some((bookmark, _)) = &resume {
            grid.buckets = bookmark.time / width..grid.buckets.end.max(bookmark.time / width);
            grid.watched_since = bookmark.watched_since;
        }
        let span = grid.buckets.start * width..grid.buckets.end * width;

        let late_from = self.seen_before().unwrap_or(i64::MAX);
        let share = self.scope.and_then(|scope| scope.share);
        let covering = |end: i64| self.ending_in(span.start..end + pace.longest_record());
        let queries = match &table {
            Some((table, update)) if resume.is_none() => {
                let mut late = covering(grid.first_new.min(grid.buckets.end) * width);
                late.push(format!("timeInserted >= {}", sql::second(late_from)));
                table.series(span.clone(), &late, update, share).await?
            }
            _ => vec![bucketing.series(&covering(span.end), late_from, share)],
        };

        let mut outlook = self.outlook(&arrivals, true);
        outlook.judged_until = (!span.is_empty()).then_some(span.end.max(grid.first_new * width));
        if grid.buckets.end - grid.buckets.start == MOST_POINTS as i64 {
            let message = format!(
                "only the newest {MOST_POINTS} buckets were judged: set startInterval or a longer interval"
            );
            warnings.push(Warning::new("SeriesTooLong", message));
        }
        outlook.warnings.append(&mut warnings);
        let bookmark = table
            .as_ref()
            .filter(|_| !span.is_empty() || resume.is_some());
        let bookmark = bookmark.map(|(table, _)| Bookmark {
            variant: table.variant(),
            time: span.start.max((span.end - BOOKMARK_LAG) / width * width),
            inserted_before: self.now,
            watched_since: grid.watched_since,
        });
        let frame = Frame {
            grid,
            unknown: (arrivals
                .iter()
                .map(|it| (it.cluster.clone(), it.unknown(pace))))
            .collect(),
            has_prefixes: selection.has_prefixes,
        };
        let (is_resumed, mut going_on) = (resume.is_some(), BTreeMap::<_, Vec<_>>::new());
        for id in resume.into_iter().flat_map(|(_, series)| series) {
            going_on.entry(frame.group_of(&id)).or_default().push(id);
        }
        let replies = queries
            .iter()
            .rev()
            .map(|query| self.reply(query, Sums::read));
        let rates = Rates {
            store: self.store.clone(),
            frame: Arc::new(frame),
            replies: replies.collect::<Result<_>>()?,
            going_on,
            postponed: table
                .map(|(_, update)| update.postponed)
                .unwrap_or_default(),
            ahead: None,
        };
        Ok(Feed {
            rows: Rows::Rates(rates.into()),
            outlook,
            bookmark,
            is_resumed,
        })
    }

    /// Whether the flows still hold all that follows `bookmark`, and nothing new before it.
    async fn still_holds(
        &self,
        bookmark: &Bookmark,
        (table, update): &(SeriesTable<'_>, Update),
    ) -> Result<bool> {
        let fits = bookmark.variant == table.variant()
            && bookmark.inserted_before <= self.now
            && (update.whole_from..=self.reported().unwrap_or(0)).contains(&bookmark.time);
        if !fits || update.behind.is_some() {
            return Ok(false);
        }
        let mut late = self.ending_in(0..bookmark.time + self.pace.longest_record());
        late.push(format!(
            "timeInserted >= {}",
            sql::second(bookmark.inserted_before)
        ));
        let query = format!("{}{}", self.tag, table.bucketing.any(&late));
        let any = self
            .store
            .one_within(&query, self.store.patience(), |from| from.u8());
        Ok(any.await? == 0)
    }

    /// The schedule's part of the series table, brought up to date, if the job may use it.
    async fn series_table<'a>(
        &'a self,
        bucketing: &'a Bucketing<'a>,
        warnings: &mut Vec<Warning>,
    ) -> Result<Option<(SeriesTable<'a>, Update)>> {
        let run = self.selection.incremental.as_ref();
        let Some(schedule) = run.and_then(|run| run.memory.as_ref()) else {
            return Ok(None);
        };
        let table = SeriesTable {
            store: self.store,
            bucketing,
            schedule,
            tag: &self.tag,
        };
        let update = match self.scope {
            Some(_) => {
                self.store.place_for(crate::store::Table::Series).await?;
                let seen = self.seen_before().unwrap_or(0);
                table
                    .update(self.learn_from()..self.now, seen)
                    .await
                    .map(Some)
            }
            None => (table.is_empty().await).map(|is_empty| (!is_empty).then(Update::default)),
        };
        match update {
            Err(cause) if [error::DENIED, error::TABLE_MISSING].contains(&cause.reason) => {
                let message = format!(
                    "learning only from the flows, as the table {} cannot be created or used: {cause}",
                    self.store.args.series_table
                );
                warnings.push(Warning::new("NoMemory", message));
                Ok(None)
            }
            other => {
                let update = other?;
                warnings.extend(update.as_ref().and_then(|update| self.missed(update)));
                Ok(update.map(|update| (table, update)))
            }
        }
    }

    /// A warning if the oldest flows are much younger than the run before.
    fn missed(&self, update: &Update) -> Option<Warning> {
        let (from, until) = (self.seen_before()?, update.oldest?);
        let [start, end] = [from, until].map(|it| Timestamp::from_second(it).unwrap_or_default());
        let message = format!(
            "nothing was judged from {start} to {end}: no run saw those flows before they expired"
        );
        (until > from + self.pace.patience()).then(|| Warning::new("NotJudged", message))
    }

    /// Until when all records are among those of `cutoff`.
    fn settled(&self, cutoff: &crate::api::Cutoff) -> i64 {
        let inserted = cutoff.inserted_before.0.as_second() - self.pace.settling();
        inserted.min(cutoff.ended_before.0.as_second())
    }

    /// Until when earlier runs have judged.
    fn reported(&self) -> Option<i64> {
        let run = self.selection.incremental.as_ref()?;
        let given = run.report_from.as_ref().map(|time| time.0.as_second());
        given.or_else(|| Some(self.settled(run.since.as_ref()?)))
    }

    /// The run before saw the flows that were inserted before this.
    fn seen_before(&self) -> Option<i64> {
        let since = self.selection.incremental.as_ref()?.since.as_ref()?;
        Some(since.inserted_before.0.as_second())
    }

    /// The whole buckets of `window` that have all their records.
    fn grid(&self, window: Range<i64>, width: i64, arrivals: &[Arrivals]) -> Grid {
        let (pace, run) = (self.pace, self.selection.incremental.as_ref());
        let oldest = arrivals
            .iter()
            .filter_map(Arrivals::oldest)
            .min()
            .unwrap_or(0);
        let newest = arrivals
            .iter()
            .filter_map(Arrivals::newest)
            .max()
            .unwrap_or(0);
        let complete = run.map_or(self.now - pace.settling(), |run| self.settled(&run.until));
        let end = window.end.min(complete).min(newest - pace.edge()).max(0) / width;
        let start = (window.start.max(oldest + pace.beat()) + width - 1) / width;
        let start = start.clamp(end - MOST_POINTS as i64, end);
        Grid {
            width,
            buckets: start..end,
            watched_since: start * width,
            first_new: self.reported().unwrap_or(0) / width,
        }
    }

    /// `is_watching` says that the job's owner wants to know whether flows still arrive.
    fn outlook(&self, arrivals: &[Arrivals], is_watching: bool) -> Outlook {
        let is_fresh = |time: i64| time + self.pace.patience() >= self.now;
        let newest = arrivals.iter().filter_map(Arrivals::newest).max();
        let mut outlook = Outlook::default();
        let is_watching = is_watching && self.selection.end.is_none();
        if is_watching {
            outlook.flows_arriving = Some(newest.is_some_and(is_fresh));
            outlook.last_flow_time = newest;
            let last = arrivals
                .iter()
                .filter_map(|it| Some((it.cluster.clone(), it.newest()?)));
            let stopped = last.filter(|(_, time)| !is_fresh(*time) && time + RECENT > self.now);
            outlook.stopped_clusters = stopped.filter(|_| newest.is_some_and(is_fresh)).collect();
        }
        if arrivals.len() > 1 {
            let name = |one: &Arrivals| match is_watching && !one.newest().is_some_and(is_fresh) {
                true => format!("{:?} (its flows have stopped)", one.cluster),
                false => format!("{:?}", one.cluster),
            };
            let message = format!(
                "the flows come from {} clusters, which are judged apart. A row does not name its \
                 cluster: set clusterUUID to one of {}",
                arrivals.len(),
                sql::comma(arrivals.iter().take(10).map(name)),
            );
            (outlook.warnings).push(Warning::new("SeveralClusters", message));
        }
        outlook
    }
}
