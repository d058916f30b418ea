//! One pass over one cluster: read, decide, write, operate, report.

use common::Key;
use common::retry::{Failure, Outcome};
use jiff::Timestamp;

use super::Context;
use super::redact::redact;
use crate::crd::{Component, DorisCluster};
use crate::decide::{self, Kind, Plan};
use crate::live::{LiveCluster, Needs, Objects, World};
use crate::login;
use crate::problem::Problems;
use crate::status::{self, Facts};

impl Context {
    pub(super) async fn reconcile(&self, key: &Key) -> Result<Outcome, Failure> {
        let live = self.caches.clusters.get(key);
        let Some(live) = live.filter(|live| live.cluster.metadata.deletion_timestamp.is_none())
        else {
            return self.forget(key).await;
        };
        self.serve(key, &live).await.map_err(|failure| Failure {
            message: redact(&failure.message, live.cluster.spec.admin_password()),
            ..failure
        })
    }

    async fn serve(&self, key: &Key, live: &LiveCluster) -> Result<Outcome, Failure> {
        let cluster = &live.cluster;
        if let Some(why) = &live.unreadable {
            let failure = Failure::wait_for_user("InvalidSpec", why);
            return self.give_up(key, cluster, failure).await;
        }
        let references = match self
            .caches
            .references(&self.process.client, key, Needs::of(&cluster.spec))
            .await
        {
            Ok(references) => references,
            Err(failure) => return self.give_up(key, cluster, failure).await,
        };
        let objects = self.caches.within(&key.namespace);
        let mut world = World::look(&key.name, &objects, &references);
        let mut plan = decide::decide(cluster, &world, Timestamp::now(), true);

        let mut failure = None;
        if !cluster.spec.paused && !plan.changes.is_empty() {
            let sets = plan
                .changes
                .iter()
                .filter(|change| change.kind == Kind::StatefulSet);
            let written: Vec<Component> = sets.map(|change| change.component).collect();
            failure = self.apply_plan(cluster, &mut plan).await;
            if let Some(conflict) = failure.take_if(|failure| failure.is_conflict()) {
                return Err(conflict);
            }
            // Any other news is for the next pass to decide on.
            for component in written {
                world.look_again_at_set(&key.name, component);
            }
        }

        let Plan {
            components,
            problems,
            ..
        } = &mut plan;
        let fe = components
            .get(&Component::Fe)
            .and_then(|fe| fe.conf.as_ref());
        let login = login::resolve(
            cluster,
            fe.map(|conf| &conf.settings),
            &references,
            problems,
        );
        let view = decide::ops_view(cluster, &world, &plan);
        let report = self
            .ops
            .step(&view, login.as_ref().map_err(String::as_str))
            .await;

        let facts = Facts {
            cluster,
            world: &world,
            plan: &plan,
            report: &report,
        };
        self.report(key, cluster, &plan.problems, |old| {
            status::compute(&facts, old)
        })
        .await?;
        match failure.or(report.failure) {
            Some(failure) => Err(failure),
            None => Ok(Outcome::LookAgain(report.look_again)),
        }
    }

    /// Says on the cluster why nothing can be decided.
    async fn give_up(
        &self,
        key: &Key,
        cluster: &DorisCluster,
        failure: Failure,
    ) -> Result<Outcome, Failure> {
        let mut problems = Problems::default();
        problems.block(failure.reason, failure.message.clone());
        let generation = cluster.metadata.generation;
        self.report(key, cluster, &problems, |old| {
            status::undecided(old, generation, &failure)
        })
        .await?;
        Err(failure)
    }

    /// The garbage collector takes a deleted cluster's children. Its claims stay, and must still
    /// be deletable.
    async fn forget(&self, key: &Key) -> Result<Outcome, Failure> {
        self.caches
            .references(&self.process.client, key, Needs::default())
            .await?;
        self.ops.forget(key);
        self.reporter.forget(key);
        let objects = self.caches.within(&key.namespace);
        for component in Component::ALL {
            for claim in objects.claims(&component.stateful_set(&key.name)) {
                if let Some(change) = decide::release(component, &claim) {
                    self.apply(&key.namespace, &change).await?;
                }
            }
        }
        Ok(Outcome::Settled)
    }
}
