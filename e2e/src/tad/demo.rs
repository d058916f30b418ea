//! tad-controller's part of `cargo xtask demo`.

use std::any::Any;

use serde_json::{Value, json};

use super::traffic::{DAY, Shop};
use super::{CONTROLLER, ClickHouse, Tables, completed, id_of, job, manual_grants, now, rfc3339};
use crate::harness::{Cluster, wait_until};
use crate::tools;

pub fn demo(cluster: &Cluster) -> Vec<Box<dyn Any>> {
    let clickhouse = ClickHouse::granting(&manual_grants().concat());
    let (db, end) = (clickhouse.database_with(Tables::None), now());
    let launch = db.connect(cluster.controller(CONTROLLER));
    let controller = launch.arg("--create-flows-table").start();
    wait_until("the flows table", || db.sql("EXISTS $db.flows") == "1");
    db.sql("ALTER TABLE $db.flows REMOVE TTL");
    let shop =
        Shop::healthy(7, end - 3 * DAY..end, 8).with_every_trouble(end - DAY / 4..end - 1800);
    shop.load(&db);
    println!("\nStarted an empty ClickHouse, in which the controller has created the tables.");
    println!("Loaded three days of a made-up shop's flow records. It has daily");
    println!(
        "cycles, rollouts, CronJobs, a nightly backup and restarts of Antrea, and these incidents:"
    );
    for incident in &shop.incidents {
        let (series, time) = (incident.trouble.series(), rfc3339(incident.span.start));
        println!("  {series:<22} {time}  {:?}", incident.trouble);
    }
    let default = cluster.within("default");

    for name in ["auto", "external", "ewma"] {
        if name == "ewma" {
            default.create(job(name, json!({"jobType": "EWMA", "aggFlow": "svc"})));
            let count = &completed(&default, name)["status"]["summary"]["anomalies"];
            println!("\nOn the same Services, Theia's EWMA raises {count} alarms.");
            continue;
        } else if name == "external" {
            println!("\nRunning AUTO again, with aggFlow: external.");
            default.create(job(name, json!({"jobType": "AUTO", "aggFlow": name})));
        } else {
            println!("\nApplying examples/tad-controller/{name}.yaml.");
            default.apply_file(format!("examples/tad-controller/{name}.yaml"));
        }
        let job = completed(&default, name);
        let rows = db.rows(id_of(&job));
        let alarms = rows.iter().filter(|row| row["anomaly"] == "true");
        let (real, other): (Vec<_>, Vec<_>) = alarms.partition(|row| is_in_incident(row, &shop));
        println!(
            "  {} alarms at the incidents, and {} elsewhere. The worst:",
            real.len(),
            other.len()
        );
        let worst = job["status"]["summary"]["worst"].as_array();
        worst.into_iter().flatten().for_each(show);
    }
    println!(
        "\n$ kubectl get tad\n{}",
        tools::output(cluster.kubectl().args(["get", "tad"])).trim_end()
    );

    default.apply_file("examples/tad-controller/schedule.yaml");
    println!("\nApplied examples/tad-controller/schedule.yaml, which runs AUTO every minute.");
    println!("No more flows come here, so its condition FlowsArriving will turn false.");
    let variables = db
        .env()
        .map(|(name, value)| format!("{name}={value}"))
        .join(" ");
    println!("To reach this ClickHouse with `tad-controller retrieve`:\n  export {variables}");
    vec![Box::new(controller), Box::new(clickhouse)]
}

fn show(finding: &Value) {
    let [series, time, reason] = ["series", "time", "reason"].map(|f| finding[f].as_str().unwrap());
    let [seen, expected] = ["throughput", "algoCalc"].map(|f| finding[f].as_f64().unwrap() / 1e6);
    let peer = finding["contributors"][0]["workload"]
        .as_str()
        .unwrap_or("unknown");
    println!(
        "    {series:<22} {time}  {reason:<12} {seen:>6.1} Mbit/s, expected {expected:.1}; peer {peer}"
    );
}

fn is_in_incident(row: &Value, shop: &Shop) -> bool {
    let time = row["flowEndSeconds"].as_i64().unwrap();
    shop.incidents.iter().any(|incident| {
        let series = incident.trouble.series();
        (row["destinationServicePortName"] == series || row["destinationIP"] == series)
            && (incident.span.start..incident.span.end + 60).contains(&time)
    })
}
