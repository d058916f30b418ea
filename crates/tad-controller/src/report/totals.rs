//! What a run found, as a sentence for the page and for the terminal.

use std::fmt;

/// The counts of a whole run.
#[derive(Default)]
pub(crate) struct Totals {
    pub(crate) series: u64,
    pub(crate) points: u64,
    pub(crate) anomalies: u64,
    pub(crate) too_short: u64,
}

impl fmt::Display for Totals {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let points = if self.points == 1 { "point" } else { "points" };
        write!(
            f,
            "{} in {} {points} of {} series.",
            anomalies(self.anomalies),
            self.points,
            self.series
        )?;
        match self.too_short {
            0 => Ok(()),
            1 => write!(f, " 1 series was too short to judge."),
            count => write!(f, " {count} series were too short to judge."),
        }
    }
}

pub(crate) fn anomalies(count: u64) -> String {
    match count {
        0 => "No anomalies".to_owned(),
        1 => "1 anomaly".to_owned(),
        _ => format!("{count} anomalies"),
    }
}
