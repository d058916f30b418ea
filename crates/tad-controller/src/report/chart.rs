//! Draws one series as SVG.

use std::fmt::{self, Write};

use super::axis::{time_label, time_ticks, value_ticks, with_unit};
use super::{Mark, Plot};

const WIDTH: f64 = 960.0;
const HEIGHT: f64 = 230.0;
const LEFT: f64 = 92.0;
const RIGHT: f64 = WIDTH - 40.0;
const TOP: f64 = 12.0;
const BOTTOM: f64 = HEIGHT - 26.0;

/// A line breaks at a pause of this many usual intervals.
const GAP: i64 = 10;

/// What all plots of a page have in common.
pub(super) struct Axes<'a> {
    pub(super) start: i64,
    pub(super) end: i64,
    /// Escaped for HTML.
    pub(super) unit: &'a str,
    pub(super) with_expected: bool,
}

struct Frame {
    start: i64,
    end: i64,
    low: f64,
    high: f64,
}

impl Frame {
    fn x(&self, time: i64) -> f64 {
        if self.start == self.end {
            return LEFT.midpoint(RIGHT);
        }
        LEFT + (RIGHT - LEFT) * (time - self.start) as f64 / (self.end - self.start) as f64
    }

    fn y(&self, value: f64) -> f64 {
        BOTTOM - (BOTTOM - TOP) * ((value - self.low) / (self.high - self.low)).clamp(0.0, 1.0)
    }
}

pub(super) fn draw(page: &mut String, plot: &Plot, marks: &[&Mark], axes: &Axes) -> fmt::Result {
    let &Axes {
        start,
        end,
        unit,
        with_expected,
    } = axes;
    if plot.times.is_empty() && marks.is_empty() {
        return Ok(());
    }
    let expected = plot
        .expected
        .iter()
        .chain(marks.iter().map(|mark| &mark.expected))
        .filter(|_| with_expected);
    let values = plot
        .values
        .iter()
        .chain(marks.iter().map(|mark| &mark.value))
        .chain(expected);
    let (low, high) = values.fold((f64::MAX, f64::MIN), |(low, high), &x| {
        (low.min(x), high.max(x))
    });
    let ticks = value_ticks(low, high);
    let frame = Frame {
        start,
        end,
        low: ticks[0],
        high: ticks[ticks.len() - 1],
    };

    writeln!(
        page,
        r#"<div class="chart"><svg viewBox="0 0 {WIDTH} {HEIGHT}" role="img" aria-label="Throughput over time">"#
    )?;
    for tick in ticks {
        let (x, y, label) = (LEFT - 8.0, frame.y(tick), with_unit(tick, unit));
        writeln!(
            page,
            r#"<line x1="{LEFT}" x2="{RIGHT}" y1="{y:.1}" y2="{y:.1}"/><text x="{x}" y="{y:.1}" dy="4" text-anchor="end">{label}</text>"#
        )?;
    }
    for (time, label) in time_ticks(start, end) {
        let (x, y) = (frame.x(time), BOTTOM + 5.0);
        writeln!(
            page,
            r#"<line x1="{x:.1}" x2="{x:.1}" y1="{BOTTOM}" y2="{y}"/><text x="{x:.1}" y="{y}" dy="14" text-anchor="middle">{label}</text>"#
        )?;
    }
    if with_expected {
        line(page, "expected", &frame, &plot.times, &plot.expected)?;
    }
    line(page, "value", &frame, &plot.times, &plot.values)?;
    for mark in marks {
        let (x, y) = (frame.x(mark.time), frame.y(mark.value));
        let (time, value, why) = (
            time_label(mark.time, "%F %T"),
            with_unit(mark.value, unit),
            mark.why(),
        );
        writeln!(
            page,
            r#"<circle cx="{x:.1}" cy="{y:.1}" r="5"><title>{time}: {value}, {why}</title></circle>"#
        )?;
    }
    writeln!(page, "</svg></div>")
}

/// Keeps the lowest and highest point of each pixel column, so that a long series
/// makes a small page and still shows every spike.
fn line(
    page: &mut String,
    class: &str,
    frame: &Frame,
    times: &[i64],
    values: &[f64],
) -> fmt::Result {
    let mut intervals: Vec<i64> = times.windows(2).map(|pair| pair[1] - pair[0]).collect();
    intervals.sort_unstable();
    let gap = GAP
        * intervals
            .get(intervals.len() / 2)
            .map_or(1, |&usual| usual.max(1));
    let points = times.iter().copied().zip(values.iter().copied());
    let points: Vec<(i64, f64)> = points.filter(|(_, value)| !value.is_nan()).collect();
    write!(page, r#"<path class="{class}" d=""#)?;
    let mut previous = None;
    for column in points.chunk_by(|a, b| frame.x(a.0) as u32 == frame.x(b.0) as u32) {
        let by_value = |a: &&(i64, f64), b: &&(i64, f64)| a.1.total_cmp(&b.1);
        let mut extremes: Vec<_> = column
            .iter()
            .min_by(by_value)
            .into_iter()
            .chain(column.iter().max_by(by_value))
            .collect();
        extremes.sort_by_key(|point| point.0);
        extremes.dedup();
        let mut joined = previous.is_some_and(|previous| column[0].0 - previous <= gap);
        for &(time, value) in extremes {
            let (x, y) = (frame.x(time), frame.y(value));
            // The empty stroke makes a lone point visible.
            let (command, dot) = if joined { ('L', "") } else { ('M', "h0") };
            write!(page, "{command}{x:.1} {y:.1}{dot}")?;
            joined = true;
        }
        previous = column.last().map(|point| point.0);
    }
    writeln!(page, r#""/>"#)
}
