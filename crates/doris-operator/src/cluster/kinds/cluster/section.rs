//! The parts of a DorisCluster's spec that each describe one group.

use crate::api::{BaseSpec, BePool, BeSpec, CnSpec, DorisClusterSpec, Endpoints, MOST_POOLS};
use crate::cluster::model::{Cluster, Role};
use crate::cluster::observe::Snapshot;
use crate::names;

#[derive(Default)]
pub struct Section<'a> {
    pub role: Role,
    /// What follows the cluster's name in the StatefulSet's, as in `fe` or `be-hot`.
    pub name: String,
    pub field: String,
    /// `None` if the spec leaves the group out.
    pub base: Option<&'a BaseSpec>,
    pub be: Option<&'a BeSpec>,
    pub cn: Option<&'a CnSpec>,
    pub location: Option<&'a str>,
    pub max_unavailable: u32,
}

impl<'a> Section<'a> {
    /// FE, BE, the spec's pools, CN and Broker.
    pub fn all(spec: &'a DorisClusterSpec) -> Vec<Self> {
        let fixed = |role: Role, base| Self {
            role,
            name: role.name().to_owned(),
            field: format!("spec.{}Spec", role.name()),
            base,
            ..Self::default()
        };
        let (be, cn) = (spec.be_spec.as_deref(), spec.cn_spec.as_deref());
        let mut all = vec![
            fixed(Role::Fe, spec.fe_spec.as_ref().map(|fe| &fe.base)),
            Self {
                be,
                ..fixed(Role::Be, be.map(|be| &be.base))
            },
        ];
        for (index, pool) in spec.be_pools.iter().enumerate().take(MOST_POOLS) {
            let pool = Self::pool(index, pool);
            if all.iter().all(|other| other.name != pool.name) {
                all.push(pool);
            }
        }
        all.push(Self {
            cn,
            ..fixed(Role::Cn, cn.map(|cn| &cn.base))
        });
        all.push(fixed(
            Role::Broker,
            spec.broker_spec.as_ref().map(|it| &it.base),
        ));
        all
    }

    fn pool(index: usize, pool: &'a BePool) -> Self {
        Self {
            role: Role::Be,
            name: format!("be-{}", pool.name),
            field: format!("spec.bePools[{index}]"),
            base: Some(&pool.spec.base),
            be: Some(&pool.spec),
            cn: None,
            max_unavailable: pool.max_unavailable.unwrap_or(1),
            location: Some(&*pool.location).filter(|location| !location.is_empty()),
        }
    }

    /// The pools that have left the spec and still have a StatefulSet.
    pub fn removed_pools(cluster: &Cluster, listed: &[Self], snapshot: &Snapshot) -> Vec<Self> {
        let removed = snapshot.sets.iter().filter_map(|(name, set)| {
            let name = name.strip_prefix(cluster.name())?.strip_prefix('-')?;
            let is_pool =
                name.starts_with("be-") && set.meta.label(names::OWNER) == Some(cluster.name());
            (is_pool && listed.iter().all(|other| other.name != name)).then(|| Self {
                role: Role::Be,
                name: name.to_owned(),
                field: "spec.bePools".to_owned(),
                ..Self::default()
            })
        });
        removed.collect()
    }

    /// The frontends outside the resource that the group joins, if any.
    pub fn external_fe(&self, spec: &'a DorisClusterSpec) -> Option<&'a Endpoints> {
        [self.base, spec.fe_spec.as_ref().map(|fe| &fe.base)]
            .into_iter()
            .filter_map(|base| Some(&base?.fe_address.as_ref()?.endpoints))
            .find(|endpoints| !endpoints.addresses().is_empty())
    }
}
