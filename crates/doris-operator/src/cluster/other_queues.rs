//! Where a cluster's pass meets its backups, its users, its passwords and its PodMonitor. Each of them has a
//! queue of its own.

use std::time::Duration;

use common::Key;
use common::retry::{Failure, Outcome};

use super::Context;
use crate::backup::ClusterState;
use crate::cluster::model::Cluster;
use crate::cluster::plan::objects::owner;
use crate::cluster::report::Report;
use crate::own_secret::Owner;
use crate::passwords::model::generated_name;
use crate::passwords::{self, Contact};
use crate::pod_monitor;
use crate::reason::Reason;

impl Context {
    /// Hands on what the pass found, and adds the warnings of that work to `report`.
    pub(super) fn send_requests(&self, report: &mut Report) {
        let cluster = report.plan.cluster();
        let key = Key::of(&cluster.meta);
        let contact = match report.doris {
            Ok(_) => Contact::LoggedIn,
            Err(cause) if cause.reason == Reason::LoginRefused => Contact::Refused,
            Err(_) => Contact::NoAnswer,
        };
        let (last, login) = (
            self.passwords.requests.get(&key),
            cluster.login.as_ref().ok(),
        );
        let request = login.filter(|_| !cluster.paused).map(|login| {
            let request = passwords::Request {
                cluster: Owner::new(cluster.resource.clone(), &cluster.meta),
                login: login.clone(),
                wanted: cluster.passwords.clone(),
                for_pods: cluster.groups.iter().any(|group| group.mounts_pod_login),
                contact,
            };
            request.after(last.as_deref())
        });
        self.passwords.requests.request(&key, request);

        let manifest = |spec| Box::new(pod_monitor::manifest(cluster.name(), owner(cluster), spec));
        let monitor = (!cluster.paused).then(|| cluster.monitoring.as_ref().map(manifest));
        self.pod_monitors.requests.request(&key, monitor);
        let warnings = [
            self.pod_monitors.requests.warning(&key),
            self.passwords.requests.warning(&key),
            passwords::open_root(login, contact),
        ];
        report.problems.extend(warnings.into_iter().flatten());
    }

    /// Comes before a new cluster's first object. The watch on Secrets then brings the next pass.
    pub(super) async fn generate_passwords(&self, cluster: &Cluster) -> Result<Outcome, Failure> {
        let login = cluster
            .login
            .as_ref()
            .ok()
            .filter(|login| !login.password.is_empty());
        let manager = login.map_or("", |login| &login.user);
        if passwords::generate(&self.process.client, &cluster.meta, manager).await? {
            let note = format!(
                "the passwords are in Secret {}",
                generated_name(cluster.name())
            );
            let events = self.process.events.about(&cluster.resource, &cluster.meta);
            events.normal(Reason::PasswordsGenerated, &note);
        }
        Ok(Outcome::LookAgain(Duration::from_secs(1)))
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
            login: match report.doris {
                Err(cause) if cause.reason == Reason::WrongCluster => Err(cause.message.clone()),
                _ => cluster.login.clone(),
            },
            ready: is_ready,
            is_guest: cluster.is_guest,
            operation: active.map(|it| format!("{} of {}", it.kind, cluster.groups[it.group].name)),
        };
        self.users
            .cluster_passed(&Key::of(&cluster.meta), state.login.clone());
        self.backups.cluster_passed(&Key::of(&cluster.meta), state);
    }

    pub(super) fn withdraw_requests(&self, key: &Key) {
        self.backups.cluster_gone(key);
        self.users.cluster_gone(key);
        self.passwords.requests.request(key, None);
        self.pod_monitors.requests.request(key, None);
    }
}
