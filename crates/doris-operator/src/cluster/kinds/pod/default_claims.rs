//! The claims that a group gets unasked, so that its data outlives its pods.

use k8s_openapi::api::core::v1::{PersistentVolumeClaimSpec, VolumeResourceRequirements};
use k8s_openapi::apimachinery::pkg::api::resource::Quantity;

use super::checks::Subject;
use super::claims::claim_names;
use crate::cluster::conf::Conf;
use crate::cluster::model::{Mount, Role, Volume};
use crate::cluster::observe::LiveSet;

const STEMS: [&str; 3] = ["doris-meta", "doris-data", "doris-wal"];

/// Whether the claim of this name is one that a new group gets by default.
pub fn is_default(name: &str) -> bool {
    STEMS.iter().any(|stem| name.starts_with(stem))
}

/// Adds a volume for each path with data or write-ahead logs that no volume and no `shared` claim
/// holds. A StatefulSet that exists, or whose pods do, keeps those that it has and gains none.
pub fn add(
    subject: &Subject,
    set: Option<&LiveSet>,
    conf: &Conf,
    shared: &[Mount],
    volumes: &mut Vec<Volume>,
) {
    let ([meta, data, wal], data_paths) = (STEMS, conf.data_paths.as_deref().unwrap_or_default());
    let of_data = match subject.group.role {
        Role::Fe => Some((meta, "20Gi", data_paths)),
        Role::Be => Some((data, "100Gi", data_paths)),
        Role::Cn => Some((data, "20Gi", data_paths)),
        _ => None,
    };
    for claims in of_data.into_iter().chain([(wal, "20Gi", &*conf.wal_paths)]) {
        add_for(subject, set, claims, shared, volumes);
    }
}

fn add_for(
    subject: &Subject,
    set: Option<&LiveSet>,
    (stem, size, data_paths): (&str, &str, &[String]),
    shared: &[Mount],
    volumes: &mut Vec<Volume>,
) {
    let group = subject.group;
    let spec = PersistentVolumeClaimSpec {
        access_modes: Some(vec!["ReadWriteOnce".into()]),
        resources: Some(VolumeResourceRequirements {
            requests: Some([("storage".into(), Quantity(size.into()))].into()),
            limits: None,
        }),
        ..PersistentVolumeClaimSpec::default()
    };
    for (name, path) in claim_names(stem, data_paths).into_iter().zip(data_paths) {
        let mut mounts = volumes.iter().map(|it| &it.mount).chain(shared);
        let is_wanted = match set {
            _ if mounts.any(|mount| {
                mount.holds(path) || (group.role == Role::CacheBe && mount.holds_logs(path))
            }) =>
            {
                false
            }
            Some(set) => set.claim_templates.iter().any(|it| it.name == name),
            None => {
                let mut pods = subject.snapshot.pods_of(&group.set_name);
                let has_it = |claims: &[Mount]| claims.iter().any(|it| it.holds(path));
                !subject.spec.ephemeral && pods.all(|pod| !pod.orphan || has_it(&pod.claims))
            }
        };
        volumes.extend(is_wanted.then(|| Volume {
            mount: Mount {
                name,
                path: path.clone(),
            },
            field: format!("{}.persistentVolumes", group.field),
            spec: spec.clone(),
            follows_conf: true,
            ..Volume::default()
        }));
    }
}
