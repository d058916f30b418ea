//! Which flows make which series.

use jiff::Timestamp;
use jiff::fmt::temporal::Pieces;

use super::{Invalid, seconds};
use crate::api::{Incremental, JobSpec};
use crate::detect::Algorithm;

const MOST_IGNORED_NAMESPACES: usize = 10_000;
const MOST_MUTED_GLOBS: usize = 100;
/// The longest filter, namespace or glob, in bytes.
const LONGEST_TEXT: usize = 4096;

const DAY: i64 = 24 * 3600;

/// A checked choice of flows.
#[derive(Clone, Debug, PartialEq)]
pub struct Selection {
    pub grouping: Grouping,
    /// The width of a bucket in seconds. Without it, a series has Theia's points.
    pub interval: Option<i64>,
    /// Whether outside addresses are judged by their prefix too.
    pub has_prefixes: bool,
    /// Only flows with one end in this namespace count. No spec can set or lift it.
    pub tenant: Option<String>,
    pub clusters: Clusters,
    pub start: Option<Timestamp>,
    pub end: Option<Timestamp>,
    pub ignored_namespaces: Vec<String>,
    pub incremental: Option<Incremental>,
    /// How many seconds the series table keeps a bucket.
    pub retention: i64,
}

/// What to do with the flows of several Antrea clusters in one table.
#[derive(Clone, Debug, PartialEq)]
pub enum Clusters {
    Apart,
    Together,
    Only(String),
}

impl Clusters {
    /// The choice, as `spec.clusterUUID` says it.
    pub fn as_str(&self) -> &str {
        match self {
            Self::Apart => "",
            Self::Together => "*",
            Self::Only(uuid) => uuid,
        }
    }
}

/// What one series is. An empty filter lets everything through.
#[derive(Clone, Debug, PartialEq)]
pub enum Grouping {
    Connection,
    External {
        ip: String,
    },
    Service {
        port_name: String,
    },
    /// The traffic to some pods, and that from them.
    Pods {
        by: PodsBy,
        name: String,
        label: String,
        namespace: String,
    },
}

/// What the pods of one series have in common, besides their namespace.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum PodsBy {
    Name,
    Labels,
    Workload,
    Namespace,
}

impl Grouping {
    /// Each of the grouping's filters, after its flag on a Spark job's command line.
    pub fn filters(&self) -> Vec<(&'static str, &str)> {
        match self {
            Self::Connection => vec![],
            Self::External { ip } => vec![("--external-ip", ip)],
            Self::Service { port_name } => vec![("--svc-port-name", port_name)],
            Self::Pods {
                name,
                label,
                namespace,
                ..
            } => vec![
                ("--pod-label", label),
                ("--pod-name", name),
                ("--pod-namespace", namespace),
            ],
        }
    }

    /// The `aggType` column.
    pub fn agg_type(&self) -> &'static str {
        match self {
            Self::Connection => "None",
            Self::External { .. } => "external",
            Self::Service { .. } => "svc",
            Self::Pods { by, .. } => match by {
                PodsBy::Name | PodsBy::Labels => "pod",
                PodsBy::Workload => "workload",
                PodsBy::Namespace => "namespace",
            },
        }
    }
}

impl Selection {
    pub(super) fn new(spec: &JobSpec, algorithm: Algorithm) -> Result<Self, Invalid> {
        check_sizes(spec)?;
        let start = time("startInterval", spec.start_interval.as_deref())?;
        let end = time("endInterval", spec.end_interval.as_deref())?;
        if start.zip(end).is_some_and(|(start, end)| end <= start) {
            return Err(Invalid::new("endInterval", "must be after startInterval"));
        }
        let incremental = spec.incremental.as_ref();
        if let Some(cause) = incremental.and_then(|given| given.unreadable.as_ref()) {
            let problem = format!("cannot be read: {cause}");
            return Err(Invalid::new("incremental", problem));
        }
        let kept = incremental.and_then(|given| given.memory.as_ref()?.retention.as_deref());
        let grouping = grouping(spec)?;
        Ok(Self {
            interval: interval(spec, &grouping, algorithm)?,
            has_prefixes: algorithm == Algorithm::Auto
                && matches!(&grouping, Grouping::External { ip } if ip.is_empty()),
            tenant: None,
            grouping,
            clusters: match spec.cluster_uuid.trim() {
                "" => Clusters::Apart,
                "*" => Clusters::Together,
                uuid => Clusters::Only(uuid.to_owned()),
            },
            start,
            // No DateTime of ClickHouse is later than this.
            end: end.filter(|end| end.as_second() <= u32::MAX.into()),
            ignored_namespaces: spec.ns_ignore_list.clone(),
            incremental: spec.incremental.clone(),
            retention: retention("incremental.memory.retention", kept)?,
        })
    }
}

/// How long buckets are kept, in seconds.
pub fn retention(field: &str, text: Option<&str>) -> Result<i64, Invalid> {
    seconds(field, text.unwrap_or("5w"), 3600..=366 * DAY, "1h to 366d")
}

fn interval(
    spec: &JobSpec,
    grouping: &Grouping,
    algorithm: Algorithm,
) -> Result<Option<i64>, Invalid> {
    let is_sum = *grouping != Grouping::Connection;
    match spec.interval.as_deref().filter(|text| !text.is_empty()) {
        None => Ok((is_sum && algorithm == Algorithm::Auto).then_some(60)),
        Some(text) if is_sum => seconds("interval", text, 1..=DAY, "1s to 1d").map(Some),
        Some(_) => Err(Invalid::new(
            "interval",
            "needs an aggFlow that sums flows, such as svc",
        )),
    }
}

/// An RFC 3339 time, if one is given.
pub fn time(field: &str, text: Option<&str>) -> Result<Option<Timestamp>, Invalid> {
    /// How a Go client may write a time that is not set.
    const GO_ZERO: &str = "0001-01-01T00:00:00Z";
    let Some(text) = text.filter(|text| !["", GO_ZERO].contains(text)) else {
        return Ok(None);
    };
    // A `Timestamp` ends a day before the year 9999 does, and people write that day for "no end".
    let last_day = || {
        let pieces = Pieces::parse(text).ok()?;
        (pieces.date().year() == 9999 && pieces.offset().is_some()).then_some(Timestamp::MAX)
    };
    let problem = format!("must be an RFC 3339 time such as 2024-05-01T12:00:00Z, not {text:?}");
    let time = text.parse().ok().or_else(last_day);
    time.map(Some).ok_or_else(|| Invalid::new(field, problem))
}

fn grouping(spec: &JobSpec) -> Result<Grouping, Invalid> {
    let pods = |by, name: &str| Grouping::Pods {
        by,
        name: name.to_owned(),
        label: spec.pod_label.clone(),
        namespace: spec.pod_name_space.clone(),
    };
    Ok(match spec.series_kind() {
        "connection" => Grouping::Connection,
        "external" => Grouping::External {
            ip: spec.external_ip.clone(),
        },
        "svc" => Grouping::Service {
            port_name: spec.service_port_name.clone(),
        },
        "pod" if !spec.pod_name.is_empty() => pods(PodsBy::Name, &spec.pod_name),
        "pod" if spec.pod_label.is_empty() && !spec.pod_name_space.is_empty() => {
            return Err(Invalid::new("podNameSpace", "needs podLabel or podName"));
        }
        "pod" => pods(PodsBy::Labels, ""),
        "workload" => pods(PodsBy::Workload, ""),
        "namespace" => pods(PodsBy::Namespace, ""),
        other => {
            let problem = format!(
                "must be svc, workload, namespace, pod, external or connection, not {other:?}"
            );
            return Err(Invalid::new("aggFlow", problem));
        }
    })
}

/// A sentence for each filter that belongs to another `aggFlow`. Theia accepts such a spec, so it
/// is no error, but its author should know.
pub fn ignored_filters(spec: &JobSpec) -> Vec<String> {
    const PODS: &[&str] = &["pod", "workload", "namespace"];
    let filters: [(_, _, &[&str]); 5] = [
        ("podLabel", &spec.pod_label, PODS),
        ("podName", &spec.pod_name, &["pod"]),
        ("podNameSpace", &spec.pod_name_space, PODS),
        ("externalIp", &spec.external_ip, &["external"]),
        ("servicePortName", &spec.service_port_name, &["svc"]),
    ];
    filters
        .into_iter()
        .filter(|(_, value, users)| !value.is_empty() && !users.contains(&spec.series_kind()))
        .map(|(field, _, users)| {
            let users = users.join(" or ");
            format!("spec.{field} has no effect unless aggFlow is {users}")
        })
        .collect()
}

fn check_sizes(spec: &JobSpec) -> Result<(), Invalid> {
    let muted = spec.incremental.as_ref().map_or(&[][..], |run| &run.mute);
    let deleted = spec
        .incremental
        .as_ref()
        .map_or(&[][..], |run| &run.deleted_services);
    let one = std::slice::from_ref;
    for (field, texts, most) in [
        (
            "nsIgnoreList",
            &spec.ns_ignore_list[..],
            MOST_IGNORED_NAMESPACES,
        ),
        ("incremental.mute", muted, MOST_MUTED_GLOBS),
        (
            "incremental.deletedServices",
            deleted,
            MOST_IGNORED_NAMESPACES,
        ),
        ("podLabel", one(&spec.pod_label), 1),
        ("podName", one(&spec.pod_name), 1),
        ("podNameSpace", one(&spec.pod_name_space), 1),
        ("externalIp", one(&spec.external_ip), 1),
        ("servicePortName", one(&spec.service_port_name), 1),
        ("clusterUUID", one(&spec.cluster_uuid), 1),
    ] {
        if texts.len() > most {
            let problem = format!("may have at most {most} entries, not {}", texts.len());
            return Err(Invalid::new(field, problem));
        }
        if texts.iter().any(|text| text.len() > LONGEST_TEXT) {
            let problem = format!("may hold no text of more than {LONGEST_TEXT} bytes");
            return Err(Invalid::new(field, problem));
        }
    }
    Ok(())
}
