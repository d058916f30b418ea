//! Stopping a group's pods without removing its members or its claims, and starting them again.
//!
//! FE stops after the backends, and the meta service after FE. They start in the other order.

use super::gate::Gate;
use super::operation::Progress;
use super::planner::{OperationsPlan, RunningGroup};
use super::step::Step;
use super::storage;
use crate::api::OperationStatus;
use crate::cluster::conf::default_data_path;
use crate::cluster::model::Role;
use crate::names::image_tag;
use crate::reason::Reason;

/// Returns whether the group is stopped or starting again. If so, nothing else may scale it.
pub(super) fn plan(group: RunningGroup, plan: &mut OperationsPlan) -> bool {
    let (kind, progress) = match (group.spec().stopped, group.record.stopped) {
        (true, _) if group.set.replicas == 0 && group.pods().next().is_none() => return true,
        (true, before) => match stop(group, before, plan) {
            Some(progress) => (OperationStatus::STOP, progress),
            None => return false,
        },
        (false, Some(before)) => (OperationStatus::START, start(group, before, plan)),
        (false, None) => return false,
    };
    plan.operations.push(group.operation(kind, progress));
    true
}

/// `None` while a scale-in must end first.
fn stop(group: RunningGroup, before: Option<u32>, plan: &mut OperationsPlan) -> Option<Progress> {
    let planner = group.planner;
    if group.set.replicas == 0 {
        return Some(Progress::Going("waiting for the pods to stop".to_owned()));
    }
    if before.is_none() && !group.record.leaving.is_empty() {
        return None;
    }
    if let Some(hold) = planner.hold() {
        return Some(hold);
    }
    let stopping = || planner.running().filter(|other| other.spec().stopped);
    // Checked for all, so that a refusal leaves the whole cluster running.
    if planner.open != Some(Gate::Storage) {
        if let Some(other) = stopping().find(|other| would_lose_data(*other)) {
            let name = &other.spec().set_name;
            let message = format!(
                "the pods of {name} have no persistent volume, so stopping them would lose their data"
            );
            return Some(Gate::Storage.refuse(Reason::NoPersistentVolume, message));
        }
        if stopping().any(would_not_wake) {
            let message = "the start script of Doris 2 and 3.0 looks for FE's metadata only in the default \
                           folder. With this meta_dir, FE would wait for a master for ever";
            return Some(Gate::Storage.refuse(Reason::WouldNotWake, message));
        }
        let loses_members = |other: &RunningGroup| {
            (other.pods()).any(|pod| storage::is_known_by_address(*other, pod.ordinal))
        };
        if let Some(other) = stopping().find(loses_members) {
            let name = &other.spec().set_name;
            let message = format!(
                "Doris knows the pods of {name} by their IP addresses, so they would not rejoin"
            );
            return Some(Gate::Storage.refuse(Reason::KnownByAddress, message));
        }
    }
    let goes_first =
        |other: &RunningGroup| rank(other.role) > rank(group.role) && other.pods().next().is_some();
    if let Some(other) = stopping().find(goes_first) {
        return Some(Progress::waiting_for(&other.spec().set_name, "to stop"));
    }
    let replicas = group.set.replicas.max(before.unwrap_or(0));
    group.remember(plan, |record| record.stopped = Some(replicas));
    group.push(plan, Step::Scale(0));
    Some(Progress::Going("waiting for the pods to stop".to_owned()))
}

fn would_not_wake(group: RunningGroup) -> bool {
    let version = image_tag(&group.set.image).trim_start_matches(|c: char| !c.is_ascii_digit());
    let workload = group.spec().workload.as_ref();
    let mut paths = workload
        .into_iter()
        .flat_map(|it| it.data_paths.iter().flatten());
    // A disaggregated cluster has other scripts.
    group.role == Role::Fe
        && !group.planner.is_disaggregated()
        && (version.starts_with("2.") || version.starts_with("3.0."))
        && paths.any(|path| Some(path.as_str()) != default_data_path(Role::Fe))
}

fn would_lose_data(group: RunningGroup) -> bool {
    let holds_tablets = || group.members().any(|(_, member)| member.node.tablets > 0);
    let stores =
        matches!(group.role, Role::Fe | Role::Be) || (group.role == Role::Cn && holds_tablets());
    stores && group.set.replicas > 0 && !group.is_persistent()
}

/// All the pods come back, whatever the spec says by now: a smaller size takes a scale-in.
fn start(group: RunningGroup, before: u32, plan: &mut OperationsPlan) -> Progress {
    let goes_first = |other: &RunningGroup| {
        let is_due = other.set.replicas > 0 || other.record.stopped.is_some();
        rank(other.role) < rank(group.role) && is_due && !other.pods().any(|pod| pod.is_ready())
    };
    if let Some(other) = group.planner.running().find(goes_first) {
        return Progress::waiting_for(&other.spec().set_name, "to start");
    }
    if group.set.replicas < before {
        group.push(plan, Step::Scale(before));
    }
    group.remember(plan, |record| record.stopped = None);
    Progress::Going(format!("starting {before} pods"))
}

/// The order in which roles start: a role needs those of a lower rank.
fn rank(role: Role) -> u8 {
    match role {
        Role::MetaService => 0,
        Role::Fe => 1,
        Role::Be | Role::Cn | Role::CacheBe | Role::Broker => 2,
    }
}
