//! `DorisDisaggregatedCluster`: a meta service, frontends, and compute groups that hold only a cache.

mod claims;
mod fdb;
mod group;
mod section;
mod services;
mod status;
mod template;
#[cfg(test)]
mod tests;
mod unique_id;

use kube::api::{ApiResource, ObjectMeta};
use serde_json::Value;

use self::section::Section;
use super::ClusterKind;
use super::pod::accounts::Accounts;
use super::pod::tls::Certificate;
use super::pod::{self, login};
use crate::api::CommonStatus;
use crate::api::disaggregated::{
    self, DisaggregatedSpec, DisaggregatedStatus, DorisDisaggregatedCluster,
};
use crate::cluster::model::{Cluster, Role};
use crate::cluster::observe::{Needs, Snapshot};
use crate::cluster::report::Report;
use crate::names::disaggregated::CLUSTER;
use crate::reason::Reason;

impl ClusterKind for DorisDisaggregatedCluster {
    type Spec = DisaggregatedSpec;
    type Status = DisaggregatedStatus;

    fn definition() -> Value {
        disaggregated::definition()
    }

    fn needs(name: &str, spec: &Self::Spec) -> Needs {
        let mut needs = pod::needs::of_cluster(
            &accounts(name, spec),
            spec.tls.as_ref(),
            spec.kerberos_info.as_ref(),
        );
        for section in Section::all(spec) {
            pod::needs::add_group(&mut needs, section.role, &section.base());
        }
        let fdb = fdb::config_map(&spec.meta_service.fdb);
        needs.config_maps.extend(fdb.clone());
        needs.conf.extend(fdb);
        needs
    }

    fn model(meta: &ObjectMeta, spec: &Self::Spec, snapshot: &Snapshot) -> Cluster {
        let mut cluster = Cluster::new(ApiResource::erase::<Self>(&()), meta.clone(), CLUSTER);
        cluster.paused = spec.paused;
        pod::checks::admin_user(spec.admin_user.as_ref(), &mut cluster.problems);
        if spec.compute_groups.is_empty() {
            let message = "spec.computeGroups: there is none, so no query can run";
            cluster.problems.warn(Reason::CGsEmpty, message.into());
        }
        let sorted = unique_id::sort(&cluster, spec, snapshot);
        let mut earlier = group::Earlier::default();
        let name = meta.name.as_deref().unwrap_or_default();
        let (accounts, host) = (
            accounts(name, spec),
            section::fe_host(cluster.namespace(), name),
        );
        let certificate =
            (spec.tls.as_ref()).map(|tls| Certificate::read(tls, name, &host, snapshot));
        let access = (&accounts, certificate.as_ref());
        for section in &sorted.sections {
            let group = group::build(&cluster, spec, section, snapshot, access, &mut earlier);
            cluster.groups.push(group);
        }
        sorted.add_the_rest(&mut cluster);

        let fe = earlier.settings(Role::Fe).ok();

        let source = login::Source {
            address: fe.map(|settings| (host, settings.port("query-port"))),
            accounts: &accounts,
            conf: fe,
            certificate: certificate.as_ref(),
            fe_secrets: &spec.fe_spec.common.secrets,
        };
        cluster.login = login::resolve(&source, snapshot, &mut cluster.problems);
        accounts.resolve(&mut cluster, snapshot);
        cluster
    }

    fn status(spec: &Self::Spec, report: &Report, old: &Self::Status) -> Self::Status {
        status::next(spec, report, old)
    }

    fn common(status: &mut Self::Status) -> &mut CommonStatus {
        &mut status.common
    }

    fn pruned(status: &Self::Status) -> Self::Status {
        let common = CommonStatus {
            observed_generation: status.common.observed_generation,
            ..CommonStatus::default()
        };
        DisaggregatedStatus {
            common,
            ..status.clone()
        }
    }

    fn password(spec: &Self::Spec) -> &str {
        spec.admin_user.as_ref().map_or("", |user| &user.password)
    }
}

fn accounts<'a>(cluster: &'a str, spec: &'a DisaggregatedSpec) -> Accounts<'a> {
    Accounts {
        cluster,
        auth_secret: &spec.auth_secret,
        admin_user: spec.admin_user.as_ref(),
        root_secret: &spec.root_password_secret,
        generate: spec.generate_passwords,
        owns_doris: true,
    }
}
