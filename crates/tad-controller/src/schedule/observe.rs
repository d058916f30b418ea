//! Reads a schedule and its runs.

use common::Key;
use common::retry::Failure;
use kube::api::{Api, ListParams};
use kube::{Client, ResourceExt};

use super::runs::{self, OWNER};
use crate::api::{Job, Schedule};

/// A page of a list is held whole, and each object in it can be large.
const PAGE: u32 = 50;

/// Returns `None` if the schedule is gone or is being deleted.
pub async fn observe(client: &Client, key: &Key) -> Result<Option<(Schedule, Vec<Job>)>, Failure> {
    let schedules = Api::<Schedule>::namespaced(client.clone(), &key.namespace);
    let schedule = schedules.get_opt(&key.name).await;
    let schedule = schedule.map_err(|error| Failure::api("reading the schedule", &error))?;
    let Some(schedule) = schedule.filter(|it| it.metadata.deletion_timestamp.is_none()) else {
        return Ok(None);
    };
    let jobs = Api::<Job>::namespaced(client.clone(), &key.namespace);
    let selector = format!("{OWNER}={}", schedule.uid().unwrap_or_default());
    let mut page = ListParams::default().labels(&selector).limit(PAGE);
    let mut runs = Vec::new();
    loop {
        let list = jobs.list(&page).await;
        let list = list.map_err(|error| Failure::api("listing the runs", &error))?;
        runs.extend(list.items.into_iter().map(runs::slim));
        page.continue_token = list.metadata.continue_.filter(|token| !token.is_empty());
        if page.continue_token.is_none() {
            return Ok(Some((schedule, runs)));
        }
    }
}
