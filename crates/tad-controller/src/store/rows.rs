//! A series and a result row, and how to read them.

use std::fmt;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::wire::Reader;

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
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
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

/// A series' key and its cluster.
pub type SeriesId = (SeriesKey, String);

/// The `direction` of the row that stands for a node whose flows have stopped.
const NODE: &str = "node";

impl SeriesKey {
    pub(crate) fn of_node(name: &str) -> Self {
        Self {
            pod_name: name.to_owned(),
            direction: NODE.to_owned(),
            ..Self::default()
        }
    }

    /// The key of the /24 or /64 that holds this outside address.
    pub(super) fn prefix(&self) -> Option<Self> {
        let address = self.destination_ip.split('/').next()?.parse::<IpAddr>();
        let destination_ip = match address.ok()?.to_canonical() {
            IpAddr::V4(ip) => format!("{}/24", Ipv4Addr::from_bits(ip.to_bits() >> 8 << 8)),
            IpAddr::V6(ip) => format!("{}/64", Ipv6Addr::from_bits(ip.to_bits() >> 64 << 64)),
        };
        Some(Self {
            destination_ip,
            ..Self::default()
        })
    }

    pub(crate) fn is_prefix(&self) -> bool {
        self.destination_ip.contains('/') && self.prefix().as_ref() == Some(self)
    }

    /// The Service, as `namespace/name`, if this is one of its ports.
    pub(crate) fn service(&self) -> Option<&str> {
        let service = self.destination_service_port_name.split(':').next();
        service.filter(|name| name.contains('/'))
    }

    /// The namespace of the Service or of the pods. It is empty for other series.
    pub(crate) fn namespace(&self) -> &str {
        let of_service = self.service().and_then(|name| name.split('/').next());
        of_service.unwrap_or(&self.pod_namespace)
    }

    /// The value of one of the text columns by which flows are summed.
    pub(super) fn text(&self, column: &str) -> Option<&str> {
        Some(match column {
            "destinationIP" => &self.destination_ip,
            "podNamespace" => &self.pod_namespace,
            "podLabels" => &self.pod_labels,
            "podName" => &self.pod_name,
            "destinationServicePortName" => &self.destination_service_port_name,
            "direction" => &self.direction,
            _ => return None,
        })
    }

    pub(super) fn read(from: &mut Reader) -> Option<Self> {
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
}

impl fmt::Display for SeriesKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.direction == NODE {
            return write!(f, "node {}", self.pod_name);
        }
        if !self.direction.is_empty() {
            // A series has a name or labels, or neither if it is a whole namespace.
            let (namespace, name, labels) = (&self.pod_namespace, &self.pod_name, &self.pod_labels);
            let slash = if name.is_empty() && labels.is_empty() {
                ""
            } else {
                "/"
            };
            return write!(f, "{namespace}{slash}{name}{labels} {}", self.direction);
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

/// Points in order of time: one for each bucket, or for each `flowEndSeconds`.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Series {
    pub key: SeriesKey,
    /// The series' cluster. It is empty if the clusters are added together.
    pub cluster: String,
    /// Whether the job sees several clusters.
    pub names_cluster: bool,
    /// Unix seconds. A bucket's time is its end.
    pub times: Vec<i64>,
    /// Bits a second. A bucket whose traffic is not known is NaN.
    pub values: Vec<f64>,
    /// Without buckets, for a run that follows another: each point's value as earlier runs saw
    /// it, if they did.
    pub(crate) earlier: Option<Vec<Option<f64>>>,
    /// The series' oldest points were left out, as it had too many.
    pub(crate) is_cut: bool,
    pub(crate) buckets: Option<Buckets>,
}

impl Series {
    /// The key, and the start of the cluster's UUID if the job sees several.
    pub fn name(&self) -> String {
        match self.names_cluster {
            true => format!("{} @{:.8}", self.key, self.cluster),
            false => self.key.to_string(),
        }
    }

    pub fn id(&self) -> SeriesId {
        (self.key.clone(), self.cluster.clone())
    }
}

/// What is particular to a series of buckets.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Buckets {
    /// Seconds.
    pub width: i64,
    /// From this time to its first bucket, the series is known to have had no traffic.
    pub watched_since: i64,
    /// The index of the first bucket that no earlier run has judged.
    pub first_new: usize,
    /// The buckets before `first_new` as the last run saw them, if late flows have changed any.
    pub earlier: Option<Vec<f64>>,
    /// For each bucket, the bits a second of the direction that has fewer, and the connections a
    /// second that stayed half open and that were refused.
    pub others: Vec<[f64; 3]>,
    /// Whether the replies were that direction, in most buckets.
    pub has_fewer_replies: bool,
    /// Most of the series' records' byte counts could not be used.
    pub is_mostly_guessed: bool,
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
    pub(super) fn anomaly(&self) -> &'static str {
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
}
