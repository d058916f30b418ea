//! Times as people and programs write them. jiff parses them; this decides which form a
//! column has.

use anyhow::{Context, Result, bail, ensure};
use jiff::civil::{Date, DateTime};
use jiff::fmt::strtime::BrokenDownTime;
use jiff::fmt::temporal::Pieces;
use jiff::tz::{Offset, TimeZone};
use jiff::{SignedDuration, Timestamp};

/// Times of day, for jiff's `strptime`. Each may be followed by a zone.
const CLOCKS: [&str; 4] = ["%I:%M:%S%.f %p", "%I:%M %p", "%H:%M:%S%.f", "%H:%M"];

/// Spreadsheets count days from here.
const SERIAL_EPOCH: DateTime = jiff::civil::datetime(1899, 12, 30, 0, 0, 0, 0);

/// The serial days of 1982 to 2064. As Unix seconds, they would all be on 1 January 1970.
const SERIAL_DAYS: std::ops::Range<f64> = 30_000.0..60_000.0;

#[derive(clap::ValueEnum, Clone, Copy, Debug, PartialEq)]
pub(super) enum DateOrder {
    /// The day comes first
    Dmy,
    /// The month comes first
    Mdy,
}

/// What must be known of a whole column to read one of its cells.
pub(super) struct TimeFormat {
    order: Option<DateOrder>,
    serial_days: bool,
    zone: TimeZone,
}

/// Gathers the evidence for a [`TimeFormat`].
#[derive(Default)]
pub(super) struct Survey {
    order: Option<DateOrder>,
    serial_days: Option<bool>,
}

impl Survey {
    /// Takes in one cell, and says whether there is no need to see more.
    pub(super) fn settled_by(&mut self, cell: &str) -> bool {
        if let Some(number) = number(cell) {
            self.serial_days = Some(SERIAL_DAYS.contains(&number));
            return self.serial_days == Some(false);
        }
        let read = |order| civil(cell, Some(order)).is_ok();
        self.order = match (read(DateOrder::Dmy), read(DateOrder::Mdy)) {
            (true, false) => Some(DateOrder::Dmy),
            (false, true) => Some(DateOrder::Mdy),
            _ => None,
        };
        self.order.is_some() || Pieces::parse(cell).is_ok()
    }

    pub(super) fn format(self, order: Option<DateOrder>, zone: TimeZone) -> TimeFormat {
        TimeFormat {
            order: order.or(self.order),
            serial_days: self.serial_days == Some(true),
            zone,
        }
    }
}

/// Whether `cell` is data and not a column's name.
pub(super) fn is_time(cell: &str) -> bool {
    number(cell).is_some()
        || [DateOrder::Dmy, DateOrder::Mdy]
            .into_iter()
            .any(|order| civil(cell, Some(order)).is_ok())
}

/// A time on the command line, in UTC unless it says otherwise.
pub(in crate::cli) fn parse_flag(text: &str) -> Result<Timestamp, &'static str> {
    let format = Survey::default().format(None, TimeZone::UTC);
    let parsed = Pieces::parse(text)
        .ok()
        .filter(|_| number(text).is_none())
        .and_then(|_| format.parse(text).ok());
    parsed.ok_or("expected a time such as '2024-01-31 23:59:59' (UTC) or 2024-01-31T23:59:59+01:00")
}

impl TimeFormat {
    pub(super) fn parse(&self, cell: &str) -> Result<Timestamp> {
        let (time, offset) = match number(cell) {
            Some(days) if self.serial_days => {
                let since = SignedDuration::try_from_secs_f64((days * 86_400.0).round())?;
                (SERIAL_EPOCH.checked_add(since)?, None)
            }
            Some(number) => match compact(cell) {
                Some(time) => (time, None),
                None => return unix(cell, number),
            },
            None => civil(cell, self.order)?,
        };
        ensure!(
            (1..=9999).contains(&time.year()),
            "the year is out of range"
        );
        Ok(match offset {
            Some(offset) => offset.to_timestamp(time)?,
            None => self.zone.to_timestamp(time)?,
        })
    }
}

fn number(cell: &str) -> Option<f64> {
    let starts_well = cell.starts_with(|c: char| c.is_ascii_digit());
    if !starts_well || cell.contains(['-', ':']) {
        return None;
    }
    cell.parse()
        .ok()
        .or_else(|| cell.replacen(',', ".", 1).parse().ok())
}

/// `20240131` or `20240131235959`, which as Unix times would be in 1970 or after 2500.
fn compact(cell: &str) -> Option<DateTime> {
    let recent = cell.starts_with("19") || cell.starts_with("20");
    match cell.len() {
        8 if recent => Date::strptime("%Y%m%d", cell).ok().map(DateTime::from),
        14 if recent => DateTime::strptime("%Y%m%d%H%M%S", cell).ok(),
        _ => None,
    }
}

/// Seconds, milliseconds, microseconds or nanoseconds: the first that is before the year 5138.
fn unix(cell: &str, number: f64) -> Result<Timestamp> {
    if let Some((digits, exponent)) = cell.split_once(['e', 'E']) {
        let decimals = digits
            .split_once(['.', ','])
            .map_or(0, |(_, decimals)| decimals.len());
        let is_exact = exponent
            .parse()
            .is_ok_and(|exponent: usize| decimals >= exponent.min(9));
        ensure!(
            is_exact,
            "a spreadsheet has rounded it. Format the column as a whole number and export it again"
        );
    }
    let mut units = [1_000_000_000_i64, 1_000_000, 1000, 1].into_iter();
    let unit = units
        .find(|&nanos| number * (nanos as f64) < 1e20)
        .context("it is too large for a Unix time")?;
    let nanos = match cell.parse::<i128>() {
        Ok(whole) => whole * i128::from(unit),
        // A float holds today's time to the microsecond, and no further.
        Err(_) => (number * (unit as f64 / 1000.0)).round() as i128 * 1000,
    };
    Ok(Timestamp::from_nanosecond(nanos)?)
}

fn civil(cell: &str, order: Option<DateOrder>) -> Result<(DateTime, Option<Offset>)> {
    if let Ok(iso) = Pieces::parse(cell) {
        let offset = iso.to_numeric_offset();
        ensure!(
            offset.is_some() || iso.time_zone_annotation().is_none(),
            "a zone's name needs an offset before it"
        );
        return Ok((
            iso.date().to_datetime(iso.time().unwrap_or_default()),
            offset,
        ));
    }
    let cell = cell.to_ascii_lowercase();
    let Some(colon) = cell.find(':') else {
        return Ok((date(&cell, order)?.into(), None));
    };
    let day = cell[..colon].trim_end_matches(|c: char| c.is_ascii_digit());
    let rest = cell[day.len()..].replacen(',', ".", 1);
    let rest = rest.split_whitespace().collect::<Vec<_>>().join(" ");
    let day = date(day.strip_suffix('t').unwrap_or(day), order)?;
    let read = |format: &&str| {
        let (parts, length) = BrokenDownTime::parse_prefix(format, &rest).ok()?;
        Some((parts.to_time().ok()?, rest.get(length..)?.trim()))
    };
    let (time, zone) = (CLOCKS.iter().find_map(read))
        .filter(|(_, zone)| !zone.starts_with(|c: char| c.is_ascii_digit() || ":.".contains(c)))
        .context("there is no such time of day")?;
    ensure!(
        !zone.starts_with("am") && !zone.starts_with("pm"),
        "with AM or PM, the hour is from 1 to 12"
    );
    Ok((day.to_datetime(time), offset(zone)?))
}

fn offset(zone: &str) -> Result<Option<Offset>> {
    // Go prints `+0000 UTC`.
    let numeric = match zone.split_once(' ') {
        Some((numeric, _)) if zone.starts_with(['+', '-']) => numeric,
        _ => ["utc", "gmt", "z"]
            .iter()
            .find_map(|name| zone.strip_prefix(name))
            .unwrap_or(zone),
    };
    if numeric.is_empty() {
        return Ok((!zone.is_empty()).then_some(Offset::UTC));
    }
    let read = |format: &&str| BrokenDownTime::parse(format, numeric).ok()?.offset();
    (["%z", "%:z", "%:::z"].iter().find_map(read).map(Some))
        .context("the zone is not UTC or an offset such as +01:00. Remove it and pass --time-zone")
}

/// Finds out which word is the day, the month and the year. jiff reads them.
fn date(text: &str, order: Option<DateOrder>) -> Result<Date> {
    const UNKNOWN: &str = "expected a form such as 2024-01-31 23:59:59, or a Unix time";
    // The first three letters name a month or a weekday, as in `Sept` and `Thurs`.
    let is_name = |word: &str| word.starts_with(char::is_alphabetic);
    let words = text.split(|c: char| c.is_whitespace() || "/-.,".contains(c));
    let words: Vec<&str> = words
        .map(|word| word.get(..3).filter(|_| is_name(word)).unwrap_or(word))
        .filter(|word| !["", "at"].contains(word))
        .filter(|word| !is_name(word) || BrokenDownTime::parse("%a", word).is_err())
        .collect();
    let [a, b, c] = words[..] else { bail!(UNKNOWN) };
    // Nobody who writes dots puts the month first.
    let (year, month, day) = match order.or(text.contains('.').then_some(DateOrder::Dmy)) {
        _ if a.len() == 4 => (a, b, c),
        _ if is_name(a) => (c, a, b),
        _ if is_name(b) => (c, b, a),
        Some(DateOrder::Dmy) => (c, b, a),
        Some(DateOrder::Mdy) => (c, a, b),
        None if a.trim_start_matches('0') == b.trim_start_matches('0') => (c, a, b),
        None => {
            bail!("the day or the month may come first. Pass --date-order dmy or --date-order mdy")
        }
    };
    let format = match (year.len(), is_name(month)) {
        (4, false) => "%Y/%m/%d",
        (4, true) => "%Y/%b/%d",
        (2, false) => "%y/%m/%d",
        (2, true) => "%y/%b/%d",
        _ => bail!(UNKNOWN),
    };
    (Date::strptime(format, format!("{year}/{month}/{day}")).ok()).context("there is no such date")
}
