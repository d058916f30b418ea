//! doris-operator's part of `cargo xtask stress`.

use std::time::{Duration, Instant};

use serde_json::{Value, json};

use super::frontends::{self, HUNG, with_login};
use super::{KIND, OPERATOR, component, config_map, manifest, merge, wait_until_ready};
use crate::harness::{Cluster, Controller, Namespace, Nodes, Watch, condition, name_of};
use crate::harness::{PATIENCE, wait_within};
use crate::stress::{Offline, Tenants, beside_a_flood, lines};

const HUNG_CLUSTERS: usize = 200;
/// Long enough for every hung FE to be asked, given up on and asked again.
const PERIOD: Duration = Duration::from_secs(45);

pub fn stress() -> bool {
    let cluster = Cluster::start();
    let frontends = frontends::start("ordinary");
    let launch = cluster.controller(OPERATOR).arg("--leader-elect");
    let [ordinary, heavy] = ["ordinary", "heavy"].map(|name| cluster.namespace_named(name));
    let _nodes = [Nodes::start(&ordinary), Nodes::start(&heavy)];
    let operator = launch.env("FE_ADDRESS", frontends.address).start();
    ordinary.create(with_login("db"));
    wait_until_ready(&ordinary, "db");
    let mut tenants = Clusters {
        operator,
        services: ordinary.watch("Service"),
        ordinary,
        heavy,
        flooded: Instant::now(),
    };
    beside_a_flood(OPERATOR, &mut tenants)
}

struct Clusters {
    operator: Controller,
    ordinary: Namespace,
    services: Watch,
    heavy: Namespace,
    flooded: Instant,
}

impl Tenants for Clusters {
    fn controller(&self) -> &Controller {
        &self.operator
    }

    fn change(&mut self) -> f64 {
        // The last edit's status is written first.
        std::thread::sleep(Duration::from_millis(100));
        let mark = json!({"mark": fastrand::u64(..).to_string()});
        let edit = json!({"spec": {"feSpec": {"service": {"annotations": mark}}}});
        let sent = Instant::now();
        self.ordinary.patch(KIND, "db", edit);
        let seen = self.services.until("the edit to arrive", |change| {
            change.object["metadata"]["annotations"]["mark"] == mark["mark"]
        });
        (seen.at - sent).as_secs_f64() * 1e3
    }

    fn flood(&mut self) {
        let ns = &self.heavy;
        let paths = format!("storage_root_path = {}", lines("/#;", 480_000));
        ns.create(config_map("paths", "be.conf", &paths));
        ns.create(config_map("keys", "be.conf", &settings(250_000)));
        for n in 0..10 {
            for conf in ["paths", "keys"] {
                ns.create(manifest(&format!("{conf}{n}"), using(conf)));
            }
            ns.create(manifest(&format!("env{n}"), variables(5_000)));
        }
        ns.create(manifest("pools", pools(64)));
        ns.create_all((0..HUNG_CLUSTERS).map(|n| with_login(&format!("{HUNG}{n}"))));
        wait_within(6 * PATIENCE, "every hung FE to be noticed", || {
            std::thread::sleep(Duration::from_secs(2));
            let is_noticed = |cluster: &&Value| {
                name_of(cluster).starts_with(HUNG)
                    && cluster["status"].to_string().contains("FeUnreachable")
            };
            let noticed = ns.list(KIND, "").iter().filter(is_noticed).count();
            let enough = (noticed == HUNG_CLUSTERS).then_some(());
            enough.ok_or(format!("{noticed} are"))
        });
        let refused = ns.get(KIND, "paths0");
        assert_eq!(condition(&refused, "Degraded")["status"], "True");
        self.flooded = Instant::now();
    }

    fn unfinished(&self) -> Option<String> {
        (self.flooded.elapsed() < PERIOD).then(|| "the hung FEs are still asked".to_owned())
    }
}

fn using(config_map: &str) -> Value {
    json!({"beSpec": {"configMapInfo": {"configMapName": config_map}}})
}

fn settings(bytes: usize) -> String {
    lines("k# = ${DORIS_HOME}/v\n", bytes)
}

/// Variables in `envVars`, and the same again in `podTemplate`, where they merge by name.
fn variables(count: usize) -> Value {
    let variable = |n| json!({"name": format!("V{n}"), "value": "x"});
    let env: Value = (0..count).map(variable).collect();
    let template = json!({"spec": {"containers": [{"name": "be", "env": env}]}});
    json!({"beSpec": {"envVars": env, "podTemplate": template}})
}

fn pools(count: usize) -> Value {
    let pool = |n| {
        let mut pool = component("be", 1);
        merge(&mut pool, &json!({"name": format!("p{n}")}));
        pool
    };
    json!({"bePools": Value::from_iter((0..count).map(pool))})
}

pub fn growth() -> bool {
    let render = Offline {
        controller: OPERATOR,
        arguments: &["render"],
        prints: "kind: StatefulSet",
    };
    let file = |clusters: usize, spec: Value, conf: &str| {
        let cluster = |n| manifest(&format!("db{n}"), spec.clone());
        let map = config_map("conf", "be.conf", conf);
        let items = Value::from_iter((0..clusters).map(cluster).chain([map]));
        json!({"kind": "List", "items": items}).to_string()
    };
    let conf = |bytes| file(40, using("conf"), &settings(bytes));
    let results = [
        render.grows_in_step("a conf file", 250_000, conf),
        render.grows_in_step("podTemplate", 10_000, |n| file(4, variables(n), "")),
        render.grows_in_step("BE pools", 60, |n| file(20, pools(n), "")),
        render.grows_in_step("clusters", 2_000, |n| file(n, json!({}), "")),
    ];
    !results.contains(&false)
}
