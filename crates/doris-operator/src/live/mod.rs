//! What exists: each object reduced to what decisions need, and all of one cluster's together.

mod cluster;
mod objects;
mod pod;
mod reader;
mod record;
mod set;
mod snapshot;
mod wire;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

pub use cluster::{LiveCluster, RawCluster};
pub use objects::*;
pub use pod::{LivePod, POD_SELECTOR, PodState};
pub use reader::Reader;
pub use record::{Record, ServiceRecord};
pub use set::LiveSet;
pub use snapshot::{ByName, Snapshot};
pub use wire::WireBudget;

use crate::conf::Files;
use crate::crd::{Component, DorisClusterSpec};
use crate::{names, render};

/// The objects of one namespace, from the controller's caches or from one-off lists.
pub trait Objects: Sync {
    fn set(&self, name: &str) -> Option<Arc<LiveSet>>;
    fn service(&self, name: &str) -> Option<Arc<LiveService>>;
    fn autoscaler(&self, name: &str) -> Option<Arc<LiveAutoscaler>>;
    fn claim(&self, name: &str) -> Option<Arc<LiveClaim>>;
    /// The pods that have the labels of the StatefulSet called `set`.
    fn pods(&self, set: &str) -> Vec<Arc<LivePod>>;
    /// The claims that have the labels of the StatefulSet called `set`.
    fn claims(&self, set: &str) -> Vec<Arc<LiveClaim>>;
}

/// One component's objects, whoever owns them.
#[derive(Default)]
pub struct Parts {
    pub set: Option<Arc<LiveSet>>,
    pub services: Vec<Arc<LiveService>>,
    /// By ordinal.
    pub pods: Vec<Arc<LivePod>>,
    pub claims: Vec<Arc<LiveClaim>>,
}

/// One look at a cluster's objects.
pub struct World<'a> {
    parts: [Parts; 4],
    pub autoscaler: Option<Arc<LiveAutoscaler>>,
    /// For claims that are known only by name.
    pub objects: &'a dyn Objects,
    pub references: &'a References,
}

impl<'a> World<'a> {
    pub fn look(cluster: &str, objects: &'a dyn Objects, references: &'a References) -> Self {
        let parts = Component::ALL.map(|component| {
            let set = component.stateful_set(cluster);
            let mut services = vec![names::internal_service(cluster, component)];
            if component != Component::Broker {
                services.push(names::access_service(cluster, component));
            }
            let mut pods = objects.pods(&set);
            pods.sort_by_key(|pod| pod.ordinal);
            Parts {
                set: objects.set(&set),
                services: services
                    .iter()
                    .filter_map(|name| objects.service(name))
                    .collect(),
                pods,
                claims: objects.claims(&set),
            }
        });
        let autoscaler = objects.autoscaler(&names::autoscaler(cluster));
        Self {
            parts,
            autoscaler,
            objects,
            references,
        }
    }

    pub fn look_again_at_set(&mut self, cluster: &str, component: Component) {
        self.parts[component as usize].set = self.objects.set(&component.stateful_set(cluster));
    }

    pub fn of(&self, component: Component) -> &Parts {
        &self.parts[component as usize]
    }
}

/// A Secret's values by key.
pub type SecretData = BTreeMap<String, Vec<u8>>;

/// The ConfigMaps and Secrets that a spec names and that exist.
#[derive(Default)]
pub struct References {
    /// Only their conf files.
    pub config_maps: BTreeMap<String, Arc<Files>>,
    /// Empty, but for those in [`Needs::secret_data`].
    pub secrets: BTreeMap<String, Arc<SecretData>>,
}

/// The ConfigMaps and Secrets that a spec names.
#[derive(Default)]
pub struct Needs {
    pub config_maps: BTreeSet<String>,
    /// Only pods read these, so it is enough that they exist.
    pub secrets: BTreeSet<String>,
    /// The SQL login may come from these.
    pub secret_data: BTreeSet<String>,
}

impl Needs {
    pub fn of(spec: &DorisClusterSpec) -> Self {
        let mut needs = Self::default();
        for component in Component::ALL {
            let Some(base) = spec.component(component) else {
                continue;
            };
            needs
                .config_maps
                .extend(render::config_maps(base).map(|(name, _)| name.to_owned()));
            let has_conf = render::conf_config_map(base).is_some();
            let secrets = match component {
                Component::Fe if has_conf => &mut needs.secret_data,
                _ => &mut needs.secrets,
            };
            secrets.extend(base.secrets.iter().map(|secret| secret.secret_name.clone()));
        }
        if let Some(kerberos) = &spec.kerberos_info {
            needs.config_maps.insert(kerberos.krb5_config_map.clone());
            needs.secrets.insert(kerberos.keytab_secret_name.clone());
        }
        needs.secret_data.insert(spec.auth_secret.clone());
        needs
            .secrets
            .retain(|name| !needs.secret_data.contains(name));
        for names in [
            &mut needs.config_maps,
            &mut needs.secrets,
            &mut needs.secret_data,
        ] {
            names.retain(|name| names::is_object_name(name));
        }
        needs
    }
}
