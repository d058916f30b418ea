//! The queue of DorisUsers. A pass claims the user in Doris, writes its Secret, and then brings its
//! password, roles, grants and properties to the spec.

pub mod api;
mod apply;
mod model;
mod pass;
mod plan;

use std::collections::HashMap;
use std::sync::{Arc, Mutex, OnceLock};
use std::time::Duration;

use common::process::{Process, kind};
use common::retry::{Limits, Queue};
use common::watch::{Cache, Watch};
use common::{Key, lock};
use kube::core::DeserializeGuard;

use self::api::DorisUser;
use crate::doris::{Address, Login};

pub struct Users {
    process: Process,
    fe_address: Option<Address>,
    queue: Queue<Key>,
    /// What each cluster's last pass found: its login, or why there is none.
    logins: Mutex<HashMap<Key, Result<Login, String>>>,
    /// Set once the watch runs.
    known: OnceLock<Cache<Summary>>,
}

/// What calls for a pass when it changes. Our own writes change none of it.
#[derive(PartialEq)]
struct Summary {
    cluster: String,
    password_secret: Option<String>,
    version: (Option<String>, Option<i64>),
    is_deleted: bool,
}

impl Users {
    pub async fn start(process: &Process, fe_address: Option<Address>) -> Arc<Self> {
        let limits = Limits {
            concurrency: 32,
            per_namespace: 8,
            longest_retry: Duration::from_secs(30),
            ..Limits::default()
        };
        let users = Arc::new(Self {
            process: process.clone(),
            fe_address,
            queue: Queue::new("user", limits),
            logins: Mutex::default(),
            known: OnceLock::new(),
        });
        let watch = Arc::clone(&users).watch();
        process.when_served(vec![kind::<DorisUser>()], watch).await;
        users
    }

    /// Runs until shutdown.
    pub async fn run(self: &Arc<Self>) {
        let pass = |key| Arc::clone(self).pass(key);
        self.queue
            .run(&self.process, |_| vec![kind::<DorisUser>()], pass)
            .await;
    }

    pub fn cluster_passed(&self, cluster: &Key, login: Result<Login, String>) {
        if lock(&self.logins).insert(cluster.clone(), login.clone()) != Some(login) {
            self.wake(cluster, |user| user.cluster == cluster.name);
        }
    }

    pub fn cluster_gone(&self, cluster: &Key) {
        if lock(&self.logins).remove(cluster).is_some() {
            self.wake(cluster, |user| user.cluster == cluster.name);
        }
    }

    pub fn secret_changed(&self, secret: &Key) {
        self.wake(secret, |user| {
            user.password_secret.as_ref() == Some(&secret.name)
        });
    }

    /// Wakes the users in the namespace of `changed` that it concerns.
    fn wake(&self, changed: &Key, concerns: impl Fn(&Summary) -> bool) {
        let users = self
            .known
            .get()
            .into_iter()
            .flat_map(|it| it.with_prefix(&changed.namespace, ""));
        users
            .filter(|(_, user)| concerns(user))
            .for_each(|(key, _)| self.queue.push(key));
    }

    async fn watch(self: Arc<Self>) {
        let summary = |object: DeserializeGuard<DorisUser>| {
            let DorisUser { metadata, spec, .. } = object.0.ok()?;
            Some(Summary {
                cluster: spec.cluster_name,
                password_secret: spec.password_secret,
                version: (metadata.uid, metadata.generation),
                is_deleted: metadata.deletion_timestamp.is_some(),
            })
        };
        let queue = self.queue.clone();
        let cache = Watch::new(&self.process).start(summary, move |key, old, new| {
            if old != new {
                queue.push(key.clone());
            }
        });
        let _ = self.known.set(cache);
    }
}
