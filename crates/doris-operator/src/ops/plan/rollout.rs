//! Replacing the pods that run an earlier template, one at a time in the whole cluster.

use super::health::{
    check_last_is_back, check_majority, check_storage, check_tablets, check_up, member,
};
use super::{Part, Plan, Progress, Scene, Step};
use crate::crd::OperationStatus;
use crate::doris::{Change, Kind};
use crate::ops::facts::{PodFacts, Role, Wanted};
use crate::ops::gate::Gate;
use crate::ops::memo::Rollout;
use crate::ops::version;

/// The order in which Doris must be upgraded.
const ORDER: [Role; 4] = [Role::Be, Role::Cn, Role::Broker, Role::Fe];

pub(super) fn roll(scene: Scene, plan: &mut Plan) {
    let parts = || ORDER.into_iter().filter_map(|role| scene.part(role));
    if let Some((part, progress)) = next(scene, &parts().collect::<Vec<_>>(), plan) {
        let kind = if is_upgrade(part) {
            OperationStatus::UPGRADE
        } else {
            OperationStatus::RESTART
        };
        plan.operations.push(part.operation(kind, progress));
    }
}

fn next<'a>(scene: Scene, parts: &[Part<'a>], plan: &mut Plan) -> Option<(Part<'a>, Progress)> {
    // A pod that is down has nothing left to interrupt, and the new template may be its cure.
    for &part in parts {
        if is_editable(part, plan)
            && let Some(pod) = part
                .component
                .outdated()
                .find(|pod| is_down_for_good(part, pod))
        {
            return Some((part, replace(part, pod, None, plan)));
        }
    }
    if scene.open != Some(Gate::Version) {
        for &part in parts {
            if let Some(note) = version::refusal(scene.cluster, part.role) {
                return Some((part, Progress::gated(Gate::Version, note)));
            }
        }
    }
    for &part in parts {
        if let Err(progress) = check_last_is_back(part) {
            return Some((part, progress));
        }
    }
    let has_work = |part: &Part| version::is_pending(part.component) || part.component.is_rolling();
    let &part = parts.iter().find(|part| has_work(part))?;
    // An earlier component may be about to show outdated pods.
    let unseen = parts.iter().any(|other| other.set.revision.is_none());
    let progress = if part.component.frozen || version::is_pending(part.component) || unseen {
        Progress::Going("waiting for the new template".to_owned())
    } else if plan.moving || !is_editable(part, plan) {
        Progress::Going("waiting for the scaling to end".to_owned())
    } else {
        advance(part, plan).unwrap_or_else(|stop| stop)
    };
    Some((part, progress))
}

/// Whether scaling leaves `part` alone in this pass. A decommission that Doris keeps refusing does
/// not count, or it would hold up every rollout.
fn is_editable(part: Part, plan: &Plan) -> bool {
    let scaling = (plan.steps.iter()).any(|(role, step)| {
        *role == part.role && !matches!(step, Step::Sql(Change::Decommission(_)))
    });
    !part.component.frozen && !scaling
}

fn is_upgrade(part: Part) -> bool {
    let tag = version::tag(&part.set.image);
    version::is_pending(part.component)
        || version::is_upgrading(part.set)
        || part.component.outdated().any(|pod| pod.tag != tag)
}

fn is_down_for_good(part: Part, pod: &PodFacts) -> bool {
    if pod.ready || pod.terminating || part.component.wanted == Wanted::Removed {
        return false;
    }
    let made_by_rollout = (part.set.memo.rollout.as_ref())
        .is_some_and(|rollout| rollout.ordinal == pod.ordinal && rollout.uid != pod.uid);
    let down = match part.scene.doris {
        Ok(_) => member(part, pod.ordinal).is_none_or(|member| !member.node.alive),
        // With no master no FE is ready, though each may be sound.
        Err(_) => pod.trouble.is_some() || made_by_rollout || !pod.ran,
    };
    let keeps_data = !pod.ran
        || made_by_rollout
        || part.scene.open == Some(Gate::Storage)
        || check_storage(part, pod.ordinal).is_ok();
    down && keeps_data
}

fn advance(part: Part, plan: &mut Plan) -> Result<Progress, Progress> {
    let scene = part.scene;
    let next = part
        .component
        .outdated()
        .filter(|pod| !pod.terminating)
        .max_by_key(|pod| {
            let node = member(part, pod.ordinal).map(|member| &member.node);
            let (master, follower) = node.map_or((false, false), |node| {
                (node.master, node.kind == Kind::Follower)
            });
            (!pod.ready, !master, !follower, pod.ordinal)
        });
    let mut unhealthy = None;
    if scene.open != Some(Gate::Health) {
        let view = scene
            .doris
            .map_err(|why| Progress::gated(Gate::Health, why.clone()))?;
        for ordinal in
            (0..part.set.replicas).filter(|&ordinal| next.is_none_or(|pod| pod.ordinal != ordinal))
        {
            check_up(part, ordinal)?;
        }
        match (
            part.role,
            next.and_then(|pod| view.at(part.role, pod.ordinal)),
        ) {
            (Role::Be | Role::Cn, _) => unhealthy = Some(check_tablets(part, view, next)?),
            (Role::Fe, Some(member)) => check_majority(part, view, member)?,
            _ => {}
        }
    }
    let Some(pod) = next else {
        part.remember(plan, |memo| memo.rollout = None);
        return Ok(Progress::Going("every pod is replaced".to_owned()));
    };
    if scene.open != Some(Gate::Storage) {
        check_storage(part, pod.ordinal)?;
    }
    Ok(replace(part, pod, unhealthy, plan))
}

fn replace(part: Part, pod: &PodFacts, unhealthy: Option<u64>, plan: &mut Plan) -> Progress {
    let earlier = part.set.memo.rollout.as_ref();
    let rollout = Rollout {
        from: version::oldest_tag(part.component)
            .unwrap_or_default()
            .to_owned(),
        unhealthy: earlier.and_then(|rollout| rollout.unhealthy).or(unhealthy),
        ordinal: pod.ordinal,
        uid: pod.uid.clone(),
        started: member(part, pod.ordinal)
            .map(|member| member.node.started.clone())
            .unwrap_or_default(),
    };
    part.remember(plan, |memo| memo.rollout = Some(rollout));
    part.restart(plan, pod);
    Progress::Going(format!(
        "waiting for {} to start",
        part.pod_name(pod.ordinal)
    ))
}
