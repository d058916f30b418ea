//! doris-operator's pod templates on the kubelet, with the toolbox in Doris's place.

use e2e::doris::{KIND, config_map, merge};
use e2e::fe::rig::{self, NAME};
use e2e::harness::Server;
use serde_json::{Value, json};

use crate::machine::NODE;
use crate::release::Release;
use crate::site::{Site, is_ready};
use crate::steps::{wait, wait_on};
use crate::toolbox;

/// The tags before and after the rollout.
pub const VERSIONS: [&str; 2] = ["2.1.8", "2.1.9"];
const MEMBERS: [&str; 5] = ["be-0", "be-1", "fe-0", "fe-1", "fe-2"];

pub fn create(operator: &Release) {
    let site = operator.site;
    for number in 0..MEMBERS.len() {
        site.cluster.apply(json!({
            "apiVersion": "v1", "kind": "PersistentVolume",
            "metadata": {"name": format!("disk-{number}")},
            "spec": {
                "accessModes": ["ReadWriteOnce"], "capacity": {"storage": "1Gi"},
                "hostPath": {"path": format!("/disks/{number}"), "type": "DirectoryOrCreate"},
            },
        }));
    }
    (site.user).apply(config_map("conf", "fe.conf", "enable_fqdn_mode = true\n"));
    // Under emulation, no command starts within the default of one second.
    let slow = json!({"readinessProbePolicy": {"periodSeconds": 20, "timeoutSeconds": 60}});
    let mut spec = json!({"feSpec": slow, "beSpec": slow});
    spec["feSpec"]["configMapInfo"] = json!({"configMapName": "conf"});
    merge(&mut spec, &images(site, VERSIONS[0]));
    site.user.apply(rig::manifest(3, 2, spec));

    settle(site, VERSIONS[0]);
    site.fe.load(2, 4, 2);
    site.assert_looked_up(&operator.leader(), "db-fe-service.user");
    assert_journals(site, 0);
}

/// Backends go first, one at a time, and the master last.
pub fn roll_out(site: &Site) {
    let master = site.fe.master().unwrap();
    site.fe.clear_history();
    (site.user).patch(KIND, NAME, json!({"spec": images(site, VERSIONS[1])}));
    settle(site, VERSIONS[1]);

    let mut order = ["be-1", "be-0", "fe-2", "fe-1", "fe-0"];
    order.sort_by_key(|member| *member == master);
    let expected = order.map(|member| [format!("stop {member}"), format!("alive {member}")]);
    let mut history = site.fe.history();
    history.retain(|entry| entry.starts_with("stop") || entry.starts_with("alive"));
    assert_eq!(history, expected.concat());
    assert_journals(site, 1);
}

/// A small job that takes a write: the operator must put back a deleted budget.
pub fn repair(site: &Site) {
    site.user.delete("PodDisruptionBudget", "db-fe");
    wait_on(&site.user, "PodDisruptionBudget", "db-fe", |budget| {
        budget["status"]["disruptionsAllowed"] == 1
    });
}

/// With nowhere for pods to go, the budgets must hold the drain at one pod of each kind. The node
/// is then uncordoned to stand for a second one, and the same drain must finish.
pub fn drain(site: &Site) {
    let mut kubectl = site.cluster.kubectl();
    kubectl.args(["drain", NODE, "--force", "--delete-emptydir-data"]);
    let drain = Server::start("drain", kubectl);
    wait("one FE and one BE to wait for a node", || {
        let count = |component: &str, counts: fn(&Value) -> bool| {
            let label = format!("app.kubernetes.io/component={component}");
            let pods = site.user.list("Pod", &label);
            pods.iter().filter(|pod| counts(pod)).count()
        };
        let has_no_node = |pod: &Value| pod["spec"]["nodeName"].is_null();
        let found = ["fe", "be"].map(|it| (count(it, is_ready), count(it, has_no_node)));
        (found == [(2, 1), (1, 1)])
            .then_some(())
            .ok_or_else(|| format!("{found:?}"))
    });
    assert!(drain.logs().contains("disruption budget"));

    site.kubectl(&format!("uncordon {NODE}")).unwrap();
    let status = wait("the drain to end", || {
        drain.exit_status().ok_or_else(|| drain.logs())
    });
    assert!(status.success());
    settle(site, VERSIONS[1]);
    assert_journals(site, 2);
}

fn images(site: &Site, version: &str) -> Value {
    let image = json!({"image": toolbox::image(&site.registry, version)});
    json!({"feSpec": image, "beSpec": image})
}

/// Waits until every pod is ready on `version`, and the operator has FE's word that all are alive.
fn settle(site: &Site, version: &str) {
    let image = toolbox::image(&site.registry, version);
    wait(&format!("Doris to settle on {version}"), || {
        assert_eq!(site.fe.losses(), [""; 0]);
        for member in MEMBERS {
            let pod = site.user.find("Pod", &format!("{NAME}-{member}"));
            pod.filter(|pod| is_ready(pod) && pod["spec"]["containers"][0]["image"] == *image)
                .ok_or_else(|| format!("{member} is not ready on it"))?;
        }
        rig::settled(&site.user, "fe 3/3, be 2/2")
    });
}

/// Each member's volume must hold the notes of all its pods, each stopped through its hook.
fn assert_journals(site: &Site, restarts: usize) {
    for member in MEMBERS {
        let pod = format!("{NAME}-{member}");
        let folder = if member.starts_with("fe") {
            "fe/doris-meta"
        } else {
            "be/storage"
        };
        let journal = site.exec(&pod, &format!("cat /opt/apache-doris/{folder}/journal"));
        let earlier = format!("start {pod}\nprestop {pod}\n").repeat(restarts);
        assert_eq!(journal.unwrap(), format!("{earlier}start {pod}\n"));
    }
}
