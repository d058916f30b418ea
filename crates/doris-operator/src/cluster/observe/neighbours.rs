//! The StatefulSets of other clusters whose pods are members of the same Doris.

use std::collections::BTreeSet;

use common::Key;
use k8s_openapi::api::apps::v1::StatefulSet;
use kube::{Api, Client};

use super::operation_record::OperationRecord;
use crate::doris::{Kind, Node};

/// FE's list of members decides what is read, so the number of requests needs a limit.
const MAX_SETS: usize = 64;

#[derive(Clone, Debug, Default)]
pub struct Neighbour {
    pub set: Key,
    pub wants_turn: bool,
    /// Whether the neighbour's rollout has restarted a pod, and has not ended.
    pub has_begun: bool,
}

/// The neighbours are read from the API server, because taking turns cannot rest on a cache. One that
/// does not exist, or that we may not read, is left out.
pub async fn read(
    client: &Client,
    nodes: &[&Node],
    own_sets: &[Key],
) -> Result<Vec<Neighbour>, String> {
    let with_data = nodes.iter().filter(|node| node.kind != Kind::Broker);
    let sets: BTreeSet<_> = with_data
        .filter_map(|node| set_of(&node.address.host))
        .collect();
    let mut neighbours = Vec::new();
    for set in sets
        .into_iter()
        .filter(|set| !own_sets.contains(set))
        .take(MAX_SETS)
    {
        let api = Api::<StatefulSet>::namespaced(client.clone(), &set.namespace);
        match api.get_metadata(&set.name).await {
            Ok(found) => {
                let record = OperationRecord::of(&found.metadata);
                neighbours.push(Neighbour {
                    set,
                    wants_turn: record.wants_turn,
                    has_begun: record.rollout.is_some(),
                });
            }
            Err(kube::Error::Api(status)) if matches!(status.code, 403 | 404) => {}
            Err(error) => return Err(format!("cannot read StatefulSet {set}: {error}")),
        }
    }
    Ok(neighbours)
}

/// Reads `<set>-<n>.<set>-internal.<namespace>`.
fn set_of(host: &str) -> Option<Key> {
    let is_name = |label: &&str| {
        !label.is_empty()
            && label
                .bytes()
                .all(|byte| byte.is_ascii_alphanumeric() || byte == b'-')
    };
    let mut labels = host.split('.').take_while(is_name);
    let (pod, service, namespace) = (labels.next()?, labels.next()?, labels.next()?);
    let (set, _) = pod.rsplit_once('-')?;
    (service.strip_suffix("-internal") == Some(set) && !set.is_empty())
        .then(|| Key::new(namespace, set))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_name_of_a_pod_leads_to_a_request() {
        let host = "b-be-hot-12.b-be-hot-internal.ns.svc.cluster.local";
        assert_eq!(set_of(host), Some(Key::new("ns", "b-be-hot")));
        for host in [
            "10.0.0.1",
            "be-1.example.com",
            "a/b-0.a/b-internal.ns",
            "a-0.a-internal",
        ] {
            assert_eq!(set_of(host), None, "{host}");
        }
    }
}
