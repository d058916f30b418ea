//! Replacing the pods that run an earlier template, one group at a time in the whole cluster.

use super::gate::Gate;
use super::health::{check_last_is_back, check_majority, check_tablets, check_up};
use super::operation::Progress;
use super::planner::{OperationsPlan, Planner, RunningGroup, START_PATIENCE};
use super::step::Step;
use super::{balancing, neighbours, storage, together, version};
use crate::api::OperationStatus;
use crate::cluster::model::{Role, Size};
use crate::cluster::observe::{LivePod, Replaced, Rollout};
use crate::doris::{Change, Kind};

/// The order in which Doris must be upgraded.
const ORDER: [Role; 6] = [
    Role::MetaService,
    Role::Be,
    Role::Cn,
    Role::CacheBe,
    Role::Broker,
    Role::Fe,
];

pub(super) fn roll(planner: Planner, plan: &mut OperationsPlan) {
    let mut groups: Vec<_> =
        (planner.running().filter(|group| !group.state.is_stopped())).collect();
    groups.sort_by_key(|group| ORDER.iter().position(|role| *role == group.role));
    // Balancing stays off from one pool to the next.
    let mut is_upgrading_backends = false;
    if let Some((group, progress)) = next(planner, &groups, plan) {
        let is_upgrade = version::is_pending(group.state) || changes_image(group);
        if pauses_balancing(group) {
            balancing::warn(group, plan);
        }
        let goes_on =
            matches!(progress, Progress::Going(_)) && !plan.moving && !group.state.is_frozen();
        is_upgrading_backends = goes_on && is_upgrade && matches!(group.role, Role::Be | Role::Cn);
        let kind = match is_upgrade {
            true => OperationStatus::UPGRADE,
            false => OperationStatus::RESTART,
        };
        plan.operations.push(group.operation(kind, progress));
    }
    for group in planner.running() {
        neighbours::release(group, plan);
        together::warn(group, plan);
        if !is_upgrading_backends {
            balancing::resume(group, plan);
        }
    }
}

fn next<'a>(
    planner: Planner,
    groups: &[RunningGroup<'a>],
    plan: &mut OperationsPlan,
) -> Option<(RunningGroup<'a>, Progress)> {
    // A pod that is down has nothing left to interrupt, and the new template may be its cure.
    for &group in groups {
        if is_editable(group, plan)
            && let Some(pod) = group.outdated().find(|pod| is_down_for_good(group, pod))
        {
            return Some((group, replace(group, pod, Ok(Vec::new()), None, plan)));
        }
    }
    if planner.open != Some(Gate::Version) {
        for &group in groups {
            if let Some(cause) = version::refusal(group.state) {
                return Some((group, Progress::gated(Gate::Version, cause)));
            }
        }
    }
    for &group in groups {
        if let Err(progress) = check_last_is_back(group) {
            return Some((group, progress));
        }
    }
    let has_work =
        |group: &RunningGroup| version::is_pending(group.state) || group.state.live.is_rolling();
    let &group = groups.iter().find(|group| has_work(group))?;
    // An earlier group may be about to show outdated pods.
    let unseen = groups.iter().any(|other| other.set.revision.is_none());
    let progress = if group.is_frozen() || version::is_pending(group.state) || unseen {
        Progress::Going("waiting for the new template".to_owned())
    } else if let Some(hold) = planner.hold().filter(|_| group.record.rollout.is_none()) {
        hold
    } else if plan.moving || !is_editable(group, plan) {
        Progress::Going("waiting for the scaling to end".to_owned())
    } else {
        advance(group, plan).unwrap_or_else(|stop| stop)
    };
    Some((group, progress))
}

/// Whether scaling leaves `group` alone in this pass. A decommission that Doris keeps refusing does
/// not count, or it would hold up every rollout.
fn is_editable(group: RunningGroup, plan: &OperationsPlan) -> bool {
    let scaling = (plan.steps.iter())
        .any(|(id, step)| *id == group.id && !matches!(step, Step::Sql(Change::Decommission(_))));
    !group.is_frozen() && !scaling
}

fn changes_image(group: RunningGroup) -> bool {
    version::changes_image(group.set, &group.state.live)
}

fn pauses_balancing(group: RunningGroup) -> bool {
    matches!(group.role, Role::Be | Role::Cn) && changes_image(group)
}

fn is_made_by_rollout(group: RunningGroup, pod: &LivePod) -> bool {
    let mut last = group.record.rollout.iter().flat_map(Rollout::last);
    last.any(|it| it.ordinal == pod.ordinal && it.uid != pod.uid)
}

/// Whether `pod` is an FE that has just gone down in an upgrade, and is given time to come back.
/// Upgraded ahead of its turn, it could be elected, and write a journal that the others cannot read.
/// With most FEs down there is no time to give.
fn keeps_its_turn(group: RunningGroup, pod: &LivePod) -> bool {
    let ready = group.pods().filter(|pod| pod.is_ready()).count();
    group.role == Role::Fe
        && group.planner.open != Some(Gate::Health)
        && changes_image(group)
        && version::oldest_tag(group.state) == Some(&pod.tag)
        && pod.ran
        && !is_made_by_rollout(group, pod)
        && ready >= group.pods().count().div_ceil(2).max(2)
        && (pod.unready_since).is_some_and(|since| group.planner.now - since <= START_PATIENCE)
}

fn is_down_for_good(group: RunningGroup, pod: &LivePod) -> bool {
    // The pod of a removed group is needed only until Doris has let go of its member.
    let is_unwanted = group.spec().size == Size::Removed && group.member(pod.ordinal).is_none();
    if pod.is_ready() || pod.terminating || is_unwanted || keeps_its_turn(group, pod) {
        return false;
    }
    let made_by_rollout = is_made_by_rollout(group, pod);
    let down = match group.planner.doris {
        Ok(_) if group.role.is_member() => group
            .member(pod.ordinal)
            .is_none_or(|member| !member.node.alive),
        // Doris cannot tell. With no master no FE is ready, though each may be sound.
        _ => pod.trouble().is_some() || made_by_rollout || !pod.ran,
    };
    let keeps_data = !pod.ran
        || made_by_rollout
        || group.planner.open == Some(Gate::Storage)
        || storage::check(group, pod.ordinal).is_ok();
    down && keeps_data
}

fn advance(group: RunningGroup, plan: &mut OperationsPlan) -> Result<Progress, Progress> {
    let planner = group.planner;
    let next = group
        .outdated()
        .filter(|pod| !pod.terminating)
        .max_by_key(|pod| {
            let node = group.member(pod.ordinal).map(|member| &member.node);
            let (master, follower) = node.map_or((false, false), |node| {
                (node.master, node.kind == Kind::Follower)
            });
            let is_down = !pod.is_ready() && !keeps_its_turn(group, pod);
            (is_down, !master, !follower, pod.ordinal)
        });
    let mut unhealthy = None;
    if planner.open != Some(Gate::Health) {
        // FE cannot start without the meta service, which Doris does not list anyway.
        let doris = match planner.doris {
            Err(why) if group.role.is_member() => {
                return Err(Progress::gated(Gate::Health, why.clone()));
            }
            doris => doris.ok(),
        };
        if let (Some(doris), Some(_)) = (doris, next) {
            neighbours::check(group, doris, plan)?;
        }
        for ordinal in
            (0..group.set.replicas).filter(|&ordinal| next.is_none_or(|pod| pod.ordinal != ordinal))
        {
            check_up(group, ordinal)?;
        }
        let member = next.and_then(|pod| group.member(pod.ordinal));
        match (group.role, doris, member) {
            (Role::Be | Role::Cn, Some(doris), _) => {
                unhealthy = Some(check_tablets(group, doris, next)?)
            }
            (Role::Fe, Some(doris), Some(member)) => check_majority(group, doris, member)?,
            _ => {}
        }
    }
    let Some(pod) = next else {
        group.remember(plan, |record| record.rollout = None);
        return Ok(Progress::Going("every pod is replaced".to_owned()));
    };
    if planner.open != Some(Gate::Storage) {
        storage::check(group, pod.ordinal)?;
    }
    let others = together::others(group, pod, unhealthy)?;
    if planner.open != Some(Gate::Health) {
        neighbours::ask(group, plan)?;
    }
    if pauses_balancing(group) {
        balancing::pause(group, plan);
    }
    Ok(replace(group, pod, others, unhealthy, plan))
}

fn replace(
    group: RunningGroup,
    pod: &LivePod,
    others: together::Others,
    unhealthy: Option<u64>,
    plan: &mut OperationsPlan,
) -> Progress {
    let earlier = group.record.rollout.as_ref();
    let from = version::oldest_tag(group.state).unwrap_or_default();
    let newest = version::newest_tag(group.state).filter(|tag| *tag != from);
    let alone = others.as_ref().err().map(|why| common::truncate(why, 512));
    let others = others.unwrap_or_default();
    let replaced = |pod: &LivePod| Replaced {
        ordinal: pod.ordinal,
        uid: pod.uid.clone(),
        started: (group.member(pod.ordinal)).map_or(String::new(), |it| it.node.started.clone()),
    };
    let Replaced {
        ordinal,
        uid,
        started,
    } = replaced(pod);
    let rollout = Rollout {
        from: from.to_owned(),
        reached: newest.unwrap_or_default().to_owned(),
        unhealthy: earlier.and_then(|rollout| rollout.unhealthy).or(unhealthy),
        ordinal,
        uid,
        started,
        others: others.iter().map(|pod| replaced(pod)).collect(),
        alone: alone.unwrap_or_default(),
    };
    group.remember(plan, |record| {
        (record.rollout, record.wants_turn) = (Some(rollout), false)
    });
    for pod in [pod].into_iter().chain(others) {
        group.restart(plan, pod);
    }
    Progress::waiting_for(&group.pod_name(pod.ordinal), "to start")
}
