//! Leader election between two replicas.

use e2e::CONTROLLERS;
use e2e::harness::{Cluster, Controller, Namespace, Signal, wait_until};
use serde_json::json;

/// A leader and a standby, on Roles in a namespace of their own.
fn two_replicas(name: &str, lease_seconds: u32) -> (Namespace, Controller, Controller) {
    let cluster = Cluster::shared();
    let ns = cluster.namespace("leading");
    let launch = cluster
        .controller(name)
        .confined_to(&ns)
        .arg("--leader-elect");
    let launch = launch.env("LEADER_ELECTION_LEASE_DURATION", lease_seconds);
    let leader = launch.clone().start();
    leader.wait_until_ready(|| leader.is_leading());
    let standby = launch.start();
    wait_until("the standby to read the lease", || {
        standby
            .requests()
            .iter()
            .any(|request| request.resource == "leases")
    });
    assert!(!standby.is_leading());
    (ns, leader, standby)
}

#[test]
fn a_clean_shutdown_hands_over_a_lease_that_has_an_hour_to_run() {
    for name in CONTROLLERS {
        let (ns, leader, standby) = two_replicas(name, 3600);
        let watches = |replica: &Controller| replica.requests().iter().any(|r| r.verb == "watch");
        wait_until("the leader to start work", || watches(&leader));
        assert!(!watches(&standby), "{name}'s standby has started work");
        assert!(leader.terminate().success());
        standby.wait_until_ready(|| standby.is_leading());
        let refused: Vec<_> = leader
            .requests()
            .into_iter()
            .filter(|request| request.code == 403 && request.namespace == ns.name)
            .collect();
        assert!(refused.is_empty(), "{name}: {refused:?}");
    }
}

#[test]
fn a_standby_takes_over_from_a_frozen_leader_which_stops_when_it_thaws() {
    let (_ns, leader, standby) = two_replicas("secret-merger", 8);
    leader.signal(Signal::STOP);
    standby.wait_until_ready(|| standby.is_leading());
    leader.signal(Signal::CONT);
    assert_eq!(leader.wait_for_exit().code(), Some(1));
    assert!(leader.logs().contains("lost Lease"));
}

#[test]
fn a_leader_stops_when_another_takes_its_lease() {
    let (ns, leader, _standby) = two_replicas("secret-merger", 15);
    ns.patch(
        "Lease",
        "secret-merger",
        json!({"spec": {"holderIdentity": "another"}}),
    );
    assert_eq!(leader.wait_for_exit().code(), Some(1));
    assert!(leader.logs().contains("it was taken or deleted"));
}
