//! Keeps every primary as the rules want it.
//!
//! ```text
//! metadata watch ──▶ Index (groups) ──primaries of the changed group──▶ Queue
//!                      │                                                  │
//!                      └──▶ pass: observe, plan, apply, report ◀──────────┘
//! ```

mod context;
mod copies;
mod index;
mod kept;
mod large_merges;
mod memory;
mod meters;
mod pace;
mod pass;
mod rejection;

use std::sync::{Arc, Mutex};
use std::time::Duration;

use common::lock;
use common::process::{Process, ProcessArgs, kind};
use common::retry::{Limits, Queue};
use common::watch::{Cache, Change, Watch};
use futures::future::OptionFuture;
use k8s_openapi::api::core::v1;
use tokio::sync::Semaphore;

use self::context::Context;
use self::copies::Copier;
use self::index::{Index, Member};
use self::kept::MemoryLimit;
use self::meters::Meters;
use crate::api::{Listed, Mergeable};
use crate::rules::{Id, Kind, Policy};

const PARALLEL_READS: usize = 8;

pub async fn run(args: &ProcessArgs, policy: Policy) -> anyhow::Result<()> {
    let process = Process::start("secret-merger", "secret-merger", args).await?;
    let is_served =
        |name: &&String| process.namespaces.is_empty() || process.namespaces.contains(name);
    if let Some(name) = policy.copy_from.iter().find(|name| !is_served(name)) {
        anyhow::bail!("--copy-from-namespaces names {name}, which --namespace leaves out");
    }
    for kind in watched(&policy) {
        match kind {
            Kind::Secret => process.require::<v1::Secret>().await?,
            Kind::ConfigMap => process.require::<v1::ConfigMap>().await?,
        }
    }
    let limits = Limits {
        first_retry: Duration::from_millis(100),
        // No watch reports a fixed permission or admission policy, and a revocation may be waiting.
        longest_retry: Duration::from_secs(30),
        ..Limits::default()
    };
    let context = Arc::new(Context {
        queue: Queue::new("reconcile", limits),
        index: Mutex::new(Index::new(policy.consent)),
        policy,
        memories: Mutex::default(),
        memory_limit: MemoryLimit::default(),
        reads: Semaphore::new(PARALLEL_READS),
        large_merges: Mutex::default(),
        meters: Meters::register(&process.metrics),
        process: process.clone(),
    });
    process.lead(follow(context)).await
}

/// A copy can be a ConfigMap even if no source or primary can.
fn watched(policy: &Policy) -> &'static [Kind] {
    match policy.copy_from.is_empty() {
        true => policy.kinds,
        false => &[Kind::Secret, Kind::ConfigMap],
    }
}

async fn follow(context: Arc<Context>) -> anyhow::Result<()> {
    let (kinds, copier) = (watched(&context.policy), Copier::start(&context));
    let start = |kind: &Kind| match kind {
        Kind::Secret => watch::<v1::Secret>(&context, copier.clone()),
        Kind::ConfigMap => watch::<v1::ConfigMap>(&context, copier.clone()),
    };
    let caches: Vec<_> = kinds.iter().map(start).collect();
    let process = &context.process;
    // Until everything is listed, a group may look smaller than it is.
    let listed = futures::future::join_all(caches.iter().map(Cache::ready));
    if process.shutdown.run_until_cancelled(listed).await.is_some() {
        tracing::info!(consent = ?context.policy.consent, ?kinds, "watching");
        let pass = |id| pass::run(Arc::clone(&context), id);
        let kinds = |id: &Id| match id.kind {
            Kind::Secret => vec![kind::<v1::Secret>()],
            Kind::ConfigMap => vec![kind::<v1::ConfigMap>()],
        };
        let copying = OptionFuture::from(copier.map(Copier::run));
        tokio::join!(context.queue.run(process, kinds, pass), copying);
    }
    Ok(())
}

fn watch<K: Mergeable>(context: &Arc<Context>, copier: Option<Arc<Copier>>) -> Cache<Member> {
    let watch = Watch::<Listed<K>>::new(&context.process).unpaged();
    let context = Arc::clone(context);
    let merges = context.policy.kinds.contains(&K::KIND);
    watch.start_batched(
        move |listed| Member::of(listed.head().filter(|head| merges || head.is_copy())?),
        move |changes| {
            take_in(&context, changes);
            copier.iter().for_each(|copier| copier.take_in(changes));
        },
    )
}

fn take_in(context: &Context, changes: &[Change<Member>]) {
    let mut index = lock(&context.index);
    let primaries = index.apply(changes);
    context.meters.count(&index);
    drop(index);
    primaries.into_iter().for_each(|id| context.queue.push(id));

    for (_, old, new) in changes {
        let Some(new) = new else { continue };
        let is_told =
            |old: &Arc<Member>| old.head.uid == new.head.uid && old.mistakes == new.mistakes;
        for mistake in new
            .mistakes
            .iter()
            .filter(|_| !old.as_ref().is_some_and(is_told))
        {
            context.warn(&new.head, mistake.reason, &mistake.message);
        }
    }
}
