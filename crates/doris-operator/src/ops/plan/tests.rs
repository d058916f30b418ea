//! Cases that the simulation does not reach: addresses, locations, clocks and overrides.

use super::*;
use crate::doris::{Copies, Kind, Node};
use crate::ops::facts::{Component, PodFacts, SetFacts, Wanted};
use crate::ops::gate;
use crate::ops::memo::Rollout;
use crate::ops::view::Member;

/// Three followers and three backends with tablets, all up. The master is fe-0.
struct Case {
    cluster: Cluster,
    view: View,
    now: i64,
}

impl Case {
    fn new() -> Self {
        let (mut cluster, mut members) = (Cluster::default(), Vec::new());
        cluster.meta.name = Some("db".into());
        for (role, kind, tablets) in [(Role::Fe, Kind::Follower, 0), (Role::Be, Kind::Backend, 5)] {
            let pod = |ordinal| PodFacts {
                ordinal,
                ready: true,
                ran: true,
                ..PodFacts::default()
            };
            let set = SetFacts {
                replicas: 3,
                revision: Some(String::new()),
                claim_templates: vec!["data".into()],
                ..SetFacts::default()
            };
            let component = Component {
                wanted: Wanted::Replicas(3),
                image: String::new(),
                set: Some(set),
                pods: (0..3).map(pod).collect(),
                claims: Vec::new(),
                frozen: false,
                delete_claims: false,
            };
            cluster.components.insert(role, component);
            members.extend((0..3).map(|ordinal| Member {
                node: Node {
                    kind,
                    alive: true,
                    tablets,
                    master: role == Role::Fe && ordinal == 0,
                    ..Node::default()
                },
                place: Some((role, ordinal)),
                by_ip: false,
            }));
        }
        let view = View {
            members,
            unhealthy_tablets: Ok(0),
            copies: None,
            drops_drained_backends: None,
        };
        Self {
            cluster,
            view,
            now: 0,
        }
    }

    fn component(&mut self, role: Role) -> &mut Component {
        self.cluster.components.get_mut(&role).unwrap()
    }

    fn set(&mut self, role: Role) -> &mut SetFacts {
        self.component(role).set.as_mut().unwrap()
    }

    fn member(&mut self, role: Role, ordinal: u32) -> &mut Member {
        let mut members = self.view.members.iter_mut();
        members
            .find(|member| member.place == Some((role, ordinal)))
            .unwrap()
    }

    /// be-2 is replaced and back, and the others are not.
    fn mid_rollout() -> Self {
        let mut case = Self::new();
        case.set(Role::Be).revision = Some("new".into());
        case.component(Role::Be).pods[2].revision = "new".into();
        let last = Rollout {
            ordinal: 2,
            uid: "old".into(),
            unhealthy: Some(1),
            ..Rollout::default()
        };
        case.set(Role::Be).memo.rollout = Some(last);
        case
    }

    fn open(&mut self, gate: &str) {
        self.cluster.meta.annotations = Some([(gate::ANNOTATION.into(), gate.into())].into());
    }

    fn plan(&self) -> Plan {
        plan(&self.cluster, Ok(&self.view), self.now)
    }

    /// The last step, or else why there is none.
    fn next(&self) -> String {
        let plan = self.plan();
        match (plan.steps.last(), plan.operation()) {
            (Some((_, Step::Restart { ordinal, .. })), _) => format!("restart {ordinal}"),
            (Some((_, Step::Sql(Change::Drop(_)))), _) => "drop".into(),
            (Some((_, Step::Sql(Change::Decommission(_)))), _) => "decommission".into(),
            (Some((_, step)), _) => format!("{step:?}"),
            (None, Some(operation)) => operation
                .blocked()
                .map_or("wait", |note| note.reason)
                .into(),
            (None, None) => "idle".into(),
        }
    }
}

#[test]
fn a_pod_that_may_be_listed_under_its_old_address_is_not_removed() {
    let mut case = Case::new();
    case.component(Role::Be).wanted = Wanted::Replicas(2);
    let member = case.member(Role::Be, 2);
    (member.place, member.by_ip, member.node.alive) = (None, true, false);
    assert_eq!(case.next(), "UnknownMember");
    case.open("membership");
    assert_eq!(case.next(), "Scale(2)");
}

#[test]
fn a_live_pod_that_may_be_listed_under_a_second_address_is_not_removed() {
    for (host, next) in [
        ("2001:db8::7", "UnknownMember"),
        ("db-be-2.example", "UnknownMember"),
        ("other-be-2.example", "Scale(2)"),
    ] {
        let mut case = Case::new();
        case.component(Role::Be).wanted = Wanted::Replicas(2);
        let member = case.member(Role::Be, 2);
        (member.place, member.by_ip) = (None, host.contains(':'));
        member.node.address.host = host.into();
        assert_eq!(case.next(), next, "{host}");
        // Once we have decommissioned it, that member is another cluster's.
        case.set(Role::Be).memo.leaving.insert(2);
        assert_eq!(case.next(), "Scale(2)", "{host}");
    }
}

#[test]
fn a_crashed_cn_with_no_volume_is_kept_while_doris_cannot_be_asked() {
    let mut case = Case::new();
    let mut compute = case.cluster.components.remove(&Role::Be).unwrap();
    let set = compute.set.as_mut().unwrap();
    (set.revision, set.claim_templates) = (Some("new".into()), Vec::new());
    (compute.pods[2].ready, compute.pods[2].trouble) = (false, Some("CrashLoopBackOff".into()));
    case.cluster.components.insert(Role::Cn, compute);
    let restarts = |case: &Case| {
        let steps = plan(&case.cluster, Err(&Note::new("FeUnreachable", "")), 0).steps;
        (steps.iter()).any(|(_, step)| matches!(step, Step::Restart { .. }))
    };
    assert!(!restarts(&case));
    case.open("health");
    assert!(restarts(&case));
}

#[test]
fn a_copy_of_a_claim_is_not_deleted_with_the_original() {
    let mut case = Case::new();
    case.set(Role::Fe).memo.leaving.insert(3);
    let claim = |name: &str| ClaimFacts {
        ordinal: 3,
        name: name.into(),
        uid: String::new(),
        terminating: false,
    };
    let names = ["data-db-fe-3", "backup-3", "copy-of-data-db-fe-3"];
    case.component(Role::Fe).claims = names.map(claim).into();
    let mut deletions = case.plan().steps;
    deletions.retain(|(_, step)| matches!(step, Step::DeleteClaim(_)));
    assert_eq!(
        deletions,
        [(Role::Fe, Step::DeleteClaim(claim("data-db-fe-3")))]
    );
}

#[test]
fn the_last_backend_of_a_location_stays() {
    let mut case = Case::new();
    case.component(Role::Be).wanted = Wanted::Replicas(2);
    case.member(Role::Be, 2).node.location = "east".into();
    assert_eq!(case.next(), "NotEnoughBackends");
    case.open("capacity");
    assert_eq!(case.next(), "decommission");
}

#[test]
fn doris_gets_two_minutes_to_drop_a_backend_if_it_will_not_say_whether_it_does() {
    let mut case = Case::new();
    case.component(Role::Be).wanted = Wanted::Replicas(2);
    let node = &mut case.member(Role::Be, 2).node;
    (node.decommissioning, node.tablets) = (true, 0);
    case.set(Role::Be).memo.drained_at = Some(0);
    case.now = 119;
    assert_eq!(case.next(), "wait");
    case.now = 120;
    assert_eq!(case.next(), "drop");
}

#[test]
fn a_master_that_is_elected_again_and_again_is_left_in_peace() {
    let mut case = Case::new();
    case.component(Role::Fe).wanted = Wanted::Replicas(2);
    case.member(Role::Fe, 0).node.master = false;
    case.member(Role::Fe, 2).node.master = true;
    assert_eq!(case.next(), "restart 2");
    case.set(Role::Fe).memo.elections = 5;
    assert_eq!(case.next(), "MasterLeaving");
}

#[test]
fn tablets_must_be_no_worse_than_before_the_rollout() {
    let mut case = Case::mid_rollout();
    case.view.unhealthy_tablets = Ok(1);
    assert_eq!(case.next(), "restart 1");
    case.view.unhealthy_tablets = Ok(2);
    assert_eq!(case.next(), "wait");
    case.now = START_PATIENCE + 1;
    assert_eq!(case.next(), "TabletsUnhealthy");
    case.view.unhealthy_tablets = Err("denied".into());
    assert_eq!(case.next(), "HealthUnknown");
    case.open("health");
    assert_eq!(case.next(), "restart 1");
}

#[test]
fn a_backend_with_no_volume_restarts_only_if_doris_tells_of_other_replicas() {
    let mut case = Case::mid_rollout();
    case.set(Role::Be).claim_templates.clear();
    assert_eq!(case.next(), "NoPersistentVolume");
    for (some_single, next) in [(true, "NoPersistentVolume"), (false, "restart 1")] {
        case.view.copies = Some(Copies {
            most: 3,
            some_single,
        });
        assert_eq!(case.next(), next);
    }
    case.view.copies = None;
    case.open("storage");
    assert_eq!(case.next(), "restart 1");
}

#[test]
fn a_heartbeat_of_the_old_process_does_not_vouch_for_the_new_one() {
    let mut case = Case::mid_rollout();
    case.set(Role::Be).memo.rollout.as_mut().unwrap().started = "noon".into();
    case.member(Role::Be, 2).node.started = "noon".into();
    assert_eq!(case.next(), "wait");
    case.member(Role::Be, 2).node.started = "one".into();
    assert_eq!(case.next(), "restart 1");
}

#[test]
fn a_ready_pod_that_doris_lists_as_dead_stops_the_rollout() {
    let mut case = Case::mid_rollout();
    case.member(Role::Be, 2).node.alive = false;
    assert_eq!(case.next(), "wait");
    case.now = START_PATIENCE + 1;
    assert_eq!(case.next(), "PodNotUp");
}

#[test]
fn an_open_health_gate_still_takes_one_pod_at_a_time() {
    let mut case = Case::mid_rollout();
    case.open("health");
    case.component(Role::Be).pods[2].ready = false;
    assert_eq!(case.next(), "wait");
    case.component(Role::Be).pods[2].trouble = Some("CrashLoopBackOff".into());
    assert_eq!(case.next(), "restart 1");
}

#[test]
fn an_override_expires_unless_its_kind_of_operation_runs() {
    let mut case = Case::mid_rollout();
    for (gate, expires) in [("health", false), ("membership", true), ("all", true)] {
        case.open(gate);
        assert_eq!(case.plan().expire_override, expires, "{gate}");
    }
}

#[test]
fn a_frozen_component_is_neither_scaled_nor_restarted() {
    let mut case = Case::mid_rollout();
    let backends = case.component(Role::Be);
    (backends.frozen, backends.wanted) = (true, Wanted::Replicas(2));
    assert_eq!(case.next(), "wait");
}

#[test]
fn an_fe_that_lists_none_of_our_frontends_is_not_believed() {
    let mut case = Case::new();
    assert!(case.view.check_identity(&case.cluster).is_ok());
    case.view
        .members
        .iter_mut()
        .for_each(|member| member.place = None);
    assert_eq!(
        case.view.check_identity(&case.cluster).unwrap_err().reason,
        "WrongCluster"
    );
}

#[test]
fn a_crashing_fe_does_not_get_its_new_image_before_the_backends() {
    let mut case = Case::mid_rollout();
    let frontends = case.component(Role::Fe);
    frontends.image = "doris:3.0.0".into();
    frontends.pods[1].trouble = Some("CrashLoopBackOff".into());
    assert!(crate::ops::holds_template(&case.cluster, Role::Fe));
    case.open("health");
    assert!(!crate::ops::holds_template(&case.cluster, Role::Fe));
}
