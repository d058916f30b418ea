//! Turns connections into flow records the way that Antrea does, with its known faults.
//!
//! It follows a reading of Antrea's source, and has not been compared with a running Antrea.

use std::fmt::Write;
use std::ops::Range;

use fastrand::Rng;

const HEADER: &str = "timeInserted\tflowStartSeconds\tflowEndSeconds\tflowEndReason\t\
    sourceTransportPort\toctetDeltaCount\treverseOctetDeltaCount\toctetTotalCount\t\
    reverseOctetTotalCount\tthroughput\treverseThroughput\tsourcePodNamespace\tsourcePodName\t\
    sourcePodLabels\tsourceIP\tdestinationPodNamespace\tdestinationPodName\tdestinationPodLabels\t\
    destinationIP\tdestinationTransportPort\tdestinationServicePortName\tflowType\n";

/// A node reads its connection table this often, in seconds.
const POLL: i64 = 5;
/// Records are inserted in a batch this often.
const BATCH: i64 = 8;
/// How long a node's agent is away when it restarts.
const RESTART: i64 = 40;

/// One end of a connection. An address outside the cluster has nothing but its `ip`.
#[derive(Clone, Default)]
pub struct End {
    pub namespace: String,
    pub pod: String,
    pub labels: String,
    pub ip: String,
    pub node: usize,
}

pub struct Connection<'a> {
    pub from: &'a End,
    pub to: &'a End,
    pub port: u16,
    /// The Service port, or nothing for an address outside.
    pub service: &'a str,
    /// Unix seconds. It is empty for a connection of under a second.
    pub open: Range<i64>,
}

/// What goes wrong between the connections and ClickHouse. Times are Unix seconds.
#[derive(Clone, Default)]
pub struct Faults {
    /// A node, and when Antrea restarts on it.
    pub restarts: Vec<(usize, i64)>,
    /// A Service port, and when the counter of one of its connections goes back.
    pub wraps: Vec<(String, i64)>,
    /// When an insert is stored twice.
    pub doubled_inserts: Vec<i64>,
    /// When the flow aggregator is down. What it would have written is lost.
    pub outages: Vec<Range<i64>>,
}

pub struct Antrea {
    random: Rng,
    /// From 2.7, a connection's first record goes out at once, and a wrapped delta is 0.
    is_new: bool,
    faults: Faults,
    /// The records that are inserted in this time are kept.
    kept: Range<i64>,
    text: String,
}

/// One reading of a connection's counters.
struct Record {
    emitted: i64,
    end: i64,
    is_last: bool,
    delta: [u64; 2],
    total: [u64; 2],
    throughput: [u64; 2],
}

impl Antrea {
    pub fn new(mut random: Rng, faults: Faults, kept: Range<i64>) -> Self {
        Self {
            is_new: random.bool(),
            random,
            faults,
            kept,
            text: HEADER.to_owned(),
        }
    }

    /// All records, in ClickHouse's format `TSVWithNames`.
    pub fn finish(self) -> String {
        self.text
    }

    /// Writes a connection's records. `bytes` says how many it sent and got back in a span.
    pub fn watch(
        &mut self,
        connection: &Connection,
        mut bytes: impl FnMut(Range<i64>) -> [f64; 2],
    ) {
        let Range { start, end: closed } = connection.open;
        let node = connection.from.node;
        let poll_after = |time: i64| time + (node as i64 - time).rem_euclid(POLL);
        let source_port = self.random.u16(32_768..);
        let mut timer = poll_after(start) + if self.is_new { 0 } else { 60 };
        let (mut read, mut total) = (start, [0; 2]);
        while timer < self.kept.end {
            let end = poll_after(timer.min(closed));
            let is_last = end >= closed;
            let restart = (self.faults.restarts.iter())
                .find(|&&(on, at)| on == node && (read..end).contains(&at))
                .map(|&(_, at)| at);
            let is_away = restart.is_some_and(|at| end < at + RESTART);
            if !is_away && (end > read || is_last) {
                let delta = bytes(read..end.min(closed)).map(|count| count as u64);
                total = [0, 1].map(|way| total[way] + delta[way]);
                // The rate between the last two readings, which is not that of the whole record.
                let sample = 0.7 + 0.6 * self.random.f64();
                let rate = |count: u64| (count * 8).checked_div((end - read) as u64).unwrap_or(0);
                let mut record = Record {
                    emitted: timer.max(end),
                    end,
                    is_last,
                    delta: if restart.is_some() { total } else { delta },
                    total,
                    throughput: delta.map(|count| (rate(count) as f64 * sample) as u64),
                };
                if read > start && self.takes_wrap(connection.service, read..end) {
                    let back = [0, 1].map(|way| delta[way].wrapping_sub(total[way] - delta[way]));
                    record.delta = if self.is_new { [0; 2] } else { back };
                    record.throughput = [u64::MAX / POLL as u64; 2];
                    (record.total, total) = (delta, delta);
                }
                if delta != [0; 2] {
                    self.write(connection, source_port, &record);
                }
                if is_last && self.random.u8(..4) == 0 {
                    // A connection that has ended may be written once more, with nothing new.
                    record.emitted += 60;
                    (record.delta, record.throughput) = ([0; 2], [0; 2]);
                    self.write(connection, source_port, &record);
                }
                read = end;
            }
            if is_last {
                return;
            }
            timer += [55, 60, 60, 60, 60, 65][self.random.usize(..6)];
        }
    }

    fn takes_wrap(&mut self, service: &str, span: Range<i64>) -> bool {
        let mut wraps = self.faults.wraps.iter();
        let found = wraps.position(|(of, at)| of == service && span.contains(at));
        found.map(|at| self.faults.wraps.swap_remove(at)).is_some()
    }

    fn write(&mut self, connection: &Connection, source_port: u16, record: &Record) {
        let batch = record.emitted / BATCH + 1;
        let mut outages = self.faults.outages.iter();
        if !self.kept.contains(&(batch * BATCH))
            || outages.any(|down| record.emitted >= down.start && record.end < down.end)
        {
            return;
        }
        let is_doubled = (self.faults.doubled_inserts.iter()).any(|at| at / BATCH == batch);
        let Connection {
            from,
            to,
            port,
            service,
            open,
        } = connection;
        let (start, end, reason) = (open.start, record.end, 2 + u8::from(record.is_last));
        let ([sent, got], [all_sent, all_got]) = (record.delta, record.total);
        let [rate, reverse_rate] = record.throughput;
        let kind = if service.is_empty() { 3 } else { 2 };
        for inserted in (batch..=batch + i64::from(is_doubled)).map(|batch| batch * BATCH) {
            let text = &mut self.text;
            write!(
                text,
                "{inserted}\t{start}\t{end}\t{reason}\t{source_port}\t{sent}\t{got}\t{all_sent}\t\
                 {all_got}\t{rate}\t{reverse_rate}\t"
            )
            .unwrap();
            for end in [from, to] {
                for field in [&end.namespace, &end.pod, &end.labels, &end.ip] {
                    text.push_str(field);
                    text.push('\t');
                }
            }
            writeln!(text, "{port}\t{service}\t{kind}").unwrap();
        }
    }
}
