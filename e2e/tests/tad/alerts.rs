//! The chart's PrometheusRule.

use std::process::Command;

use e2e::harness::{parse_yaml, scratch, wait_until};
use e2e::tad::flows::{connection, spiky, with};
use e2e::tad::{Bed, now, schedule};
use e2e::{chart, tools};
use serde_json::{Value, json};

fn rule() -> Value {
    let mut helm = Command::new(tools::program("kubernetes", "helm"));
    helm.arg("template").arg(chart("tad-controller"));
    helm.args([
        "--set=prometheusRule.enabled=true,prometheusRule.labels.release=prom",
        "--kube-version=1.34.0",
    ]);
    helm.arg("--show-only=templates/prometheusrule.yaml");
    parse_yaml(&tools::output(&mut helm)).remove(0)
}

#[test]
fn every_metric_in_the_rule_is_one_that_the_controller_serves() {
    let (rule, bed) = (rule(), Bed::new("alerts"));
    assert_eq!(rule["metadata"]["labels"]["release"], "prom");
    bed.db.insert(spiky(&with(
        &connection(1),
        json!({"flowStartSeconds": now() - 3600}),
    )));
    let controller = bed.start();
    let template = json!({"spec": {"jobType": "DBSCAN"}});
    bed.ns.create(schedule(
        "often",
        json!({"schedule": "* * * * * *", "template": template}),
    ));

    let text = rule["spec"].to_string();
    let words = text.split(|c: char| !c.is_alphanumeric() && c != '_');
    let names: Vec<_> = words
        .filter(|word| word.starts_with("tad_controller_"))
        .collect();
    assert_eq!(names.len(), 3);
    for name in names {
        wait_until(name, || {
            controller
                .metrics()
                .lines()
                .any(|line| line.starts_with(name))
        });
    }
}

#[test]
#[ignore = "needs Prometheus's promtool on the PATH"]
fn the_alerts_fire_for_new_anomalies_a_stalled_schedule_and_a_missing_leader() {
    let series = |name: &str, values: &str| {
        let labels = r#"{schedule_namespace="n",schedule="s"}"#;
        json!({"series": format!("tad_controller_schedule_{name}_timestamp_seconds{labels}"), "values": values})
    };
    let firing = |minute: u32, names: &[&str]| {
        let sample =
            |name| json!({"labels": format!(r#"{{alertname="Throughput{name}"}}"#), "value": 1});
        json!({
            "expr": r#"count by (alertname) (ALERTS{alertstate="firing"})"#,
            "eval_time": format!("{minute}m"),
            "exp_samples": names.iter().map(sample).collect::<Vec<_>>(),
        })
    };
    // Anomalies at minute 10, no success by minute 30, and no controller after minute 60.
    let test = json!({"rule_files": ["rules.json"], "tests": [{
        "interval": "1m",
        "input_series": [
            series("last_anomaly", "_x10 600x50"),
            series("success_deadline", "1800x60"),
            {"series": "tad_controller_leader", "values": "1x60"},
        ],
        "promql_expr_test": [
            firing(5, &[]),
            firing(12, &["AnomaliesFound"]),
            firing(35, &[]),
            firing(45, &["ScheduleNotSucceeding"]),
            firing(90, &["ControllerAbsent"]),
        ],
    }]});
    let folder = scratch("alerts");
    std::fs::write(folder.join("rules.json"), rule()["spec"].to_string()).unwrap();
    std::fs::write(folder.join("test.json"), test.to_string()).unwrap();
    let mut promtool = Command::new("promtool");
    tools::output(
        promtool
            .current_dir(folder)
            .args(["test", "rules", "test.json"]),
    );
}
