//! Keeps the copies of primaries. It has a queue of its own, so no merge waits behind it.
//!
//! A copy has its primary's name. So one pass sees to everything of one name: each primary that
//! wants copies, and each copy, whether or not its primary still exists.

mod pass;
mod plan;
mod write;

use std::collections::{BTreeMap, HashMap};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use common::retry::{Limits, Queue};
use common::watch::{Cache, Change, Watch};
use common::{Key, lock};
use k8s_openapi::api::core::v1::Namespace;
use kube::core::PartialObjectMeta;

use self::pass::Memory;
use super::context::Context;
use super::index::Member;
use crate::rules::{self, Id, Labels};

pub struct Copier {
    context: Arc<Context>,
    queue: Queue<Key>,
    /// The labels of each served namespace. One that is being deleted has `None`.
    namespaces: Cache<Option<Labels>>,
    families: Arc<Mutex<HashMap<String, Family>>>,
    /// A name's entry is taken out during its pass.
    memories: Mutex<HashMap<String, Memory>>,
}

/// What the watches have seen of one name.
#[derive(Clone, Default)]
struct Family {
    primaries: BTreeMap<Id, Arc<Member>>,
    copies: BTreeMap<Id, Arc<Member>>,
    /// When a primary was last deleted.
    deletion: Option<Instant>,
}

impl Copier {
    /// There is none unless some namespace may have copies.
    pub fn start(context: &Arc<Context>) -> Option<Arc<Self>> {
        context.policy.copy_from.first()?;
        let limits = Limits {
            concurrency: 4,
            longest_retry: Duration::from_secs(30),
            ..Limits::default()
        };
        let (queue, families) = (
            Queue::new("copy", limits),
            Arc::<Mutex<HashMap<String, Family>>>::default(),
        );
        let served = context.process.namespaces.clone();
        let keep = move |namespace: PartialObjectMeta<Namespace>| {
            let meta = namespace.metadata;
            meta.name
                .filter(|name| served.is_empty() || served.contains(name))?;
            Some(
                meta.deletion_timestamp
                    .is_none()
                    .then(|| meta.labels.unwrap_or_default()),
            )
        };
        let (to_wake, all) = (queue.clone(), Arc::clone(&families));
        let wake = move |_: &[Change<_>]| {
            lock(&all)
                .keys()
                .for_each(|name| to_wake.push(Key::new("", name)))
        };
        let namespaces = Watch::of_cluster(&context.process)
            .unpaged()
            .start_batched(keep, wake);
        let (context, memories) = (Arc::clone(context), Mutex::default());
        Some(Arc::new(Self {
            context,
            queue,
            namespaces,
            families,
            memories,
        }))
    }

    pub async fn run(self: Arc<Self>) {
        let process = &self.context.process;
        if process
            .shutdown
            .run_until_cancelled(self.namespaces.ready())
            .await
            .is_some()
        {
            let pass = |key: Key| pass::run(Arc::clone(&self), key.name);
            self.queue.run(process, |_| Vec::new(), pass).await;
        }
    }

    pub fn take_in(&self, changes: &[Change<Member>]) {
        // The copies of a namespace that is no longer listed are left alone, as after an uninstall.
        let may_copy = |id: &Id| self.context.policy.copy_from.contains(&id.key.namespace);
        let is_primary = |it: &&Arc<Member>| may_copy(&it.head.id) && rules::wants_copies(&it.head);
        let is_copy = |it: &&Arc<Member>| it.head.original().is_some_and(|id| may_copy(&id));
        let mut families = lock(&self.families);
        for (key, old, new) in changes {
            let Some(member) = old
                .iter()
                .chain(new)
                .find(|it| is_primary(it) || is_copy(it))
            else {
                continue;
            };
            let (id, family) = (
                &member.head.id,
                families.entry(key.name.clone()).or_default(),
            );
            if family.primaries.remove(id).is_some() && new.is_none() {
                family.deletion = Some(Instant::now());
            }
            family.copies.remove(id);
            family.primaries.extend(
                new.iter()
                    .filter(is_primary)
                    .map(|it| (id.clone(), Arc::clone(it))),
            );
            family.copies.extend(
                new.iter()
                    .filter(is_copy)
                    .map(|it| (id.clone(), Arc::clone(it))),
            );
            if family.primaries.is_empty() && family.copies.is_empty() {
                families.remove(&key.name);
            }
            self.queue.push(Key::new("", &key.name));
        }
        let copies: usize = families.values().map(|family| family.copies.len()).sum();
        self.context.meters.copies.set(copies as i64);
    }
}
