//! Hands out a job's series, a few at a time.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::api::Warning;
use crate::store::buckets::{Grid, Sums};
use crate::store::{Reply, Result, Series, SeriesId, Store};

/// What a job learns about the flows as a whole.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Outlook {
    /// The end of the last bucket that is complete.
    pub judged_until: Option<i64>,
    pub flows_arriving: Option<bool>,
    pub last_flow_time: Option<i64>,
    /// The clusters whose flows have stopped while those of others arrive, and since when.
    pub stopped_clusters: Vec<(String, i64)>,
    pub warnings: Vec<Warning>,
}

/// A time from which a later run of a schedule can go on, without reading what came before it.
#[derive(Clone, Debug, PartialEq)]
pub struct Bookmark {
    /// The kind of sums that it is for.
    pub(super) variant: String,
    /// The start of a bucket.
    pub time: i64,
    /// The run saw the flows that were inserted before this.
    pub(super) inserted_before: i64,
    /// Since when a series that has no traffic yet would have been seen.
    pub(super) watched_since: i64,
}

/// What turns the sums of any series into rates.
pub(super) struct Frame {
    pub(super) grid: Grid,
    /// The times at which each cluster's traffic is not known.
    pub(super) unknown: BTreeMap<String, Vec<Range<i64>>>,
    /// Whether outside addresses come with their prefix.
    pub(super) has_prefixes: bool,
}

/// Series that are judged together: one, or the addresses of one prefix.
pub struct Group(Members);

enum Members {
    Points(Box<Series>),
    /// Each series' sums, with whether it goes on from a bookmark.
    Sums(Arc<Frame>, Vec<(Sums, bool)>),
}

impl Group {
    /// About how many points the group's longest series has.
    pub(crate) fn points(&self) -> usize {
        match &self.0 {
            Members::Points(series) => series.values.len(),
            Members::Sums(frame, _) => frame.grid.buckets.clone().count(),
        }
    }

    /// A prefix comes before its addresses. Each series is made only when it is asked for.
    pub fn series(self) -> Box<dyn Iterator<Item = Series> + Send> {
        let (frame, members) = match self.0 {
            Members::Points(series) => return Box::new(std::iter::once(*series)),
            Members::Sums(frame, members) => (frame, members),
        };
        Box::new(members.into_iter().filter_map(move |(sums, goes_on)| {
            // A cluster that is not known wrote its first record a moment ago, or its last long ago.
            let always = [i64::MIN..0, 0..i64::MAX];
            let unknown = frame
                .unknown
                .get(&sums.cluster)
                .map_or(&always[..], Vec::as_slice);
            let mut series = frame.grid.series(sums, unknown, goes_on)?;
            series.names_cluster = frame.unknown.len() > 1;
            Some(series)
        }))
    }
}

pub struct Feed {
    pub(super) rows: Rows,
    pub(crate) outlook: Outlook,
    /// Where the next run can go on from.
    pub(crate) bookmark: Option<Bookmark>,
    /// Whether the series start at the bookmark that the feed was given.
    pub(crate) is_resumed: bool,
}

pub(super) enum Rows {
    /// The reply with the points, and whether there are several clusters.
    Points(Box<Reply<Series>>, bool),
    Rates(Box<Rates>),
}

pub(super) struct Rates {
    pub(super) store: Store,
    pub(super) frame: Arc<Frame>,
    /// The answers to come, last first. None is asked for before the one before it has ended.
    pub(super) replies: Vec<Reply<Sums>>,
    /// The series that go on from the bookmark, by their group. Some have had no traffic since.
    pub(super) going_on: BTreeMap<SeriesId, Vec<SeriesId>>,
    /// Statements to run when all has been read.
    pub(super) postponed: Vec<String>,
    /// The first series of the next group.
    pub(super) ahead: Option<Sums>,
}

impl Feed {
    /// The next group, in no order. `None` means that all of them have come.
    pub async fn next(&mut self) -> Result<Option<Group>> {
        match &mut self.rows {
            Rows::Points(reply, are_several) => Ok(reply.next().await?.map(|mut series| {
                series.names_cluster = *are_several;
                Group(Members::Points(series.into()))
            })),
            Rows::Rates(rates) => rates.next().await,
        }
    }

    /// About how many series there are, once the first has come.
    pub(crate) fn total(&self) -> Option<u64> {
        match &self.rows {
            Rows::Points(reply, _) => reply.total(),
            Rows::Rates(rates) => Some(rates.replies.last()?.total()? * rates.replies.len() as u64),
        }
    }
}

impl Frame {
    /// The series that stands for the group of `id`.
    pub(super) fn group_of(&self, id: &SeriesId) -> SeriesId {
        let prefix = self.has_prefixes.then(|| id.0.prefix()).flatten();
        (prefix.unwrap_or_else(|| id.0.clone()), id.1.clone())
    }
}

impl Rates {
    async fn next_sums(&mut self) -> Result<Option<Sums>> {
        while let (None, Some(reply)) = (&self.ahead, self.replies.last_mut()) {
            self.ahead = reply.next().await?;
            self.replies.pop_if(|_| self.ahead.is_none());
        }
        Ok(self.ahead.take())
    }

    async fn next(&mut self) -> Result<Option<Group>> {
        let mut members = Vec::from_iter(self.next_sums().await?);
        let first = members.first().map(|sums| self.frame.group_of(&sums.id()));
        let Some(group) = first.or_else(|| self.going_on.keys().next().cloned()) else {
            for statement in std::mem::take(&mut self.postponed) {
                self.store.write(&statement).await?;
            }
            return Ok(None);
        };
        if group.0.is_prefix() {
            while let Some(next) = self.next_sums().await? {
                if self.frame.group_of(&next.id()) != group {
                    self.ahead = Some(next);
                    break;
                }
                members.push(next);
            }
            let mut prefix = Sums::empty(group.clone());
            prefix.parts = members.iter().flat_map(|it| it.parts.clone()).collect();
            members.insert(0, prefix);
        }
        let mut going_on = self.going_on.remove(&group).unwrap_or_default();
        let mut members = Vec::from_iter(members.into_iter().map(|sums| {
            let at = going_on.binary_search(&sums.id());
            (sums, at.map(|at| going_on.remove(at)).is_ok())
        }));
        members.extend(going_on.into_iter().map(|id| (Sums::empty(id), true)));
        Ok(Some(Group(Members::Sums(self.frame.clone(), members))))
    }
}
