//! What a chart's NetworkPolicy stops. The other steps show that it lets the controller work.

use e2e::harness::name_of;
use serde_json::{Value, json};

use crate::machine::{API_PORT, HOST_IP, REGISTRY_PORT};
use crate::release::Release;
use crate::site::{Site, VISITOR};
use crate::steps::{wait, wait_on};
use crate::toolbox;

/// Turns the policy on, and opens the metrics to pods with the label `scrapes: <controller>`.
pub fn values(controller: &str) -> Value {
    let scrapers = json!({"matchLabels": {"scrapes": controller}});
    let from = json!([{"namespaceSelector": {}, "podSelector": scrapers}]);
    json!({"networkPolicy": {"enabled": true, "metricsFrom": from}})
}

pub fn admits_only_scrapers(release: &Release) {
    let (site, leader) = (release.site, release.leader());
    let ip = leader["status"]["podIP"].as_str().unwrap();
    let visitor = format!("--namespace=user {VISITOR}");
    assert!(!connects(site, &visitor, ip, 8080));

    let label = json!({"metadata": {"labels": {"scrapes": release.name}}});
    site.user.patch("Pod", VISITOR, label);
    let scrape = format!("curl --silent --fail --max-time 10 {ip}:8080/metrics");
    let metrics = wait("the metrics", || site.exec(VISITOR, &scrape));
    assert!(metrics.contains("_leader 1\n"), "{metrics}");
    assert!(!connects(site, &visitor, ip, 8081));
}

/// Looks from a debugging container in the controller's own pod.
pub fn lets_out_only_listed_ports(release: &Release) {
    let (site, leader) = (release.site, release.leader());
    let pod = name_of(&leader);
    let mut security = leader["spec"]["containers"][0]["securityContext"].clone();
    security["runAsUser"] = json!(65532);
    let image = toolbox::image(&site.registry, "latest");
    let debug = json!([{"name": "debug", "image": image, "securityContext": security}]);
    let patch = json!({"spec": {"ephemeralContainers": debug}});
    (release.ns).patch("Pod", &format!("{pod}/ephemeralcontainers"), patch);
    wait_on(&release.ns, "Pod", pod, |pod| {
        pod["status"]["ephemeralContainerStatuses"][0]["state"]["running"].is_object()
    });

    let inside = format!("--namespace={} {pod} --container=debug", release.name);
    assert!(connects(site, &inside, HOST_IP, API_PORT));
    assert!(!connects(site, &inside, HOST_IP, REGISTRY_PORT));
    let visitor = format!("--namespace=user {VISITOR}");
    assert!(connects(site, &visitor, HOST_IP, REGISTRY_PORT));
}

/// False only if the packets are dropped. `from` names a container as `kubectl exec` wants it.
fn connects(site: &Site, from: &str, ip: &str, port: u16) -> bool {
    let dial = format!("socat -u /dev/null TCP:{ip}:{port},connect-timeout=8");
    match site.kubectl(&format!("exec {from} -- {dial}")) {
        Ok(_) => true,
        Err(error) if error.contains("timed out") => false,
        Err(error) => panic!("cannot try {ip}:{port}: {error}"),
    }
}
