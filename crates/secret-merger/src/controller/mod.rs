//! Keeps every primary as the rules want it.
//!
//! ```text
//! metadata watch ──▶ Index (groups) ──primaries of the changed group──▶ Queue
//!                      │ values, read once per version                    │
//!                      └──────────────────▶ reconcile ◀───────────────────┘
//! ```

mod index;
mod meters;
mod pace;
mod reconcile;
mod rejection;
mod view;

use std::collections::HashMap;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use common::process::{Process, ProcessArgs};
use common::retry::{Limits, Queue};
use common::watch::Watch;
use common::{Key, lock};
use k8s_openapi::api::core::v1;
use tokio::sync::Semaphore;

use self::index::{Index, Member};
use self::meters::Meters;
use self::reconcile::Memory;
use crate::api::Listed;
use crate::rules::Consent;

/// A page is held whole, and kubectl's last-applied annotation makes metadata as large as data.
/// So pages are small, though each costs the API server some milliseconds of our start.
const PAGE_SIZE: u32 = 50;

struct Context {
    process: Process,
    consent: Consent,
    index: Mutex<Index>,
    /// A primary's entry is taken out while it is reconciled.
    memories: Mutex<HashMap<Key, Memory>>,
    /// A parsed document is many times the size of its text, so large merges take turns.
    large_merges: Arc<Semaphore>,
    meters: Meters,
}

pub async fn run(args: &ProcessArgs, consent: Consent) -> anyhow::Result<()> {
    let process = Process::start("secret-merger", "secret-merger", args).await?;
    process.require::<v1::Secret>().await?;
    let context = Arc::new(Context {
        consent,
        index: Mutex::default(),
        memories: Mutex::default(),
        large_merges: Arc::new(Semaphore::new(1)),
        meters: Meters::register(&process.metrics),
        process: process.clone(),
    });
    process.lead(follow(context)).await
}

async fn follow(context: Arc<Context>) -> anyhow::Result<()> {
    let limits = Limits {
        first_retry: Duration::from_millis(100),
        // No watch reports a mended permission or admission policy, and a revocation may be waiting.
        longest_retry: Duration::from_secs(30),
        ..Limits::default()
    };
    let queue = Queue::new("reconcile", limits);
    let (watcher, due) = (Arc::clone(&context), queue.clone());
    let members = Watch::<Listed>::new(&context.process)
        .page_size(PAGE_SIZE)
        .start_batched(
            |listed| listed.member().map(Member::new),
            move |changes| {
                let mut index = lock(&watcher.index);
                let primaries = index.apply(changes);
                watcher.meters.count(&index);
                drop(index);
                primaries.into_iter().for_each(|key| due.push(key));
            },
        );
    let Process {
        metrics, shutdown, ..
    } = &context.process;
    // Until every namespace is listed, a group may look smaller than it is.
    if shutdown
        .run_until_cancelled(members.ready())
        .await
        .is_some()
    {
        tracing::info!(consent = ?context.consent, "watching Secrets");
        let reconcile = |key| reconcile::run(Arc::clone(&context), key);
        queue.run(metrics, shutdown, reconcile).await;
    }
    Ok(())
}
