//! Everything that could cost a cluster its data or its quorum: scaling, restarts and upgrades.
//!
//! ```text
//! facts (Kubernetes) ─┐
//!                     ├─▶ plan ── no steps ──▶ report
//! view (Doris) ───────┘    └── steps ─▶ read both again, live ─▶ plan ─▶ execute ─▶ report
//! ```
//!
//! StatefulSets use the `OnDelete` strategy, so a new template restarts nothing by itself. Only this
//! module changes their size, or deletes a pod or a claim.

mod budget;
mod execute;
mod facts;
mod gate;
mod live;
mod memo;
mod metrics;
mod plan;
mod report;
mod version;
mod view;

use std::collections::HashMap;
use std::sync::Mutex;
use std::time::{Duration, Instant};

use common::process::Process;
use common::{Key, lock};
use jiff::Timestamp;

use self::budget::Budgets;
use self::execute::Executor;
use self::facts::Role;
pub use self::facts::{ClaimFacts, Cluster, Component, PodFacts, SetFacts, Wanted};
use self::gate::Gate;
use self::metrics::Gauges;
use self::plan::Plan;
pub use self::report::{Note, Report};
pub use self::version::holds_template;
use self::view::View;
use crate::crd::DorisCluster;
use crate::doris::{self, Address, Fe, Login};

/// Doris has no watch, so it is asked this often.
const AT_REST: Duration = Duration::from_secs(30);
const WHILE_BLOCKED: Duration = Duration::from_secs(5);
const WHILE_WAITING: Duration = Duration::from_secs(1);
const AFTER_A_STEP: Duration = Duration::from_millis(200);
/// A hung FE holds a worker for a whole timeout, so it is left alone for this long afterwards.
const AFTER_A_TIMEOUT: Duration = Duration::from_secs(10);

pub struct Ops {
    process: Process,
    fe_address: Option<Address>,
    budgets: Budgets,
    gauges: Gauges,
    recent: Mutex<HashMap<Key, Recent>>,
}

/// Saves effort and repeated events. No decision rests on it.
#[derive(Default)]
struct Recent {
    hung: Option<(Instant, Note)>,
    blocked_by: Option<&'static str>,
    overridden: Option<Gate>,
}

/// One look at Doris, and what follows from it.
struct Pass {
    fe: Option<Fe>,
    doris: Result<View, Note>,
    plan: Plan,
}

impl Ops {
    /// `fe_address` takes every SQL connection. `wake` asks for a cluster to be reconciled.
    pub async fn start(
        process: &Process,
        fe_address: Option<Address>,
        wake: impl Fn(Key) + Send + Sync + 'static,
    ) -> Self {
        Self {
            process: process.clone(),
            fe_address,
            budgets: Budgets::start(process, wake).await,
            gauges: Gauges::register(&process.metrics),
            recent: Mutex::default(),
        }
    }

    /// Takes the next steps for `cluster`. With none to take, it asks only Doris.
    pub async fn step(&self, cluster: &Cluster, login: Result<&Login, &str>) -> Report {
        let mut report = Report::default();
        let mut pass = self.look(cluster, login).await;
        let mut acted = false;
        if pass.plan.has_work() {
            // The caches may lag, even behind our own last step.
            match live::read(&self.process.client, cluster).await {
                Ok(Some(live)) => {
                    close(pass.fe.take()).await;
                    pass = self.look(&live, login).await;
                    let done = Executor::new(&self.process, &live, pass.fe.as_mut())
                        .run(&pass.plan)
                        .await;
                    acted =
                        pass.plan.has_work() && done.failure.is_none() && done.refusal.is_none();
                    report.failure = done.failure;
                    if let Some((role, note)) = done.refusal {
                        pass.plan.block(role, note);
                    }
                }
                Ok(None) => {}
                Err(failure) => report.failure = Some(failure),
            }
        }
        close(pass.fe.take()).await;
        let budgets = self.budgets.converge(cluster).await;

        report.failure = report.failure.or(budgets.err());
        if let Some(operation) = pass.plan.operation() {
            report.operation = Some(operation.status(cluster.paused));
            report.blocked = operation.blocked().filter(|_| !cluster.paused);
        }
        report.doris = pass.doris.as_ref().ok().map(|view| view.status(cluster));
        report.unreachable = pass.doris.as_ref().err().cloned();
        report.look_again = match &report.operation {
            _ if acted => AFTER_A_STEP,
            Some(_) if report.blocked.is_none() && !cluster.paused => WHILE_WAITING,
            None if pass
                .doris
                .as_ref()
                .ok()
                .is_none_or(|view| view.is_settled(cluster)) =>
            {
                AT_REST
            }
            _ => WHILE_BLOCKED,
        };
        self.gauges.set(cluster, pass.doris.as_ref().ok(), &report);
        self.announce(cluster, &report, !pass.plan.expire_override);
        report
    }

    /// Drops what is kept for a cluster that is gone.
    pub fn forget(&self, key: &Key) {
        lock(&self.recent).remove(key);
        self.gauges.remove(key);
        self.budgets.forget(key);
    }

    async fn look(&self, cluster: &Cluster, login: Result<&Login, &str>) -> Pass {
        let (fe, doris) = match self.ask(cluster, login).await {
            Ok((fe, view)) => (Some(fe), view.check_identity(cluster).map(|()| view)),
            Err(why) => (None, Err(why)),
        };
        let plan = plan::plan(cluster, doris.as_ref(), Timestamp::now().as_second());
        Pass { fe, doris, plan }
    }

    async fn ask(
        &self,
        cluster: &Cluster,
        login: Result<&Login, &str>,
    ) -> Result<(Fe, View), Note> {
        let login = login.map_err(|why| Note::new("NoCredentials", why))?;
        if let Some(fe) = cluster.components.get(&Role::Fe)
            && fe.wanted != Wanted::Removed
            && !fe.pods.iter().any(|pod| pod.ready)
        {
            return Err(Note::new("FeNotReady", "no FE pod is ready"));
        }
        let key = Key::of(&cluster.meta);
        if let Some((since, why)) = lock(&self.recent)
            .get(&key)
            .and_then(|recent| recent.hung.clone())
            && since.elapsed() < AFTER_A_TIMEOUT
        {
            return Err(why);
        }
        let read = async {
            let (mut fe, frontends) = Fe::master(login, self.fe_address.as_ref()).await?;
            let view = View::read(&mut fe, frontends, cluster).await?;
            Ok((fe, view))
        };
        read.await.map_err(|error: doris::Error| {
            let why = Note::from(&error);
            if matches!(error, doris::Error::TimedOut(_)) {
                lock(&self.recent).entry(key).or_default().hung =
                    Some((Instant::now(), why.clone()));
            }
            why
        })
    }

    /// Records a block, and an override, when each begins.
    fn announce(&self, cluster: &Cluster, report: &Report, override_stands: bool) {
        let mut recent = lock(&self.recent);
        let recent = recent.entry(Key::of(&cluster.meta)).or_default();
        let warn = |reason, note: &str| {
            self.process
                .events
                .warning::<DorisCluster>(&cluster.meta, reason, note)
        };
        let blocked_by = report.blocked.as_ref().map(|note| note.reason);
        if std::mem::replace(&mut recent.blocked_by, blocked_by) != blocked_by
            && let Some(note) = &report.blocked
        {
            warn(note.reason, &note.message);
        }
        let overridden =
            Gate::overridden(&cluster.meta).filter(|_| override_stands && !cluster.paused);
        if std::mem::replace(&mut recent.overridden, overridden) != overridden
            && let Some(gate) = overridden
        {
            let note = format!(
                "the {} gate is open until this operation ends",
                gate.as_str()
            );
            warn("SafetyOverridden", &note);
        }
    }
}

async fn close(fe: Option<Fe>) {
    if let Some(fe) = fe {
        fe.close().await;
    }
}
