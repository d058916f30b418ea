//! Round numbers and times for the axes, and their labels.

use jiff::Timestamp;

const HOUR: i64 = 3600;
const DAY: i64 = 24 * HOUR;

/// Three to six evenly spaced round values that enclose `low` and `high`.
pub(super) fn value_ticks(low: f64, high: f64) -> Vec<f64> {
    let (low, high) = (low.clamp(-1e300, 1e300), high.clamp(-1e300, 1e300));
    // Starting from zero shows a change in proportion, unless that would flatten it.
    let low = if low > 0.0 && low < 0.7 * high {
        0.0
    } else {
        low
    };
    let span = (high - low).max(high.abs() * 0.02);
    let rough = if span > 1e-300 { span / 4.0 } else { 0.25 };
    let power = 10_f64.powf(rough.log10().floor());
    let step = [1.0, 2.0, 5.0]
        .into_iter()
        .map(|n| n * power)
        .find(|&step| step >= rough)
        .unwrap_or(10.0 * power);
    let first = (low / step).floor();
    let steps = ((high / step).ceil() - first).clamp(2.0, 6.0) as u8;
    (0..=steps).map(|n| (first + f64::from(n)) * step).collect()
}

/// At most eight round times from `start` to `end`, with their labels.
pub(super) fn time_ticks(start: i64, end: i64) -> Vec<(i64, String)> {
    let steps = [
        1,
        5,
        15,
        30,
        60,
        120,
        300,
        600,
        900,
        1800,
        HOUR,
        2 * HOUR,
        3 * HOUR,
        6 * HOUR,
        12 * HOUR,
        DAY,
        2 * DAY,
        4 * DAY,
    ];
    let least = (end - start) / 8 + 1;
    let weeks = (least / (7 * DAY) + 1) * 7 * DAY;
    let step = steps
        .into_iter()
        .find(|&step| step >= least)
        .unwrap_or(weeks);
    let format = match step {
        ..60 => "%T",
        60..DAY => "%b %-d %H:%M",
        _ => "%F",
    };
    let first = start + (-start).rem_euclid(step);
    let ticks = (0..)
        .map(|n| first + n * step)
        .take_while(|&time| time <= end);
    ticks.map(|time| (time, time_label(time, format))).collect()
}

pub(super) fn time_label(seconds: i64, format: &str) -> String {
    Timestamp::from_second(seconds).map_or(seconds.to_string(), |time| {
        time.strftime(format).to_string()
    })
}

/// Four significant digits with an SI prefix, such as `4.005 G`.
fn quantity(value: f64) -> String {
    let round = |x: f64| format!("{x:.3e}").parse().unwrap_or(x);
    let value = round(value);
    if value != 0.0 && !(1e-4..1e21).contains(&value.abs()) {
        return format!("{value:e}");
    }
    let prefixes = [
        ("E", 1e18),
        ("P", 1e15),
        ("T", 1e12),
        ("G", 1e9),
        ("M", 1e6),
        ("k", 1e3),
    ];
    match prefixes.into_iter().find(|(_, size)| value.abs() >= *size) {
        Some((prefix, size)) => format!("{} {prefix}", round(value / size)),
        None => (value + 0.0).to_string(),
    }
}

/// Bits a second for people, such as `12.5 Mbit/s`.
pub(crate) fn rate(bits_per_second: f64) -> String {
    with_unit(bits_per_second, "bit/s")
}

/// A quantity with its unit, such as `12.5 MB/s`, `80 B/s` or `1.5k requests`.
pub(super) fn with_unit(value: f64, unit: &str) -> String {
    let quantity = quantity(value);
    let (number, prefix) = quantity.split_once(' ').unwrap_or((&quantity, ""));
    match unit.split('/').next() {
        _ if unit.is_empty() => quantity,
        Some("" | "bit" | "b" | "B" | "bps" | "Bps") => format!("{number} {prefix}{unit}"),
        _ => format!("{number}{prefix} {unit}"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn value_ticks_enclose_the_values_with_distinct_labels() {
        let top = u64::MAX as f64;
        for (low, high) in [
            (0.0, 0.0),
            (7e8, 7e8),
            (3.0, 97.0),
            (-5.0, 0.001),
            (-9.0, -9.0),
            (0.0, top),
            (top, top),
            (1e-9, 3e-9),
        ] {
            let ticks = value_ticks(low, high);
            assert!(
                ticks[0] <= low && high <= ticks[ticks.len() - 1],
                "{ticks:?}"
            );
            assert!(
                ticks
                    .windows(2)
                    .all(|pair| quantity(pair[0]) != quantity(pair[1])),
                "{ticks:?}"
            );
        }
    }

    #[test]
    fn a_prefix_joins_only_a_unit_that_has_none() {
        let shown = ["bit/s", "/s", "MB", ""].map(|unit| with_unit(1500.0, unit));
        assert_eq!(shown, ["1.5 kbit/s", "1.5 k/s", "1.5k MB", "1.5 k"]);
        assert_eq!(rate(80.0), "80 bit/s");
    }

    #[test]
    fn quantities_are_short() {
        let shown = [0.0, 0.1 + 0.2, 999.96, -1500.0, 4_005_438_990.0, 2e-9].map(quantity);
        assert_eq!(shown, ["0", "0.3", "1 k", "-1.5 k", "4.005 G", "2e-9"]);
    }
}
