//! Keeps every primary as the rules want it.
//!
//! ```text
//! metadata watch ──▶ Index (groups) ──primaries of the changed group──▶ Queue
//!                      │                                                  │
//!                      └──▶ pass: observe, plan, apply, report ◀──────────┘
//! ```

mod context;
mod index;
mod memory;
mod meters;
mod pace;
mod pass;
mod rejection;
mod room;
mod turns;

use std::sync::{Arc, Mutex};
use std::time::Duration;

use common::lock;
use common::process::{Process, ProcessArgs, kind};
use common::retry::{Limits, Queue};
use common::watch::{Cache, Change, Watch};
use k8s_openapi::api::core::v1;
use tokio::sync::Semaphore;

use self::context::Context;
use self::index::Member;
use self::meters::Meters;
use self::room::Room;
use crate::api::{Listed, Mergeable};
use crate::rules::{Consent, Id, Kind};

const PARALLEL_READS: usize = 8;

pub async fn run(args: &ProcessArgs, consent: Consent, kinds: &[Kind]) -> anyhow::Result<()> {
    let process = Process::start("secret-merger", "secret-merger", args).await?;
    for kind in kinds {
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
        consent,
        queue: Queue::new("reconcile", limits),
        index: Mutex::default(),
        memories: Mutex::default(),
        room: Room::default(),
        reads: Semaphore::new(PARALLEL_READS),
        turns: Mutex::default(),
        meters: Meters::register(&process.metrics),
        process: process.clone(),
    });
    process.lead(follow(context, kinds)).await
}

async fn follow(context: Arc<Context>, kinds: &[Kind]) -> anyhow::Result<()> {
    let start = |kind: &Kind| match kind {
        Kind::Secret => watch::<v1::Secret>(&context),
        Kind::ConfigMap => watch::<v1::ConfigMap>(&context),
    };
    let caches: Vec<_> = kinds.iter().map(start).collect();
    let process = &context.process;
    // Until everything is listed, a group may look smaller than it is.
    let listed = futures::future::join_all(caches.iter().map(Cache::ready));
    if process.shutdown.run_until_cancelled(listed).await.is_some() {
        tracing::info!(consent = ?context.consent, ?kinds, "watching");
        let pass = |id| pass::run(Arc::clone(&context), id);
        let kinds = |id: &Id| match id.kind {
            Kind::Secret => vec![kind::<v1::Secret>()],
            Kind::ConfigMap => vec![kind::<v1::ConfigMap>()],
        };
        context.queue.run(process, kinds, pass).await;
    }
    Ok(())
}

fn watch<K: Mergeable>(context: &Arc<Context>) -> Cache<Member> {
    let watch = Watch::<Listed<K>>::new(&context.process).unpaged();
    let context = Arc::clone(context);
    watch.start_batched(
        |listed| Member::of(listed.head()?),
        move |changes| take_in(&context, changes),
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
