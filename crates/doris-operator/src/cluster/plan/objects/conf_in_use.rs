//! Telling which pods run on an outdated conf file. Doris reads the file only when it starts.

use crate::cluster::model::Workload;
use crate::cluster::observe::{ConfInUse, LivePod};
use crate::cluster::plan::state::GroupState;
use crate::reason::Reason;

/// Keeps the record far below the size that an annotation may have.
const MOST_REMEMBERED: usize = 1000;

/// What follows `old`, now that the conf has the workload's digest.
pub fn next(old: &ConfInUse, state: &GroupState, workload: &Workload) -> ConfInUse {
    let latest = common::truncate(workload.conf_digest.as_deref().unwrap_or_default(), 15);
    if old.latest == latest {
        return old.clone();
    }
    let running = state.live.pods.iter().filter(|pod| pod.ran);
    let earlier = (running.take(MOST_REMEMBERED).map(|pod| process(pod))).filter_map(|process| {
        let digest = old.earlier.get(&process).unwrap_or(&old.latest);
        // With no digest, the ConfigMap was just mounted or unmounted, which restarts the pods.
        let is_earlier = !digest.is_empty() && !latest.is_empty() && *digest != latest;
        is_earlier.then(|| (process, digest.clone()))
    });
    ConfInUse {
        earlier: earlier.collect(),
        latest,
    }
}

pub fn warn(conf: &ConfInUse, state: &mut GroupState) {
    let is_outdated = |pod: &LivePod| conf.earlier.contains_key(&process(pod));
    let outdated = state
        .live
        .pods
        .iter()
        .filter(|pod| is_outdated(pod))
        .count();
    // A rollout is about to replace them anyway.
    let is_handled = state.restarts || state.held || state.live.is_rolling();
    if outdated > 0 && !is_handled && state.set().is_some_and(|set| set.revision.is_some()) {
        let (field, set) = (&state.group.field, &state.group.set_name);
        let message = format!(
            "{field}: the conf file has changed, and pods still run on the old one; restart them \
             with `kubectl rollout restart statefulset/{set}`"
        );
        state.problems.warn(Reason::ConfOutdated, message);
    }
}

/// Names one run of Doris in one pod.
fn process(pod: &LivePod) -> String {
    format!("{}/{}", pod.uid, pod.restarts)
}
