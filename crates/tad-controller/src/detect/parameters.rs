//! Which algorithm to run, and the knobs that a user may turn.

use std::{error::Error, fmt, str::FromStr};

/// A detector, by the name that `spec.jobType` gives it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Algorithm {
    /// Distance from an exponentially weighted moving average.
    Ewma,
    /// Distance from the one-step forecast of ARIMA(1,1,1).
    Arima,
    /// Values that belong to no dense cluster.
    Dbscan,
    /// Behaviour that the series has not shown before. Needs no tuning.
    Auto,
}

impl Algorithm {
    /// Every algorithm.
    pub const ALL: [Self; 4] = [Self::Ewma, Self::Arima, Self::Dbscan, Self::Auto];

    /// The name in `spec.jobType` and in the `algoType` column.
    pub(crate) fn as_str(self) -> &'static str {
        match self {
            Self::Ewma => "EWMA",
            Self::Arima => "ARIMA",
            Self::Dbscan => "DBSCAN",
            Self::Auto => "AUTO",
        }
    }
}

impl fmt::Display for Algorithm {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.as_str())
    }
}

impl FromStr for Algorithm {
    type Err = UnknownAlgorithm;

    fn from_str(name: &str) -> Result<Self, Self::Err> {
        Self::ALL
            .into_iter()
            .find(|algorithm| algorithm.as_str().eq_ignore_ascii_case(name))
            .ok_or_else(|| UnknownAlgorithm(name.to_owned()))
    }
}

/// A name that is no [`Algorithm`].
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct UnknownAlgorithm(String);

impl fmt::Display for UnknownAlgorithm {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "must be EWMA, ARIMA, DBSCAN or AUTO, not {:?}", self.0)
    }
}

impl Error for UnknownAlgorithm {}

/// Overrides of the defaults, which are Theia's where it has the algorithm.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Parameters {
    /// EWMA: the weight of the newest point. Above 0, at most 1; 0.5 by default.
    pub alpha: Option<f64>,
    /// EWMA and ARIMA: how many standard deviations are too many; 1 by default.
    pub threshold: Option<f64>,
    /// DBSCAN: the greatest distance between neighbours; 250,000,000 by default.
    pub eps: Option<f64>,
    /// DBSCAN: how many neighbours, itself included, make a core point; 4 by default.
    pub min_samples: Option<i64>,
    /// AUTO: from 0 (fewest false alarms) to 1 (fewest misses); 0.5 by default.
    pub sensitivity: Option<f64>,
}

/// A parameter that is out of range, or that the algorithm would ignore.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ParameterError {
    /// The field of `spec.parameters`, such as `minSamples`.
    pub(crate) name: &'static str,
    /// The rest of the sentence, such as `must be at least 1, not 0`.
    pub(crate) problem: String,
}

impl fmt::Display for ParameterError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}", self.name, self.problem)
    }
}

impl Error for ParameterError {}

/// An algorithm with exactly the values that it uses, all in range.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Settings {
    Ewma { alpha: f64, threshold: f64 },
    Arima { threshold: f64 },
    Dbscan { eps: f64, min_samples: usize },
    Auto { sensitivity: f64 },
}

impl Parameters {
    pub(super) fn resolve(&self, algorithm: Algorithm) -> Result<Settings, ParameterError> {
        self.refuse_unused(algorithm)?;
        let threshold = positive("threshold", self.threshold.unwrap_or(1.0))?;
        Ok(match algorithm {
            Algorithm::Ewma => {
                let alpha = self.alpha.unwrap_or(0.5);
                let in_range = alpha > 0.0 && alpha <= 1.0;
                require("alpha", alpha, in_range, "above 0 and at most 1")?;
                Settings::Ewma { alpha, threshold }
            }
            Algorithm::Arima => Settings::Arima { threshold },
            Algorithm::Dbscan => {
                let min_samples = self.min_samples.unwrap_or(4);
                require("minSamples", min_samples, min_samples >= 1, "at least 1")?;
                Settings::Dbscan {
                    eps: positive("eps", self.eps.unwrap_or(250e6))?,
                    min_samples: usize::try_from(min_samples).unwrap_or(usize::MAX),
                }
            }
            Algorithm::Auto => {
                let sensitivity = self.sensitivity.unwrap_or(0.5);
                let in_range = (0.0..=1.0).contains(&sensitivity);
                require("sensitivity", sensitivity, in_range, "from 0 to 1")?;
                Settings::Auto { sensitivity }
            }
        })
    }

    /// Ignoring a parameter would leave its author believing that it took effect.
    fn refuse_unused(&self, algorithm: Algorithm) -> Result<(), ParameterError> {
        use Algorithm::{Arima, Auto, Dbscan, Ewma};
        let uses: [(_, _, &[Algorithm]); 5] = [
            ("alpha", self.alpha.is_some(), &[Ewma]),
            ("threshold", self.threshold.is_some(), &[Ewma, Arima]),
            ("eps", self.eps.is_some(), &[Dbscan]),
            ("minSamples", self.min_samples.is_some(), &[Dbscan]),
            ("sensitivity", self.sensitivity.is_some(), &[Auto]),
        ];
        for (name, given, users) in uses {
            if given && !users.contains(&algorithm) {
                let problem = format!("does not apply to {algorithm}");
                return Err(ParameterError { name, problem });
            }
        }
        Ok(())
    }
}

fn positive(name: &'static str, value: f64) -> Result<f64, ParameterError> {
    let in_range = value > 0.0 && value.is_finite();
    require(name, value, in_range, "a number above 0").map(|()| value)
}

pub(super) fn require(
    name: &'static str,
    value: impl fmt::Display,
    in_range: bool,
    range: &str,
) -> Result<(), ParameterError> {
    if in_range {
        return Ok(());
    }
    let problem = format!("must be {range}, not {value}");
    Err(ParameterError { name, problem })
}
