//! Scaling FE, by the roles that Doris reports and not by `electionNumber`.
//!
//! ```text
//! mark ─▶ drop the member ─▶ shrink ─▶ pod gone ─▶ delete its claims, unmark
//! ```
//!
//! A dropped FE cannot rejoin on its old metadata, so from the drop on there is no way back: even if
//! its ordinal is wanted again, it is first removed in full.

use super::{Part, Plan, Progress, START_PATIENCE, Step, is_majority};
use crate::crd::OperationStatus;
use crate::doris::{Change, Kind};
use crate::ops::gate::Gate;
use crate::ops::report::Note;
use crate::ops::view::{Member, View};

/// Doris cannot be told whom to elect, so it may keep choosing a follower that is to leave.
const MAX_ELECTIONS: u32 = 5;

pub(super) fn scale(part: Part, plan: &mut Plan) {
    let replicas = part.set.replicas;
    let wanted = part.component.target(replicas);
    let progress = match part.scene.doris {
        _ if wanted < replicas && part.scene.open == Some(Gate::Membership) => {
            Some(part.force_shrink(plan, wanted))
        }
        Ok(view) => remove(part, view, wanted, plan).unwrap_or_else(Some),
        Err(_) if wanted < replicas && part.expects_election() => {
            Some(Progress::Going("waiting for a master".to_owned()))
        }
        Err(why) if wanted < replicas => Some(Progress::gated(Gate::Membership, why.clone())),
        Err(why) if !part.set.memo.leaving.is_empty() => {
            // The pods that are wanted again may be the votes that FE lacks.
            if wanted > replicas {
                part.push(plan, Step::Scale(wanted));
            }
            Some(Progress::Blocked(why.clone()))
        }
        Err(_) => None,
    };
    match progress {
        Some(progress) => {
            plan.moving |= matches!(progress, Progress::Going(_));
            plan.operations
                .push(part.operation(OperationStatus::SCALE_IN, progress));
        }
        None if wanted > replicas => part.push(plan, Step::Scale(wanted)),
        None => {}
    }
}

/// Plans the next steps of a scale-in. Gives where it stands, or `None` if there is none to finish.
/// An `Err` is where it stands too, when a check has ended the planning early.
fn remove(
    part: Part,
    view: &View,
    wanted: u32,
    plan: &mut Plan,
) -> Result<Option<Progress>, Progress> {
    let (replicas, marked) = (part.set.replicas, &part.set.memo.leaving);
    let listed = |ordinal: u32| view.at(part.role, ordinal).is_some();
    let dropped = marked.iter().copied().find(|&ordinal| !listed(ordinal));
    if let Some(ordinal) = dropped {
        part.check_unlisted(view, ordinal)?;
    }
    let target = dropped.map_or(wanted, |ordinal| ordinal.min(wanted));
    let leaving: Vec<_> = view
        .of(part.role)
        .filter(|(ordinal, _)| *ordinal >= target)
        .collect();
    part.remember(plan, |memo| {
        memo.leaving.retain(|&ordinal| ordinal >= target);
        if leaving.is_empty() {
            memo.elections = 0;
        }
    });

    let size = leaving
        .iter()
        .map(|(ordinal, _)| ordinal.saturating_add(1))
        .max()
        .unwrap_or(target);
    if size < replicas {
        for ordinal in size..replicas {
            part.check_unlisted(view, ordinal)?;
            check_not_joining(part, ordinal)?;
        }
        part.remember(plan, |memo| memo.leaving.extend(size..replicas));
        part.push(plan, Step::Scale(size));
        return Ok(Some(Progress::Going(format!("shrinking to {size}"))));
    }
    if !leaving.is_empty() {
        return drop_next(part, view, &leaving, target, plan).map(Some);
    }
    let removed = || marked.range(target..).copied();
    for ordinal in removed().filter(|&ordinal| part.component.pod(ordinal).is_none()) {
        part.delete_claims(plan, ordinal);
        part.unmark(plan, ordinal);
    }
    Ok(dropped
        .map(|_| Progress::Going(format!("waiting for {} to stop", part.pod_names(removed())))))
}

/// A follower that registered just as its pod was removed would count against the majority.
fn check_not_joining(part: Part, ordinal: u32) -> Result<(), Progress> {
    let joining = part.component.pod(ordinal).is_some_and(|pod| {
        !pod.ready && pod.trouble.is_none() && part.scene.now - pod.created < START_PATIENCE
    });
    if joining {
        return Err(Progress::Going(format!(
            "waiting for {} to finish joining",
            part.pod_name(ordinal)
        )));
    }
    Ok(())
}

fn drop_next(
    part: Part,
    view: &View,
    leaving: &[(u32, &Member)],
    target: u32,
    plan: &mut Plan,
) -> Result<Progress, Progress> {
    let scene = part.scene;
    let is_follower = |member: &Member| member.node.kind == Kind::Follower;
    let staying: Vec<_> = (view.members.iter())
        .filter(|member| {
            is_follower(member) && member.place.is_none_or(|(_, ordinal)| ordinal < target)
        })
        .collect();
    if staying.is_empty() {
        let message = format!(
            "with {target} FE pods no follower would remain, and the metadata would be lost"
        );
        return Err(Progress::gated(
            Gate::Membership,
            Note::new("LastFollower", message),
        ));
    }
    // Observers, then dead followers, whose going only helps the majority.
    let next = (leaving.iter().filter(|(_, member)| !member.node.master))
        .max_by_key(|(ordinal, member)| (!is_follower(member), !scene.is_up(member), *ordinal));
    let master = leaving.iter().find(|(_, member)| member.node.master);
    let costs_a_vote = next.is_none_or(|(_, member)| is_follower(member) && scene.is_up(member));
    let staying_up = staying.iter().filter(|member| scene.is_up(member)).count();
    if costs_a_vote && !is_majority(staying_up, staying.len()) {
        let message = format!(
            "only {staying_up} of the {} followers that would remain are up",
            staying.len()
        );
        return Err(Progress::gated(
            Gate::Membership,
            Note::new("NoMajority", message),
        ));
    }
    if let Some(&(ordinal, master)) = master {
        // Every live follower is needed for the election, and so is one that we just restarted.
        let (registered, up) = scene.followers_without(view, master);
        let spare = next.is_some_and(|(_, member)| !is_follower(member) || is_lost(part, member));
        if !spare {
            return move_master(part, ordinal, registered, up, plan);
        }
    }
    let Some(&(ordinal, member)) = next else {
        return Ok(Progress::Going("waiting for an election".to_owned()));
    };
    let (registered, up) = scene.followers_without(view, member);
    if is_follower(member) && !is_majority(up, registered - 1) {
        let message = format!(
            "without {}, only {up} of {} followers would be up",
            part.pod_name(ordinal),
            registered - 1
        );
        return Err(Progress::gated(
            Gate::Membership,
            Note::new("NoMajority", message),
        ));
    }
    part.remember(plan, |memo| _ = memo.leaving.insert(ordinal));
    part.push(plan, Step::Sql(Change::Drop(member.node.clone())));
    Ok(Progress::Going(format!(
        "dropping {}",
        part.pod_name(ordinal)
    )))
}

/// Dead, with no pod to come.
fn is_lost(part: Part, member: &Member) -> bool {
    !member.node.alive
        && member
            .place
            .is_some_and(|(_, ordinal)| ordinal >= part.set.replicas)
}

/// Doris has no statement that hands over mastership. Restarting the master makes the others elect.
fn move_master(
    part: Part,
    ordinal: u32,
    registered: usize,
    up: usize,
    plan: &mut Plan,
) -> Result<Progress, Progress> {
    let name = part.pod_name(ordinal);
    let refuse = |why: String| {
        let message = format!(
            "{name} is the master, which is never dropped, and {why}. \
             Delete its pod at a good time, until a follower that stays is elected"
        );
        Err(Progress::Blocked(Note::new("MasterLeaving", message)))
    };
    if registered < 3 {
        return refuse("the one other follower is no majority while it restarts".to_owned());
    }
    let Some(pod) = part.component.pod(ordinal).filter(|pod| pod.ready) else {
        return Ok(Progress::Going("waiting for an election".to_owned()));
    };
    if part.set.memo.elections >= MAX_ELECTIONS {
        return refuse(format!(
            "{MAX_ELECTIONS} elections all chose a follower that is to leave"
        ));
    }
    if !is_majority(up, registered) {
        let stuck = part.component.pods.iter().any(|pod| pod.trouble.is_some());
        let message = format!(
            "the master {name} must restart to hand over, and only {up} of the other {} followers are up",
            registered - 1
        );
        return Err(if stuck {
            Progress::Blocked(Note::new("NoMajority", message))
        } else {
            Progress::Going(message)
        });
    }
    part.remember(plan, |memo| memo.elections += 1);
    part.restart(plan, pod);
    Ok(Progress::Going(format!(
        "restarting the master {name}, so that another is elected"
    )))
}
