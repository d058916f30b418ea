//! Moving the master off a pod that is to leave. Doris never drops its master.
//!
//! The master is asked to hand over. Restarting it is only the second choice: the election that
//! follows goes to the follower with the greatest host name, which is never `fe-0`.

use super::operation::Progress;
use super::planner::{OperationsPlan, RunningGroup, is_majority};
use super::step::Step;
use super::storage;
use crate::cluster::observe::{DorisState, Member};
use crate::problem::Cause;
use crate::reason::Reason;

/// The first tries ask the master to hand over. The others restart it, if that can help.
const REQUESTS: u32 = 3;
const TRIES: u32 = 8;

/// `master` has `ordinal`, and `staying` are the followers that stay.
pub(super) fn move_master(
    group: RunningGroup,
    doris: &DorisState,
    (ordinal, master): (u32, &Member),
    staying: &[&Member],
    plan: &mut OperationsPlan,
) -> Result<Progress, Progress> {
    let (planner, name) = (group.planner, group.pod_name(ordinal));
    let successor = staying.iter().find(|member| planner.is_up(member));
    let (Some(pod), Some(successor)) = (group.pod(ordinal).filter(|pod| pod.is_ready()), successor)
    else {
        return Ok(Progress::Going("waiting for an election".to_owned()));
    };
    // Either way the old master's process restarts. Of two followers, that is a short outage.
    let (registered, up) = planner.followers_without(doris, master);
    if !is_majority(up, registered) && up + 1 < registered {
        let message = format!(
            "the master {name} must restart to hand over, and only {up} of the other {} followers are up",
            registered - 1
        );
        return Err(match group.pods().any(|pod| pod.trouble().is_some()) {
            true => Progress::Blocked(Cause::new(Reason::NoMajority, message)),
            false => Progress::Going(message),
        });
    }

    let tries = group.record.elections;
    let restart_helps = (REQUESTS..TRIES).contains(&tries)
        && registered >= 3
        && winner(group, doris)
            .is_some_and(|it| staying.iter().any(|other| std::ptr::eq(*other, it)))
        && storage::check(group, ordinal).is_ok();
    if tries < REQUESTS || restart_helps {
        group.remember(plan, |record| {
            record.elections += 1;
            record.handed_over = Some(planner.now);
        });
    }
    if restart_helps {
        group.restart(plan, pod);
        return Ok(Progress::Going(format!(
            "restarting the master {name}, so that another is elected"
        )));
    }
    let message = format!(
        "moving the master from {name} to {}",
        successor.name(planner.cluster)
    );
    let successor = successor.node.name.clone();
    group.push(plan, Step::HandOver { successor });
    Ok(Progress::Going(message))
}

/// Whether the requests have failed, and a follower that is to leave would win an election. It
/// should be dropped first, if three followers remain.
pub(super) fn needs_fewer_rivals(group: RunningGroup, doris: &DorisState, staying: usize) -> bool {
    group.record.elections >= REQUESTS && staying >= 2 && doris.followers().count() > staying + 1
}

/// Who would be elected if the master stopped now.
fn winner<'a>(group: RunningGroup, doris: &'a DorisState) -> Option<&'a Member> {
    let may_win = |member: &&Member| !member.node.master && group.planner.is_up(member);
    let rivals = doris.followers().filter(may_win);
    rivals.max_by_key(|member| &member.node.address.host)
}
