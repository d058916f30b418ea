//! The queries of the chart's Grafana dashboard. No Grafana runs: the test fills in its one macro
//! and its one variable.

use e2e::harness::each;
use e2e::tad::Bed;
use serde_json::Value;

use super::render;

/// Runs every query while `series` has its one anomaly: `shop/thief` adds 792 Mbit/s to 8.
pub fn check(bed: &Bed, series: &str) {
    let values = format!(
        "grafanaDashboard.enabled=true,clickhouse.database={}",
        bed.db.name
    );
    let map = render("dashboard", &values);
    assert_eq!(map["metadata"]["labels"]["grafana_dashboard"], "1");
    let dashboard: Value = map["data"]["tad-controller.json"]
        .as_str()
        .unwrap()
        .parse()
        .unwrap();

    let run = |query: &Value| {
        let query = query.as_str().unwrap();
        let query = query.replace("${series:sqlstring}", &format!("'{series}'"));
        let mut parts = query.split("$__timeFilter(");
        let mut sql = parts.next().unwrap().to_owned();
        for (column, rest) in parts.map(|part| part.split_once(')').unwrap()) {
            sql += &format!("{column} >= now() - 7200 AND {column} <= now(){rest}");
        }
        let text = bed.db.sql(&sql);
        let cells = |line: &str| line.split('\t').map(str::to_owned).collect::<Vec<_>>();
        text.lines().map(cells).collect::<Vec<_>>()
    };
    assert_eq!(
        run(&dashboard["templating"]["list"][1]["query"]),
        [[series]]
    );

    let targets = each(&dashboard["panels"]).flat_map(|panel| each(&panel["targets"]));
    let answers: Vec<_> = targets.map(|target| run(&target["rawSql"])).collect();
    let [table, rates, marks, clients, records] = &answers[..] else {
        panic!("a query has no check");
    };
    assert_eq!(table.len(), 1);
    assert_eq!(table[0][1..5], [series, "800000000", "8000000", "AUTO"]);
    assert_eq!(marks, &[[&*table[0][0], "800000000", "8000000"]]);
    // The line passes through the anomaly, though each run has written that bucket again.
    let at_anomaly = rates.iter().filter(|row| row[0] == table[0][0]);
    assert_eq!(
        at_anomaly.map(|row| &row[2]).collect::<Vec<_>>(),
        ["800000000"]
    );
    assert_eq!(rates[100][2], "8000000");
    let thief = clients.iter().find(|row| row[0] == "shop/thief").unwrap();
    assert_eq!(thief[1..3], ["192.0.2.1", "5432"]);
    assert_eq!(records[10][1], "120");
}
