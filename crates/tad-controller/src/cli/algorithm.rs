//! The flags that choose and tune a detector, for `run` and `detect` alike.

use anyhow::{Result, anyhow};
use clap::builder::{PossibleValuesParser, TypedValueParser};

use crate::api::JobParameters;
use crate::detect::{Algorithm, Detector};

#[derive(clap::Args, Clone, Debug)]
pub(super) struct AlgorithmArgs {
    /// The detector. AUTO needs no tuning; the others are Theia's
    #[arg(
        short,
        long,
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
}

impl AlgorithmArgs {
    #[allow(
        clippy::needless_update,
        reason = "the spec has more parameters than flags"
    )]
    pub(super) fn parameters(&self) -> JobParameters {
        JobParameters {
            alpha: self.alpha,
            threshold: self.threshold,
            eps: self.eps,
            min_samples: self.min_samples,
            sensitivity: self.sensitivity,
            ..JobParameters::default()
        }
    }

    pub(super) fn detector(&self) -> Result<Detector> {
        Detector::new(self.algo, &self.parameters().into()).map_err(|error| {
            let flag = error.name.replace("minSamples", "min-samples");
            anyhow!("--{flag} {}", error.problem)
        })
    }
}
