//! Buckets give the same answers on ClickHouse 23 and on Spark.

use e2e::harness::Cluster;
use e2e::tad::flows::{START, with};
use e2e::tad::spark::{Submission, install_crd};
use e2e::tad::traffic::Shop;
use e2e::tad::{Bed, ClickHouse, Runs, completed, id_of, job};
use serde_json::{Value, json};

const HOUR: i64 = 3600;

/// Five hours, which end while every incident goes on.
fn load(bed: &Bed) {
    let end = START + 5 * HOUR;
    let shop = Shop::healthy(3, START..end, 6).with_every_trouble(end - 900..end - 840);
    shop.load(&bed.db);
}

#[test]
fn clickhouse_23_gives_the_same_summaries() {
    let old = ClickHouse::start_23();
    let [old, new] = [&old, ClickHouse::shared()].map(|clickhouse| {
        let bed = Bed::with(clickhouse.database(), "version");
        let _controller = bed.start();
        load(&bed);
        let specs = [
            json!({"aggFlow": "svc"}),
            json!({"aggFlow": "pod"}),
            json!({"aggFlow": "pod", "podLabel": "app=web"}),
            json!({"aggFlow": "workload", "jobType": "EWMA"}),
        ];
        let jobs = (0..).zip(specs).map(|(number, fields)| {
            bed.summary(
                &format!("job-{number}"),
                with(&json!({"jobType": "AUTO"}), fields),
            )
        });
        let mut summaries: Vec<Value> = jobs.collect();
        let mut runs = Runs::new(
            &bed,
            json!({"jobType": "AUTO", "aggFlow": "workload"}),
            START,
        );
        summaries
            .extend([4, 5].map(|hour| runs.at(START + hour * HOUR)["status"]["summary"].take()));
        summaries
    });
    assert!(new[5]["worst"][0]["contributors"].is_array(), "{}", new[5]);
    assert_eq!(new[5]["warnings"], Value::Null);
    for (old, new) in old.iter().zip(&new) {
        assert_eq!(old, new);
    }
}

#[test]
fn spark_gives_the_same_rows_and_summary_and_its_notes_are_deleted() {
    install_crd(Cluster::shared());
    let bed = Bed::new("spark-rates");
    load(&bed);
    bed.ns.create(json!({
        "apiVersion": "v1", "kind": "Secret", "metadata": {"name": "clickhouse-secret"},
        "stringData": {"username": bed.db.name, "password": bed.db.password()},
    }));
    let _controller = bed.start();
    let (id, spec) = (
        e2e::tad::new_id(),
        json!({"jobType": "AUTO", "aggFlow": "workload"}),
    );
    let name = format!("tad-{id}");
    bed.ns.create(job(
        &name,
        with(&spec, json!({"engine": "Spark", "executorInstances": 2})),
    ));
    Submission::start(&bed.ns, &name, r#"exec "$REAL" "$@""#).finish();
    let on_spark = completed(&bed.ns, &name);

    bed.ns.create(job("embedded", spec));
    let embedded = completed(&bed.ns, "embedded");
    assert!(embedded["status"]["summary"]["ongoing"][0]["contributors"].is_array());
    assert_eq!(on_spark["status"]["summary"], embedded["status"]["summary"]);
    assert_eq!(bed.db.rows(&id), bed.db.rows(id_of(&embedded)));
    e2e::harness::wait_until("the notes to go", || {
        bed.db.rows(&format!("{id}/notes")).is_empty()
    });
}
