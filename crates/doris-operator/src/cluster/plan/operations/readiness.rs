//! Whether Doris can use the pods. That they are ready does not show it.

use super::planner::Planner;
use crate::cluster::observe::DorisState;
use crate::doris::{DEFAULT_LOCATION, Kind};
use crate::problem::Cause;
use crate::reason::Reason;

/// How many pods a message names.
const MOST_NAMED: usize = 10;

pub(super) fn check(planner: Planner) -> Result<(), Cause> {
    let doris = match planner.doris {
        Ok(doris) => doris,
        Err(why)
            if matches!(
                why.reason,
                Reason::LoginRefused | Reason::NoMaster | Reason::WrongCluster
            ) =>
        {
            return Err(why.clone());
        }
        // The fault may be in the operator's own network.
        Err(_) => return Ok(()),
    };
    let backends = || (planner.groups.iter()).filter(|it| it.group.role.is_backend());
    let wants_some = backends().any(|state| state.wanted_replicas() > 0);
    if wants_some && backends().all(|state| doris.alive(state.id) == 0) {
        let message = "Doris lists none of this cluster's backends as alive. See SHOW BACKENDS, and the pods' logs";
        return Err(Cause::new(Reason::NoLiveBackend, message));
    }
    check_members(planner, doris)?;
    let uses_locations = backends().any(|state| state.group.location.is_some());
    let mut nodes = doris.members.iter().map(|member| &member.node);
    let has_default = nodes.any(|node| {
        node.kind == Kind::Backend && !node.compute_only && node.location == DEFAULT_LOCATION
    });
    if wants_some && uses_locations && !has_default {
        let message = "no backend has the location default, which Doris needs for its own tables, \
                       for CREATE TABLE and for ordinary users. Add beSpec, or a pool with no location";
        return Err(Cause::new(Reason::NoDefaultLocation, message));
    }
    Ok(())
}

fn check_members(planner: Planner, doris: &DorisState) -> Result<(), Cause> {
    let mut down = Vec::new();
    for group in planner.running().filter(|group| group.role.is_member()) {
        // A row that matches no pod may be any pod's.
        let mut strays = doris.members.iter().filter(|it| it.place.is_none());
        let is_unsure = strays.any(|it| it.by_ip && it.node.alive && it.could_have(group.role));
        let is_down = |&ordinal: &u32| {
            group
                .member(ordinal)
                .map_or(!is_unsure, |it| !it.node.alive)
        };
        let ordinals = (0..group.target().min(group.set.replicas)).filter(is_down);
        down.extend(ordinals.take(MOST_NAMED).map(|it| group.pod_name(it)));
    }
    down.truncate(MOST_NAMED);
    if down.is_empty() {
        return Ok(());
    }
    let message = format!(
        "Doris does not list {} as alive. See SHOW BACKENDS or SHOW FRONTENDS, and the pods' logs",
        down.join(", ")
    );
    Err(Cause::new(Reason::MemberNotAlive, message))
}
