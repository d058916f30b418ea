//! What [`crate::ops`] is told of a cluster.

use super::{Plan, Verdict, own_set, wanted_replicas};
use crate::crd::{Component, DorisCluster};
use crate::live::World;
use crate::ops;

pub fn ops_view(cluster: &DorisCluster, world: &World, plan: &Plan) -> ops::Cluster {
    let spec = &cluster.spec;
    let view = |(&component, verdict): (&Component, &Verdict)| {
        let (parts, set) = (world.of(component), own_set(cluster, world, component));
        let policy = spec.autoscaling_of(component);
        let wanted = match (spec.component(component), policy) {
            (None, _) => ops::Wanted::Removed,
            (_, Some(policy)) if set.is_some_and(|set| set.replicas > 0) => {
                ops::Wanted::Autoscaled {
                    max: policy.max_replicas.unsigned_abs(),
                }
            }
            _ => ops::Wanted::Replicas(
                wanted_replicas(cluster, component, set)
                    .max(0)
                    .unsigned_abs(),
            ),
        };
        let view = ops::Component {
            wanted,
            image: verdict.image.clone(),
            set: set.map(|set| set.facts.clone()),
            pods: parts
                .pods
                .iter()
                .filter(|_| set.is_some())
                .map(|pod| pod.facts.clone())
                .collect(),
            claims: parts
                .claims
                .iter()
                .filter_map(|claim| claim.facts.clone())
                .collect(),
            frozen: verdict.frozen || verdict.waits_for_fe,
            delete_claims: match component {
                Component::Be => spec
                    .be_spec
                    .as_ref()
                    .is_some_and(|be| be.delete_claims_on_scale_in),
                Component::Cn => spec
                    .cn_spec
                    .as_ref()
                    .is_some_and(|cn| cn.delete_claims_on_scale_in),
                Component::Fe | Component::Broker => false,
            },
        };
        (component, view)
    };
    ops::Cluster {
        meta: cluster.metadata.clone(),
        paused: spec.paused,
        components: plan.components.iter().map(view).collect(),
    }
}
