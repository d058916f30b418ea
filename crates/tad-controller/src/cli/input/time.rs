//! Reads a column of times. jiff parses them; this finds the one form that the column has.

use anyhow::{Context, Result, bail, ensure};
use jiff::civil::datetime;
use jiff::fmt::strtime::BrokenDownTime;
use jiff::fmt::temporal::Pieces;
use jiff::tz::TimeZone;
use jiff::{SignedDuration, Timestamp};

/// Dates as spreadsheets write them, each with the order that it takes for granted.
const DATES: [(&str, Option<DateOrder>); 12] = [
    ("%d/%m/%y", Some(DateOrder::Dmy)),
    ("%m/%d/%y", Some(DateOrder::Mdy)),
    ("%d/%m/%Y", Some(DateOrder::Dmy)),
    ("%m/%d/%Y", Some(DateOrder::Mdy)),
    ("%d-%m-%Y", Some(DateOrder::Dmy)),
    ("%m-%d-%Y", Some(DateOrder::Mdy)),
    ("%d.%m.%y", None),
    ("%d.%m.%Y", None),
    ("%Y/%m/%d", None),
    ("%Y-%m-%d", None),
    ("%d-%b-%y", None),
    ("%b %d, %Y", None),
];
const CLOCKS: [&str; 6] = [
    " %H:%M:%S%.f",
    " %H:%M",
    " %I:%M:%S %p",
    " %I:%M %p",
    " %H:%M:%S UTC",
    "",
];

/// A spreadsheet's day numbers of 1982 to 2064. As Unix seconds, all would be on 1 January 1970.
const SERIAL_DAYS: std::ops::Range<f64> = 30_000.0..60_000.0;

#[derive(clap::ValueEnum, Clone, Copy, Debug, PartialEq)]
pub(super) enum DateOrder {
    /// The day comes first
    Dmy,
    /// The month comes first
    Mdy,
}

/// How the times of one column are written.
pub(super) enum Form {
    /// ISO 8601, or a Unix time.
    Standard,
    SerialDays,
    /// A date for `strptime`, which any of [`CLOCKS`] may follow.
    Date(&'static str),
    /// The form that `--time-format` gives.
    Given(String),
}

impl Form {
    /// The form of the first of `cells`. If that can be read in two ways, the others decide.
    pub(super) fn of<'a>(
        cells: impl Iterator<Item = &'a str> + Clone,
        order: Option<DateOrder>,
    ) -> Result<Self> {
        let first = cells.clone().next().unwrap_or_default();
        if cells
            .clone()
            .all(|cell| number(cell).is_some_and(|it| SERIAL_DAYS.contains(&it)))
        {
            return Ok(Self::SerialDays);
        }
        let read = |date, cell| Self::Date(date).parse(cell, &TimeZone::UTC).ok();
        let dates = DATES
            .iter()
            .filter(|it| order.is_none() || it.1.is_none() || it.1 == order);
        let mut fitting = dates
            .map(|it| it.0)
            .filter(|date| read(date, first).is_some());
        let (a, b) = match (fitting.next(), fitting.next()) {
            _ if Self::Standard.parse(first, &TimeZone::UTC).is_ok() => return Ok(Self::Standard),
            (None, _) => return Ok(Self::Standard),
            (Some(only), None) => return Ok(Self::Date(only)),
            (Some(a), Some(b)) => (a, b),
        };
        let mut do_differ = false;
        for cell in cells {
            match (read(a, cell), read(b, cell)) {
                (Some(_), None) => return Ok(Self::Date(a)),
                (None, Some(_)) => return Ok(Self::Date(b)),
                (one, other) => do_differ |= one != other,
            }
        }
        ensure!(
            !do_differ,
            "in {first:?}, the day or the month may come first. Pass --date-order dmy or --date-order mdy"
        );
        Ok(Self::Date(a))
    }

    /// `zone` is for a time that names none.
    pub(super) fn parse(&self, cell: &str, zone: &TimeZone) -> Result<Timestamp> {
        const UNKNOWN: &str = "expected a form such as 2024-01-31 23:59:59, or a Unix time. For another, pass --time-format";
        let civil = match (self, number(cell)) {
            (Self::Standard, Some(number)) => return unix(cell, number),
            (Self::Standard, None) => {
                let pieces = Pieces::parse(cell).ok().context(UNKNOWN)?;
                let time = pieces.date().to_datetime(pieces.time().unwrap_or_default());
                match pieces.to_numeric_offset() {
                    Some(offset) => return Ok(offset.to_timestamp(time)?),
                    None => time,
                }
            }
            (Self::SerialDays, days) => {
                let seconds = (days.context(UNKNOWN)? * 86_400.0).round();
                datetime(1899, 12, 30, 0, 0, 0, 0)
                    .checked_add(SignedDuration::try_from_secs_f64(seconds)?)?
            }
            (Self::Date(date), _) => {
                let (day, length) = BrokenDownTime::parse_prefix(date, cell)
                    .ok()
                    .context(UNKNOWN)?;
                let rest = cell[length..]
                    .trim_start_matches(',')
                    .replace('\u{202f}', " ");
                let read = |clock: &&str| BrokenDownTime::parse(clock, &rest).ok();
                let clock = CLOCKS
                    .iter()
                    .find_map(read)
                    .filter(|_| !rest.starts_with(char::is_numeric));
                let time = day
                    .to_date()?
                    .to_datetime(clock.context(UNKNOWN)?.to_time().unwrap_or_default());
                ensure!(time.year() > 999, UNKNOWN);
                if rest.ends_with("UTC") {
                    return Ok(TimeZone::UTC.to_timestamp(time)?);
                }
                time
            }
            (Self::Given(format), _) => {
                let time = BrokenDownTime::parse(format, cell)?;
                match time.to_timestamp() {
                    Ok(time) => return Ok(time),
                    Err(_) => time.to_datetime()?,
                }
            }
        };
        Ok(zone.to_timestamp(civil)?)
    }
}

/// A time on the command line, in UTC unless it says otherwise.
pub(in crate::cli) fn parse_flag(text: &str) -> Result<Timestamp, &'static str> {
    let time = Form::Standard.parse(text, &TimeZone::UTC).ok();
    (time.filter(|_| number(text).is_none()))
        .ok_or("expected a time such as '2024-01-31 23:59:59' (UTC) or 2024-01-31T23:59:59+01:00")
}

fn number(cell: &str) -> Option<f64> {
    let is_numeric = cell.starts_with(|c: char| c.is_ascii_digit()) && !cell.contains(['-', ':']);
    is_numeric.then(|| {
        cell.parse()
            .or_else(|_| cell.replacen(',', ".", 1).parse())
            .ok()
    })?
}

/// Seconds, milliseconds, microseconds or nanoseconds: the first that is before the year 5138.
fn unix(cell: &str, number: f64) -> Result<Timestamp> {
    if cell.contains(['e', 'E']) && cell.len() < 15 {
        bail!(
            "a spreadsheet has rounded it. Format the column as a whole number and export it again"
        );
    }
    let is_compact = matches!(cell.len(), 8 | 12 | 14) && cell.starts_with("20");
    ensure!(
        !is_compact,
        "it may be a date or a Unix time. Pass --time-format, such as %Y%m%d%H%M%S or %s"
    );
    let mut units = [1e6, 1e3, 1.0, 1e-3].into_iter();
    let micros = units
        .find(|unit| number * unit < 1e17)
        .context("it is too large for a Unix time")?;
    Ok(Timestamp::from_microsecond(
        (number * micros).round() as i64
    )?)
}
