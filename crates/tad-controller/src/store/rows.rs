//! A series and a result row, and their bytes.

use std::fmt;
use std::sync::Arc;

use super::wire::{Reader, write_length, write_string};

/// The columns that name a series, with their types in the results table.
pub(super) const KEY_COLUMNS: [(&str, &str); 11] = [
    ("sourceIP", "String"),
    ("sourceTransportPort", "UInt16"),
    ("destinationIP", "String"),
    ("destinationTransportPort", "UInt16"),
    ("protocolIdentifier", "UInt16"),
    ("flowStartSeconds", "DateTime"),
    ("podNamespace", "String"),
    ("podLabels", "String"),
    ("podName", "String"),
    ("destinationServicePortName", "String"),
    ("direction", "String"),
];

const VALUE_COLUMNS: [(&str, &str); 7] = [
    ("flowEndSeconds", "DateTime"),
    ("throughputStandardDeviation", "Float64"),
    ("aggType", "String"),
    ("algoType", "String"),
    ("algoCalc", "Float64"),
    ("throughput", "Float64"),
    ("anomaly", "String"),
];

/// Which series a point belongs to. Fields that the job does not group by are empty or 0.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct SeriesKey {
    pub source_ip: String,
    pub source_transport_port: u16,
    pub destination_ip: String,
    pub destination_transport_port: u16,
    pub protocol_identifier: u16,
    pub flow_start_seconds: u32,
    pub pod_namespace: String,
    pub pod_labels: String,
    pub pod_name: String,
    pub destination_service_port_name: String,
    pub direction: String,
}

impl SeriesKey {
    fn read(from: &mut Reader) -> Option<Self> {
        Some(Self {
            source_ip: from.string()?,
            source_transport_port: from.u16()?,
            destination_ip: from.string()?,
            destination_transport_port: from.u16()?,
            protocol_identifier: from.u16()?,
            flow_start_seconds: from.u32()?,
            pod_namespace: from.string()?,
            pod_labels: from.string()?,
            pod_name: from.string()?,
            destination_service_port_name: from.string()?,
            direction: from.string()?,
        })
    }

    fn write(&self, out: &mut Vec<u8>) {
        write_string(out, &self.source_ip);
        out.extend(self.source_transport_port.to_le_bytes());
        write_string(out, &self.destination_ip);
        out.extend(self.destination_transport_port.to_le_bytes());
        out.extend(self.protocol_identifier.to_le_bytes());
        out.extend(self.flow_start_seconds.to_le_bytes());
        write_string(out, &self.pod_namespace);
        write_string(out, &self.pod_labels);
        write_string(out, &self.pod_name);
        write_string(out, &self.destination_service_port_name);
        write_string(out, &self.direction);
    }
}

impl fmt::Display for SeriesKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if !self.direction.is_empty() {
            // One of the name and the labels is empty.
            let (namespace, name, labels) = (&self.pod_namespace, &self.pod_name, &self.pod_labels);
            return write!(f, "{namespace}/{name}{labels} {}", self.direction);
        }
        if self.source_ip.is_empty() {
            return write!(
                f,
                "{}{}",
                self.destination_service_port_name, self.destination_ip
            );
        }
        let end = |ip: &str, port: u16| match ip.contains(':') {
            true => format!("[{ip}]:{port}"),
            false => format!("{ip}:{port}"),
        };
        let from = end(&self.source_ip, self.source_transport_port);
        let to = end(&self.destination_ip, self.destination_transport_port);
        match self.protocol_identifier {
            6 => write!(f, "{from} -> {to} TCP"),
            17 => write!(f, "{from} -> {to} UDP"),
            other => write!(f, "{from} -> {to} protocol {other}"),
        }
    }
}

/// One point for each `flowEndSeconds`, in order of time.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Series {
    pub key: SeriesKey,
    /// Unix seconds.
    pub times: Vec<i64>,
    pub values: Vec<f64>,
    /// For a run that follows another: each point's value as earlier runs saw it, if they did.
    pub(crate) earlier: Option<Vec<Option<f64>>>,
}

/// How the array of a series is to be read.
#[derive(Clone, Copy)]
pub(super) struct Layout {
    /// Joins two values of one time.
    pub(super) merge: fn(f64, f64) -> f64,
    /// Whether each value is followed by a byte that says if earlier runs saw it.
    pub(super) has_seen: bool,
}

impl Series {
    pub(super) fn read(from: &mut Reader, layout: Layout) -> Option<Self> {
        let key = SeriesKey::read(from)?;
        let (count, width) = (from.length()?, 12 + usize::from(layout.has_seen));
        // Taken whole first, so that a long series is not decoded again for each chunk of it.
        let mut points = Reader(from.bytes(count.checked_mul(width)?)?);
        let mut series = Self {
            key,
            times: Vec::with_capacity(count),
            values: Vec::with_capacity(count),
            earlier: layout.has_seen.then(Vec::new),
        };
        for _ in 0..count {
            let (time, value) = (i64::from(points.u32()?), points.f64()?);
            let is_repeat = series.times.last() == Some(&time);
            match series.values.last_mut().filter(|_| is_repeat) {
                Some(last) => *last = (layout.merge)(*last, value),
                None => {
                    series.times.push(time);
                    series.values.push(value);
                }
            }
            if let Some(earlier) = &mut series.earlier {
                earlier.resize(series.times.len(), None);
                if points.u8()? != 0 {
                    let last = earlier.last_mut()?;
                    *last = Some(last.map_or(value, |last| (layout.merge)(last, value)));
                }
            }
        }
        Some(series)
    }
}

/// A row of the results table, without its `id`.
#[derive(Clone, Debug, PartialEq)]
pub struct ResultRow {
    pub key: Arc<SeriesKey>,
    pub flow_end_seconds: u32,
    pub throughput_standard_deviation: f64,
    pub agg_type: Arc<str>,
    pub algo_type: Arc<str>,
    pub algo_calc: f64,
    pub throughput: f64,
    /// False for the one row of a job that found nothing.
    pub is_anomaly: bool,
}

impl ResultRow {
    /// The `anomaly` column.
    fn anomaly(&self) -> &'static str {
        if self.is_anomaly {
            "true"
        } else {
            "NO ANOMALY DETECTED"
        }
    }

    pub(super) fn columns() -> impl Iterator<Item = (&'static str, &'static str)> + Clone {
        KEY_COLUMNS.into_iter().chain(VALUE_COLUMNS)
    }

    pub(super) fn read(from: &mut Reader) -> Option<Self> {
        Some(Self {
            key: SeriesKey::read(from)?.into(),
            flow_end_seconds: from.u32()?,
            throughput_standard_deviation: from.f64()?,
            agg_type: from.string()?.into(),
            algo_type: from.string()?.into(),
            algo_calc: from.f64()?,
            throughput: from.f64()?,
            is_anomaly: from.string()? == "true",
        })
    }

    /// The start of an insert's body. The server checks these names and types against its table.
    pub(super) fn header() -> Vec<u8> {
        let (mut out, columns) = (Vec::new(), Self::columns().chain([("id", "String")]));
        write_length(&mut out, columns.clone().count());
        let (names, types): (Vec<_>, Vec<_>) = columns.unzip();
        for text in names.into_iter().chain(types) {
            write_string(&mut out, text);
        }
        out
    }

    pub(super) fn write(&self, id: &str, out: &mut Vec<u8>) {
        self.key.write(out);
        out.extend(self.flow_end_seconds.to_le_bytes());
        out.extend(self.throughput_standard_deviation.to_le_bytes());
        write_string(out, &self.agg_type);
        write_string(out, &self.algo_type);
        out.extend(self.algo_calc.to_le_bytes());
        out.extend(self.throughput.to_le_bytes());
        write_string(out, self.anomaly());
        write_string(out, id);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const SUMS: Layout = Layout {
        merge: |a, b| a + b,
        has_seen: true,
    };

    fn bytes(points: &[(u32, f64, u8)]) -> Vec<u8> {
        let mut out = Vec::new();
        let key = SeriesKey {
            pod_labels: "x".repeat(200),
            ..SeriesKey::default()
        };
        key.write(&mut out);
        write_length(&mut out, points.len());
        for (time, value, seen) in points {
            out.extend(
                time.to_le_bytes()
                    .iter()
                    .chain(&value.to_le_bytes())
                    .chain([seen]),
            );
        }
        out
    }

    #[test]
    fn values_of_one_time_make_one_point() {
        let bytes = bytes(&[(1, 1.0, 1), (1, 2.0, 0), (1, 4.0, 1), (2, 8.0, 0)]);
        let series = Series::read(&mut Reader(&bytes), SUMS).unwrap();
        assert_eq!((series.times, series.values), (vec![1, 2], vec![7.0, 8.0]));
        assert_eq!(series.earlier, Some(vec![Some(5.0), None]));
    }

    #[test]
    fn no_part_of_a_series_passes_for_one() {
        let bytes = bytes(&[(1, 1.0, 1), (2, 8.0, 0)]);
        for end in 0..bytes.len() {
            assert_eq!(Series::read(&mut Reader(&bytes[..end]), SUMS), None);
        }
    }

    #[test]
    fn fuzzed_replies_never_give_more_points_than_their_bytes_hold() {
        common::fuzz::bytes(
            &[bytes(&[(1, 1.0, 1), (1, 2.0, 0), (2, 8.0, 0)])],
            |input| {
                let _ = ResultRow::read(&mut Reader(input));
                if let Some(series) = Series::read(&mut Reader(input), SUMS) {
                    assert!(series.values.capacity() <= input.len() / 13);
                    assert_eq!(series.earlier.unwrap().len(), series.times.len());
                }
            },
        );
    }
}
