//! Writing status and warnings, also while the installed CRD is Apache's and prunes our fields.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use common::process::Process;
use common::retry::{Failure, Queue};
use common::{Key, lock};
use kube::core::Request;
use kube::{Api, Client};
use serde_json::Value;
use tokio::sync::watch;

use super::redact::redact;
use crate::cluster::kinds::{ClusterKind, Raw, Stored};
use crate::cluster::observe::Fresh;
use crate::problem::Problems;

const CRD_POLL: Duration = Duration::from_secs(10);

/// A cluster's uid and its whole status.
type Unpruned<S> = (Option<String>, S);

pub struct StatusWriter<K: ClusterKind> {
    resources: Fresh<Stored<K>>,
    /// Whether the last status that we wrote came back without our fields.
    pruning: watch::Sender<bool>,
    /// Kept only while pruning.
    unpruned: Mutex<HashMap<Key, Unpruned<K::Status>>>,
}

impl<K: ClusterKind> StatusWriter<K> {
    pub fn start(process: &Process, resources: &Fresh<Stored<K>>, queue: &Queue<Key>) -> Self {
        let pruning = watch::Sender::new(false);
        tokio::spawn(await_new_crd(
            process.client.clone(),
            pruning.clone(),
            resources.clone(),
            queue.clone(),
        ));
        Self {
            resources: resources.clone(),
            pruning,
            unpruned: Mutex::default(),
        }
    }

    pub fn forget(&self, key: &Key) {
        lock(&self.unpruned).remove(key);
    }

    /// Stores the status that `next` makes from the last one, and records each new problem.
    /// Returns whether the cluster is ready.
    pub async fn write(
        &self,
        process: &Process,
        cluster: &Stored<K>,
        problems: &Problems,
        next: impl FnOnce(&K::Status) -> K::Status,
    ) -> Result<bool, Failure> {
        let meta = &cluster.meta;
        let key = Key::of(&cluster.meta);
        let stored = cluster.status.as_ref();
        let remembered = lock(&self.unpruned)
            .get(&key)
            .filter(|(uid, _)| *uid == meta.uid)
            .cloned();
        let mut old = (remembered.map(|(_, status)| status))
            .or_else(|| stored.cloned())
            .unwrap_or_default();
        let mut new = next(&old);

        let pruning = *self.pruning.borrow();
        if stored != Some(&new) && !(pruning && stored == Some(&K::pruned(&new))) {
            let api = Api::<Raw<K>>::namespaced(process.client.clone(), &key.namespace);
            let failed = |error| redact("writing the status", &error, &cluster.password());
            let reply = match common::status::patch(&api, meta, stored, &new).await {
                Err(kube::Error::Api(status)) if status.code == 404 => return Ok(false),
                reply => reply.map_err(failed)?,
            };
            if let Some(mut reply) = reply.map(Stored::of) {
                let pruned =
                    (reply.status.as_mut()).is_none_or(|it| K::common(it).conditions.is_empty());
                (self.pruning).send_if_modified(|known| std::mem::replace(known, pruned) != pruned);
                self.resources.wrote(key.clone(), Arc::new(reply));
            }
        }
        let before = &K::common(&mut old).conditions;
        let now = &K::common(&mut new).conditions;
        if before != now {
            let was_said = |message: &str| before.iter().any(|it| it.message.contains(message));
            for problem in problems
                .iter()
                .filter(|problem| !was_said(&problem.message))
            {
                process
                    .events
                    .warning::<K>(meta, problem.reason, &problem.message);
            }
        }
        let is_ready = now
            .iter()
            .any(|it| it.type_ == "Ready" && it.status == "True");
        match *self.pruning.borrow() {
            true => lock(&self.unpruned).insert(key, (meta.uid.clone(), new)),
            false => lock(&self.unpruned).remove(&key),
        };
        Ok(is_ready)
    }
}

/// While status is being pruned, looks out for a new CRD, and then has every status written again.
async fn await_new_crd<K: ClusterKind>(
    client: Client,
    pruning: watch::Sender<bool>,
    resources: Fresh<Stored<K>>,
    queue: Queue<Key>,
) {
    let mut is_pruning = pruning.subscribe();
    while is_pruning.wait_for(|&pruning| pruning).await.is_ok() {
        tracing::warn!(
            "the installed {} CRD drops conditions from status and ignores newer fields; \
             apply the output of `doris-operator crds`",
            K::kind(&())
        );
        let first = schema_address::<K>(&client).await;
        while *is_pruning.borrow() {
            tokio::time::sleep(CRD_POLL).await;
            if schema_address::<K>(&client)
                .await
                .is_some_and(|address| Some(address) != first)
            {
                pruning.send_replace(false);
            }
        }
        (resources.cache.all().into_iter()).for_each(|(key, _)| queue.push(key));
    }
}

/// Any account may read the index of schemas, in which each group's address holds a hash.
async fn schema_address<K: ClusterKind>(client: &Client) -> Option<Value> {
    let request = Request::new("/openapi")
        .get("v3", &Default::default())
        .ok()?;
    let index: Value = client.request(request).await.ok()?;
    index["paths"]
        .get(format!("apis/{}", K::api_version(&())))
        .cloned()
}
