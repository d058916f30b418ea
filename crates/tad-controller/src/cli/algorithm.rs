//! The flags that choose and tune a detector, for `run` and `detect` alike.

use anyhow::{Result, anyhow};
use clap::builder::{PossibleValuesParser, TypedValueParser};
use common::timetable::duration;

use crate::api::JobParameters;
use crate::detect::{Algorithm, Detector, Minimums};

#[derive(clap::Args, Clone, Debug)]
pub(super) struct AlgorithmArgs {
    /// The detector. AUTO needs no tuning; the others are Theia's
    #[arg(
        short,
        long,
        default_value = "AUTO",
        ignore_case = true,
        value_parser = PossibleValuesParser::new(Algorithm::ALL.map(Algorithm::as_str)).try_map(|name| name.parse::<Algorithm>())
    )]
    algo: Algorithm,
    /// AUTO: from 0 (fewest false alarms) to 1 (fewest misses) [default: 0.5]
    #[arg(long, help_heading = "Tuning")]
    sensitivity: Option<f64>,
    /// EWMA: the weight of the newest point [default: 0.5]
    #[arg(long, help_heading = "Tuning")]
    alpha: Option<f64>,
    /// EWMA and ARIMA: how many standard deviations are too many [default: 1]
    #[arg(long, help_heading = "Tuning")]
    threshold: Option<f64>,
    /// DBSCAN: the greatest distance between neighbours [default: 250000000]
    #[arg(long, help_heading = "Tuning")]
    eps: Option<f64>,
    /// DBSCAN: how many neighbours, the point included, make a cluster [default: 4]
    #[arg(long, help_heading = "Tuning")]
    min_samples: Option<i64>,
    /// Leave out anomalies whose seen and expected values are both under this. For flows, in bits a second
    #[arg(long, value_name = "VALUE", help_heading = "Tuning")]
    min_throughput: Option<f64>,
    /// Report an incident only once it has lasted this long, such as 5m
    #[arg(long, value_name = "DURATION", help_heading = "Tuning")]
    min_duration: Option<String>,
}

impl AlgorithmArgs {
    pub(super) fn parameters(&self) -> JobParameters {
        JobParameters {
            alpha: self.alpha,
            threshold: self.threshold,
            eps: self.eps,
            min_samples: self.min_samples,
            sensitivity: self.sensitivity,
            min_throughput: self.min_throughput,
            min_duration: self.min_duration.clone(),
        }
    }

    pub(super) fn detector(&self) -> Result<Detector> {
        let duration = self.min_duration.as_deref().map(|text| {
            let parsed = duration::parse(text).and_then(|given| given.try_into().ok());
            parsed.ok_or_else(|| anyhow!("--min-duration must be {}, not {text:?}", duration::FORM))
        });
        let minimums = Minimums {
            throughput: self.min_throughput,
            duration: duration.transpose()?,
        };
        let detector = Detector::new(self.algo, &self.parameters().into());
        detector
            .and_then(|detector| detector.with_minimums(minimums))
            .map_err(|error| {
                let flag = error
                    .name
                    .replace("minSamples", "min-samples")
                    .replace("minThroughput", "min-throughput");
                anyhow!("--{flag} {}", error.problem)
            })
    }
}
