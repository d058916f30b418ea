//! `maxUnavailable`.

use e2e::doris::zones::{all_alive, pools, start};
use e2e::harness::{Fate, wait_until};
use serde_json::json;

#[test]
fn a_zone_restarts_together_only_while_every_table_has_a_majority_elsewhere() {
    let rig = start(3);
    for (version, together) in [("2.1.9", 3), ("2.1.10", 1)] {
        rig.doris.clear_history();
        rig.nodes.set_policy(move |pod| {
            match pod["spec"]["containers"][0]["image"]
                .to_string()
                .contains(version)
            {
                true => Fate::Unready,
                false => Fate::Ready,
            }
        });
        rig.edit(json!({"bePools": pools(3, version)}));
        let stops = || rig.history(&["stop"]);
        wait_until("the first restarts", || stops().len() >= together);
        rig.stays("no more", || stops().len() == together);
        assert!(
            stops().iter().all(|it| it.starts_with("stop be-a-")),
            "{:?}",
            stops()
        );
        if together == 1 {
            assert!(
                rig.ns
                    .wait_for_event("db", "OneAtATime")
                    .contains("shop.local")
            );
        }
        rig.nodes.set_policy(|_| Fate::Ready);
        wait_until("every restart", || stops().len() == 9);
        rig.settle(&all_alive(3));
        rig.doris.create_table(
            &format!("shop.local{together}"),
            3,
            &[("default", 2), ("b", 1)],
        );
    }
}
