//! The claims that a group gets unasked, so that its data outlives its pods.

use k8s_openapi::api::core::v1::{PersistentVolumeClaimSpec, VolumeResourceRequirements};
use k8s_openapi::apimachinery::pkg::api::resource::Quantity;

use super::checks::Subject;
use super::claims::claim_names;
use crate::cluster::model::{Mount, Role, Volume};
use crate::cluster::observe::LiveSet;

/// Adds a volume for each of `data_paths` that no volume and no `shared` claim holds. A StatefulSet
/// that exists, or whose pods do, keeps those that it has and gains none.
pub fn add(
    subject: &Subject,
    set: Option<&LiveSet>,
    data_paths: &[String],
    shared: &[Mount],
    volumes: &mut Vec<Volume>,
) {
    let group = subject.group;
    let (stem, size) = match group.role {
        Role::Fe => ("doris-meta", "20Gi"),
        Role::Be => ("doris-data", "100Gi"),
        _ => return,
    };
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
            _ if mounts.any(|mount| mount.holds(path)) => false,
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
