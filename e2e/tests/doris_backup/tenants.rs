//! One namespace's jobs beside another's.

use e2e::backup::S3;
use e2e::doris::{component, manifest, volume};
use e2e::fe::Privilege;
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
