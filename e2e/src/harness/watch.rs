//! A watch, read from synchronous code.

use std::collections::BTreeMap;
use std::pin::pin;
use std::sync::mpsc::{Receiver, Sender, channel};
use std::time::{Duration, Instant};

use futures::StreamExt;
use kube::api::DynamicObject;
use kube::runtime::watcher::{Config, Event, watcher};
use serde_json::Value;
use tokio::task::JoinHandle;

use super::{Api, PATIENCE};
use crate::runtime;

/// An object that was listed, added, modified or deleted.
#[derive(Clone, Debug)]
pub struct Change {
    pub object: Value,
    pub deleted: bool,
    /// When the change arrived.
    pub at: Instant,
}

/// Queues changes until they are read. It survives a restart of the API server.
pub struct Watch {
    changes: Receiver<Change>,
    task: JoinHandle<()>,
}

impl Watch {
    /// Returns once the first list is queued, so no later change is missed.
    pub(super) fn start(api: &Api, kind: &str) -> Self {
        let kind = api.kind(kind);
        let objects = match api.namespace.as_deref().filter(|_| kind.namespaced) {
            Some(namespace) => {
                kube::Api::namespaced_with(api.client.clone(), namespace, &kind.resource)
            }
            None => kube::Api::all_with(api.client.clone(), &kind.resource),
        };
        let ((sender, changes), (listed, first_list)) = (channel(), channel());
        let task = runtime().spawn(follow(objects, sender, listed));
        first_list.recv_timeout(PATIENCE).expect("a first list");
        Self { changes, task }
    }

    /// The next change, if one comes in time.
    pub fn next(&self, timeout: Duration) -> Option<Change> {
        self.changes.recv_timeout(timeout).ok()
    }

    /// The changes that have arrived and were not read yet.
    pub fn drain(&self) -> Vec<Change> {
        self.changes.try_iter().collect()
    }

    /// Reads up to the first change that is `wanted`.
    #[track_caller]
    pub fn until(&self, what: &str, mut wanted: impl FnMut(&Change) -> bool) -> Change {
        let deadline = Instant::now() + PATIENCE;
        loop {
            match self.next(deadline.saturating_duration_since(Instant::now())) {
                Some(change) if wanted(&change) => return change,
                Some(_) => {}
                None => panic!("timed out watching for {what}"),
            }
        }
    }
}

impl Drop for Watch {
    fn drop(&mut self) {
        self.task.abort();
    }
}

async fn follow(objects: kube::Api<DynamicObject>, changes: Sender<Change>, listed: Sender<()>) {
    let send = |object: &DynamicObject, deleted| {
        let at = Instant::now();
        let object = serde_json::to_value(object).unwrap();
        let _ = changes.send(Change {
            object,
            deleted,
            at,
        });
    };
    // By uid: what exists, and what a new list has not shown yet.
    let (mut known, mut unlisted) = (BTreeMap::new(), BTreeMap::new());
    let mut events = pin!(watcher(objects, Config::default()));
    while let Some(event) = events.next().await {
        match event {
            Ok(Event::Init) => unlisted.append(&mut known),
            Ok(Event::InitApply(object) | Event::Apply(object)) => {
                send(&object, false);
                unlisted.remove(&object.metadata.uid);
                known.insert(object.metadata.uid.clone(), object);
            }
            Ok(Event::InitDone) => {
                std::mem::take(&mut unlisted)
                    .values()
                    .for_each(|object| send(object, true));
                let _ = listed.send(());
            }
            Ok(Event::Delete(object)) => {
                send(&object, true);
                known.remove(&object.metadata.uid);
            }
            Err(_) => tokio::time::sleep(Duration::from_millis(200)).await,
        }
    }
}
