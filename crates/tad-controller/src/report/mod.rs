//! One self-contained web page that plots the worst series. It has no script and
//! loads nothing, so it can be mailed or attached to a ticket.

mod axis;
mod chart;
mod totals;

use std::collections::BTreeMap;
use std::fmt::{self, Write};
use std::path::Path;

use anyhow::Context;

use crate::detect::{Algorithm, Reason};
pub(crate) use axis::rate;
use axis::{time_label, with_unit};
use chart::Axes;
pub(crate) use totals::{Totals, anomalies};

/// How many series are plotted.
const PLOTS: usize = 20;

/// How many of a series' anomalies are listed in the open, and how many in all.
const LISTED: usize = 8;
const LISTED_AT_MOST: usize = 500;

/// How many points on each side of an alarm its own plot shows.
const ZOOM: usize = 60;

/// One series. Its points may be gone while its marks remain.
#[derive(Default)]
pub(crate) struct Plot {
    pub(crate) name: String,
    pub(crate) times: Vec<i64>,
    /// NaN where the value is unknown.
    pub(crate) values: Vec<f64>,
    pub(crate) expected: Vec<f64>,
    /// The anomalies, in order of time.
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
    /// The plots, worst first, each with its severity.
    plots: Vec<(f64, Plot)>,
    /// Escaped for HTML.
    unit: String,
    /// Who caused an anomaly, by its series and time.
    contributors: BTreeMap<(String, i64), Vec<String>>,
}

impl Report {
    pub(crate) fn new(source: String, algorithm: Algorithm) -> Self {
        Self {
            source,
            algorithm,
            plots: Vec::new(),
            unit: "bit/s".to_owned(),
            contributors: BTreeMap::new(),
        }
    }

    /// Names the unit of values that are not in bits a second. `unit` is empty if it is not known.
    pub(crate) fn set_unit(&mut self, unit: &str) {
        self.unit = escape(unit);
    }

    /// Names the peers that caused the anomaly of `series` at `time`, one line for each.
    pub(crate) fn add_contributors(
        &mut self,
        series: &str,
        time: i64,
        lines: impl IntoIterator<Item = impl ToString>,
    ) {
        let lines = lines.into_iter().map(|line| line.to_string()).collect();
        self.contributors.insert((series.to_owned(), time), lines);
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
            r#"<p class="muted">{extent}. Times are in UTC. <span class="key value"></span>throughput {expected}<span class="key mark"></span>anomaly</p>"#
        )?;
        let times = || {
            self.plots.iter().flat_map(|(_, plot)| {
                let marks = plot.marks.iter().map(|mark| mark.time);
                plot.times.iter().copied().chain(marks)
            })
        };
        let axes = Axes {
            start: times().min().unwrap_or(0),
            end: times().max().unwrap_or(0),
            unit: &self.unit,
            with_expected: self.has_expected(),
        };
        (self.plots.iter()).try_for_each(|(_, plot)| self.section(page, plot, &axes))
    }

    /// DBSCAN forecasts nothing: its `algoCalc` is always zero.
    fn has_expected(&self) -> bool {
        self.algorithm != Algorithm::Dbscan
    }

    fn section(&self, page: &mut String, plot: &Plot, axes: &Axes) -> fmt::Result {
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
        chart::draw(page, plot, &worst, axes)?;

        let (open, folded) = worst.split_at_mut(LISTED.min(plot.marks.len()));
        self.table(page, &plot.name, open)?;
        if self.algorithm == Algorithm::Auto {
            open.iter()
                .try_for_each(|mark| self.zoom(page, plot, mark, axes))?;
        }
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
            self.table(page, &plot.name, folded)?;
            writeln!(page, "</details>")?;
        }
        writeln!(page, "</section>")
    }

    /// Plots the points around one alarm again, if they are a small part of the whole plot.
    fn zoom(&self, page: &mut String, plot: &Plot, mark: &Mark, axes: &Axes) -> fmt::Result {
        let at = plot.times.partition_point(|time| *time < mark.time);
        let near = at.saturating_sub(ZOOM)..plot.times.len().min(at + ZOOM);
        let (Some(&start), Some(&end)) = (
            plot.times[near.clone()].first(),
            plot.times[near.clone()].last(),
        ) else {
            return Ok(());
        };
        if 2 * (end - start) >= axes.end - axes.start {
            return Ok(());
        }
        let part = Plot {
            times: plot.times[near.clone()].to_vec(),
            values: plot.values[near.clone()].to_vec(),
            expected: plot.expected[near].to_vec(),
            ..Plot::default()
        };
        writeln!(
            page,
            "<h3>Around {}: {}</h3>",
            time_label(mark.time, "%F %R"),
            mark.why()
        )?;
        chart::draw(
            page,
            &part,
            &[mark],
            &Axes {
                start,
                end,
                ..*axes
            },
        )
    }

    fn table(&self, page: &mut String, series: &str, marks: &mut [&Mark]) -> fmt::Result {
        if marks.is_empty() {
            return Ok(());
        }
        marks.sort_by_key(|mark| mark.time);
        let peers = |mark: &Mark| {
            let lines = self.contributors.get(&(series.to_owned(), mark.time));
            lines.filter(|lines| !lines.is_empty())
        };
        let has_peers = marks.iter().any(|mark| peers(mark).is_some());
        let who = if has_peers {
            "<th>Who, and their share of the change"
        } else {
            ""
        };
        writeln!(
            page,
            "<table>\n<tr><th>Time<th>Throughput<th>Expected<th>Why{who}"
        )?;
        for mark in marks {
            let expected = if self.has_expected() {
                with_unit(mark.expected, &self.unit)
            } else {
                "–".to_owned()
            };
            let (time, value) = (
                time_label(mark.time, "%F %T"),
                with_unit(mark.value, &self.unit),
            );
            write!(
                page,
                "<tr><td>{time}<td>{value}<td>{expected}<td>{}",
                mark.why()
            )?;
            if let Some(lines) = peers(mark) {
                let lines: Vec<String> = lines.iter().map(|line| escape(line)).collect();
                write!(page, "<td>{}", lines.join("<br>"))?;
            }
            writeln!(page)?;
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

#[cfg(test)]
mod tests {
    use super::*;

    fn plot(name: &str, start: i64, values: &[f64]) -> Plot {
        let times: Vec<i64> = (start..).step_by(60).take(values.len()).collect();
        let mark = Mark {
            time: start,
            value: values[0],
            expected: 8e6,
            reason: Some(Reason::Spike),
            severity: 1.0,
        };
        Plot {
            name: name.to_owned(),
            times,
            values: values.to_vec(),
            expected: vec![8e6; values.len()],
            marks: vec![mark],
        }
    }

    fn page(report: &Report) -> String {
        let mut page = String::new();
        report.render(&mut page, "").unwrap();
        page
    }

    #[test]
    fn all_plots_share_one_time_axis_and_values_have_their_unit() {
        let mut report = Report::new("job".to_owned(), Algorithm::Ewma);
        report.offer(plot("early", 0, &[8e7, 8e6]));
        report.offer(plot("late", 7200, &[8e7, 8e6]));
        let page = page(&report);
        for label in [
            ">Jan 1 00:00<",
            ">Jan 1 02:00<",
            ">40 Mbit/s<",
            "<td>80 Mbit/s<td>8 Mbit/s<",
        ] {
            assert_eq!(page.matches(label).count(), 2, "{label}");
        }
    }

    #[test]
    fn contributors_stand_beside_their_anomaly_as_text() {
        let mut report = Report::new("job".to_owned(), Algorithm::Auto);
        report.offer(plot("web", 0, &[8e7]));
        report.offer(plot("db", 0, &[8e7]));
        report.add_contributors(
            "web",
            0,
            ["shop/<b> port 443: 87%", "192.0.2.1 port 80: 9%"],
        );
        let page = page(&report);
        let cell = "expected value<td>shop/&lt;b&gt; port 443: 87%<br>192.0.2.1 port 80: 9%";
        assert_eq!(
            (page.matches(cell).count(), page.matches("<th>Who").count()),
            (1, 1)
        );
    }

    #[test]
    fn a_long_series_gets_a_plot_of_its_own_for_each_incident() {
        let mut report = Report::new("job".to_owned(), Algorithm::Auto);
        report.offer(plot("web", 0, &[8e7; 2000]));
        let page = page(&report);
        let (whole, zoomed) = page.split_once("<h3>Around 1970-01-01 00:00").unwrap();
        assert!(zoomed.contains(">Jan 1 00:30<") && !whole.contains(">Jan 1 00:30<"));
    }

    #[test]
    fn an_unknown_value_is_not_drawn() {
        let mut report = Report::new("job".to_owned(), Algorithm::Auto);
        report.offer(plot("web", 0, &[8e7, f64::NAN, 8e6]));
        assert!(!page(&report).contains("NaN"));
    }
}
