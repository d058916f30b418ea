//! One self-contained web page that plots the worst series. It has no script and
//! loads nothing, so it can be mailed or attached to a ticket.

mod axis;
mod chart;
mod totals;

use std::fmt::{self, Write};
use std::path::Path;

use anyhow::Context;

use crate::detect::{Algorithm, Reason};
#[allow(unused_imports, reason = "for alerts")]
pub(crate) use axis::rate;
use axis::{quantity, time_label};
pub(crate) use totals::{Totals, anomalies};

/// How many series are plotted.
const PLOTS: usize = 20;

/// How many of a series' anomalies are listed in the open, and how many in all.
const LISTED: usize = 8;
const LISTED_AT_MOST: usize = 500;

/// One series. Its points may be gone while its marks remain.
#[derive(Default)]
pub(crate) struct Plot {
    pub(crate) name: String,
    pub(crate) times: Vec<i64>,
    pub(crate) values: Vec<f64>,
    pub(crate) expected: Vec<f64>,
    /// In order of time.
    pub(crate) marks: Vec<Mark>,
}

/// One anomaly.
pub(crate) struct Mark {
    pub(crate) time: i64,
    pub(crate) value: f64,
    pub(crate) expected: f64,
    pub(crate) reason: Option<Reason>,
    pub(crate) severity: f64,
}

impl Plot {
    fn severity(&self) -> f64 {
        self.marks
            .iter()
            .map(|mark| mark.severity)
            .fold(-1.0, f64::max)
    }
}

/// Keeps the worst of the series that it is offered.
pub(crate) struct Report {
    source: String,
    algorithm: Algorithm,
    /// Worst first, each with its severity.
    plots: Vec<(f64, Plot)>,
}

impl Report {
    pub(crate) fn new(source: String, algorithm: Algorithm) -> Self {
        Self {
            source,
            algorithm,
            plots: Vec::new(),
        }
    }

    /// Whether a series with no anomaly would be plotted.
    pub(crate) fn has_room(&self) -> bool {
        self.plots.len() < PLOTS
    }

    pub(crate) fn offer(&mut self, plot: Plot) {
        let severity = plot.severity();
        let rank = self.plots.partition_point(|(other, _)| *other >= severity);
        self.plots.insert(rank, (severity, plot));
        self.plots.truncate(PLOTS);
    }

    pub(crate) fn write(&self, path: &Path, summary: &str) -> anyhow::Result<()> {
        let mut page = String::new();
        self.render(&mut page, summary)?;
        std::fs::write(path, page).with_context(|| format!("cannot write {}", path.display()))
    }

    fn render(&self, page: &mut String, summary: &str) -> fmt::Result {
        let (source, summary, algorithm) = (escape(&self.source), escape(summary), self.algorithm);
        let style = include_str!("style.css");
        write!(
            page,
            r#"<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>Throughput anomalies: {source}</title>
<style>
{style}</style>
<h1>Throughput anomalies</h1>
<p class="muted">{algorithm} on {source}</p>
<p>{summary}</p>
"#
        )?;
        if self.plots.is_empty() {
            return Ok(());
        }
        let expected = if self.has_expected() {
            r#"<span class="key expected"></span>expected "#
        } else {
            ""
        };
        let extent = if self.plots.len() == PLOTS {
            format!("The worst {PLOTS} series")
        } else {
            "Worst series first".to_owned()
        };
        writeln!(
            page,
            r#"<p class="muted">{extent}. Times are UTC. <span class="key value"></span>throughput {expected}<span class="key mark"></span>anomaly</p>"#
        )?;
        self.plots
            .iter()
            .try_for_each(|(_, plot)| self.section(page, plot))
    }

    /// DBSCAN forecasts nothing: its `algoCalc` is always zero.
    fn has_expected(&self) -> bool {
        self.algorithm != Algorithm::Dbscan
    }

    fn section(&self, page: &mut String, plot: &Plot) -> fmt::Result {
        let name = escape(if plot.name.is_empty() {
            &self.source
        } else {
            &plot.name
        });
        let count = anomalies(plot.marks.len() as u64);
        let points = match plot.times.len() {
            0 => ". The flows around them are no longer stored.".to_owned(),
            1 => " in 1 point".to_owned(),
            points => format!(" in {points} points"),
        };
        writeln!(
            page,
            "<section>\n<h2>{name}</h2>\n<p class=\"muted\">{count}{points}</p>"
        )?;
        let mut worst: Vec<&Mark> = plot.marks.iter().collect();
        worst.sort_by(|a, b| b.severity.total_cmp(&a.severity));
        worst.truncate(LISTED_AT_MOST);
        chart::draw(page, plot, &worst, self.has_expected())?;

        let (open, folded) = worst.split_at_mut(LISTED.min(plot.marks.len()));
        self.table(page, open)?;
        if !folded.is_empty() {
            let cut = if plot.marks.len() > LISTED_AT_MOST {
                " (the rest are neither listed nor marked)"
            } else {
                ""
            };
            writeln!(
                page,
                "<details><summary>{} milder{cut}</summary>",
                folded.len()
            )?;
            self.table(page, folded)?;
            writeln!(page, "</details>")?;
        }
        writeln!(page, "</section>")
    }

    fn table(&self, page: &mut String, marks: &mut [&Mark]) -> fmt::Result {
        if marks.is_empty() {
            return Ok(());
        }
        marks.sort_by_key(|mark| mark.time);
        writeln!(
            page,
            "<table>\n<tr><th>Time<th>Throughput<th>Expected<th>Why"
        )?;
        for mark in marks {
            let expected = if self.has_expected() {
                quantity(mark.expected)
            } else {
                "–".to_owned()
            };
            let (time, value) = (time_label(mark.time, "%F %T"), quantity(mark.value));
            writeln!(
                page,
                "<tr><td>{time}<td>{value}<td>{expected}<td>{}",
                mark.why()
            )?;
        }
        writeln!(page, "</table>")
    }
}

impl Mark {
    fn why(&self) -> String {
        self.reason
            .map_or("flagged when the job ran".to_owned(), |reason| {
                reason.to_string()
            })
    }
}

fn escape(text: &str) -> String {
    text.replace('&', "&amp;")
        .replace('<', "&lt;")
        .replace('>', "&gt;")
        .replace('"', "&quot;")
}
