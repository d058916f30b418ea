//! One pass over one cluster, of either kind.

use std::sync::Arc;
use std::time::Duration;

use common::Key;
use common::retry::{Failure, Outcome};
use jiff::Timestamp;
use kube::api::ObjectMeta;

use super::load::Load;
use super::{Context, Served};
use crate::cluster::apply::Writer;
use crate::cluster::kinds::{ClusterKind, Stored};
use crate::cluster::observe::{Observation, Snapshot, live};
use crate::cluster::plan::{self, Plan};
use crate::cluster::report::{self, Report};
use crate::doris::Fe;
use crate::problem::Problems;
use crate::reason::Reason;

/// Doris has no watch, so it is asked this often.
const AT_REST: Duration = Duration::from_secs(30);
const WHILE_BLOCKED: Duration = Duration::from_secs(5);
const WHILE_WAITING: Duration = Duration::from_secs(1);
const AFTER_A_STEP: Duration = Duration::from_millis(200);

/// The cluster of one pass.
struct Subject<'a, K: ClusterKind> {
    stored: &'a Stored<K>,
    spec: Arc<K::Spec>,
    load: Load,
}

impl Context {
    pub(super) async fn serve<K: ClusterKind>(
        &self,
        served: &Served<K>,
        stored: &Arc<Stored<K>>,
    ) -> Result<Outcome, Failure> {
        let (subject, cached) = match self.observe(stored).await {
            Ok(observed) => observed,
            Err(failure) => return self.give_up(served, stored, failure).await,
        };

        if cached.cluster.lacks_passwords && !cached.cluster.paused {
            return match self.generate_passwords(&cached.cluster).await {
                Err(failure) => self.give_up(served, stored, failure).await,
                generated => generated,
            };
        }
        let (mut plan, mut fe) = (plan::plan(&cached, Timestamp::now()), None);
        let current;
        if plan.operations.has_work() {
            // A cache may lag, even behind our own last step. No operation rests on one.
            (current, fe) = match self.observe_live(&subject, &cached).await {
                Ok(observed) => observed,
                Err(failure) => return self.give_up(served, stored, failure).await,
            };
            plan = plan::plan(&current, Timestamp::now());
        }

        let writer = self.writer(cached.cluster.namespace(), K::password(&subject.spec));
        let applied = writer.apply(&mut plan, fe).await;

        // After a lost race the plan is void. The retry reports.
        let pause = match applied.as_ref().is_err_and(Failure::is_conflict) {
            true => AT_REST,
            false => self.report(served, &subject, &plan).await?,
        };
        applied.map(|()| Outcome::LookAgain(pause))
    }

    /// Kubernetes from the caches, and Doris if it answers at once.
    async fn observe<'a, K: ClusterKind>(
        &self,
        stored: &'a Arc<Stored<K>>,
    ) -> Result<(Subject<'a, K>, Observation), Failure> {
        let key = Key::of(&stored.meta);
        let mut subject = Subject::read(stored, Load::default()).await?;
        let snapshot = self
            .caches
            .snapshot(&key, K::needs(&key.name, &subject.spec))
            .await?;
        subject.load.add(snapshot.references.conf_bytes()).await;
        let mut observation = subject.model(stored.meta.clone(), snapshot).await?;
        observation.cluster.held_by = self.backups.held_by(&key);
        let questions = plan::operations::questions(&observation);
        self.surveyor.ask(&mut observation, questions).await;
        Ok((subject, observation))
    }

    /// The same from the API server and from Doris, with the connection to its master.
    async fn observe_live<K: ClusterKind>(
        &self,
        subject: &Subject<'_, K>,
        cached: &Observation,
    ) -> Result<(Observation, Option<Fe>), Failure> {
        let (client, mut snapshot) = (&self.process.client, cached.snapshot.clone());
        live::refresh(client, &cached.cluster, &mut snapshot).await?;
        let meta = live::confirm(client, &cached.cluster).await?;
        let mut observation = subject.model(meta, snapshot).await?;
        observation.cluster.held_by = cached.cluster.held_by.clone();
        let questions = plan::operations::questions(&observation);
        let fe = self.surveyor.ask_now(&mut observation, questions, cached);
        let fe = fe.await;
        Ok((observation, fe))
    }

    /// Writes the status, events and metrics. Returns how long until the next pass.
    async fn report<K: ClusterKind>(
        &self,
        served: &Served<K>,
        Subject { stored, spec, .. }: &Subject<'_, K>,
        plan: &Plan<'_>,
    ) -> Result<Duration, Failure> {
        // If Doris has not answered yet, its answer brings another pass.
        let Some(mut report) = Report::of(plan) else {
            return Ok(AT_REST);
        };
        self.send_requests(&mut report);
        let next = |old: &K::Status| K::status(spec, &report, old);
        let written = (served.status).write(&self.process, stored, &report.problems, next);
        let is_ready = written.await?;
        self.offer_turn(&report, is_ready);
        self.gauges.set(&report, is_ready);
        self.announcer.announce::<K>(&self.process.events, &report);
        Ok(pause(plan, &report))
    }

    /// Says on the cluster why nothing can be planned.
    pub(super) async fn give_up<K: ClusterKind>(
        &self,
        served: &Served<K>,
        stored: &Stored<K>,
        failure: Failure,
    ) -> Result<Outcome, Failure> {
        if !failure.is_conflict() {
            let mut problems = Problems::default();
            problems.block(Reason::of(&failure), failure.message.clone());
            let next = |old: &K::Status| {
                let mut status = old.clone();
                report::unplanned(K::common(&mut status), stored.meta.generation, &failure);
                status
            };
            served
                .status
                .write(&self.process, stored, &problems, next)
                .await?;
            self.gauges.set_unready(&Key::of(&stored.meta));
        }
        Err(failure)
    }

    /// The garbage collector takes a deleted cluster's children. Its claims stay, and must still
    /// be deletable.
    pub(super) async fn forget(&self, key: &Key) -> Result<Outcome, Failure> {
        self.surveyor.forget(key);
        self.gauges.remove(key);
        self.announcer.forget(key);
        self.withdraw_requests(key);
        let claims = self.caches.forget(key).await?;
        for write in claims
            .values()
            .filter_map(|claim| plan::objects::release(claim))
        {
            self.writer(&key.namespace, "").write(&write).await?;
        }
        Ok(Outcome::Settled)
    }

    fn writer<'a>(&'a self, namespace: &'a str, password: &'a str) -> Writer<'a> {
        Writer {
            process: &self.process,
            caches: &self.caches,
            namespace,
            password,
        }
    }
}

impl<'a, K: ClusterKind> Subject<'a, K> {
    async fn read(stored: &'a Arc<Stored<K>>, mut load: Load) -> Result<Self, Failure> {
        load.add(stored.spec_bytes()).await;
        let text = Arc::clone(stored);
        let spec = load.run(move || text.spec()).await?;
        let spec = Arc::new(spec.map_err(|why| Failure::wait_for_user(Reason::InvalidSpec, why))?);
        Ok(Self { stored, spec, load })
    }

    /// What the cluster should be, beside what exists.
    async fn model(&self, meta: ObjectMeta, snapshot: Snapshot) -> Result<Observation, Failure> {
        let spec = Arc::clone(&self.spec);
        let build = move || Observation::new(K::model(&meta, &spec, &snapshot), snapshot);
        self.load.run(build).await
    }
}

/// How long until the next pass, if no watch asks for one.
fn pause(plan: &Plan, report: &Report) -> Duration {
    let is_written = plan
        .groups
        .iter()
        .any(|state| state.is_written && !state.is_frozen());
    // Doris's heartbeats lag some seconds behind Kubernetes.
    let doris_lags = report.doris.is_ok_and(|doris| {
        let mut listed = (plan.groups.iter()).filter(|state| state.group.role.is_member());
        listed.any(|state| doris.alive(state.id) != state.ready_pods())
    });
    match report.operation {
        _ if plan.cluster().paused && report.operation.is_some() => WHILE_BLOCKED,
        _ if plan.cluster().paused => AT_REST,
        _ if is_written || (plan.operations.has_work() && report.blocked.is_none()) => AFTER_A_STEP,
        Some(_) if report.blocked.is_none() => WHILE_WAITING,
        None if !doris_lags => AT_REST,
        _ => WHILE_BLOCKED,
    }
}
