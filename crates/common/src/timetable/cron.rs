//! Reads a cron line, and refuses typing mistakes that the parser would read as a different line.

use croner::Cron;
use croner::parser::{CronParser, Year};

use super::Invalid;

const DAYS: &str = "SUN MON TUE WED THU FRI SAT";
const MONTHS: &str = "JAN FEB MAR APR MAY JUN JUL AUG SEP OCT NOV DEC";

pub fn parse(line: &str) -> Result<Cron, Invalid> {
    // Kubernetes takes `0/5` for `*/5`, so people write it.
    let parser = CronParser::builder()
        .year(Year::Disallowed)
        .sloppy_ranges(true)
        .build();
    let parsed = check(line).and_then(|()| parser.parse(line).map_err(|error| error.to_string()));
    parsed.map_err(|cause| Invalid {
        field: "schedule",
        problem: format!("must be a cron line such as \"*/15 * * * *\", not {line:?}: {cause}"),
    })
}

/// Whether `line` names its hours. Such a line follows the clock on the wall, as in Unix's cron.
pub fn names_hours(line: &str) -> bool {
    match line.split_whitespace().rev().nth(3) {
        Some(hours) => !hours.starts_with(['*', '?']) && !hours.starts_with("0/"),
        None => !line.trim().eq_ignore_ascii_case("@hourly"),
    }
}

fn check(line: &str) -> Result<(), String> {
    let line = line.to_ascii_uppercase();
    let fields: Vec<&str> = line.split_whitespace().collect();
    match fields[..] {
        [first, ..] if first.starts_with("TZ=") || first.starts_with("CRON_TZ=") => {
            Err("name the zone in timeZone".to_owned())
        }
        ["@HOURLY" | "@DAILY" | "@WEEKLY" | "@MONTHLY" | "@YEARLY" | "@ANNUALLY"] => Ok(()),
        [first, ..] if first.starts_with('@') => {
            Err("the short forms are @hourly, @daily, @weekly, @monthly and @yearly".to_owned())
        }
        // The stray space in `0, 30 * * * *` makes six fields, of which the first is seconds.
        [_, _, _, _, _, _] if fields.windows(2).any(is_one_field) => {
            Err("a list or a step must have no space in it".to_owned())
        }
        [_, _, _, _, _] | [_, _, _, _, _, _] => check_names(&fields),
        _ => Err("it needs five fields, or six with the seconds first".to_owned()),
    }
}

fn is_one_field(pair: &[&str]) -> bool {
    matches!(pair, [left, right] if left.ends_with(',') || right.starts_with([',', '/']))
}

/// The parser turns a name into its number wherever it stands, so `MON` could mean January.
fn check_names(fields: &[&str]) -> Result<(), String> {
    for (from_end, field) in fields.iter().rev().enumerate() {
        let names = [DAYS, MONTHS].get(from_end).copied().unwrap_or_default();
        // `FRIL` is the last Friday of the month.
        let is_name = |word: &str| {
            (names.split(' ')).any(|name| word == name || word.strip_suffix('L') == Some(name))
        };
        let is_word = |part: &&str| part.matches(char::is_alphabetic).count() >= 3;
        let mut words = field.split([',', '-', '/', '#', '+']).filter(is_word);
        if let Some(word) = words.find(|word| !is_name(word)) {
            return Err(format!(
                "{word:?} does not fit its field: the last takes SUN to SAT, and the one before it JAN to DEC"
            ));
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The first two times after Wednesday 1 January 2025 has begun.
    fn due(line: &str) -> String {
        let cron = parse(line).unwrap();
        let mut time: jiff::Zoned = "2025-01-01T00:00[UTC]".parse().unwrap();
        let mut next = || {
            time = cron.find_next_occurrence(&time, false).unwrap();
            time.strftime("%a %m-%d %T").to_string()
        };
        format!("{}, {}", next(), next())
    }

    #[test]
    fn a_line_is_read_as_it_was_meant() {
        let cases: [(&str, &[&str]); 9] = [
            (
                "Wed 01-01 00:15:00, Wed 01-01 00:30:00",
                &[
                    "*/15 * * * *",
                    "  */15  *   * * * ",
                    "*/15\t*\t*\t*\t*",
                    "*/15 * * * *\n",
                    "*/15 * * * *\r\n",
                    "*/15\u{a0}*\u{a0}* *\u{202f}*\u{a0}",
                    "0/15 * * * ?",
                    "00,15,30,45 * * * *",
                    "0 */15 * * * *",
                ],
            ),
            (
                "Wed 01-01 00:00:15, Wed 01-01 00:00:30",
                &["*/15 * * * * *"],
            ),
            (
                "Thu 01-02 00:00:00, Fri 01-03 00:00:00",
                &["@daily", "@Daily", " @DAILY\n", "@daily\u{a0}"],
            ),
            (
                "Fri 01-03 09:00:00, Mon 01-06 09:00:00",
                &[
                    "0 9 * * MON,FRI",
                    "0 9 * * mon,Fri",
                    "0 9 * * 1,5",
                    "0 0 9 ? * MON,FRI",
                ],
            ),
            (
                "Sat 01-04 09:00:00, Sun 01-05 09:00:00",
                &["0 9 * * sat-sun", "0 9 * * 6,0", "0 9 * * 6-7"],
            ),
            (
                "Tue 07-01 00:00:00, Fri 08-01 00:00:00",
                &["0 0 1 jul-Aug *", "0 0 1 JUL,8 *"],
            ),
            (
                "Fri 01-31 00:00:00, Fri 02-28 00:00:00",
                &["0 0 L * *", "0 0 lw * *", "0 0 * * FRIL", "0 0 * * fri#L"],
            ),
            ("Mon 01-13 00:00:00, Mon 02-10 00:00:00", &["0 0 * * MON#2"]),
            // Either day will do, as in any cron.
            ("Thu 01-02 00:00:00, Mon 01-06 00:00:00", &["0 0 2 * MON"]),
        ];
        for (times, lines) in cases {
            for line in lines {
                assert_eq!(due(line), times, "{line:?}");
            }
        }
    }

    #[test]
    fn a_line_that_could_be_misread_is_refused_with_the_cause() {
        for (line, cause) in [
            ("0, 30 * * * *", "no space"),
            ("0 ,30 * * * *", "no space"),
            ("0 9 * * 1, 5", "no space"),
            ("0 9 * * MON, FRI", "no space"),
            ("* /5 * * * *", "no space"),
            ("0 9 * * MON FRI", "\"MON\" does not fit"),
            ("0 9 * MON *", "\"MON\" does not fit"),
            ("0 9 fri * *", "\"FRI\" does not fit"),
            ("0 9 * * JAN", "\"JAN\" does not fit"),
            ("0 9 1 JANFEB *", "\"JANFEB\" does not fit"),
            ("0 9 * * Monday", "SUN to SAT"),
            ("0 9 * * MON–FRI", "SUN to SAT"),
            ("CRON_TZ=Europe/Paris 0 9 * * *", "in timeZone"),
            ("TZ=UTC @daily", "in timeZone"),
            ("@midnight", "@daily"),
            ("@every 1h", "@hourly"),
            ("", "five fields"),
            ("0 9 * *", "five fields"),
            ("0 0 9 * * * 2025", "five fields"),
            ("0 9 * * * # mornings", "five fields"),
            ("0 12 * * ? *", "illegal character '?'"),
            ("\"0 9 * * *\"", "illegal character '\"'"),
            ("0 24 * * *", "out of bounds"),
        ] {
            let problem = parse(line).expect_err(line).problem;
            assert!(problem.contains(cause), "{problem}");
        }
    }
}
