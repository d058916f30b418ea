//! Where a cluster's pass meets its backups, its passwords and its PodMonitor. Each of them has a
//! queue of its own.

use std::sync::Arc;

use common::Key;

use super::Context;
use super::passwords::{self, Contact};
use crate::plan::backups::turns::ClusterState;
use crate::plan::pod_monitor;
use crate::report::Report;

impl Context {
    /// Hands on what the pass found, and adds the warnings of that work to `report`.
    pub(super) fn run_errands(&self, report: &mut Report) {
        let cluster = report.plan.cluster();
        let key = Key::of(&cluster.meta);
        let contact = match report.doris {
            Ok(_) => Contact::LoggedIn,
            Err(cause) if cause.reason == "LoginRefused" => Contact::Refused,
            Err(_) => Contact::NoAnswer,
        };
        let last = self.passwords.get(&key);
        self.passwords.request(
            &key,
            passwords::Request::of(cluster, contact, last.as_deref()),
        );
        let monitor = (!cluster.paused).then(|| pod_monitor::manifest(cluster).map(Box::new));
        self.pod_monitors.request(&key, monitor);
        let warnings = [
            self.pod_monitors.warning(&key),
            self.passwords.warning(&key),
            passwords::open_root(cluster, contact),
        ];
        report.problems.extend(warnings.into_iter().flatten());
    }

    /// Lets a backup or a restore begin, unless an operation comes first. One that is blocked takes
    /// no step and so does not count, except a scale-in in which Doris is already moving tablets.
    pub(super) fn offer_turn(&self, report: &Report, is_ready: bool) {
        let (plan, cluster) = (report.plan, report.plan.cluster());
        let is_leaving = |group: usize| {
            plan.groups[group]
                .set()
                .is_some_and(|set| !set.operation.leaving.is_empty())
        };
        let mut operations = plan.operations.operations.iter();
        let active = operations
            .find(|it| (it.blocked().is_none() && !cluster.paused) || is_leaving(it.group));
        let state = ClusterState {
            login: cluster.login.clone(),
            ready: is_ready,
            operation: active.map(|it| format!("{} of {}", it.kind, cluster.groups[it.group].name)),
        };
        self.backups.cluster_passed(&Key::of(&cluster.meta), state);
    }

    pub(super) fn forget_extras(&self, key: &Key) {
        self.backups.cluster_gone(key);
        self.passwords.request(key, None);
        self.pod_monitors.request(key, None);
    }

    /// Runs until shutdown.
    pub(super) async fn run_extras(self: &Arc<Self>) {
        let passwords = self.passwords.run(&self.process, |key| {
            let context = Arc::clone(self);
            async move { context.password_pass(&key).await }
        });
        let pod_monitors = self.pod_monitors.run(&self.process, |key| {
            let context = Arc::clone(self);
            async move { context.pod_monitor_pass(&key).await }
        });
        tokio::join!(self.backups.run(), passwords, pod_monitors);
    }
}
