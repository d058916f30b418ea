//! Tokens that expire while the test runs, so that the kubelet has to renew them.

use std::time::Duration;

use e2e::harness::{each, name_of, wait_within};
use serde_json::{Value, json};

use crate::release::Release;
use crate::site::Site;

/// The shortest life that the API server grants.
const SECONDS: u64 = 600;

/// Mounts what Kubernetes would, but with a short life. It then leaves out its own.
pub fn values() -> Value {
    let namespace = json!({"path": "namespace", "fieldRef": {"fieldPath": "metadata.namespace"}});
    let path = "/var/run/secrets/kubernetes.io/serviceaccount";
    json!({
        "extraVolumeMounts": [{"name": "token", "mountPath": path}],
        "extraVolumes": [{"name": "token", "projected": {"sources": [
            {"serviceAccountToken": {"path": "token", "expirationSeconds": SECONDS}},
            {"configMap": {"name": "kube-root-ca.crt"}},
            {"downwardAPI": {"items": [namespace]}},
        ]}}],
    })
}

/// A token that outlives the first token of each pod that runs now, and those pods.
pub struct Witness {
    token: String,
    pods: Vec<Value>,
}

impl Witness {
    pub fn of(site: &Site, releases: &[Release]) -> Self {
        let pods = releases
            .iter()
            .flat_map(|it| it.ns.list("Pod", ""))
            .collect();
        let token = site.kubectl(&format!("create token default --duration={SECONDS}s"));
        let token = token.unwrap().trim().to_owned();
        Self { token, pods }
    }

    /// Waits until the API server refuses it. Each leader must be one of those pods.
    pub fn expire(&self, site: &Site, releases: &[Release]) {
        let review = json!({
            "apiVersion": "authentication.k8s.io/v1", "kind": "TokenReview",
            "spec": {"token": self.token},
        });
        wait_within(Duration::from_secs(2 * SECONDS), "the expiry", || {
            let status = site.cluster.create(review.clone())["status"].take();
            let has_expired = status["error"].to_string().contains("expired");
            has_expired.then_some(()).ok_or_else(|| status.to_string())
        });
        for leader in releases.iter().map(Release::leader) {
            assert!(self.pods.iter().any(|pod| name_of(pod) == name_of(&leader)));
            let lives: Vec<_> = each(&leader["spec"]["volumes"])
                .flat_map(|volume| each(&volume["projected"]["sources"]))
                .filter_map(|source| source["serviceAccountToken"]["expirationSeconds"].as_u64())
                .collect();
            assert_eq!(lives, [SECONDS]);
        }
    }
}
