//! Reads a reply of Prometheus's `/api/v1/query_range`.

use std::collections::BTreeMap;

use anyhow::{Context, Result, bail, ensure};
use jiff::Timestamp;
use serde::Deserialize;

use super::{Input, quote};

/// The part of a reply that every query has, also one that failed.
#[derive(Deserialize)]
struct Reply<Data> {
    data: Option<Data>,
    error: Option<String>,
    #[serde(default)]
    warnings: Vec<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Kind {
    result_type: String,
}

#[derive(Deserialize)]
struct Matrix {
    result: Vec<Series>,
}

#[derive(Deserialize)]
struct Series {
    #[serde(default)]
    metric: BTreeMap<String, String>,
    /// Unix seconds, and the value as text. A series of native histograms has none.
    #[serde(default)]
    values: Vec<(f64, String)>,
}

/// Whether `text` starts as a JSON object does. A CSV title such as `{job="web"}` does not.
pub(super) fn is_json(text: &str) -> bool {
    let inside = text.trim_start().strip_prefix('{');
    inside.is_some_and(|inside| inside.trim_start().starts_with(['"', '}']))
}

pub(super) fn read(text: &str) -> Result<Input> {
    const NOT_A_REPLY: &str = "this JSON is not a reply of Prometheus's /api/v1/query_range";
    let reply: Reply<Kind> = serde_json::from_str(text).context(NOT_A_REPLY)?;
    if let Some(error) = reply.error {
        bail!("Prometheus refused the query: {error:?}");
    }
    let kind = reply.data.context(NOT_A_REPLY)?.result_type;
    ensure!(
        kind == "matrix",
        "the result is a {}, which has no history. Ask /api/v1/query_range",
        quote(&kind)
    );
    let reply: Reply<Matrix> = serde_json::from_str(text).context(NOT_A_REPLY)?;

    let mut input = Input::default();
    let said = reply.warnings.iter();
    input
        .warnings
        .extend(said.map(|warning| format!("Prometheus warns: {warning:?}")));
    let mut missing = 0;
    for series in reply.data.context(NOT_A_REPLY)?.result {
        let name = name(series.metric);
        let mut points = Vec::with_capacity(series.values.len());
        for (seconds, text) in series.values {
            let time = Timestamp::from_millisecond((seconds * 1000.0).round() as i64)
                .with_context(|| format!("{}: cannot read the time {seconds}", quote(&name)))?;
            let value: f64 = text.parse().with_context(|| {
                format!(
                    "{} at {time}: cannot read the value {}",
                    quote(&name),
                    quote(&text)
                )
            })?;
            // A division by zero in the query gives NaN or Inf.
            if value.is_finite() {
                points.push((time, value));
            } else {
                missing += 1;
            }
        }
        if !points.is_empty() {
            input.series.entry(name).or_default().extend(points);
        }
    }
    ensure!(!input.series.is_empty(), "the query found no values");
    if missing > 0 {
        input
            .warnings
            .push(format!("skipped missing values: {missing}"));
    }
    Ok(input)
}

/// A series' name as Prometheus shows it: `name{label="value", other="value"}`.
fn name(mut labels: BTreeMap<String, String>) -> String {
    let metric = labels.remove("__name__").unwrap_or_default();
    if labels.is_empty() {
        return metric;
    }
    let pairs: Vec<String> = (labels.iter())
        .map(|(label, value)| format!("{label}={value:?}"))
        .collect();
    format!("{metric}{{{}}}", pairs.join(", "))
}
