//! `DorisCluster`: frontends, backends that hold their own data, compute nodes and brokers.

mod checks;
mod group;
mod section;
mod status;

use kube::api::{ApiResource, ObjectMeta};
use serde_json::Value;

use self::section::Section;
use super::ClusterKind;
use super::pod::accounts::Accounts;
use super::pod::tls::Certificate;
use super::pod::{self, login};
use crate::api::{self, CommonStatus, DorisCluster, DorisClusterSpec, DorisClusterStatus};
use crate::cluster::model::Cluster;
use crate::cluster::observe::{Needs, Snapshot};
use crate::cluster::report::Report;
use crate::names;

impl ClusterKind for DorisCluster {
    type Spec = DorisClusterSpec;
    type Status = DorisClusterStatus;

    fn definition() -> Value {
        api::definition()
    }

    fn needs(name: &str, spec: &Self::Spec) -> Needs {
        let mut needs = pod::needs::of_cluster(
            &accounts(name, spec),
            spec.tls.as_ref(),
            spec.kerberos_info.as_ref(),
        );
        for section in Section::all(spec) {
            if let Some(base) = section.base {
                pod::needs::add_group(&mut needs, section.role, base);
            }
        }

        let shared = spec.shared_persistent_volume_claims.iter();
        (needs.claims).extend(shared.map(|claim| claim.persistent_volume_claim_name.clone()));
        needs
    }

    fn model(meta: &ObjectMeta, spec: &Self::Spec, snapshot: &Snapshot) -> Cluster {
        let mut cluster = Cluster::new(ApiResource::erase::<Self>(&()), meta.clone(), names::OWNER);
        cluster.paused = spec.paused;
        checks::cluster(spec, &mut cluster.problems);
        let mut sections = Section::all(spec);
        sections.extend(Section::removed_pools(&cluster, &sections, snapshot));
        // FE comes first, since the others need its query port.
        let mut fe = group::Frontends::Missing;
        let (name, namespace) = (
            meta.name.as_deref().unwrap_or_default(),
            cluster.namespace(),
        );
        let (accounts, host) = (
            accounts(name, spec),
            format!("{name}-fe-service.{namespace}"),
        );
        let certificate =
            (spec.tls.as_ref()).map(|tls| Certificate::read(tls, name, &host, snapshot));
        let access = (&accounts, certificate.as_ref());
        for section in &sections {
            let group = group::build(&cluster, spec, section, snapshot, access, &mut fe);
            cluster.groups.push(group);
        }
        let external = (sections.iter()).find_map(|section| section.external_fe(spec));
        let (address, settings) = match (&fe, external) {
            (group::Frontends::Own(settings), _) => {
                (Some((host, settings.port("query-port"))), Some(settings))
            }
            (group::Frontends::Missing, Some(external)) => {
                let host = external.addresses()[0].clone();
                let port = u16::try_from(external.port).ok().filter(|&port| port > 0);
                (Some((host, port.unwrap_or(9030))), None)
            }
            _ => (None, None),
        };
        let source = login::Source {
            address,
            accounts: &accounts,
            conf: settings,
            certificate: certificate.as_ref().filter(|_| settings.is_some()),
            fe_secrets: spec.fe_spec.as_ref().map_or(&[], |fe| &fe.base.secrets),
        };
        cluster.login = login::resolve(&source, snapshot, &mut cluster.problems);
        cluster.is_guest = external.is_some() && !accounts.owns_doris;
        if cluster.is_guest {
            Accounts::require_login(&mut cluster, snapshot);
        }
        accounts.resolve(&mut cluster, snapshot);
        cluster.monitoring.clone_from(&spec.monitoring);
        cluster
    }

    fn status(_: &Self::Spec, report: &Report, old: &Self::Status) -> Self::Status {
        status::next(report, old)
    }

    fn common(status: &mut Self::Status) -> &mut CommonStatus {
        &mut status.common
    }

    fn pruned(status: &Self::Status) -> Self::Status {
        DorisClusterStatus {
            common: CommonStatus::default(),
            be_pool_statuses: Vec::new(),
            ..status.clone()
        }
    }

    fn password(spec: &Self::Spec) -> &str {
        spec.admin_user.as_ref().map_or("", |user| &user.password)
    }
}

fn accounts<'a>(cluster: &'a str, spec: &'a DorisClusterSpec) -> Accounts<'a> {
    let frontends = &Section::all(spec)[0];
    Accounts {
        cluster,
        auth_secret: &spec.auth_secret,
        admin_user: spec.admin_user.as_ref(),
        root_secret: &spec.root_password_secret,
        generate: spec.generate_passwords,
        owns_doris: frontends.base.is_some() && frontends.external_fe(spec).is_none(),
    }
}

#[cfg(test)]
mod tests;
