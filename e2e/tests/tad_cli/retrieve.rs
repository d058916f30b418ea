//! `retrieve`, on what the real controller wrote.

use std::process::Command;

use e2e::tad::{Bed, JOB, flows, id_of};
use e2e::tools::output;
use serde_json::{Value, json};

use crate::{assert_fails, json_of, tad};

/// Runs a job to its end, and gives its name.
fn run(bed: &Bed, flags: &str) -> String {
    let job = json_of(&mut tad(
        &bed.ns,
        &format!("run --wait --timeout 3m {flags}"),
    ));
    assert_eq!(job["state"], "COMPLETED");
    job["name"].as_str().unwrap().to_owned()
}

fn retrieve(bed: &Bed, name: &str) -> Command {
    let mut command = tad(&bed.ns, &format!("retrieve {name}"));
    command.envs(bed.db.env());
    command
}

fn report(bed: &Bed, name: &str) -> String {
    let file = tempfile::NamedTempFile::new().unwrap();
    output(retrieve(bed, name).arg("--report").arg(file.path()));
    std::fs::read_to_string(file).unwrap()
}

#[test]
fn the_anomalies_come_as_a_table_json_csv_or_a_file() {
    let bed = Bed::new("retrieve");
    bed.db.insert(flows::spiky(&flows::connection(40_000)));
    let _controller = bed.start();
    let name = run(&bed, "--algo DBSCAN");

    let table = output(&mut retrieve(&bed, &name));
    let row = "192.0.2.1:40000 -> 192.0.2.2:5432 TCP   2024-05-01T00:21:00Z   9000000000   0";
    assert_eq!(table.lines().skip(1).collect::<Vec<_>>(), [row]);

    let rows = json_of(&mut retrieve(&bed, &name));
    let expected = json!({
        "id": id_of(&bed.ns.get(JOB, &name)), "algoType": "DBSCAN", "aggType": "None", "anomaly": true,
        "sourceIP": "192.0.2.1", "sourceTransportPort": 40_000, "destinationTransportPort": 5432,
        "flowStartSeconds": "2024-05-01T00:00:00Z", "flowEndSeconds": "2024-05-01T00:21:00Z", "throughput": flows::SPIKE,
    });
    assert_eq!(rows, json!([flows::with(&rows[0], expected)]));

    let folder = tempfile::tempdir().unwrap();
    let saved = |file: &str| {
        let path = folder.path().join(file);
        assert_eq!(output(retrieve(&bed, &name).arg("--file").arg(&path)), "");
        std::fs::read_to_string(path).unwrap()
    };
    assert_eq!(saved("out").parse::<Value>().unwrap(), rows);
    assert!(saved("out.csv").starts_with("series,flowEndSeconds,throughput,"));

    let quiet = run(&bed, "--algo DBSCAN --eps 1e12");
    assert_eq!(json_of(&mut retrieve(&bed, &quiet)), json!([]));
}

#[test]
fn the_report_plots_the_flows_and_keeps_the_marks_when_they_have_expired() {
    let bed = Bed::new("report");
    bed.db.insert(flows::spiky(&flows::connection(40_000)));
    let _controller = bed.start();
    let name = run(&bed, "--algo AUTO --agg-flow pod");

    let page = report(&bed, &name);
    assert!(
        page.contains("<h2>shop/{&quot;app&quot;: &quot;web&quot;} outbound</h2>"),
        "{page}"
    );
    for part in [
        "1 anomaly in 30 points",
        "<circle",
        "<td>far above the expected value",
    ] {
        assert_eq!(page.matches(part).count(), 2, "{part}");
    }

    bed.db.sql("TRUNCATE TABLE $db.flows_local");
    let page = report(&bed, &name);
    for part in ["no longer stored", "<circle"] {
        assert_eq!(page.matches(part).count(), 2, "{part}");
    }
}

#[test]
fn the_contributors_are_in_every_format_and_outlive_the_flows() {
    let bed = Bed::new("who");
    let minute = |pod: &str, address: &str, minute: i64, megabits: i64| {
        let (end, bytes) = (flows::START + 60 * minute, megabits * 7_500_000);
        let record = json!({
            "sourcePodName": pod, "sourceIP": address, "flowStartSeconds": end - 60, "flowEndSeconds": end,
            "timeInserted": end, "octetDeltaCount": bytes, "octetTotalCount": bytes,
        });
        flows::with(&flows::connection(1), record)
    };
    bed.db
        .insert((1..=180).map(|n| minute("web", "192.0.2.1", n, 8)));
    bed.db
        .insert((150..160).map(|n| minute("export", "192.0.2.7", n, 300)));
    bed.db
        .insert((150..160).map(|n| minute("crawler", "192.0.2.8", n, 100)));
    let _controller = bed.start();
    let name = run(
        &bed,
        "--algo AUTO --agg-flow svc --interval 1m --cluster-uuid *",
    );
    bed.db.sql("TRUNCATE TABLE $db.flows_local");

    let peers = [
        "shop/export (192.0.2.7) port 5432: 75%",
        "shop/crawler (192.0.2.8) port 5432: 25%",
    ];
    let rows = json_of(&mut retrieve(&bed, &name));
    assert_eq!(rows[0]["reason"], "Spike");
    assert_eq!(rows[0]["contributors"], peers.join("; "));
    let line = format!("  {} (300 Mbit/s, usually 0 bit/s)\n", peers[0]);
    for mut command in [
        retrieve(&bed, &name),
        tad(&bed.ns, &format!("status {name}")),
    ] {
        let text = output(&mut command);
        assert!(text.contains(&line) && text.contains(peers[1]), "{text}");
    }
    assert!(report(&bed, &name).contains("shop/export"));
}

#[test]
fn what_stands_between_a_user_and_the_results_is_named_and_spares_the_file() {
    let bed = Bed::new("no-results");
    let new = json_of(&mut tad(&bed.ns, "run --algo EWMA"));
    assert_fails(
        &mut retrieve(&bed, new["name"].as_str().unwrap()),
        "has no results, as it is NEW",
    );

    let _controller = bed.start();
    let name = run(&bed, "--algo EWMA");
    assert_fails(
        &mut tad(&bed.ns, &format!("retrieve {name}")),
        "set CLICKHOUSE_URL",
    );
    assert_fails(
        retrieve(&bed, &name).env("CLICKHOUSE_PASSWORD", "wrong"),
        "refuses the username or password",
    );

    bed.db.sql("TRUNCATE TABLE $db.tadetector_local");
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, "kept").unwrap();
    assert_fails(
        retrieve(&bed, &name).arg("--file").arg(file.path()),
        "has no rows of job",
    );
    assert_eq!(std::fs::read_to_string(file).unwrap(), "kept");
}
