//! Mutated times, numbers and files.

use super::tests::{LAYOUTS, TIMES};
use super::*;

#[test]
fn a_mutated_time_is_refused_or_prints_as_rfc_3339_and_reads_back() {
    fuzz::text(&TIMES, |cell| {
        let form = time::Form::of([cell].into_iter(), None);
        if let Ok(time) = form.and_then(|form| form.parse(cell, &TimeZone::UTC)) {
            assert_eq!(parse_time(&time.to_string()), Ok(time));
        }
    });
}

#[test]
fn a_mutated_number_is_refused_or_finite() {
    let samples = [
        "1234.5",
        "-1.234,5",
        "1,234,567.8 MB/s",
        "1 234 KiB",
        "1.2e308",
        "3 Mil",
    ];
    fuzz::text(&samples, |cell| {
        for decimal in [None, Some(Decimal::Point), Some(Decimal::Comma)] {
            let value = number::parse(cell, decimal);
            assert!(value.ok().flatten().is_none_or(f64::is_finite));
        }
    });
}

#[test]
fn a_mutated_file_is_refused_or_gives_points_in_order() {
    fuzz::bytes(&LAYOUTS, |bytes| {
        if let Ok(input) = read(bytes, &InputArgs::default()) {
            let in_order =
                |points: &Vec<(Timestamp, f64)>| points.is_sorted_by_key(|point| point.0);
            assert!(!input.series.is_empty() && input.series.values().all(in_order));
        }
    });
}
