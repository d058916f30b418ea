//! Made-up flow records.

use serde_json::{Value, json};

/// When the fixed flows start: 2024-05-01T00:00:00Z.
pub const START: i64 = 1_714_521_600;
/// Where [`spiky`] has its spike.
pub const SPIKE_AT: i64 = START + 60 * 21;
pub const SPIKE: u64 = 9_000_000_000;

/// `base` with the fields of `changes`.
pub fn with(base: &Value, changes: Value) -> Value {
    let mut merged = base.clone();
    merged
        .as_object_mut()
        .unwrap()
        .extend(changes.as_object().unwrap().clone());
    merged
}

/// A connection from pod `shop/web` to pod `data/db`, through the Service port `data/db:sql`.
pub fn connection(source_port: u16) -> Value {
    json!({
        "sourceIP": "192.0.2.1", "sourceTransportPort": source_port,
        "destinationIP": "192.0.2.2", "destinationTransportPort": 5432, "protocolIdentifier": 6,
        "sourcePodNamespace": "shop", "sourcePodName": "web", "sourcePodLabels": r#"{"app":"web"}"#,
        "destinationPodNamespace": "data", "destinationPodName": "db", "destinationPodLabels": r#"{"app":"db"}"#,
        "destinationServicePortName": "data/db:sql", "flowType": 1, "flowStartSeconds": START,
    })
}

/// One record of `flow` that ends at `time`, and is stored at once.
pub fn record(flow: &Value, time: i64, throughput: u64) -> Value {
    with(
        flow,
        json!({"flowEndSeconds": time, "timeInserted": time, "throughput": throughput}),
    )
}

/// A record of `flow` for each value, a minute apart, from a minute after it started.
pub fn series(flow: &Value, values: impl IntoIterator<Item = u64>) -> Vec<Value> {
    let start = flow["flowStartSeconds"].as_i64().unwrap();
    let records = (1..)
        .zip(values)
        .map(|(n, value)| record(flow, start + 60 * n, value));
    records.collect()
}

/// The records of a connection that opens at `start` and sends at each of `rates`, in bits a second,
/// for a minute. They have byte counts, which buckets need. A minute at 0 has no record.
pub fn metered(flow: &Value, start: i64, rates: impl IntoIterator<Item = u64>) -> Vec<Value> {
    let mut total = 0;
    let minutes = (1..).zip(rates).filter(|(_, rate)| *rate > 0);
    let records = minutes.map(|(minute, rate)| {
        let delta = rate * 60 / 8;
        total += delta;
        let bytes =
            json!({"flowStartSeconds": start, "octetDeltaCount": delta, "octetTotalCount": total});
        with(&record(flow, start + 60 * minute, rate), bytes)
    });
    records.collect()
}

/// Thirty quiet minutes with one spike, which is all that DBSCAN flags.
pub fn spiky(flow: &Value) -> Vec<Value> {
    series(
        flow,
        (0..30).map(|n| {
            if n == 20 {
                SPIKE
            } else {
                1_000_000 + 1_000 * (n % 7)
            }
        }),
    )
}

/// A statement that adds `connections` connections of 100 records each, a minute apart and in order
/// of time. Each is steady within a tenth, and one record in 500 is a spike.
pub fn many(connections: u64) -> String {
    format!(
        "INSERT INTO $db.flows_local (timeInserted, flowStartSeconds, flowEndSeconds, sourceIP,
            destinationIP, sourceTransportPort, destinationTransportPort, protocolIdentifier, throughput)
        WITH number % {connections} AS c, {START} + 60 * (1 + intDiv(number, {connections})) AS t
        SELECT t, {START}, t, concat('198.18.', toString(c % 200), '.', toString(c % 251)),
            concat('198.19.0.', toString(c % 97)), c % 50021, 443, 6,
            (1 + c % 40) * (10000000 + cityHash64(number) % 1000000) * if(sipHash64(number) % 500 = 0, 9, 1)
        FROM numbers({})",
        connections * 100
    )
}

/// A statement that adds `count` records of twelve hours, from connections to 200 Services. Every
/// twentieth Service has a surge in the last hour.
pub fn many_metered(count: u64) -> String {
    let connections = count / 720;
    format!(
        "INSERT INTO $db.flows_local (timeInserted, flowStartSeconds, flowEndSeconds, sourceIP,
            sourcePodNamespace, sourcePodName, destinationServicePortName, destinationTransportPort,
            clusterUUID, flowEndReason, throughput, octetDeltaCount, reverseOctetDeltaCount,
            octetTotalCount, reverseOctetTotalCount)
        WITH number % {connections} AS c, 1 + intDiv(number, {connections}) AS minute,
            {START} + intDiv(c * 60, {connections}) AS opened, opened + 60 * minute AS t,
            (1 + c % 40) * (1000000 + cityHash64(number) % 100000)
                * if(c % 20 = 0 AND minute BETWEEN 680 AND 690, 9, 1) AS bytes
        SELECT t + 8, opened, t, concat('198.18.', toString(c % 199), '.', toString(c % 251)), 'shop',
            concat('client', toString(c % 97), '-7d9c5b6f4-x2k8p'),
            concat('backend/service', toString(c % 200), ':http'), 8080,
            '0b5c6c1e-3a52-4d0f-9a57-1f0e6f0c8a11', 2, intDiv(bytes * 8, 60), bytes, 4 * bytes,
            bytes * minute, 4 * bytes * minute
        FROM numbers({count})"
    )
}

/// A statement that adds one connection with a record for each of the first `count` seconds of 1970.
pub fn one_series(count: u64) -> String {
    format!(
        "INSERT INTO $db.flows_local (flowEndSeconds, throughput) \
         SELECT number, cityHash64(number) % 1000000 FROM numbers({count})"
    )
}
