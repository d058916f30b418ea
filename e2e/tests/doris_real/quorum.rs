//! A lost quorum, and the commands of `docs/doris-operator/lost-quorum.md`.

use std::path::PathBuf;

use e2e::fe::rig::{RealRig, names};
use e2e::harness::{Cluster, Fate, condition};
use e2e::tools;
use serde_json::json;

const PAGE: &str = include_str!("../../../docs/doris-operator/lost-quorum.md");
const OTHERS: [&str; 2] = ["db-fe-0", "db-fe-2"];

#[test]
#[ignore = "needs DORIS_HOME"]
fn real_fe_a_lone_master_gets_no_change_and_the_runbook_rebuilds_the_quorum() {
    let rig = crate::start(3, 4);
    rig.doris.hand_over_to("fe-1");
    rig.settle("fe 3/3, be 4/4");
    rig.doris.clear_history();

    for pod in OTHERS {
        rig.nodes.set_fate(pod, Fate::CrashLoop);
    }
    e2e::harness::wait_until("the loss", || rig.history(&["stop"]).len() == 2);
    assert_eq!(rig.doris.take_losses(), ["FE lost its quorum"]);
    rig.edit(json!({"beSpec": {"replicas": 3}}));
    rig.wait("the cause", |db| {
        condition(db, "Connected")["reason"] == "NoMaster"
    });
    assert_eq!((rig.size("be"), rig.doris.statements()), (4, vec![]));

    follow_the_runbook(&rig);

    rig.settle("fe 3/3, be 3/3");
    rig.wait("every tablet to be healthy", |_| rig.doris.is_healthy());
    let tablets = rig
        .doris
        .sql(&format!("SHOW TABLETS FROM {}", crate::TABLE));
    assert_eq!(tablets.len(), 8 * 3);

    // The new followers are a quorum by themselves.
    rig.doris.crash("fe-1");
    rig.wait("an election", |_| {
        rig.doris.master().is_some_and(|master| master != "fe-1")
    });
    rig.wait("a change to be saved", |_| {
        rig.doris
            .try_sql("CREATE DATABASE IF NOT EXISTS later")
            .is_ok()
    });
}

fn follow_the_runbook(rig: &RealRig) {
    let blocks: Vec<_> = PAGE.split("```").skip(1).step_by(2).collect();
    let [settings, stop, mark, restart, drops, renew, wipe, resume] = blocks[..] else {
        panic!("the page has other steps than this test");
    };
    let run = |block: &str| {
        let mut bash = Cluster::shared().command(PathBuf::from("bash"));
        let script = format!(
            "kubectl() {{ '{}' \"$@\"; }}\n{}\nns={}\n{}",
            tools::program("kubernetes", "kubectl").display(),
            settings.strip_prefix("sh").unwrap(),
            rig.ns.name,
            block.strip_prefix("sh").unwrap(),
        );
        tools::output(bash.args(["-euc", &script]));
    };
    let wait_for_the_master = || {
        rig.wait("the survivor to lead", |_| {
            rig.doris.master().as_deref() == Some("fe-1")
        })
    };

    run(stop);
    rig.wait("the others to go", |_| {
        !names(&rig.ns, "Pod")
            .iter()
            .any(|pod| OTHERS.contains(&&**pod))
    });
    OTHERS.iter().for_each(|pod| rig.nodes.clear_fate(pod));
    run(mark);
    assert!(restart.contains("stop_fe.sh"));
    rig.doris.crash("fe-1");
    wait_for_the_master();
    for statement in drops.lines().filter(|line| line.ends_with(';')) {
        let namespace = format!(".{}.", rig.ns.name);
        rig.doris.sql(&statement.replace(".default.", &namespace));
    }
    run(renew);
    run(wipe);
    wait_for_the_master();
    run(resume);
}
