//! A DorisCluster's status, in the fields and phases of Apache's operator.

use common::status::now;

use crate::api::{
    BePoolStatus, ComponentCondition, ComponentStatus, DorisClusterStatus, HorizontalScaler,
};
use crate::cluster::model::{Group, Role};
use crate::cluster::observe::PodState;
use crate::cluster::report::{Health, Phase, Report};

const AVAILABLE: &str = "available";
const INITIALIZING: &str = "initializing";

pub fn next(report: &Report, old: &DorisClusterStatus) -> DorisClusterStatus {
    let before = |group: &Group| match group.name.strip_prefix("be-") {
        Some(pool) => (old.be_pool_statuses.iter().find(|it| it.name == pool)).map(|it| &it.status),
        None if group.role == Role::Fe => old.fe_status.as_ref(),
        None if group.role == Role::Be => old.be_status.as_ref(),
        None if group.role == Role::Cn => old.cn_status.as_ref(),
        None => old.broker_status.as_ref(),
    };
    let healths = report
        .health(|group| before(group).is_some_and(|it| it.component_condition.phase == AVAILABLE));
    let mut new = DorisClusterStatus {
        common: report.common(&healths, &old.common),
        ..DorisClusterStatus::default()
    };
    for health in &healths {
        let group = health.state.group;
        let status = component(health, before(group));
        match group.name.strip_prefix("be-") {
            Some(name) => new.be_pool_statuses.push(BePoolStatus {
                name: name.to_owned(),
                status,
            }),
            None if group.role == Role::Fe => new.fe_status = Some(status),
            None if group.role == Role::Be => new.be_status = Some(status),
            None if group.role == Role::Cn => new.cn_status = Some(status),
            None => new.broker_status = Some(status),
        }
    }
    new
}

fn component(health: &Health, old: Option<&ComponentStatus>) -> ComponentStatus {
    let (state, group) = (health.state, health.state.group);
    let old_condition = old.map(|old| &old.component_condition);
    let is_new = old_condition.is_none_or(|old| old.phase == INITIALIZING);
    let phase = match health.phase {
        Phase::Available => AVAILABLE,
        Phase::Waiting if is_new && matches!(group.role, Role::Fe | Role::Be) => INITIALIZING,
        Phase::Waiting => "reconciling",
        Phase::PodFailed => "haveMemberFailed",
        Phase::Unscheduled => "waitScheduling",
        Phase::Scaling => "scaling",
        Phase::Restarting => "restarting",
        Phase::Upgrading => "upgrading",
        Phase::Stopped => "hibernated",
    };
    let pods = |wanted: fn(&PodState) -> bool| {
        let pods =
            (state.live.pods.iter()).filter(|pod| state.set().is_some() && wanted(&pod.state));
        pods.map(|pod| pod.name.clone()).collect()
    };
    let workload = group.workload.as_ref();
    let digest = match workload.filter(|_| !group.problems.blocks()) {
        Some(workload) => (workload.conf_digest.clone()).filter(|_| workload.restarts.is_some()),
        None => old.map(|old| old.core_config_map_hash_value.clone()),
    };
    let policy = workload.and_then(|workload| workload.autoscaling.as_ref());
    ComponentStatus {
        access_service: format!("{}-service", group.set_name),
        running_instances: pods(|state| *state == PodState::Ready),
        creating_instances: pods(|state| {
            matches!(state, PodState::Busy | PodState::Unschedulable(_))
        }),
        failed_instances: pods(|state| matches!(state, PodState::Failing(..))),
        component_condition: ComponentCondition {
            sub_resource_name: group.set_name.clone(),
            phase: phase.to_owned(),
            reason: health.reason.clone(),
            message: common::truncate(&health.message, 1024),
            last_transition_time: (old_condition.filter(|old| old.phase == phase))
                .and_then(|old| old.last_transition_time.clone())
                .or_else(|| Some(now())),
        },
        core_config_map_hash_value: digest.unwrap_or_default(),
        horizontal_scaler: policy.map(|policy| HorizontalScaler {
            name: group.autoscaler_name(),
            version: if policy.version == "v1" { "v1" } else { "v2" }.to_owned(),
        }),
    }
}
