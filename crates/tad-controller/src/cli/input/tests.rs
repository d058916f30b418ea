use clap::Parser;

use super::*;

#[derive(Parser)]
struct Flags {
    #[command(flatten)]
    input: InputArgs,
}

fn try_read(bytes: impl AsRef<[u8]>, flags: &str) -> Result<Input> {
    let flags = Flags::parse_from(["detect"].into_iter().chain(flags.split_whitespace()));
    read(bytes.as_ref(), &flags.input)
}

/// Each point as `series|time|value`.
#[track_caller]
fn points(bytes: impl AsRef<[u8]>, flags: &str) -> Vec<String> {
    let series = try_read(bytes, flags).unwrap().series;
    let show = |(name, points): (String, Vec<_>)| {
        points
            .into_iter()
            .map(move |(time, value)| format!("{name}|{time}|{value}"))
    };
    series.into_iter().flat_map(show).collect()
}

#[track_caller]
fn assert_refused(text: &str, flags: &str, message: &str) {
    let error = format!("{:#}", try_read(text, flags).unwrap_err());
    assert!(error.contains(message), "{error}");
}

pub(super) const LAYOUTS: [&str; 10] = [
    "timestamp,value\n2024-01-31 13:05:00,1234.5\n",
    "\u{feff}\"flowEndSeconds\",\"throughput\"\r\n\"2024-01-31 13:05:00\",1234.5\r\n",
    "sep=;\r\nTime;Value\r31.01.2024 13:05;1.234,5",
    ",,\n,Timestamp (UTC),Value [B/s],\n,2024-01-31 13:05,1234.5,\n,,\n",
    "# a note\ntimestamp\tvalue\n2024-01-31 13:05:00\t1234.5\n",
    "flowEndSeconds,throughput\nDateTime,UInt64\n2024-01-31 13:05:00,1234.5\n",
    "\"2024-01-31 13:05:00\",1234.5\n",
    "Date,Time,Value\n1/31/2024,1:05 PM,\"1,234.50\"\n",
    "timestamp, value\n 2024-01-31 13:05:00 , 1234.5\ntimestamp, value\n",
    "value|flow_end_seconds\n1.2345 kB/s|1706706300\n",
];

pub(super) const TIMES: [&str; 17] = [
    "2024-01-31T13:05:00Z",
    "2024-01-31T14:05:00.000+01:00",
    "2024-01-31 13:05:00.000000",
    "2024-01-31 13:05:00 UTC",
    "2024/1/31 13:05",
    "31/01/2024 13:05:00",
    "1/31/24 1:05 pm",
    "1/31/2024, 1:05:00\u{202f}PM",
    "31.01.2024 13:05",
    "31-Jan-24 13:05",
    "Jan 31, 2024 1:05 PM",
    "1706706300",
    "1706706300.0",
    "1706706300000",
    "1706706300000000",
    "1706706300000000000",
    "45322.5451388889",
];

#[test]
fn every_layout_gives_the_same_point() {
    for text in LAYOUTS {
        assert_eq!(points(text, ""), ["|2024-01-31T13:05:00Z|1234.5"], "{text}");
    }
}

#[test]
fn every_spelling_gives_the_same_time() {
    for time in TIMES {
        assert_eq!(
            points(format!("timestamp;value\n{time};1"), ""),
            ["|2024-01-31T13:05:00Z|1"],
            "{time}"
        );
    }
}

#[test]
fn midnight_noon_fractions_and_zones_are_kept() {
    let text = "time,value\n1/31/24 12:00 AM,1\n1/31/24 12:00 PM,2\n7/1/24 12:00:00.25,3\n8/1/24 12:00:00 UTC,4";
    let expected = [
        "|2024-01-30T23:00:00Z|1",
        "|2024-01-31T11:00:00Z|2",
        "|2024-07-01T10:00:00.25Z|3",
        "|2024-08-01T12:00:00Z|4",
    ];
    assert_eq!(points(text, "--time-zone Europe/Paris"), expected);
}

#[test]
fn utf_16_text_keeps_its_letters() {
    let text = "series\ttime\tvalue\r\ncafé–1\t0\t1\r\n";
    let utf16: Vec<u8> = format!("\u{feff}{text}")
        .encode_utf16()
        .flat_map(u16::to_le_bytes)
        .collect();
    assert_eq!(points(&utf16, ""), ["café–1|1970-01-01T00:00:00Z|1"]);
}

#[test]
fn each_column_of_a_grafana_export_is_a_series() {
    let text = "\"Time\",\"web\",\"db\"\n2024-01-31 13:06:00,1.1 MB/s,\n2024-01-31 13:05:00,900 kB/s,2 KiB\n";
    let expected = [
        "db|2024-01-31T13:05:00Z|2048",
        "web|2024-01-31T13:05:00Z|900000",
        "web|2024-01-31T13:06:00Z|1100000",
    ];
    assert_eq!(points(text, ""), expected);
    assert_eq!(
        try_read(text, "").unwrap().warnings,
        ["skipped missing values: 1, the first on line 2"]
    );
}

#[test]
fn flags_name_columns_or_number_them() {
    let flags = "--time-column AT --value-column rx --series-column ip --series-column port";
    assert_eq!(
        points("ip,port,at,rx,tx\na,80,60,1,2", flags),
        ["a 80|1970-01-01T00:01:00Z|1"]
    );
    let flags = "--time-column 2 --value-column 3 --series-column 1";
    assert_eq!(
        points("a,60,1\nb,60,2", flags),
        ["a|1970-01-01T00:01:00Z|1", "b|1970-01-01T00:01:00Z|2"]
    );
    assert_refused(
        "at,rx\n60,1",
        "",
        "above the header. The columns are \"at\", \"rx\"",
    );
    assert_refused("timestamp,pod\n60,a", "", "pass --value-column");
    assert_refused(
        "timestamp,value\n60,1",
        "--series-column pod",
        "no column \"pod\"",
    );
    assert_refused("timestamp,value,value\n60,1,2", "", "have one name");
    assert_refused("a,60,1", "", "pass --time-column");
    assert_refused("time,port,value\n0,80,1\n0,443,2", "", "--series-column");
}

#[test]
fn an_ambiguous_file_is_settled_by_a_later_row_or_a_flag_and_never_guessed() {
    let dates = "time,value\n01/02/2024,1\n";
    assert_refused(dates, "", "the day or the month");
    assert_eq!(
        points(dates, "--date-order mdy"),
        ["|2024-01-02T00:00:00Z|1"]
    );
    assert_eq!(
        points(format!("{dates}13/02/2024,2"), "")[0],
        "|2024-02-01T00:00:00Z|1"
    );
    assert_refused(&format!("{dates}13/02/2024,2\n02/14/2024,3"), "", "line 4");

    let numbers = "time;value\n0;1,234\n";
    assert_refused(
        numbers,
        "",
        "line 2: cannot read the value \"1,234\": the comma may",
    );
    assert_eq!(
        points(numbers, "--decimal point"),
        ["|1970-01-01T00:00:00Z|1234"]
    );
    assert_eq!(
        points(format!("{numbers}1;0,5"), "")[0],
        "|1970-01-01T00:00:00Z|1.234"
    );
    assert_refused(&format!("{numbers}1;0,5\n2;0.5"), "", "line 4");
}

#[test]
fn a_row_that_cannot_be_read_is_named_by_its_line() {
    let rows = [
        ("60,lots,a", "not a finite number"),
        ("60,inf,a", "not a finite number"),
        ("60,1e999,a", "not a finite number"),
        ("60,5 parsecs,a", "not a finite number"),
        ("noon,1,a", "expected a form such as"),
        (",1,a", "expected a form such as"),
        ("2024-02-30 10:00,1,a", "expected a form such as"),
        ("2024-02-01 25:00,1,a", "expected a form such as"),
        ("2024-02-01 10:00 CST,1,a", "--time-format"),
        ("1.70671E+12,1,a", "a spreadsheet has rounded it"),
        ("60,1", "expected 3 cells, found 2"),
        ("60,1,5,a", "expected 3 cells, found 4"),
        ("60,1,\"a", "a quote never closed"),
    ];
    for (row, problem) in rows {
        let text = format!("# Title\ntime,value,series\n0,1,a\n1,1,a\n2,1,a\n{row}\n120,1,a\n");
        assert_refused(&text, "", "line 6: ");
        assert_refused(&text, "", problem);
    }
}

#[test]
fn a_word_among_numbers_is_named_by_its_line_wherever_it_stands() {
    for line in 2..=4 {
        let cell = |at| if at == line { "oops" } else { "1" };
        let rows = (2..=4).map(|at| format!("2024-01-0{at},{},7\n", cell(at)));
        let text = format!("time,web,db\n{}", String::from_iter(rows));
        assert_refused(
            &text,
            "",
            &format!("line {line}: cannot read the value \"oops\""),
        );
    }
}

#[test]
fn a_file_without_points_says_why() {
    assert_refused(" \n", "", "the file is empty");
    assert_refused("timestamp,value\n", "", "no rows below the header");
    assert_refused("timestamp,value\n0,NaN\n", "", "no row has a value");
}

#[test]
fn a_file_with_one_bad_byte_is_not_taken_for_another_encoding() {
    let bytes = b"series,time,value\ncaf\xc3\xa9,0,1\nZ\xc3\xbcrich,0,1\nx\xff,0,1";
    let error = try_read(bytes, "").unwrap_err().to_string();
    assert!(error.starts_with("line 4 is not valid UTF-8") && error.ends_with("--encoding"));
    let named = points(b"series,time,value\ncaf\xe9,0,1", "--encoding latin1");
    assert_eq!(named, ["café|1970-01-01T00:00:00Z|1"]);
}

#[test]
fn titles_and_other_forms_of_time_need_their_flags() {
    let text = "Traffic\ntime,value\n20240905090500,1";
    assert_refused(text, "", "--skip-lines");
    assert_refused(text, "--skip-lines 1", "line 3: cannot read the time");
    let flags = "--skip-lines 1 --time-format %Y%m%d%H%M%S";
    assert_eq!(points(text, flags), ["|2024-09-05T09:05:00Z|1"]);
}

#[test]
fn every_column_is_used_or_named() {
    let text = "Time,pod,rx,tx\n0,a,1,2\n1,b,3,4";
    let names = |flags| Vec::from_iter(try_read(text, flags).unwrap().series.into_keys());
    assert_eq!(names(""), ["a rx", "a tx", "b rx", "b tx"]);
    assert_eq!(names("--value-column rx"), ["a", "b"]);
    let warnings = try_read(text, "--value-column rx").unwrap().warnings;
    assert_eq!(warnings, ["columns that are left out: \"tx\""]);
}

#[test]
fn a_counter_gives_its_growth_a_second_and_no_point_for_a_reset() {
    let text = "time,value\n0,100\n10,150\n30,150\n40,7\n50,27\n";
    let expected = [
        "|1970-01-01T00:00:10Z|5",
        "|1970-01-01T00:00:30Z|0",
        "|1970-01-01T00:00:50Z|2",
    ];
    assert_eq!(points(text, "--counter"), expected);
    assert_refused("time,value\n0,100\n", "--counter", "needs two readings");
}

#[test]
fn a_counter_gets_a_hint_and_so_does_a_series_that_is_none() {
    let warnings = |value: fn(u32) -> u32, flags| {
        let rows: String = (0..40).map(|n| format!("{n},{}\n", value(n))).collect();
        try_read(rows, flags).unwrap().warnings.concat()
    };
    assert!(warnings(|n| n % 25 * 60, "").ends_with("pass --counter"));
    assert_eq!(warnings(|n| n % 25 * 60, "--counter"), "");
    assert_eq!(
        warnings(|n| 100 + n % 25, ""),
        "",
        "a small fall is no reset"
    );
    assert_eq!(warnings(|_| 100, ""), "");
    assert!(warnings(|n| 100 + n % 2, "--counter").contains("may be no counter"));
}

#[test]
fn the_unit_comes_from_the_cells_or_the_header() {
    for (text, flags, unit) in [
        ("time,value\n0,1.2 MB/s", "", "B/s"),
        ("time,Value (requests)\n0,1", "", "requests"),
        ("time,throughput\n0,1", "", "bit/s"),
        ("time,value\n0,1", "", ""),
        ("time,value\n0,1 KiB\n1,2 KiB", "--counter", "B/s"),
    ] {
        assert_eq!(try_read(text, flags).unwrap().unit, unit, "{text}");
    }
}

const QUERY_RANGE: &str = r#"{"status": "success", "data": {"resultType": "matrix", "result": [
    {"metric": {"__name__": "rx", "pod": "a", "job": "web"}, "values": [[60, "1.5"], [120.25, "2e3"]]},
    {"metric": {"pod": "b"}, "values": [[60, "NaN"], [120, "7"], [180, "+Inf"]]}]}}"#;

#[test]
fn each_series_of_a_prometheus_reply_is_named_by_its_labels() {
    let expected = [
        r#"rx{job="web", pod="a"}|1970-01-01T00:01:00Z|1.5"#,
        r#"rx{job="web", pod="a"}|1970-01-01T00:02:00.25Z|2000"#,
        r#"{pod="b"}|1970-01-01T00:02:00Z|7"#,
    ];
    assert_eq!(points(QUERY_RANGE, ""), expected);
    assert_eq!(
        try_read(QUERY_RANGE, "").unwrap().warnings,
        ["skipped missing values: 2"]
    );
}

#[test]
fn other_json_says_what_is_wrong_with_it() {
    for (text, problem) in [
        (
            r#"{"status": "error", "error": "bad step"}"#,
            "refused the query: \"bad step\"",
        ),
        (
            r#"{"data": {"resultType": "scalar", "result": [1, "2"]}}"#,
            "Ask /api/v1/query_range",
        ),
        (
            r#"{"data": {"resultType": "matrix", "result": []}}"#,
            "found no values",
        ),
        (r#"{"rows": []}"#, "not a reply of Prometheus"),
        (&QUERY_RANGE[..100], "line 2"),
        (
            &QUERY_RANGE.replace("1.5", "lots"),
            "cannot read the value \"lots\"",
        ),
    ] {
        assert_refused(text, "", problem);
    }
    assert_refused(QUERY_RANGE, "--value-column 2", "has no columns");
}
