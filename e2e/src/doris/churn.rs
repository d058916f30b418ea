//! Endless work for doris-operator.

use serde_json::json;

use super::{
    KIND, config_map, edit, manifest, secret, volume, wait_for_condition, wait_until_ready,
};
use crate::chaos::Stage;
use crate::chaos::churn::Workload;
use crate::harness::{Api, Nodes};

/// Each round makes a cluster with a ConfigMap and a Secret of its own and one that is invalid,
/// edits the first, and deletes it all.
pub fn churn(stage: &Stage) -> Box<dyn Workload> {
    struct Churn(
        Api,
        #[expect(dead_code, reason = "it works until it is dropped")] Nodes,
    );

    impl Workload for Churn {
        fn round(&mut self, number: u64) {
            let (api, good, bad) = (&self.0, &format!("good-{number}"), &format!("bad-{number}"));
            let be = |conf: &str| json!({"configMapInfo": {"configMapName": conf}, "persistentVolumes": [volume("data", "", "1Gi")]});
            api.create(config_map(good, "be.conf", "be_port = 7000"));
            api.create(secret(good, json!({"password": "made-up"})));
            api.create(manifest(
                good,
                json!({"beSpec": be(good), "authSecret": good}),
            ));
            api.create(manifest(bad, json!({"beSpec": be(bad), "authSecret": bad})));
            wait_until_ready(api, good);
            wait_for_condition(api, bad, "Degraded", "SecretNotExist");
            edit(api, good, json!({"beSpec": {"liveTimeout": 9}}));
            let claim = &format!("data-{good}-be-0");
            for (kind, name) in [
                (KIND, good),
                (KIND, bad),
                ("ConfigMap", good),
                ("Secret", good),
                ("PersistentVolumeClaim", claim),
            ] {
                api.delete(kind, name);
            }
            api.wait_until_gone("StatefulSet", &format!("{good}-be"));
        }
    }

    Box::new(Churn(
        stage.ns.within(&stage.ns.name),
        Nodes::start(&stage.ns),
    ))
}
