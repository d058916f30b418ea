//! What Doris must be asked for the next plan. Some answers are costly, so no more is asked.

use common::Key;

use super::{drain, planner, version};
use crate::cluster::model::{Cluster, Role, Size};
use crate::cluster::observe::{GroupObjects, Questions};

/// `objects` has an entry for each of the cluster's groups.
pub(super) fn of(cluster: &Cluster, objects: &[GroupObjects]) -> Questions {
    let groups = || cluster.groups.iter().zip(objects);
    let mut questions = Questions::default();
    for (group, live) in groups() {
        let exists = group.size != Size::Removed || live.set.is_some();
        questions.has_brokers |= group.role == Role::Broker && exists;
        questions.disaggregated |= group.role == Role::MetaService;
    }
    if cluster.paused {
        return questions;
    }
    if objects.iter().any(GroupObjects::is_rolling) {
        let key =
            |group: &crate::cluster::model::Group| Key::new(cluster.namespace(), &group.set_name);
        questions.own_sets = cluster.groups.iter().map(key).collect();
    }
    // The groups of backends, in the order of a rollout.
    let stores = [Role::Be, Role::Cn, Role::CacheBe]
        .into_iter()
        .flat_map(|role| groups().filter(move |(group, _)| group.role == role));
    let mut is_first = true;
    for (group, live) in stores {
        let Some(set) = live.set.as_deref() else {
            continue;
        };
        let is_stopped = group.stopped || set.operation.stopped.is_some();
        if live.is_rolling() && !is_stopped && group.role != Role::CacheBe {
            let is_settled = |ordinal| {
                let is_due = live
                    .outdated()
                    .any(|pod| pod.ordinal == ordinal && !pod.terminating);
                is_due || live.pod(ordinal).is_some_and(|pod| pod.is_ready())
            };
            let is_due = std::mem::take(&mut is_first) && (0..set.replicas).all(is_settled);
            questions.health |= is_due;
            questions.replication |= live.outdated().next().is_some()
                && (!planner::is_persistent(group, live) || (is_due && group.max_unavailable > 1));
            questions.balancing |= version::changes_image(set, live);
        }
        if let Some(location) = &group.location {
            for pod in &live.pods {
                let names = pod
                    .ip
                    .clone()
                    .into_iter()
                    .chain([group.pod_name(pod.ordinal)]);
                (questions.locations).extend(names.map(|name| (name, location.clone())));
            }
        }
        for ordinal in group.size.target(set.replicas)..set.replicas {
            questions.leaving.push(group.pod_name(ordinal));
            questions
                .leaving
                .extend(live.pod(ordinal).and_then(|pod| pod.ip.clone()));
        }
        questions.stall_at = questions
            .stall_at
            .into_iter()
            .chain(drain::stall_at(&set.operation))
            .min();
    }
    questions
}
