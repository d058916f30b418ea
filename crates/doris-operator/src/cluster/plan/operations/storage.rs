//! What a pod loses when it is replaced: the data that is on no volume, and its IP address.

use super::gate::Gate;
use super::operation::Progress;
use super::planner::RunningGroup;
use crate::cluster::model::Role;
use crate::cluster::observe::{DorisState, Member};
use crate::doris::Kind;
use crate::reason::Reason;

/// Passes if the pod at `ordinal` can be replaced without a loss that Doris cannot repair.
pub(super) fn check(group: RunningGroup, ordinal: u32) -> Result<(), Progress> {
    if !matches!(group.role, Role::Fe | Role::Be | Role::Cn) {
        return Ok(());
    }
    let name = group.pod_name(ordinal);
    if is_known_by_address(group, ordinal) {
        let message = format!(
            "Doris knows {name} by its IP address. A new pod gets another address, and would not \
             rejoin. Move the cluster to FQDN mode first"
        );
        return Err(Gate::Storage.refuse(Reason::KnownByAddress, message));
    }
    if group.is_persistent() {
        return Ok(());
    }
    if group.role == Role::Fe && ordinal == 0 && group.planner.is_disaggregated() {
        let message = format!(
            "{name} has no persistent volume for the cluster's metadata. Empty, it would found a second Doris behind the same Service"
        );
        return Err(Gate::Storage.refuse(Reason::NoPersistentVolume, message));
    }
    let lost = match (group.planner.doris, group.member(ordinal)) {
        // Few CNs have a volume, and two gates cannot be open at once.
        (Err(_), _) if group.role != Role::Cn || group.planner.open != Some(Gate::Health) => {
            Some("data that Doris cannot be asked about".to_owned())
        }
        (Ok(doris), Some(member)) if member.node.kind == Kind::Follower => {
            let (followers, _) = group.planner.followers_without(doris, member);
            (followers < 3).then(|| "the cluster's metadata".to_owned())
        }
        (Ok(doris), Some(member)) if member.node.tablets > 0 => lost_tablets(doris, member)?,
        _ => None,
    };
    lost.map_or(Ok(()), |lost| {
        let message = format!(
            "{name} has no persistent volume for its data, so restarting it would lose {lost}"
        );
        Err(Gate::Storage.refuse(Reason::NoPersistentVolume, message))
    })
}

/// Whether the member would be lost with its pod's address. For FE, what Doris last said is on
/// record, since a sole FE that is down cannot be asked.
pub(super) fn is_known_by_address(group: RunningGroup, ordinal: u32) -> bool {
    match group.planner.doris {
        Ok(_) => (group.member(ordinal))
            .is_some_and(|it| it.by_ip && (group.role == Role::Fe || it.node.tablets > 0)),
        Err(_) => group.record.by_address,
    }
}

fn lost_tablets(doris: &DorisState, member: &Member) -> Result<Option<String>, Progress> {
    let holders = doris.members.iter().filter(|other| other.node.tablets > 0);
    Ok(match &doris.answers.replication {
        _ if holders.count() < 2 => Some("tablets that have one replica".to_owned()),
        Some(Ok(replication)) => (replication.single(&member.node.location))
            .map(|tables| format!("tablets that have one replica, of {tables}")),
        Some(Err(error)) => Some(format!("tablets whose replicas cannot be counted: {error}")),
        None => {
            return Err(Progress::Going(
                "waiting for FE to count the replicas".to_owned(),
            ));
        }
    })
}
