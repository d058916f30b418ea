//! A real Prometheus on loopback, to check rules and dashboards against real metrics.

use std::fmt::Write;
use std::net::SocketAddr;
use std::process::Command;

use serde_json::{Value, json};

use super::{PATIENCE, Server, free_address, http_get, scratch, wait_within};
use crate::tools;

/// Scrapes and evaluates twice a second. Dropping it stops it.
pub struct Prometheus {
    address: SocketAddr,
    _server: Server,
}

impl Prometheus {
    /// Scrapes `/metrics` of each target, and adds that target's labels (a JSON object) to its
    /// series. `rules` is the `spec` of a PrometheusRule. Prometheus refuses to start on a bad
    /// rule, which fails the test.
    pub fn start(targets: &[(SocketAddr, Value)], rules: &Value) -> Self {
        let (folder, address) = (scratch("prometheus-data"), free_address());
        let targets: Vec<Value> = targets
            .iter()
            .map(|(address, labels)| json!({"targets": [address.to_string()], "labels": labels}))
            .collect();
        let config = json!({
            "global": {"scrape_interval": "500ms", "evaluation_interval": "500ms"},
            "rule_files": ["rules.json"],
            "scrape_configs": [{"job_name": "test", "static_configs": targets}],
        });
        std::fs::write(folder.join("config.json"), config.to_string()).unwrap();
        std::fs::write(folder.join("rules.json"), rules.to_string()).unwrap();
        let mut command = Command::new(tools::program("prometheus", "prometheus"));
        command.current_dir(folder).arg("--config.file=config.json");
        command.arg(format!("--web.listen-address={address}"));
        let server = Server::start("prometheus", command);
        server.wait_until_ready(|| matches!(http_get(address, "/-/ready"), Some((200, _))));
        Self {
            address,
            _server: server,
        }
    }

    /// The samples of an instant query, each `{"metric": {…}, "value": [time, "1"]}`.
    #[track_caller]
    pub fn query(&self, promql: &str) -> Vec<Value> {
        let mut path = "/api/v1/query?query=".to_owned();
        for byte in promql.bytes() {
            write!(path, "%{byte:02X}").unwrap();
        }
        self.list(&path, "result")
    }

    /// The pending and firing alerts, each with its `state`, `labels` and `annotations`.
    #[track_caller]
    pub fn alerts(&self) -> Vec<Value> {
        self.list("/api/v1/alerts", "alerts")
    }

    /// Waits until exactly `count` alerts called `name` are pending or firing, and returns them.
    #[track_caller]
    pub fn wait_for_alerts(&self, name: &str, count: usize) -> Vec<Value> {
        wait_within(PATIENCE, &format!("{count} alerts called {name}"), || {
            let mut alerts = self.alerts();
            let all = json!(alerts).to_string();
            alerts.retain(|alert| alert["labels"]["alertname"] == name);
            (alerts.len() == count).then_some(alerts).ok_or(all)
        })
    }

    #[track_caller]
    fn list(&self, path: &str, field: &str) -> Vec<Value> {
        let (code, body) = http_get(self.address, path).expect("an answer from Prometheus");
        assert_eq!(code, 200, "{body}");
        let reply: Value = serde_json::from_str(&body).unwrap();
        reply["data"][field].as_array().cloned().unwrap_or_default()
    }
}
