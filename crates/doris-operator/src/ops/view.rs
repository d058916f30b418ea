//! What Doris says of a cluster, with each node matched to its pod.

use std::net::IpAddr;

use super::facts::{Cluster, Role};
use super::report::Note;
use crate::crd::DorisStatus;
use crate::doris::{Copies, Error, Fe, Kind, Node};

const MAX_DEAD_LISTED: usize = 20;

#[derive(Clone, Debug, Default)]
pub struct Member {
    pub node: Node,
    /// Its component and ordinal. `None` if it is not ours, or cannot be told to be.
    pub place: Option<(Role, u32)>,
    /// Registered under an IP address, which says nothing once its pod is gone.
    pub by_ip: bool,
}

#[derive(Clone, Debug)]
pub struct View {
    pub members: Vec<Member>,
    /// Read only for a rollout. The error says why Doris would not tell.
    pub unhealthy_tablets: Result<u64, String>,
    /// Read only for a rollout or a scale-in of backends, and `None` if Doris would not tell.
    pub copies: Option<Copies>,
    /// Read only once a backend is drained, and `None` if Doris would not tell.
    pub drops_drained_backends: Option<bool>,
}

impl View {
    /// Reads what the planner will need for `cluster`, given the master's frontends in `nodes`.
    pub async fn read(fe: &mut Fe, mut nodes: Vec<Node>, cluster: &Cluster) -> Result<Self, Error> {
        nodes.extend(fe.backends().await?);
        match answered(fe.brokers().await)? {
            Ok(brokers) => nodes.extend(brokers),
            Err(error) if cluster.components.contains_key(&Role::Broker) => return Err(error),
            Err(_) => {}
        }
        let mut view = Self {
            members: nodes
                .into_iter()
                .map(|node| Member::of(node, cluster))
                .collect(),
            unhealthy_tablets: Err(String::new()),
            copies: None,
            drops_drained_backends: None,
        };
        let (mut rolling, mut shrinking) = (false, false);
        for (backend, set) in [Role::Be, Role::Cn]
            .into_iter()
            .filter_map(|role| cluster.running(role))
        {
            rolling |= backend.is_rolling();
            shrinking |= backend.target(set.replicas) < set.replicas;
        }
        if rolling {
            view.unhealthy_tablets =
                answered(fe.unhealthy_tablets().await)?.map_err(|error| error.to_string());
        }
        if rolling || shrinking {
            view.copies = answered(fe.copies().await)?.ok();
        }
        if shrinking && view.members.iter().any(|member| member.is_drained()) {
            view.drops_drained_backends = answered(fe.drops_drained_backends().await)?.ok();
        }
        Ok(view)
    }

    /// A cluster with FEs of its own must be among the frontends. Otherwise every one of its nodes
    /// would look dropped.
    pub fn check_identity(&self, cluster: &Cluster) -> Result<(), Note> {
        let has_fe = cluster
            .running(Role::Fe)
            .is_some_and(|(_, set)| set.replicas > 0);
        if has_fe && self.of(Role::Fe).next().is_none() {
            let message = "the FE that answers lists none of this cluster's FE pods, so it serves another cluster";
            return Err(Note::new("WrongCluster", message));
        }
        Ok(())
    }

    /// The members of one component, with their ordinals.
    pub fn of(&self, role: Role) -> impl Iterator<Item = (u32, &Member)> {
        self.members
            .iter()
            .filter_map(move |member| match member.place {
                Some((its_role, ordinal)) if its_role == role => Some((ordinal, member)),
                _ => None,
            })
    }

    pub fn at(&self, role: Role, ordinal: u32) -> Option<&Member> {
        self.members
            .iter()
            .find(|member| member.place == Some((role, ordinal)))
    }

    fn alive(&self, role: Role) -> usize {
        self.of(role)
            .filter(|(_, member)| member.node.alive)
            .count()
    }

    /// Whether Doris agrees with Kubernetes on who is up. Its heartbeats lag by some seconds.
    pub fn is_settled(&self, cluster: &Cluster) -> bool {
        cluster.components.iter().all(|(&role, component)| {
            self.alive(role) == component.pods.iter().filter(|pod| pod.ready).count()
        })
    }

    /// Live and registered members of each component that has any.
    pub fn counts(&self) -> impl Iterator<Item = (Role, usize, usize)> {
        Role::ALL.into_iter().filter_map(|role| {
            let alive = self.alive(role);
            let registered = self.of(role).count();
            (registered > 0).then_some((role, alive, registered))
        })
    }

    pub fn status(&self, cluster: &Cluster) -> DorisStatus {
        let master = self.members.iter().find(|member| member.node.master);
        let counts = self
            .counts()
            .map(|(role, alive, all)| format!("{} {alive}/{all}", role.name()));
        let mut dead: Vec<_> = (self.members.iter().filter(|member| !member.node.alive))
            .map(|member| member.name(cluster))
            .collect();
        dead.sort();
        dead.truncate(MAX_DEAD_LISTED);
        DorisStatus {
            master: master
                .map(|master| master.name(cluster))
                .unwrap_or_default(),
            version: master
                .map(|master| release(&master.node.version))
                .unwrap_or_default(),
            alive: counts.collect::<Vec<_>>().join(", "),
            dead,
        }
    }
}

impl Member {
    fn of(node: Node, cluster: &Cluster) -> Self {
        let roles: &[Role] = match node.kind {
            Kind::Follower | Kind::Observer => &[Role::Fe],
            Kind::Backend => &[Role::Be, Role::Cn],
            Kind::Broker => &[Role::Broker],
        };
        let host = &node.address.host;
        let ip = host.parse::<IpAddr>().ok();
        let ordinal = |role: Role| match ip {
            Some(ip) => (cluster.components.get(&role)?.pods.iter())
                .find(|pod| pod.ip.as_ref().is_some_and(|text| text.parse() == Ok(ip)))
                .map(|pod| pod.ordinal),
            None => ordinal_in(host, &cluster.set_name(role), cluster.namespace()),
        };
        let place = roles.iter().find_map(|&role| Some((role, ordinal(role)?)));
        Self {
            node,
            place,
            by_ip: ip.is_some(),
        }
    }

    pub fn is_drained(&self) -> bool {
        self.node.decommissioning && self.node.tablets == 0
    }

    /// Its pod's name, or else its host.
    pub fn name(&self, cluster: &Cluster) -> String {
        match self.place {
            Some((role, ordinal)) => cluster.pod_name(role, ordinal),
            None => self.node.address.host.clone(),
        }
    }
}

/// Splits a statement that FE turned down from a connection that broke.
fn answered<T>(result: Result<T, Error>) -> Result<Result<T, Error>, Error> {
    match result {
        Err(error) if !error.is_answer() => Err(error),
        answer => Ok(answer),
    }
}

/// Reads `<set>-<n>.<set>-internal.<namespace>`. The cluster domain that follows varies.
fn ordinal_in(host: &str, set: &str, namespace: &str) -> Option<u32> {
    let (ordinal, rest) = host.strip_prefix(set)?.strip_prefix('-')?.split_once('.')?;
    let domain = rest
        .strip_prefix(set)?
        .strip_prefix("-internal.")?
        .strip_prefix(namespace)?;
    ordinal
        .parse()
        .ok()
        .filter(|_| domain.is_empty() || domain.starts_with('.'))
}

/// `2.1.7` from `doris-2.1.7-rc03-443e87e203`.
fn release(version: &str) -> String {
    let number = version
        .split('-')
        .find(|word| word.starts_with(|c: char| c.is_ascii_digit()));
    common::truncate(number.unwrap_or(version), 64)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_host_is_ours_only_if_its_first_three_labels_are() {
        for (host, ordinal) in [
            ("a-be-12.a-be-internal.ns.svc.cluster.local", Some(12)),
            ("a-be-0.a-be-internal.ns.svc.corp", Some(0)),
            ("a-be-0.a-be-internal.ns", Some(0)),
            ("a-be-0.a-be-internal.ns2.svc.cluster.local", None),
            ("a-be-1-be-0.a-be-1-be-internal.ns.svc.cluster.local", None),
            ("a-cn-0.a-cn-internal.ns.svc.cluster.local", None),
            ("a-be-0", None),
        ] {
            assert_eq!(ordinal_in(host, "a-be", "ns"), ordinal, "{host}");
        }
    }

    #[test]
    fn the_release_is_cut_from_the_build_name() {
        assert_eq!(release("doris-2.1.7-rc03-443e87e203"), "2.1.7");
        assert_eq!(release("custom"), "custom");
    }
}
