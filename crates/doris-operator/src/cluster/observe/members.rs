//! What Doris says of a cluster, with each node matched to its pod.

use std::net::IpAddr;

use super::neighbours::Neighbour;
use super::questions::Answers;
use super::snapshot::GroupObjects;
use crate::api::DorisStatus;
use crate::cluster::model::{Cluster, Group, GroupId, Role};
use crate::doris::{Kind, Node};
use crate::problem::Cause;
use crate::reason::Reason;

const MAX_DEAD_LISTED: usize = 20;

#[derive(Clone, Debug, Default)]
pub struct Member {
    pub node: Node,
    /// The member's group and ordinal. `None` if the member is not ours, or cannot be told to be.
    pub place: Option<(GroupId, u32)>,
    /// Registered under an IP address, which says nothing once its pod is gone.
    pub by_ip: bool,
}

#[derive(Clone, Debug)]
pub struct DorisState {
    pub members: Vec<Member>,
    pub answers: Answers,
    /// Read only when a pod is due to restart. The error says why they could not be.
    pub neighbours: Result<Vec<Neighbour>, String>,
}

impl DorisState {
    /// No member has a place yet.
    pub fn new(nodes: Vec<Node>, answers: Answers) -> Self {
        let member = |node| Member {
            node,
            ..Member::default()
        };
        Self {
            members: nodes.into_iter().map(member).collect(),
            answers,
            neighbours: Ok(Vec::new()),
        }
    }

    /// Matches each member to its pod. `objects` has an entry for each of the cluster's groups.
    pub fn placed(mut self, cluster: &Cluster, objects: &[GroupObjects]) -> Result<Self, Cause> {
        for member in &mut self.members {
            let ip = member.node.address.host.parse::<IpAddr>().ok();
            member.by_ip = ip.is_some();
            member.place = (cluster.groups.iter().zip(objects).enumerate())
                .filter(|(_, (group, _))| member.could_have(group.role))
                .find_map(|(id, (group, objects))| {
                    let ordinal = match ip {
                        Some(ip) => (objects.pods.iter())
                            .find(|pod| pod.ip.as_ref().is_some_and(|it| it.parse() == Ok(ip)))
                            .map(|pod| pod.ordinal),
                        None => ordinal_in(&member.node.address.host, group, cluster.namespace()),
                    };
                    Some((id, ordinal?))
                });
        }
        self.check_identity(cluster, objects).map(|()| self)
    }

    /// A cluster with FEs of its own must be among the frontends. Otherwise every one of its nodes
    /// would look dropped.
    pub fn check_identity(&self, cluster: &Cluster, objects: &[GroupObjects]) -> Result<(), Cause> {
        for (id, (group, objects)) in cluster.groups.iter().zip(objects).enumerate() {
            let runs = objects.set.as_ref().is_some_and(|set| set.replicas > 0);
            if group.role == Role::Fe && runs && self.of(id).next().is_none() {
                let message = "the FE that answers lists none of this cluster's FE pods, so it serves another cluster";
                return Err(Cause::new(Reason::WrongCluster, message));
            }
        }
        Ok(())
    }

    /// The members of one group, with their ordinals.
    pub fn of(&self, group: GroupId) -> impl Iterator<Item = (u32, &Member)> {
        (self.members.iter()).filter_map(move |member| match member.place {
            Some((its_group, ordinal)) if its_group == group => Some((ordinal, member)),
            _ => None,
        })
    }

    pub fn at(&self, group: GroupId, ordinal: u32) -> Option<&Member> {
        (self.members.iter()).find(|member| member.place == Some((group, ordinal)))
    }

    /// All of Doris's followers, those of other clusters too.
    pub fn followers(&self) -> impl Iterator<Item = &Member> {
        (self.members.iter()).filter(|member| member.node.kind == Kind::Follower)
    }

    pub fn alive(&self, group: GroupId) -> usize {
        let alive = self.of(group).filter(|(_, member)| member.node.alive);
        alive.count()
    }

    /// The name of each group that has members, how many are alive, and how many there are.
    pub fn counts<'a>(
        &self,
        cluster: &'a Cluster,
    ) -> impl Iterator<Item = (&'a str, usize, usize)> {
        cluster.groups.iter().enumerate().filter_map(|(id, group)| {
            let registered = self.of(id).count();
            (registered > 0).then_some((&*group.name, self.alive(id), registered))
        })
    }

    pub fn status(&self, cluster: &Cluster) -> DorisStatus {
        let master = self.members.iter().find(|member| member.node.master);
        let counts = self
            .counts(cluster)
            .map(|(group, alive, all)| format!("{group} {alive}/{all}"));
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
    /// Whether a pod with `role` registers as this kind of node.
    pub fn could_have(&self, role: Role) -> bool {
        match self.node.kind {
            Kind::Follower | Kind::Observer => role == Role::Fe,
            Kind::Backend => role.is_backend(),
            Kind::Broker => role == Role::Broker,
        }
    }

    pub fn is_drained(&self) -> bool {
        self.node.decommissioning && self.node.tablets == 0
    }

    /// The name of the member's pod, or else its host.
    pub fn name(&self, cluster: &Cluster) -> String {
        match self.place {
            Some((group, ordinal)) => cluster.groups[group].pod_name(ordinal),
            None => self.node.address.host.clone(),
        }
    }
}

/// Reads `<set>-<n>.<headless Service>.<namespace>`. The cluster domain that follows varies.
fn ordinal_in(host: &str, group: &Group, namespace: &str) -> Option<u32> {
    let (ordinal, rest) = host
        .strip_prefix(&group.set_name)?
        .strip_prefix('-')?
        .split_once('.')?;
    let domain = rest
        .strip_prefix(&group.headless_service)?
        .strip_prefix('.')?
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
        let group = Group {
            set_name: "a-be".into(),
            headless_service: "a-be-internal".into(),
            ..Group::default()
        };
        for (host, ordinal) in [
            ("a-be-12.a-be-internal.ns.svc.cluster.local", Some(12)),
            ("a-be-0.a-be-internal.ns.svc.corp", Some(0)),
            ("a-be-0.a-be-internal.ns", Some(0)),
            ("a-be-0.a-be-internal.ns2.svc.cluster.local", None),
            ("a-be-1-be-0.a-be-1-be-internal.ns.svc.cluster.local", None),
            ("a-cn-0.a-cn-internal.ns.svc.cluster.local", None),
            ("a-be-0", None),
        ] {
            assert_eq!(ordinal_in(host, &group, "ns"), ordinal, "{host}");
        }
    }

    #[test]
    fn the_release_is_cut_from_the_build_name() {
        assert_eq!(release("doris-2.1.7-rc03-443e87e203"), "2.1.7");
        assert_eq!(release("custom"), "custom");
    }
}
