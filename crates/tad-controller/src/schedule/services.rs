//! The Services that are known to be deleted. Their silence is no outage.
//!
//! A Service that is merely missing proves nothing: the flows may be those of another cluster.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex};

use common::process::Process;
use common::watch::{Cache, Watch};
use common::{Key, lock};
use k8s_openapi::api::core::v1::Service;
use kube::core::PartialObjectMeta;

/// How many deletions are remembered until a schedule has taken note of them.
const MOST: usize = 10_000;

/// What the watch knows of a Service.
#[derive(Clone, Copy, PartialEq)]
pub enum Fate {
    Exists,
    Deleted,
    Unknown,
}

pub struct Services {
    existing: Cache<()>,
    deleted: Arc<Mutex<VecDeque<Key>>>,
}

impl Services {
    pub fn watch(process: &Process) -> Self {
        let deleted = Arc::<Mutex<VecDeque<Key>>>::default();
        let shared = Arc::clone(&deleted);
        let changed = move |key: &Key, _: Option<&()>, new: Option<&()>| {
            if new.is_none() {
                let mut deleted = lock(&shared);
                deleted.truncate(MOST - 1);
                deleted.push_front(key.clone());
            }
        };
        let watch = Watch::<PartialObjectMeta<Service>>::new(process);
        let existing = watch.start(|_| Some(()), changed);
        Self { existing, deleted }
    }

    /// `service` is `namespace/name`.
    pub fn fate(&self, service: &str) -> Fate {
        let (namespace, name) = service.split_once('/').unwrap_or_default();
        let key = Key::new(namespace, name);
        match self.existing.get(&key) {
            Some(_) => Fate::Exists,
            None if lock(&self.deleted).contains(&key) => Fate::Deleted,
            None => Fate::Unknown,
        }
    }
}
