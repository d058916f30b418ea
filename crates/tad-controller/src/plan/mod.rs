//! Turns a job's spec into what to do, or into an error that names the field.

mod selection;
mod spark;

use std::ops::RangeInclusive;
use std::time::Duration;

use common::timetable::duration;

pub use self::selection::{
    Clusters, Grouping, PodsBy, Selection, ignored_filters, retention, time,
};
pub use self::spark::check_spark_memory;
use crate::api::{JobParameters, JobSpec};
use crate::detect::{Algorithm, Detector, Minimums, Parameters};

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

impl Plan {
    pub fn new(spec: &JobSpec) -> Result<Self, Invalid> {
        let detector = detector(spec)?;
        let plan = Self {
            detector,
            selection: Selection::new(spec, detector.algorithm())?,
            engine: engine(spec)?,
        };
        spark::check_sizes(spec)?;
        if plan.engine == Some(Engine::Spark) {
            check_spark_memory(spec)?;
        }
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
    let given = spec.parameters.clone().unwrap_or_default();
    let shortest = (given.min_duration.as_deref()).map(|text| {
        seconds(
            "parameters.minDuration",
            text,
            0..=7 * 24 * 3600,
            "0s to 7d",
        )
    });
    let minimums = Minimums {
        throughput: given.min_throughput,
        duration: (shortest.transpose()?).map(|length| Duration::from_secs(length as u64)),
    };
    Detector::new(algorithm, &given.into())
        .and_then(|detector| detector.with_minimums(minimums))
        .map_err(|error| Invalid::new(format!("parameters.{}", error.name), error.problem))
}

/// A duration of whole seconds in `range`, which `in_words` describes.
fn seconds(
    field: &str,
    text: &str,
    range: RangeInclusive<i64>,
    in_words: &str,
) -> Result<i64, Invalid> {
    let whole = duration::parse(text).filter(|length| length.subsec_nanos() == 0);
    let problem = || format!("must be from {in_words}, {}, not {text:?}", duration::FORM);
    (whole.map(|length| length.as_secs()))
        .filter(|length| range.contains(length))
        .ok_or_else(|| Invalid::new(field, problem()))
}

fn engine(spec: &JobSpec) -> Result<Option<Engine>, Invalid> {
    let Some(name) = spec.engine.as_deref().filter(|name| !name.is_empty()) else {
        return Ok(None);
    };
    let problem = || Invalid::new("engine", format!("must be Embedded or Spark, not {name:?}"));
    Engine::parse(name).map(Some).ok_or_else(problem)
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
            (
                "parameters.minDuration",
                json!({"parameters": {"minDuration": "5"}}),
            ),
            (
                "parameters.minThroughput",
                json!({"parameters": {"minThroughput": -1}}),
            ),
            ("interval", json!({"interval": "1m"})),
            ("interval", json!({"aggFlow": "svc", "interval": "0s"})),
            ("interval", json!({"aggFlow": "svc", "interval": "1.5s"})),
            ("interval", json!({"aggFlow": "svc", "interval": "2d"})),
            (
                "driverMemory",
                json!({"engine": "Spark", "driverMemory": "512"}),
            ),
            ("nsIgnoreList", json!({"nsIgnoreList": vec!["a"; 10_001]})),
            ("podLabel", json!({"podLabel": "a".repeat(5000)})),
            ("endInterval", json!({"endInterval": "9999-12-31T23:59:59"})),
            (
                "incremental",
                json!({"incremental": {"learnFrom": "2024-02-30T00:00:00Z"}}),
            ),
        ] {
            assert_eq!(Plan::new(&spec(fields)).unwrap_err().field, field);
        }
    }

    #[test]
    fn the_year_9999_means_no_end() {
        for end in [
            "9999-12-31T23:59:59Z",
            "9999-12-31T23:59:59.999-08:00",
            "9999-01-01T00:00:00Z",
        ] {
            let fields = json!({"startInterval": "2024-05-01T12:00:00Z", "endInterval": end});
            assert_eq!(Plan::new(&spec(fields)).unwrap().selection.end, None);
        }
    }

    #[test]
    fn only_auto_with_a_sum_has_buckets_unasked() {
        for (fields, interval) in [
            (json!({"jobType": "AUTO", "aggFlow": "svc"}), Some(60)),
            (json!({"jobType": "AUTO"}), Some(60)),
            (json!({"jobType": "AUTO", "aggFlow": "connection"}), None),
            (json!({"aggFlow": "svc"}), None),
            (json!({"aggFlow": "svc", "interval": "5m"}), Some(300)),
        ] {
            assert_eq!(
                Plan::new(&spec(fields)).unwrap().selection.interval,
                interval
            );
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
