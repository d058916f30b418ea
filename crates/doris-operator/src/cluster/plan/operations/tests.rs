//! Cases that the simulation does not reach: addresses, locations, clocks and overrides.

use std::sync::Arc;

use super::planner::START_PATIENCE;
use super::*;
use crate::cluster::model::{Group, GroupId, Mount, Size, Workload};
use crate::cluster::observe::{
    Answers, Drain, GroupObjects, LiveClaim, LivePod, LiveSet, Member, Meta, Neighbour, PodState,
    Rollout,
};
use crate::doris::{Change, Health, Kind, Node, Replication, Switch};
use crate::reason::Reason;

const FE: GroupId = 0;
const BE: GroupId = 1;

/// A cluster with no groups yet.
pub(super) fn cluster() -> Cluster {
    let resource = kube::api::ApiResource::erase::<crate::api::DorisCluster>(&());
    let mut cluster = Cluster::new(resource, Default::default(), "");
    cluster.meta.name = Some("db".into());
    cluster
}

/// A group whose spec has `image`, and whose pods keep their data in `/data`.
pub(super) fn group(role: Role, size: Size, image: String) -> Group {
    let workload = Workload {
        image,
        image_is_edited: true,
        data_paths: Some(vec!["/data".into()]),
        ..Workload::default()
    };
    Group {
        role,
        set_name: ["db-", role.name()].concat(),
        size,
        workload: Some(workload),
        ..Group::default()
    }
}

/// A StatefulSet with the claim template `data`.
pub(super) fn set(replicas: u32) -> LiveSet {
    let mut set = LiveSet {
        replicas,
        claim_templates: vec![Default::default()],
        ..LiveSet::default()
    };
    set.claim_templates[0].name = "data".into();
    set
}

/// A ready pod with that claim at `/data`.
pub(super) fn pod(ordinal: u32) -> LivePod {
    let (name, path) = ("data".into(), "/data".into());
    LivePod {
        ordinal,
        state: PodState::Ready,
        ran: true,
        claims: vec![Mount { name, path }],
        ..LivePod::default()
    }
}

pub(super) fn claim(name: &str) -> Arc<LiveClaim> {
    let meta = Meta {
        name: name.into(),
        ..Meta::default()
    };
    Arc::new(LiveClaim {
        meta,
        ..LiveClaim::default()
    })
}

pub(super) fn crashing() -> PodState {
    PodState::Failing("CrashLoopBackOff".into(), String::new())
}

fn unhealthy(unhealthy: u64) -> Option<Result<Health, String>> {
    Some(Ok(Health {
        unhealthy,
        ..Health::default()
    }))
}

/// One table, with so many replicas in the location that a [`Node`] has by default.
pub(super) fn replication(replicas: u32) -> Option<Result<Replication, String>> {
    let mut replication = Replication::default();
    replication.add(
        [(String::new(), replicas)].into(),
        "shop",
        "orders",
        vec![crate::doris::Holder::Partitions],
    );
    Some(Ok(replication))
}

fn restarts(plan: OperationsPlan) -> bool {
    (plan.steps.iter()).any(|(_, step)| matches!(step, Step::Restart { .. }))
}

/// Three followers and three backends with tablets, all up. The master is fe-0.
struct Case {
    cluster: Cluster,
    objects: Vec<GroupObjects>,
    doris: DorisState,
    now: i64,
}

impl Case {
    fn new() -> Self {
        let (mut cluster, mut objects, mut members) = (cluster(), Vec::new(), Vec::new());
        for (id, role, kind, tablets) in [
            (FE, Role::Fe, Kind::Follower, 0),
            (BE, Role::Be, Kind::Backend, 5),
        ] {
            cluster
                .groups
                .push(group(role, Size::Replicas(3), String::new()));
            let revision = Some(String::new());
            objects.push(GroupObjects {
                set: Some(Arc::new(LiveSet { revision, ..set(3) })),
                pods: (0..3).map(pod).map(Arc::new).collect(),
                ..GroupObjects::default()
            });
            members.extend((0..3).map(|ordinal| Member {
                node: Node {
                    kind,
                    alive: true,
                    tablets,
                    reported: "1".into(),
                    address: format!("{}-{ordinal}:1", role.name()).parse().unwrap(),
                    master: role == Role::Fe && ordinal == 0,
                    ..Node::default()
                },
                place: Some((id, ordinal)),
                by_ip: false,
            }));
        }
        let doris = DorisState {
            members,
            answers: Answers {
                health: unhealthy(0),
                replication: Some(Err("denied".into())),
                ..Answers::default()
            },
            neighbours: Ok(Vec::new()),
        };
        Self {
            cluster,
            objects,
            doris,
            now: 0,
        }
    }

    fn group(&mut self, id: GroupId) -> &mut Group {
        &mut self.cluster.groups[id]
    }

    fn set(&mut self, id: GroupId) -> &mut LiveSet {
        Arc::make_mut(self.objects[id].set.as_mut().unwrap())
    }

    fn pod(&mut self, id: GroupId, ordinal: usize) -> &mut LivePod {
        Arc::make_mut(&mut self.objects[id].pods[ordinal])
    }

    fn member(&mut self, id: GroupId, ordinal: u32) -> &mut Member {
        let mut members = self.doris.members.iter_mut();
        members
            .find(|member| member.place == Some((id, ordinal)))
            .unwrap()
    }

    /// Moves the backends' claims to `path`.
    fn mount_claims_at(&mut self, path: &str) {
        (0..3).for_each(|ordinal| self.pod(BE, ordinal).claims[0].path = path.into());
    }

    fn states(&self) -> Vec<GroupState<'_>> {
        GroupState::all(&self.cluster, self.objects.clone())
    }

    /// The spec no longer wants be-2.
    fn scale_in() -> Self {
        let mut case = Self::new();
        case.group(BE).size = Size::Replicas(2);
        case
    }

    /// be-2 is replaced and back, and the others are not.
    fn mid_rollout() -> Self {
        let mut case = Self::new();
        case.set(BE).revision = Some("new".into());
        case.pod(BE, 2).revision = "new".into();
        let last = Rollout {
            ordinal: 2,
            uid: "old".into(),
            unhealthy: Some(1),
            ..Rollout::default()
        };
        case.set(BE).operation.rollout = Some(last);
        case
    }

    fn open(&mut self, gate: &str) {
        self.cluster.meta.annotations = Some([(gate::ANNOTATION.into(), gate.into())].into());
    }

    fn plan(&self) -> OperationsPlan {
        plan(&self.cluster, &self.states(), Ok(&self.doris), self.now)
    }

    fn plan_without_doris(&self) -> OperationsPlan {
        let why = Cause::new(Reason::FeUnreachable, "");
        plan(&self.cluster, &self.states(), Err(&why), self.now)
    }

    /// The last step, or else why there is none.
    fn next(&self) -> String {
        let plan = self.plan();
        match (plan.steps.last(), plan.operations.first()) {
            (Some((_, Step::Restart { ordinal, .. })), _) => format!("restart {ordinal}"),
            (Some((_, Step::Sql(Change::Drop(_)))), _) => "drop".into(),
            (Some((_, Step::Sql(Change::Decommission(_)))), _) => "decommission".into(),
            (Some((_, Step::HandOver { .. })), _) => "hand over".into(),
            (Some((_, step)), _) => format!("{step:?}"),
            (None, Some(operation)) => operation
                .blocked()
                .map_or("wait", |cause| cause.reason.as_str())
                .into(),
            (None, None) => "idle".into(),
        }
    }
}

#[test]
fn a_pod_that_may_be_listed_under_its_old_address_is_not_removed() {
    let mut case = Case::scale_in();
    let member = case.member(BE, 2);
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
        let mut case = Case::scale_in();
        let member = case.member(BE, 2);
        (member.place, member.by_ip) = (None, host.contains(':'));
        member.node.address.host = host.into();
        assert_eq!(case.next(), next, "{host}");
        // Once we have decommissioned it, that member is another cluster's.
        case.set(BE).operation.leaving.insert(2);
        assert_eq!(case.next(), "Scale(2)", "{host}");
    }
}

#[test]
fn a_crashed_cn_with_no_volume_is_kept_while_doris_cannot_be_asked() {
    let mut case = Case::new();
    case.group(BE).role = Role::Cn;
    case.set(BE).revision = Some("new".into());
    case.mount_claims_at("");
    case.pod(BE, 2).state = crashing();
    assert!(!restarts(case.plan_without_doris()));
    case.open("health");
    assert!(restarts(case.plan_without_doris()));
}

#[test]
fn a_copy_of_a_claim_is_not_deleted_with_the_original() {
    let mut case = Case::new();
    case.set(FE).operation.leaving.insert(3);
    let names = ["data-db-fe-3", "backup-3", "copy-of-data-db-fe-3"];
    case.objects[FE].claims = names.map(claim).into();
    let mut deletions = case.plan().steps;
    deletions.retain(|(_, step)| matches!(step, Step::DeleteClaim { .. }));
    assert_eq!(
        deletions,
        [(
            FE,
            Step::DeleteClaim {
                name: "data-db-fe-3".into(),
                uid: String::new()
            }
        )]
    );
}

#[test]
fn a_member_that_doris_cannot_use_keeps_the_cluster_from_being_ready() {
    let mut case = Case::new();
    assert!(case.plan().not_ready.is_none());
    case.member(BE, 1).node.alive = false;
    case.doris.members.pop();
    let cause = case.plan().not_ready.unwrap();
    assert_eq!(cause.reason, "MemberNotAlive");
    assert!(cause.message.contains("db-be-1, db-be-2 "));
}

#[test]
fn a_cluster_with_no_backend_in_the_default_location_is_not_ready() {
    let mut case = Case::new();
    case.group(BE).location = Some("a".into());
    (0..3).for_each(|ordinal| case.member(BE, ordinal).node.location = "a".into());
    assert_eq!(case.plan().not_ready.unwrap().reason, "NoDefaultLocation");
    let mut other = case.member(BE, 0).clone();
    (other.place, other.node.location) = (None, "default".into());
    case.doris.members.push(other);
    assert!(case.plan().not_ready.is_none());
}

#[test]
fn a_new_location_that_would_strand_a_table_is_refused() {
    let mut case = Case::new();
    case.group(BE).location = Some("typo".into());
    let questions = questions::of(&case.cluster, &case.objects);
    case.member(BE, 0).node.address.host = "db-be-0.db-be-internal".into();
    assert!(questions.reads(&[&case.member(BE, 0).node], 0).replication);

    case.doris.answers.replication = None;
    assert_eq!(case.next(), "wait");
    case.doris.answers.replication = replication(1);
    assert_eq!(case.next(), "NotEnoughBackends");
    case.open("capacity");
    let plan = case.plan();
    assert_eq!((plan.steps.len(), plan.expire_override), (3, false));
    case.open("");
    case.doris.answers.replication = Some(Ok(Replication::default()));
    assert!(case.next().starts_with("Sql(SetLocation"));
}

#[test]
fn a_frontend_that_would_not_find_its_metadata_again_is_not_stopped() {
    for (image, next) in [
        ("doris:fe-2.1.8", "WouldNotWake"),
        ("doris:fe-4.0.1", "Scale(0)"),
    ] {
        let mut case = Case::new();
        case.set(FE).image = image.into();
        (case.group(FE).stopped, case.group(BE).stopped) = (true, true);
        assert_eq!(case.next(), next);
    }
}

#[test]
fn balancing_stays_off_while_any_pool_is_being_upgraded() {
    let mut case = Case::mid_rollout();
    case.set(BE).image = "doris:2".into();
    case.group(BE).workload.as_mut().unwrap().image = "doris:2".into();
    case.pod(BE, 2).state = PodState::Busy;
    case.cluster
        .groups
        .push(group(Role::Be, Size::Replicas(0), String::new()));
    let mut done = LiveSet {
        revision: Some(String::new()),
        ..set(0)
    };
    done.operation.switched = [Switch::DisableBalance.key().to_owned()].into();
    let set = Some(Arc::new(done));
    case.objects.push(GroupObjects {
        set,
        ..GroupObjects::default()
    });
    assert_eq!(case.next(), "wait");
}

#[test]
fn a_compute_groups_claim_for_write_ahead_logs_outlives_its_pod() {
    let deletes = |path: &str| {
        let mut case = Case::new();
        case.group(BE).role = Role::CacheBe;
        case.group(BE).delete_claims = true;
        case.group(BE).workload.as_mut().unwrap().wal_paths =
            vec!["/opt/apache-doris/be/storage".into()];
        let mounts = serde_json::json!([{"name": "data", "mountPath": path}]);
        let template = serde_json::json!({"spec": {"containers": [{"name": "compute", "volumeMounts": mounts}]}});
        case.set(BE).template = template.to_string().into();
        case.set(BE).operation.leaving.insert(3);
        case.objects[BE].claims = vec![claim("data-db-be-3")];
        (case.plan().steps.iter()).any(|(_, step)| matches!(step, Step::DeleteClaim { .. }))
    };
    assert!(deletes("/opt/apache-doris/be/file_cache"));
    assert!(!deletes("/opt/apache-doris/be/storage"));
}

#[test]
fn the_last_backend_of_a_location_stays() {
    let mut case = Case::scale_in();
    case.member(BE, 2).node.location = "east".into();
    assert_eq!(case.next(), "NotEnoughBackends");
    case.open("capacity");
    assert_eq!(case.next(), "decommission");
}

#[test]
fn a_backend_is_dropped_only_if_doris_will_not_and_has_counted_no_logs() {
    let denied = || "denied".to_owned();
    for (doris_drops, logs, alive, next) in [
        (Ok(false), Ok(0), true, "drop"),
        (Ok(false), Ok(1), true, "DecommissionStalled"),
        (Ok(false), Err(denied()), true, "DecommissionStalled"),
        (Ok(false), Ok(0), false, "DecommissionStalled"),
        (Ok(true), Ok(0), true, "DecommissionStalled"),
        (Err(denied()), Ok(0), true, "DecommissionStalled"),
    ] {
        let mut case = Case::scale_in();
        let node = &mut case.member(BE, 2).node;
        (node.decommissioning, node.tablets, node.alive) = (true, 0, alive);
        case.doris.answers.switches = [(Switch::DropAfterDecommission, doris_drops)].into();
        case.doris.answers.unfinished_logs = [("be-2".into(), logs)].into();
        case.set(BE).operation.drain = Some(Drain::default());
        case.now = 365 * 86_400;
        assert_eq!(case.next(), next, "{:?}", case.doris.answers);
    }
}

#[test]
fn a_decommission_is_stalled_after_ten_minutes_without_progress() {
    let mut case = Case::scale_in();
    case.member(BE, 2).node.decommissioning = true;
    case.set(BE).operation.drain = Some(Drain {
        tablets: 5,
        since: 0,
    });
    case.now = 599;
    assert_eq!(case.next(), "wait");
    case.now = 600;
    assert_eq!(case.next(), "DecommissionStalled");
    case.member(BE, 2).node.tablets = 4;
    assert!(case.plan().operations[0].blocked().is_none());
}

#[test]
fn a_backend_that_was_removed_by_force_keeps_its_claim() {
    let mut case = Case::new();
    (case.group(BE).size, case.group(BE).delete_claims) = (Size::Replicas(2), true);
    case.set(BE).replicas = 2;
    case.objects[BE].pods.pop();
    let node = &mut case.member(BE, 2).node;
    (node.alive, node.tablets) = (false, 0);
    assert_eq!((case.plan().steps.len(), &*case.next()), (1, "drop"));
    // This one was decommissioned, and has registered again since.
    case.set(BE).operation.leaving.insert(2);
    assert_eq!(case.next(), "Scale(3)");
}

#[test]
fn a_dropped_backend_is_restarted_once_even_if_the_note_after_that_is_lost() {
    let mut case = Case::new();
    case.doris.members.pop();
    case.set(BE).operation.leaving.insert(2);
    let steps = case.plan().steps;
    let [(_, Step::Remember(noted)), (_, Step::Restart { .. }), _] = &steps[..] else {
        panic!("{steps:?}");
    };
    case.set(BE).operation = noted.clone();
    assert!(restarts(case.plan()));
    // Its successor is ready, and Doris does not list it yet.
    case.pod(BE, 2).uid = "successor".into();
    assert!(!restarts(case.plan()));

    // Another scale-in starts afresh.
    case.group(BE).size = Size::Replicas(2);
    let first = &case.plan().steps[0].1;
    assert!(matches!(first, Step::Remember(record) if record.rejoining.is_empty()));
}

#[test]
fn a_master_is_restarted_only_if_it_does_not_hand_over_and_an_election_can_help() {
    for (replicas, tries, next) in [
        (2, 0, "hand over"),
        (2, 3, "restart 2"),
        (2, 8, "hand over"),
        (1, 3, "hand over"),
    ] {
        let mut case = Case::new();
        case.group(FE).size = Size::Replicas(replicas);
        case.member(FE, 0).node.master = false;
        case.member(FE, 2).node.master = true;
        case.set(FE).operation.elections = tries;
        assert_eq!(case.next(), next, "{replicas} {tries}");
    }
}

#[test]
fn nothing_is_sent_to_a_master_whose_followers_have_just_stopped() {
    let mut case = Case::scale_in();
    case.pod(FE, 1).state = crashing();
    assert_eq!(case.next(), "decommission");
    case.pod(FE, 2).state = crashing();
    assert!(!(case.plan().steps.iter()).any(|(_, step)| matches!(step, Step::Sql(_))));
}

#[test]
fn a_crashed_fe_that_is_known_by_its_address_keeps_its_pod() {
    let mut case = Case::new();
    case.set(FE).revision = Some("new".into());
    case.pod(FE, 0).state = crashing();

    assert!(!case.plan_without_doris().steps.is_empty());
    case.set(FE).operation.by_address = true;
    assert_eq!(case.plan_without_doris().steps, []);
}

#[test]
fn of_two_clusters_that_want_the_turn_the_later_name_gives_way() {
    for (other, wants_turn, has_begun, steps) in [
        ("a", true, false, "gives way"),
        ("z", true, false, "waits"),
        ("z", false, true, "gives way"),
        ("a", false, false, "restarts"),
    ] {
        let mut case = Case::new();
        case.set(BE).revision = Some("new".into());
        case.set(BE).operation.wants_turn = true;
        let set = common::Key::new("", other);
        case.doris.neighbours = Ok(vec![Neighbour {
            set,
            wants_turn,
            has_begun,
        }]);
        let done = match &case.plan().steps[..] {
            [] => "waits",
            [(_, Step::Remember(record))] if !record.wants_turn => "gives way",
            [.., (_, Step::Restart { .. })] => "restarts",
            _ => "something else",
        };
        assert_eq!(done, steps, "{other}");
    }
}

#[test]
fn a_backup_keeps_an_operation_from_starting_and_not_from_going_on() {
    let mut case = Case::mid_rollout();
    case.cluster.held_by = Some("a backup runs".into());
    assert_eq!(case.next(), "restart 1");
    case.set(BE).operation.rollout = None;
    assert_eq!(case.next(), "wait");
    (case.group(FE).size, case.group(BE).size) = (Size::Replicas(2), Size::Replicas(2));
    assert_eq!(case.next(), "wait");
    case.set(BE).operation.leaving.insert(2);
    assert_eq!(case.next(), "decommission");
}

#[test]
fn tablets_must_be_no_worse_than_before_the_rollout() {
    let mut case = Case::mid_rollout();
    case.doris.answers.health = unhealthy(1);
    assert_eq!(case.next(), "restart 1");
    case.doris.answers.health = unhealthy(2);
    assert_eq!(case.next(), "wait");
    case.now = START_PATIENCE + 1;
    assert_eq!(case.next(), "TabletsUnhealthy");
    case.doris.answers.health = Some(Err("denied".into()));
    assert_eq!(case.next(), "HealthUnknown");
    case.open("health");
    assert_eq!(case.next(), "restart 1");
}

#[test]
fn a_backend_with_no_volume_restarts_only_if_doris_tells_of_other_replicas() {
    let mut case = Case::mid_rollout();
    case.mount_claims_at("/log");
    assert_eq!(case.next(), "NoPersistentVolume");
    for (replicas, next) in [(1, "NoPersistentVolume"), (2, "restart 1")] {
        case.doris.answers.replication = replication(replicas);
        assert_eq!(case.next(), next);
    }
    case.member(BE, 2).node.reported.clear();
    assert_eq!(case.next(), "wait");
    case.member(BE, 2).node.reported = "1".into();
    case.doris.answers.replication = None;
    assert_eq!(case.next(), "wait");
    case.open("storage");
    assert_eq!(case.next(), "restart 1");
}

#[test]
fn a_heartbeat_of_the_old_process_does_not_vouch_for_the_new_one() {
    let mut case = Case::mid_rollout();
    case.set(BE).operation.rollout.as_mut().unwrap().started = "noon".into();
    case.member(BE, 2).node.started = "noon".into();
    assert_eq!(case.next(), "wait");
    case.member(BE, 2).node.started = "one".into();
    assert_eq!(case.next(), "restart 1");
}

#[test]
fn a_ready_pod_that_doris_lists_as_dead_stops_the_rollout() {
    let mut case = Case::mid_rollout();
    case.member(BE, 2).node.alive = false;
    assert_eq!(case.next(), "wait");
    case.now = START_PATIENCE + 1;
    assert_eq!(case.next(), "PodNotUp");
}

#[test]
fn an_open_health_gate_still_takes_one_pod_at_a_time() {
    let mut case = Case::mid_rollout();
    case.open("health");
    case.pod(BE, 2).state = PodState::Busy;
    assert_eq!(case.next(), "wait");
    case.pod(BE, 2).state = crashing();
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
fn a_frozen_group_is_neither_scaled_nor_restarted() {
    let mut case = Case::mid_rollout();
    case.group(BE)
        .problems
        .block(Reason::InvalidSpec, String::new());
    case.group(BE).size = Size::Replicas(2);
    assert_eq!(case.next(), "wait");
}

#[test]
fn an_fe_that_lists_none_of_our_frontends_is_not_believed() {
    let mut case = Case::new();
    let identity = |case: &Case| case.doris.check_identity(&case.cluster, &case.objects);
    assert!(identity(&case).is_ok());
    for member in &mut case.doris.members {
        member.place = None;
    }
    assert_eq!(identity(&case).unwrap_err().reason, "WrongCluster");
}

#[test]
fn an_fe_that_has_just_gone_down_is_not_upgraded_ahead_of_its_turn() {
    let upgrade = |state: PodState, alive| {
        let mut case = Case::new();
        case.group(FE).workload.as_mut().unwrap().image = "doris:3.0.3".into();
        case.set(FE).image = "doris:3.0.3".into();
        case.set(FE).revision = Some("new".into());
        (0..3).for_each(|ordinal| case.pod(FE, ordinal).tag = "2.1.8".into());
        case.now = 86_400;
        case.pod(FE, 1).state = state;
        case.pod(FE, 1).unready_since = Some(case.now);
        case.member(FE, 1).node.alive = alive;
        case
    };
    for (state, alive, next) in [
        (PodState::Busy, true, "wait"),
        (PodState::Busy, false, "wait"),
        (crashing(), false, "PodNotUp"),
    ] {
        let mut case = upgrade(state, alive);
        assert_eq!(case.next(), next);
        case.now += START_PATIENCE + 1;
        assert_eq!(case.next(), "restart 1");
    }
    let exceptions: [fn(&mut Case); 4] = [
        |case| case.open("health"),
        |case| case.pod(FE, 2).state = crashing(),
        |case| case.pod(FE, 1).tag = "3.0.2".into(),
        |case| (0..3).for_each(|ordinal| case.pod(FE, ordinal).tag = "3.0.3".into()),
    ];
    for (index, exception) in exceptions.into_iter().enumerate() {
        let mut case = upgrade(crashing(), false);
        exception(&mut case);
        assert_eq!(case.next(), "restart 1", "{index}");
    }
}

#[test]
fn a_crashing_fe_does_not_get_its_new_image_before_the_backends() {
    let mut case = Case::mid_rollout();
    case.group(FE).workload.as_mut().unwrap().image = "doris:3.0.0".into();
    case.pod(FE, 1).state = crashing();
    assert!(holds_template(&case.cluster, &case.states(), FE));
    case.open("health");
    assert!(!holds_template(&case.cluster, &case.states(), FE));
}
