//! What one run of a schedule costs, with three days of history and with five weeks.

use std::time::Instant;

use serde_json::json;

use super::flows::START;
use super::runs::Runs;
use super::traffic::DAY;
use super::{Bed, ClickHouse, Tables};
use crate::harness::BenchOptions;
use crate::harness::bench::{at_most, figure, median};

const NOW: i64 = START + 36 * DAY;

pub(super) fn bench(options: &BenchOptions) {
    if options.wants("a schedule's run, by the length of its history") {
        let [short, long] = [3, 35].map(|days| measure(200, days, options.runs).0);
        at_most("five weeks over three days: CPU time", long / short, 1.5);
    }
    if options.wants("a schedule's run, on 5,000 series") {
        let (cpu, memory) = measure(5000, 9, options.runs);
        at_most("5,000 series: CPU seconds a minute", cpu, 6.0);
        at_most("5,000 series: our peak memory, MiB", memory, 512.0);
    }
}

/// The CPU seconds of a run in both processes, and our peak memory.
fn measure(series: u32, days: i64, runs: u32) -> (f64, f64) {
    let clickhouse = ClickHouse::start();
    let bed = Bed::with(clickhouse.database_with(Tables::Plain), "bench");
    let controller = bed.start();
    let mut schedule = Runs::new(&bed, json!({"jobType": "AUTO"}), NOW);
    // Twelve hours are flows, with two connections for each Service. A first run stores them.
    bed.db.sql(&flows(series, NOW - DAY / 2..NOW + 3600));
    schedule.at(NOW);
    // The time before them is in the series table only. A restart makes the next run read it.
    for half_days in 1..2 * days {
        bed.db.sql(&earlier(half_days * DAY / 2));
    }
    controller.restart();
    let name = |what| format!("{series} series, {days} days: {what}");
    let started = Instant::now();
    let first = schedule.at(NOW + 60);
    assert_eq!(first["status"]["summary"]["series"], series);
    figure(
        &name("the first run after a restart"),
        &[started.elapsed().as_secs_f64()],
        "s",
    );
    let count = |query: &str| bed.db.sql(query).parse::<f64>().unwrap();
    crate::harness::wait_within(
        20 * crate::harness::PATIENCE,
        "the merges of that history",
        || {
            (count("SELECT count() FROM system.merges") == 0.0)
                .then_some(())
                .ok_or_else(String::new)
        },
    );
    let bytes = count(
        "SELECT sum(bytes_on_disk) FROM system.parts WHERE active AND table = 'tadetector_series'",
    );
    let each = bytes / f64::from(series) / days as f64 / 1e3;
    figure(
        &name("the series table, for a series and a day"),
        &[each],
        "kB",
    );

    // Five runs make one sample, since a run costs more the further its slot has filled.
    let (mut now, cpu) = (NOW + 60, || {
        (controller.cpu_time() + clickhouse.cpu_time()).as_secs_f64()
    });
    let samples = Vec::from_iter((0..runs).map(|_| {
        let before = cpu();
        for _ in 0..5 {
            now += 60;
            assert_eq!(schedule.at(now)["status"]["summary"]["series"], series);
        }
        (cpu() - before) / 5.0
    }));
    figure(&name("CPU time of a run, with ClickHouse's"), &samples, "s");
    figure(&name("our peak memory"), &[controller.peak_rss()], "MiB");
    (median(&samples), controller.peak_rss())
}

fn flows(series: u32, span: std::ops::Range<i64>) -> String {
    let (connections, start, minutes) = (
        2 * i64::from(series),
        span.start,
        (span.end - span.start) / 60,
    );
    format!(
        "INSERT INTO $db.flows (timeInserted, flowStartSeconds, flowEndSeconds, destinationServicePortName,
            flowEndReason, octetDeltaCount, reverseOctetDeltaCount, octetTotalCount, reverseOctetTotalCount)
        WITH number % {connections} AS c, 1 + intDiv(number, {connections}) AS minute,
            {start} + intDiv(c * 50, {connections}) AS opened, opened + 60 * minute AS t,
            (1 + c % 40) * (1000000 + cityHash64(number) % 300000) AS bytes
        SELECT t + 8, opened, t, concat('backend/service', toString(c % {series}), ':http'), 2,
            bytes, 4 * bytes, bytes * minute, 4 * bytes * minute FROM numbers({})",
        connections * minutes
    )
}

/// Copies the twelve hours that the first run stored to `seconds` earlier, with other noise.
fn earlier(seconds: i64) -> String {
    format!(
        "INSERT INTO $db.tadetector_series SELECT * REPLACE (bucketStart - {seconds} AS bucketStart,
            insertedSlot - {seconds} AS insertedSlot, bytes + cityHash64(bytes, {seconds}) % (1 + intDiv(bytes, 20)) AS bytes)
        FROM (SELECT * FROM $db.tadetector_series WHERE aggType != 'taken' AND toUInt32(insertedSlot) >= {})",
        NOW - DAY / 2
    )
}
