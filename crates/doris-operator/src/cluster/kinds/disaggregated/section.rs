//! The parts of a spec that each become a group, and the names of their objects. Running pods
//! depend on these names, which are those of Apache's operator.

use sha2::{Digest, Sha256};

use crate::api::disaggregated::{
    CommonSpec, ComputeGroup, ConfigMapMount, DisaggregatedSpec, MOST_COMPUTE_GROUPS,
};
use crate::api::{BaseSpec, ConfigMapInfo, ExportService, MountedConfigMap};
use crate::cluster::model::{Group, GroupId, Role};
use crate::names::Labels;
use crate::names::disaggregated::{CLUSTER, OWNER, TYPE, UNIQUE_ID};

pub const META_SERVICE: GroupId = 0;
pub const FE: GroupId = 1;

pub struct Section<'a> {
    pub role: Role,
    /// `ms`, `fe` or a `uniqueId`.
    pub name: &'a str,
    pub field: String,
    pub common: &'a CommonSpec,
    pub compute: Option<&'a ComputeGroup>,
}

impl<'a> Section<'a> {
    /// The spec's sections, in the order in which they start.
    pub fn all(spec: &'a DisaggregatedSpec) -> Vec<Self> {
        let fixed = |role, name, field: &str, common| Self {
            role,
            name,
            field: field.to_owned(),
            common,
            compute: None,
        };
        let mut all = vec![
            fixed(
                Role::MetaService,
                "ms",
                "spec.metaService",
                &spec.meta_service.common,
            ),
            fixed(Role::Fe, "fe", "spec.feSpec", &spec.fe_spec.common),
        ];
        let groups = spec.compute_groups.iter().take(MOST_COMPUTE_GROUPS);
        all.extend(groups.enumerate().map(|(index, group)| Self {
            role: Role::CacheBe,
            name: &group.unique_id,
            field: format!("spec.computeGroups[{index}]"),
            common: &group.common,
            compute: Some(group),
        }));
        all
    }

    /// The section's fields in the shape that every kind's pods are made from. Claims are left out,
    /// since they follow other rules here.
    pub fn base(&self) -> BaseSpec {
        let own = self.common.clone();
        let config_map = |map: ConfigMapMount| MountedConfigMap {
            config_map_name: map.name,
            mount_path: map.mount_path,
        };
        BaseSpec {
            replicas: own.replicas,
            image: own.image,
            image_pull_secrets: own.image_pull_secrets,
            resources: own.resources,
            config_map_info: ConfigMapInfo {
                config_maps: own.config_maps.into_iter().map(config_map).collect(),
                ..ConfigMapInfo::default()
            },
            secrets: own.secrets,
            service: own.service.map(|service| ExportService {
                service_ports: match &*service.type_ {
                    "LoadBalancer" => Vec::new(),
                    _ => service.port_maps,
                },
                type_: service.type_,
                annotations: service.annotations,
                spec: service.spec,
                ..ExportService::default()
            }),
            env_vars: own.env_vars,
            annotations: own.annotations,
            pod_labels: own.labels,
            service_account: own.service_account,
            node_selector: own.node_selector,
            affinity: own.affinity,
            tolerations: own.tolerations,
            host_aliases: own.host_aliases,
            security_context: own.security_context,
            container_security_context: own.container_security_context,
            system_initialization: own.system_initialization,
            ephemeral: own.ephemeral,
            start_timeout: own.start_timeout,
            live_timeout: own.live_timeout,
            readiness_probe_policy: own.readiness_probe_policy,
            pod_template: own.pod_template,
            ..BaseSpec::default()
        }
    }
}

/// A group with its names and labels, and nothing that it should run yet.
pub fn named(cluster: &str, role: Role, name: &str, field: &str) -> Group {
    let set_name = format!("{cluster}-{name}").replace('_', "-");
    let labels = |pairs: &[(&str, &str)]| -> Labels {
        let pairs = pairs.iter().copied().chain([(CLUSTER, cluster)]);
        pairs
            .map(|(key, value)| (key.into(), value.into()))
            .collect()
    };
    let (headless, access, starts_after) = match role {
        Role::MetaService => ("", "", None),
        Role::Fe => ("-internal", "", Some(META_SERVICE)),
        _ => ("", "-external", Some(FE)),
    };
    let (labels, selector) = match role {
        Role::CacheBe => (
            labels(&[(OWNER, cluster), (UNIQUE_ID, name)]),
            labels(&[(TYPE, "compute"), (UNIQUE_ID, name)]),
        ),
        _ => (
            labels(&[(TYPE, name)]),
            labels(&[(TYPE, name), (OWNER, cluster)]),
        ),
    };
    Group {
        role,
        name: name.to_owned(),
        field: field.to_owned(),
        headless_service: format!("{set_name}{headless}"),
        access_service: Some(format!("{set_name}{access}")),
        set_name,
        labels,
        selector,
        starts_after,
        ..Group::default()
    }
}

pub fn fe_host(namespace: &str, cluster: &str) -> String {
    format!("{cluster}-fe.{namespace}")
}

pub fn meta_service_endpoint(
    namespace: &str,
    cluster: &str,
    port: impl std::fmt::Display,
) -> String {
    format!("{cluster}-ms.{namespace}:{port}")
}

/// The number under which the meta service keeps everything of this cluster.
pub fn cluster_id(namespace: &str, name: &str) -> u64 {
    const RANGE: u64 = 1_000_000_000;
    let digest = Sha256::digest(format!("{namespace}-{name}"));
    let remainder = (digest.iter()).fold(0, |rest, &byte| (rest * 256 + u64::from(byte)) % RANGE);
    RANGE + remainder
}
