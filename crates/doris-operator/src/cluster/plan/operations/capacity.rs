//! Whether the backends that stay can take over from those that leave, in all groups together.
//! Doris never checks the bytes. Older builds do not check the replicas either, and their
//! decommission never ends.

use super::planner::{OperationsPlan, Planner, RunningGroup};
use crate::cluster::observe::{DorisState, Member};
use crate::doris::{DEFAULT_LOCATION, Kind, Node, Replication, Tables};
use crate::problem::Cause;
use crate::reason::Reason;

/// By default, Doris moves no tablet to a disk that is fuller than this.
const HIGH_WATER_PERCENT: u64 = 85;
const INTERNAL_DATABASE: &str = "__internal_schema";

pub(super) fn has_tablets_to_move(group: RunningGroup, doris: &DorisState) -> bool {
    (doris.members.iter()).any(|member| member.node.tablets > 0 && is_leaving(group, member))
}

pub(super) fn warn_of_unknown_rules(planner: Planner, plan: &mut OperationsPlan) {
    let replication =
        (planner.doris.ok()).and_then(|doris| doris.answers.replication.as_ref()?.as_ref().ok());
    if replication.is_some_and(|it| it.rules_unknown) {
        let message = "the operator's user may not read the tables' definitions, so it cannot check that \
            new partitions will find enough backends. Grant it ADMIN_PRIV";
        plan.warnings
            .warn(Reason::PartitionRulesUnknown, message.into());
    }
}

fn is_leaving(group: RunningGroup, member: &Member) -> bool {
    let unwanted = member.place.and_then(|(id, ordinal)| {
        let group = group.planner.group(id)?;
        Some((group.target()..group.set.replicas).contains(&ordinal))
    });
    member.node.decommissioning || unwanted == Some(true)
}

/// Checks each location that backends of `group` leave. `replication` is `None` if FE will not tell.
pub(super) fn check(
    group: RunningGroup,
    doris: &DorisState,
    replication: Option<&Replication>,
) -> Result<(), Cause> {
    let leaves = |member: &&Member| is_leaving(group, member);
    let backends = (doris.members.iter()).filter(|member| member.node.kind == Kind::Backend);
    let (leaving, mut staying): (Vec<_>, Vec<_>) = backends.partition(leaves);
    staying.retain(|member| {
        let has_pod = member.place.is_none_or(|(id, ordinal)| {
            group
                .planner
                .group(id)
                .is_some_and(|its| ordinal < its.set.replicas)
        });
        has_pod && member.node.alive && !member.node.compute_only
    });

    let ours = doris.of(group.id).map(|(_, member)| member).filter(leaves);
    for source in ours.filter(|member| !member.node.compute_only || member.node.tablets > 0) {
        let location = &source.node.location;
        let (leaving, staying) = (at(location, &leaving), at(location, &staying));
        // An empty backend may be needed too, by tablets that are leaving another.
        if leaving.iter().any(|node| node.tablets > 0) {
            check_replicas(location, staying.len(), replication)?;
            check_space(location, &leaving, &staying)?;
        }
    }
    Ok(())
}

/// Checks each location that `holders` leave for another. Other pools may be leaving it too.
pub(super) fn check_relocation(
    planner: Planner,
    doris: &DorisState,
    holders: &[&Member],
    replication: Option<&Replication>,
) -> Result<(), Cause> {
    let stays = |member: &&Member| {
        let (node, group) = (
            &member.node,
            member.place.and_then(|it| planner.group(it.0)),
        );
        let leaves = group.is_some_and(|group| {
            let wanted = group.spec().location.as_ref();
            is_leaving(group, member) || wanted.is_some_and(|it| *it != node.location)
        });
        node.kind == Kind::Backend && node.alive && !node.compute_only && !leaves
    };
    let staying: Vec<_> = doris.members.iter().filter(stays).collect();
    for location in holders.iter().map(|member| &member.node.location) {
        let staying = at(location, &staying);
        check_replicas(location, staying.len(), replication)?;
        check_space(location, &at(location, holders), &staying)?;
    }
    Ok(())
}

fn at<'a>(location: &str, members: &[&'a Member]) -> Vec<&'a Node> {
    let nodes = members.iter().map(|member| &member.node);
    nodes.filter(|node| node.location == location).collect()
}

fn check_replicas(
    location: &str,
    backends: usize,
    replication: Option<&Replication>,
) -> Result<(), Cause> {
    let refuse = |message| Err(Cause::new(Reason::NotEnoughBackends, message));
    let place = match location {
        DEFAULT_LOCATION => String::new(),
        _ => format!(" in location {location:?}"),
    };
    let too_many: Vec<_> = replication
        .iter()
        .flat_map(|all| all.above(location, backends))
        .collect();
    let Some((allocation, Tables { named, holders, .. })) = too_many.first() else {
        // Tablets may be on their way to another location, which no table wants here any more.
        return match (backends, replication) {
            (0, None) => refuse(format!("no live backend would remain{place}")),
            _ => Ok(()),
        };
    };
    let most = too_many
        .iter()
        .filter_map(|(allocation, _)| allocation.get(location))
        .max();
    let names: Vec<_> = too_many
        .iter()
        .take(2)
        .map(|(_, tables)| tables.to_string())
        .collect();
    let mut message = format!(
        "tables keep {} replicas of each tablet{place}, and {backends} live backends would remain: \
         {}. Keep more backends",
        most.unwrap_or(&0),
        common::truncate(&names.join(", "), 400),
    );
    let mut lower = (*allocation).clone();
    lower.insert(location.to_owned(), backends.try_into().unwrap_or(u32::MAX));
    if let Some((database, table)) = named
        .first()
        .filter(|_| lower.values().any(|&count| count > 0))
    {
        let is_internal = |(_, tables): &(_, &Tables)| {
            tables
                .named
                .iter()
                .any(|(database, _)| database == INTERNAL_DATABASE)
        };
        let who = match too_many.iter().any(is_internal) {
            true => {
                " (Doris made those in __internal_schema, and only root or admin may alter them)"
            }
            false => "",
        };
        let statements = holders
            .iter()
            .map(|it| it.reallocation(database, table, &lower));
        let statement = Vec::from_iter(statements).join("; ");
        message = format!("{message}, or lower each table's replication{who}, as in: {statement}");
    }
    refuse(message)
}

fn check_space(location: &str, leaving: &[&Node], staying: &[&Node]) -> Result<(), Cause> {
    let sum = |nodes: &[&Node], measure: fn(&Node) -> u64| {
        nodes
            .iter()
            .map(|node| measure(node))
            .fold(0, u64::saturating_add)
    };
    let (data, room) = (sum(leaving, |node| node.data_bytes), sum(staying, room));
    if data <= room || staying.is_empty() {
        return Ok(());
    }
    let message = format!(
        "{:.1} GiB must move, and the remaining backends in location {location:?} have room for \
         {:.1} GiB before they are {HIGH_WATER_PERCENT}% full. Keep more backends, or free space",
        gibibytes(data),
        gibibytes(room)
    );
    Err(Cause::new(Reason::NotEnoughSpace, message))
}

fn room(node: &Node) -> u64 {
    node.free_bytes
        .saturating_sub(node.total_bytes / 100 * (100 - HIGH_WATER_PERCENT))
}

fn gibibytes(bytes: u64) -> f64 {
    bytes as f64 / f64::from(1 << 30)
}
