//! Where AUTO left off in each series of each schedule, so that a run costs only what is new.
//!
//! It is kept in memory only. Without it, a run judges the series table from its start.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use common::lock;

use crate::detect::{Detector, Progress};
use crate::store::{Bookmark, SeriesId};

/// The series of all schedules together. One takes up to 15 KB, and twice that during its run.
pub(super) const MOST_SERIES: usize = 12_000;

/// A schedule that has not run for this long gives its room to others.
const UNUSED: Duration = Duration::from_secs(2 * 3600);

/// One series at a bookmark.
pub(super) struct Paused {
    pub progress: Progress,
    /// The alarm of the series' latest incident that another series of its prefix stands for.
    pub muffled: Option<i64>,
    /// When the series last had traffic.
    pub last_traffic: i64,
}

pub(super) struct Checkpoint {
    pub detector: Detector,
    pub bookmark: Bookmark,
    pub series: HashMap<SeriesId, Paused>,
}

/// The checkpoint of each schedule, by its uid.
#[derive(Default)]
pub(crate) struct Checkpoints(Mutex<HashMap<String, (Instant, Arc<Checkpoint>)>>);

impl Checkpoints {
    pub(super) fn get(&self, schedule: &str, detector: &Detector) -> Option<Arc<Checkpoint>> {
        let checkpoint = lock(&self.0).get(schedule)?.1.clone();
        (checkpoint.detector == *detector).then_some(checkpoint)
    }

    /// Says whether there was room.
    pub(super) fn put(&self, schedule: &str, checkpoint: Checkpoint) -> bool {
        let mut all = lock(&self.0);
        all.retain(|id, (time, _)| id != schedule && time.elapsed() < UNUSED);
        let others: usize = all.values().map(|(_, other)| other.series.len()).sum();
        let fits = others + checkpoint.series.len() <= MOST_SERIES;
        if fits {
            all.insert(schedule.to_owned(), (Instant::now(), checkpoint.into()));
        }
        fits
    }
}
