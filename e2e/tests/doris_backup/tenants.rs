//! One namespace's jobs beside another's.

use e2e::backup::S3;
use e2e::doris::frontends::{self, HUNG, with_login};
use e2e::doris::{OPERATOR, component, manifest, volume, wait_until_ready};
use e2e::fe::Privilege;
use e2e::harness::{Cluster, Nodes, condition};
use serde_json::json;

use crate::bed::*;

#[test]
fn clusters_that_share_frontends_each_back_up_to_their_own_folder() {
    let bed = Bed::new();
    bed.doris.also_follow(&bed.ns, "guest");
    bed.doris.set(|settings| {
        settings.users.insert("guest".into(), "made-up".into());
        settings
            .grants
            .insert("guest".into(), [Privilege::Node, Privilege::Admin].into());
    });
    let mut backends = component("be", 1);
    backends["persistentVolumes"] = json!([volume("data", "", "1Gi")]);
    backends["feAddress"] = json!({"endpoints": {"address": ["db-fe-service"], "port": 9030}});
    let login = json!({"name": "guest", "password": "made-up"});
    bed.ns.apply(manifest(
        "guest",
        json!({"feSpec": null, "beSpec": backends, "adminUser": login}),
    ));
    let theirs = S3::shared().spec(&format!("guest-of-{}", bed.ns.name));

    for round in 0..3 {
        bed.start(BACKUP, &format!("host{round}"), json!({}));
        bed.start(
            BACKUP,
            &format!("guest{round}"),
            json!({"clusterName": "guest", "s3": theirs}),
        );
    }
    for (owner, folder) in [("host", &bed.s3), ("guest", &theirs)] {
        (0..3).for_each(|round| drop(complete(&bed.ns, BACKUP, &format!("{owner}{round}"))));
        let labels = labels_in(folder);
        assert!(
            labels.len() == 6 && labels.iter().all(|it| it.starts_with(owner)),
            "{labels:?}"
        );
    }
}

#[test]
fn a_cluster_whose_frontends_are_anothers_gets_no_backup() {
    let bed = Bed::new();
    // The operator reaches the FEs of `db` for every cluster.
    bed.ns.apply(manifest("stray", json!({})));
    bed.ns.wait(e2e::doris::KIND, "stray", "the cause", |it| {
        condition(it, "Ready")["reason"] == "WrongCluster"
    });
    bed.start(BACKUP, "b", json!({"clusterName": "stray"}));
    assert!(says(&bed.ns, BACKUP, "b", "NoLogin").contains("serves another cluster"));
    assert_eq!(bed.sent("BACKUP"), [""; 0]);
}

#[test]
fn frontends_that_never_answer_hold_up_only_their_own_namespace() {
    let (cluster, frontend) = (Cluster::shared(), frontends::start("ordinary"));
    let (heavy, ordinary) = (
        cluster.namespace("heavy"),
        cluster.namespace_named("ordinary"),
    );
    let launch = cluster
        .controller(OPERATOR)
        .watching(&heavy)
        .watching(&ordinary);
    let (_operator, _nodes) = (
        launch.env("FE_ADDRESS", frontend.address).start(),
        Nodes::start(&ordinary),
    );
    let back_up = |ns: &e2e::harness::Api, name: &str| {
        ns.apply(S3::shared().keys.secret("s3"));
        ns.create(object(
            BACKUP,
            name,
            json!({"clusterName": name, "s3": S3::shared().spec("unused")}),
        ));
    };
    ordinary.apply(with_login("db"));
    wait_until_ready(&ordinary, "db");
    for name in (0..20).map(|n| format!("{HUNG}{n}")) {
        heavy.apply(with_login(&name));
        back_up(&heavy, &name);
    }
    // This FE refuses a backup's first statement, which shows that the job had its turn.
    back_up(&ordinary, "db");
    failed(&ordinary, BACKUP, "db", "DorisRefused");
    let last = format!("{HUNG}19");
    heavy.wait(BACKUP, &last, "its status", |job| {
        condition(job, "Progressing")["reason"] == "FeUnreachable"
    });
}
