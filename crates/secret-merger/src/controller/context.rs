//! What the watches and all passes share.

use std::collections::HashMap;
use std::sync::Mutex;

use common::process::Process;
use common::retry::Queue;
use k8s_openapi::api::core::v1;
use kube::api::ObjectMeta;
use tokio::sync::Semaphore;

use super::index::Index;
use super::kept::MemoryLimit;
use super::large_merges::LargeMerges;
use super::memory::Memory;
use super::meters::Meters;
use crate::rules::{Head, Id, Kind, Policy};

pub struct Context {
    pub process: Process,
    pub policy: Policy,
    pub queue: Queue<Id>,
    pub index: Mutex<Index>,
    /// A primary's entry is taken out during its pass.
    pub memories: Mutex<HashMap<Id, Memory>>,
    pub memory_limit: MemoryLimit,
    /// Limits the reads of sources that are under way, since each may bring a megabyte.
    pub reads: Semaphore,
    pub large_merges: Mutex<LargeMerges>,
    pub meters: Meters,
}

impl Context {
    /// Records a Warning event.
    pub fn warn(&self, about: &Head, reason: &str, note: &str) {
        let meta = ObjectMeta {
            namespace: Some(about.id.key.namespace.clone()),
            name: Some(about.id.key.name.clone()),
            uid: Some(about.uid.clone()),
            ..ObjectMeta::default()
        };
        let events = &self.process.events;
        match about.id.kind {
            Kind::Secret => events.warning::<v1::Secret>(&meta, reason, note),
            Kind::ConfigMap => events.warning::<v1::ConfigMap>(&meta, reason, note),
        }
    }
}
