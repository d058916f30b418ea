//! The status, in the fields and phases of Apache's operator.

use super::section::{self, FE, META_SERVICE};
use crate::api::OperationStatus;
use crate::api::disaggregated::{
    ClusterHealth, ComputeGroupStatus, DisaggregatedSpec, DisaggregatedStatus, FrontendsStatus,
    MetaServiceStatus,
};
use crate::cluster::model::{Group, GroupId, Role};
use crate::cluster::plan::GroupState;
use crate::cluster::report::{Health, Phase, Report};
use crate::reason::Reason;

const READY: &str = "Ready";

pub fn next(
    spec: &DisaggregatedSpec,
    report: &Report,
    old: &DisaggregatedStatus,
) -> DisaggregatedStatus {
    let cluster = report.plan.cluster();
    let (namespace, name) = (cluster.namespace(), cluster.name());
    let old_group =
        |group: &Group| (old.compute_group_statuses.iter()).find(|it| it.unique_id == group.name);
    let healths = report.health(|group| {
        let phase = match group.role {
            Role::MetaService => old.meta_service_status.as_ref().map(|it| &it.phase),
            Role::Fe => old.fe_status.as_ref().map(|it| &it.phase),
            _ => old_group(group).map(|it| &it.phase),
        };
        phase.is_some_and(|phase| phase == READY)
    });
    let of = |id: GroupId| healths.iter().find(|health| health.state.id == id);
    let meta_service = of(META_SERVICE).map(|health| {
        let services = health.state.live.services.iter();
        let port = services.flat_map(|service| &service.shape.ports).next();
        MetaServiceStatus {
            phase: phase(report, health).to_owned(),
            available_status: availability(health.state.ready_pods() > 0),
            meta_service_endpoint: (port
                .map(|it| section::meta_service_endpoint(namespace, name, it.port)))
            .unwrap_or_default(),
            ms_token: None,
        }
    });
    let fe_available = of(FE).is_some_and(|health| has_quorum(spec, report, health.state));
    let fe = of(FE).map(|health| FrontendsStatus {
        phase: phase(report, health).to_owned(),
        available_status: availability(fe_available),
        cluster_id: section::cluster_id(namespace, name).to_string(),
    });
    let groups: Vec<_> = (healths
        .iter()
        .filter(|health| health.state.group.role == Role::CacheBe))
    .map(|health| group_status(report, health, old_group(health.state.group)))
    .collect();
    let phases = [
        meta_service.as_ref().map(|it| &*it.phase),
        fe.as_ref().map(|it| &*it.phase),
    ];
    let serves =
        fe_available && of(META_SERVICE).is_some_and(|health| health.state.ready_pods() > 0);
    let count =
        |counts: fn(&&ComputeGroupStatus) -> bool| number(groups.iter().filter(counts).count());
    DisaggregatedStatus {
        common: report.common(&healths, &old.common),
        cluster_health: Some(ClusterHealth {
            health: colour(serves, phases == [Some(READY); 2], &groups).to_owned(),
            fe_available,
            cg_count: count(|_| true),
            cg_available_count: count(|group| group.available_replicas > 0),
            cg_full_available_count: count(|group| group.phase == READY),
        }),
        meta_service_status: meta_service,
        fe_status: fe,
        compute_group_statuses: groups,
    }
}

fn group_status(
    report: &Report,
    health: &Health,
    old: Option<&ComputeGroupStatus>,
) -> ComputeGroupStatus {
    let (state, group) = (health.state, health.state.group);
    let rows = report
        .doris
        .into_iter()
        .flat_map(|doris| doris.of(state.id));
    let id = rows
        .map(|(_, row)| &row.node.compute_group_id)
        .find(|id| !id.is_empty());
    ComputeGroupStatus {
        unique_id: group.name.clone(),
        phase: phase(report, health).to_owned(),
        available_status: availability(state.ready_pods() > 0),
        statefulset_name: group.set_name.clone(),
        service_name: group.headless_service.clone(),
        compute_group_id: id
            .cloned()
            .or(old.and_then(|old| old.compute_group_id.clone())),
        replicas: number(state.wanted_replicas()),
        available_replicas: number(state.ready_pods()),
        suspend_replicas: number(
            state
                .set()
                .and_then(|set| set.operation.stopped)
                .unwrap_or(0),
        ),
    }
}

fn phase(report: &Report, health: &Health) -> &'static str {
    let mut operations = report.plan.operations.operations.iter();
    let operation = operations.find(|operation| operation.group == health.state.id);
    let is_compute = health.state.group.role == Role::CacheBe;
    match (operation, health.phase) {
        (Some(it), _) if it.kind == OperationStatus::SCALE_IN => {
            match (it.blocked(), it.tablets_left) {
                (Some(_), _) => "ScaleDownFailed",
                (None, Some(_)) => "Decommissioning",
                (None, None) => "Scaling",
            }
        }
        (Some(it), _)
            if is_compute
                && [OperationStatus::RESTART, OperationStatus::UPGRADE].contains(&it.kind) =>
        {
            "GracefulRolling"
        }
        (None, Phase::Available) => READY,
        (None, Phase::Stopped) => "Suspended",
        _ => "Reconciling",
    }
}

/// Whether FE has a quorum. If Doris has not said, the followers are taken to be the first pods.
fn has_quorum(spec: &DisaggregatedSpec, report: &Report, fe: &GroupState) -> bool {
    match report.doris {
        Ok(_) => fe.ready_pods() > 0,
        Err(why) if why.reason == Reason::NoMaster => false,
        Err(_) => {
            let followers = spec.fe_spec.election_number().unsigned_abs();
            let ready =
                (fe.live.pods.iter()).filter(|pod| pod.ordinal < followers && pod.is_ready());
            number(ready.count()) > number(followers / 2)
        }
    }
}

/// A group that should have no pods does not count.
fn colour(serves: bool, is_settled: bool, groups: &[ComputeGroupStatus]) -> &'static str {
    let due = groups.iter().filter(|group| group.replicas > 0);
    let all = due.clone().count();
    let up = due.filter(|group| group.available_replicas > 0).count();
    if !serves || groups.is_empty() || (all > 0 && up <= all / 2) {
        "red"
    } else if !is_settled || up < all {
        "yellow"
    } else {
        "green"
    }
}

fn availability(is_available: bool) -> String {
    if is_available {
        "Available"
    } else {
        "UnAvailable"
    }
    .to_owned()
}

fn number(count: impl TryInto<i32>) -> i32 {
    count.try_into().unwrap_or(i32::MAX)
}
