//! Turns a job's spec into what to do, or into an error that names the field.

use jiff::Timestamp;

use crate::api::{Incremental, JobParameters, JobSpec};
use crate::detect::{Algorithm, Detector, Parameters};

/// A spec that cannot work, such as `aggFlow must be …`. It starts with the field's name.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[error("{field} {problem}")]
pub struct Invalid {
    pub field: String,
    pub problem: String,
}

impl Invalid {
    pub fn new(field: impl Into<String>, problem: impl Into<String>) -> Self {
        Self {
            field: field.into(),
            problem: problem.into(),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Engine {
    Embedded,
    Spark,
}

impl Engine {
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Embedded => "Embedded",
            Self::Spark => "Spark",
        }
    }

    pub fn parse(name: &str) -> Option<Self> {
        clap::ValueEnum::from_str(name, true).ok()
    }
}

/// A checked spec.
#[derive(Clone, Debug)]
pub struct Plan {
    pub detector: Detector,
    pub selection: Selection,
    pub engine: Option<Engine>,
}

/// Which flows make which series.
#[derive(Clone, Debug, PartialEq)]
pub struct Selection {
    pub grouping: Grouping,
    pub start: Option<Timestamp>,
    pub end: Option<Timestamp>,
    pub ignored_namespaces: Vec<String>,
    pub incremental: Option<Incremental>,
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
    /// By name if there is one, and else by labels.
    Pod {
        name: String,
        label: String,
        namespace: String,
    },
}

impl Grouping {
    /// The `aggType` column.
    pub fn agg_type(&self) -> &'static str {
        match self {
            Self::Connection => "None",
            Self::External { .. } => "external",
            Self::Service { .. } => "svc",
            Self::Pod { .. } => "pod",
        }
    }
}

impl Plan {
    pub fn new(spec: &JobSpec) -> Result<Self, Invalid> {
        let plan = Self {
            detector: detector(spec)?,
            selection: selection(spec)?,
            engine: engine(spec)?,
        };
        check_spark_sizes(spec)?;
        Ok(plan)
    }
}

impl From<JobParameters> for Parameters {
    fn from(given: JobParameters) -> Self {
        Self {
            alpha: given.alpha,
            threshold: given.threshold,
            eps: given.eps,
            min_samples: given.min_samples,
            sensitivity: given.sensitivity,
        }
    }
}

fn detector(spec: &JobSpec) -> Result<Detector, Invalid> {
    let algorithm = (spec.job_type.parse::<Algorithm>())
        .map_err(|error| Invalid::new("jobType", error.to_string()))?;
    let parameters = spec.parameters.clone().unwrap_or_default().into();
    Detector::new(algorithm, &parameters)
        .map_err(|error| Invalid::new(format!("parameters.{}", error.name), error.problem))
}

fn engine(spec: &JobSpec) -> Result<Option<Engine>, Invalid> {
    let Some(name) = spec.engine.as_deref().filter(|name| !name.is_empty()) else {
        return Ok(None);
    };
    let problem = || Invalid::new("engine", format!("must be Embedded or Spark, not {name:?}"));
    Engine::parse(name).map(Some).ok_or_else(problem)
}

fn selection(spec: &JobSpec) -> Result<Selection, Invalid> {
    let start = time("startInterval", spec.start_interval.as_deref())?;
    let end = time("endInterval", spec.end_interval.as_deref())?;
    if start.zip(end).is_some_and(|(start, end)| end <= start) {
        return Err(Invalid::new("endInterval", "must be after startInterval"));
    }
    Ok(Selection {
        grouping: grouping(spec)?,
        start,
        end,
        ignored_namespaces: spec.ns_ignore_list.clone(),
        incremental: spec.incremental.clone(),
    })
}

fn time(field: &str, text: Option<&str>) -> Result<Option<Timestamp>, Invalid> {
    /// How a Go client may write a time that is not set.
    const GO_ZERO: &str = "0001-01-01T00:00:00Z";
    let Some(text) = text.filter(|text| !["", GO_ZERO].contains(text)) else {
        return Ok(None);
    };
    let problem = format!("must be an RFC 3339 time such as 2024-05-01T12:00:00Z, not {text:?}");
    (text.parse().map(Some)).map_err(|_| Invalid::new(field, problem))
}

fn grouping(spec: &JobSpec) -> Result<Grouping, Invalid> {
    Ok(match spec.agg_flow.as_str() {
        "" => Grouping::Connection,
        "external" => Grouping::External {
            ip: spec.external_ip.clone(),
        },
        "svc" => Grouping::Service {
            port_name: spec.service_port_name.clone(),
        },
        "pod" => {
            let names_a_pod = !spec.pod_name.is_empty() || !spec.pod_label.is_empty();
            if !names_a_pod && !spec.pod_name_space.is_empty() {
                return Err(Invalid::new("podNameSpace", "needs podLabel or podName"));
            }
            Grouping::Pod {
                name: spec.pod_name.clone(),
                label: spec.pod_label.clone(),
                namespace: spec.pod_name_space.clone(),
            }
        }
        other => {
            let problem = format!("must be pod, external, svc or empty, not {other:?}");
            return Err(Invalid::new("aggFlow", problem));
        }
    })
}

/// A sentence for each filter that belongs to another `aggFlow`. Theia accepts such a spec, so it
/// is no error, but its author should know.
pub fn ignored_filters(spec: &JobSpec) -> Vec<String> {
    let filters = [
        ("podLabel", &spec.pod_label, "pod"),
        ("podName", &spec.pod_name, "pod"),
        ("podNameSpace", &spec.pod_name_space, "pod"),
        ("externalIp", &spec.external_ip, "external"),
        ("servicePortName", &spec.service_port_name, "svc"),
    ];
    filters
        .into_iter()
        .filter(|(_, value, agg_flow)| !value.is_empty() && spec.agg_flow != *agg_flow)
        .map(|(field, _, agg_flow)| {
            format!("spec.{field} has no effect unless aggFlow is {agg_flow}")
        })
        .collect()
}

fn check_spark_sizes(spec: &JobSpec) -> Result<(), Invalid> {
    let executors = spec.executor_instances.unwrap_or(0);
    if !(0..=i32::MAX.into()).contains(&executors) {
        let problem = format!("must be from 0 to {}, not {executors}", i32::MAX);
        return Err(Invalid::new("executorInstances", problem));
    }
    for (field, text) in [
        ("driverCoreRequest", &spec.driver_core_request),
        ("driverMemory", &spec.driver_memory),
        ("executorCoreRequest", &spec.executor_core_request),
        ("executorMemory", &spec.executor_memory),
    ] {
        if !text.is_empty() && !is_quantity(text) {
            let problem = format!("must be a quantity such as 200m or 512M, not {text:?}");
            return Err(Invalid::new(field, problem));
        }
    }
    Ok(())
}

/// Whether `text` is a Kubernetes quantity that is not negative.
fn is_quantity(text: &str) -> bool {
    // Theia also takes `K`.
    let kilos = text.strip_suffix('K').map(|number| format!("{number}k"));
    common::quantity::nanos(kilos.as_deref().unwrap_or(text)).is_some()
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;

    fn spec(mut fields: Value) -> JobSpec {
        if fields["jobType"].is_null() {
            fields["jobType"] = json!("EWMA");
        }
        serde_json::from_value(fields).unwrap()
    }

    #[test]
    fn a_bad_spec_names_its_field() {
        let noon = "2024-05-01T12:00:00Z";
        for (field, fields) in [
            ("jobType", json!({"jobType": "LSTM"})),
            ("engine", json!({"engine": "Flink"})),
            ("aggFlow", json!({"aggFlow": "node"})),
            (
                "podNameSpace",
                json!({"aggFlow": "pod", "podNameSpace": "a"}),
            ),
            (
                "startInterval",
                json!({"startInterval": "2024-05-01 12:00:00"}),
            ),
            (
                "endInterval",
                json!({"startInterval": noon, "endInterval": noon}),
            ),
            ("executorInstances", json!({"executorInstances": -1})),
            ("driverMemory", json!({"driverMemory": "512MB"})),
            ("executorMemory", json!({"executorMemory": "NaN"})),
            ("driverCoreRequest", json!({"driverCoreRequest": "-1"})),
            ("parameters.alpha", json!({"parameters": {"alpha": 2}})),
            ("parameters.eps", json!({"parameters": {"eps": 2}})),
        ] {
            assert_eq!(Plan::new(&spec(fields)).unwrap_err().field, field);
        }
    }

    #[test]
    fn what_theia_accepts_is_accepted() {
        let fields = json!({
            "startInterval": "2024-05-01T14:00:00+02:00", "endInterval": "0001-01-01T00:00:00Z",
            "driverCoreRequest": "0.5", "driverMemory": "1Gi", "executorMemory": "1e9",
            "executorInstances": 0, "podName": "web",
        });
        let selection = Plan::new(&spec(fields.clone())).unwrap().selection;
        assert_eq!(selection.start, "2024-05-01T12:00:00Z".parse().ok());
        assert_eq!(selection.end, None);
        assert_eq!(
            ignored_filters(&spec(fields)),
            ["spec.podName has no effect unless aggFlow is pod"]
        );
    }
}
