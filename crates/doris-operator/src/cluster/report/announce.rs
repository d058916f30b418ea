//! Warning events for an operation that stops and for a gate that opens, once when each begins.

use std::collections::HashMap;
use std::sync::Mutex;

use common::events::Events;
use common::{Key, lock};
use kube::Resource;

use super::Report;
use crate::cluster::plan::operations::gate::Gate;
use crate::reason::Reason;

/// Why a cluster is blocked, and its open gate.
type Announced = (Option<Reason>, Option<Gate>);

#[derive(Default)]
pub struct Announcer(Mutex<HashMap<Key, Announced>>);

impl Announcer {
    pub fn announce<K: Resource<DynamicType = ()>>(&self, events: &Events, report: &Report) {
        let cluster = report.plan.cluster();
        let stands = !report.plan.operations.expire_override && !cluster.paused;
        let open = Gate::overridden(&cluster.meta).filter(|_| stands);
        let now = (report.blocked.as_ref().map(|cause| cause.reason), open);
        let before = lock(&self.0)
            .insert(Key::of(&cluster.meta), now)
            .unwrap_or_default();
        if let Some(cause) = report.blocked.as_ref().filter(|_| before.0 != now.0) {
            events.warning::<K>(&cluster.meta, cause.reason, &cause.message);
        }
        if let Some(gate) = open.filter(|_| before.1 != open) {
            let note = format!(
                "the {} gate is open until this operation ends",
                gate.as_str()
            );
            events.warning::<K>(&cluster.meta, Reason::SafetyOverridden, &note);
        }
    }

    pub fn forget(&self, key: &Key) {
        lock(&self.0).remove(key);
    }
}
