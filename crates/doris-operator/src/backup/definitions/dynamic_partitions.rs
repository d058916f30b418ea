//! Switching dynamic partitions on again. Doris would at once drop the restored partitions that have
//! left the table's window since the backup, so those are reserved first.

use jiff::civil::DateTime;
use jiff::tz::TimeZone;
use jiff::{Span, Timestamp};

use super::Object;
use crate::doris::definition::Definition;

pub const RESERVED: &str = "dynamic_partition.reserved_history_periods";

/// The value of [`RESERVED`] under which Doris drops none of the partitions of `table`, if that is
/// not the one that it has.
pub fn periods_that_keep(table: &Object, now: Timestamp) -> Option<String> {
    let definition = Definition::parse(&table.create);
    let setting = |name: &str| definition.get(&format!("dynamic_partition.{name}"));
    let (start, unit) = (
        setting("start").parse::<i64>().ok()?,
        setting("time_unit").to_uppercase(),
    );
    // With no `start`, the window overflows: nothing is ever dropped.
    let window = match unit.as_str() {
        "HOUR" => Span::new().try_hours(start),
        "DAY" => Span::new().try_days(start),
        "WEEK" => Span::new().try_weeks(start),
        "MONTH" => Span::new().try_months(start),
        _ => Span::new().try_years(start),
    };
    // In a zone that we do not know, the window may start as late as it does anywhere.
    let zone = TimeZone::get(setting("time_zone")).unwrap_or(TimeZone::fixed(jiff::tz::offset(14)));
    let oldest = zone.to_datetime(now).checked_add(window.ok()?).ok()?;

    let reserved = Some(definition.get(RESERVED)).filter(|text| text.starts_with('['));
    let bounds: Vec<_> = reserved
        .into_iter()
        .flat_map(|text| text.split(','))
        .filter_map(time)
        .collect();
    let is_reserved = |from, to| {
        bounds
            .chunks(2)
            .any(|period| period[0] < to && period.last() >= Some(&from))
    };
    let ranges = table
        .partitions
        .values()
        .filter_map(|it| Some((time(it.range.first()?)?, time(it.range.get(1)?)?)));
    let doomed: Vec<_> = ranges
        .filter(|&(from, to)| to <= oldest && !is_reserved(from, to))
        .collect();
    // A period keeps each partition that it touches, so it need reach only the last moment of each.
    let last = |to: DateTime| to.checked_sub(Span::new().seconds(1)).unwrap_or(to);
    let (first, end) = (
        doomed.iter().map(|it| it.1).min()?,
        doomed.iter().map(|it| it.1).max()?,
    );
    let format = if unit == "HOUR" { "%F %T" } else { "%F" };
    let period = format!(
        "[{},{}]",
        last(first).strftime(format),
        last(end).strftime(format)
    );
    Some(reserved.map_or(period.clone(), |own| format!("{own},{period}")))
}

/// Reads `2027-01-31`, `2027-01-31 14:00:00` or `20270131`.
fn time(text: &str) -> Option<DateTime> {
    let digits = text.replace(|c: char| !c.is_ascii_digit(), "");
    DateTime::strptime("%Y%m%d%H%M%S", format!("{digits:0<14.14}")).ok()
}
