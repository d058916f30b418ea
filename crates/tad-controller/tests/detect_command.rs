//! `tad-controller detect`, as a process.
#![allow(clippy::unwrap_used, reason = "test helpers")]

use std::io::Write;
use std::process::{Command, Stdio};

use serde_json::{Value, json};

const BINARY: &str = env!("CARGO_BIN_EXE_tad-controller");

struct Outcome {
    passed: bool,
    stdout: String,
    stderr: String,
}

/// Runs with no environment, and so with no cluster.
fn detect(arguments: &[&str], input: &str) -> Outcome {
    let mut file = tempfile::NamedTempFile::new().unwrap();
    file.write_all(input.as_bytes()).unwrap();
    let mut command = Command::new(BINARY);
    command
        .env_clear()
        .args(["detect", "--input", "-"])
        .args(arguments);
    let output = command.stdin(file.reopen().unwrap()).output().unwrap();
    let [stdout, stderr] =
        [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    Outcome {
        passed: output.status.success(),
        stdout,
        stderr,
    }
}

/// Forty points of `name` with a spike at 00:30, and a series that is too short.
fn traffic(name: &str, spike: u64) -> String {
    let name = name.replace('"', "\"\"");
    let row = |minute| {
        format!(
            "\"{name}\",2024-05-01 00:{minute:02}:00,{}\n",
            if minute == 30 { spike } else { 100 }
        )
    };
    "series,flowEndSeconds,throughput\nbrief,2024-05-01 00:00:00,1\n".to_owned()
        + &(0..40).map(row).collect::<String>()
}

fn report(algorithm: &str, input: &str) -> String {
    let file = tempfile::NamedTempFile::new().unwrap();
    let outcome = detect(
        &[
            "--algo",
            algorithm,
            "--report",
            file.path().to_str().unwrap(),
        ],
        input,
    );
    assert!(outcome.passed, "{}", outcome.stderr);
    std::fs::read_to_string(file).unwrap()
}

#[test]
fn json_lists_the_anomalies_or_every_point() {
    let outcome = detect(
        &["--algo", "AUTO", "--output", "json"],
        &traffic("web", 900),
    );
    let spike = json!({"series": "web", "timestamp": "2024-05-01T00:30:00Z", "throughput": 900, "algoCalc": 100, "anomaly": true});
    assert_eq!(outcome.stdout.parse::<Value>().unwrap(), json!([spike]));
    assert_eq!(
        outcome.stderr,
        "1 anomaly in 41 points of 2 series. 1 series was too short to judge.\n"
    );

    let all = detect(&["-a", "auto", "-o", "json", "--all"], &traffic("web", 900));
    let points: Vec<Value> = serde_json::from_str(&all.stdout).unwrap();
    assert_eq!((points.len(), &points[31]), (41, &spike));
    assert_eq!(points[30]["anomaly"], false);
    assert_eq!(
        detect(&["-a", "AUTO", "-o", "json"], &traffic("web", 100)).stdout,
        "[]\n"
    );
}

#[test]
fn the_table_gives_the_reason() {
    let expected = "\
series   timestamp              throughput   algoCalc   anomaly   reason
web      2024-05-01T00:30:00Z   900          100        true      Spike
";
    assert_eq!(
        detect(&["--algo", "AUTO"], &traffic("web", 900)).stdout,
        expected
    );
}

#[test]
fn a_name_stays_text_in_a_spreadsheet_a_terminal_and_a_browser() {
    let input = traffic("=a(\"b\",<i>)\u{1b}", 900);
    let csv = detect(&["--algo", "AUTO", "--output", "csv"], &input).stdout;
    assert_eq!(
        csv.lines().nth(1),
        Some("\"'=a(\"\"b\"\",<i>)\u{1b}\",2024-05-01T00:30:00Z,900,100,true")
    );
    assert!(
        !detect(&["--algo", "AUTO"], &input)
            .stdout
            .contains('\u{1b}')
    );
    let page = report("AUTO", &input);
    assert!(page.contains("&lt;i&gt;") && !page.contains("<i>"));
}

#[test]
fn the_report_plots_the_worst_series_first_and_says_why() {
    let input: String = (1..=25)
        .map(|n| traffic(&format!("s{n}"), 1000 * n).replace("brief", &format!("b{n}")))
        .collect();
    let page = report("AUTO", &input);
    let names: Vec<&str> = page
        .lines()
        .filter_map(|line| line.strip_prefix("<h2>")?.strip_suffix("</h2>"))
        .collect();
    assert_eq!((names.len(), names[0], names[19]), (20, "s25", "s6"));
    for part in [
        "<circle",
        "<path class=\"expected\"",
        "<td>far above the expected value",
    ] {
        assert_eq!(page.matches(part).count(), 20, "{part}");
    }
    assert!(
        !["<script", "src=", "href=", "url("]
            .iter()
            .any(|load| page.contains(load))
    );
}

#[test]
fn the_report_draws_one_point_zeros_and_the_largest_counter() {
    for values in [&[5][..], &[0, 0, 0], &[u64::MAX, 0, u64::MAX, u64::MAX, 1]] {
        let rows: String = values
            .iter()
            .enumerate()
            .map(|(time, value)| format!("{time},{value}\n"))
            .collect();
        for algorithm in ["EWMA", "ARIMA", "DBSCAN", "AUTO"] {
            let page = report(algorithm, &rows);
            let chart = &page[page.find("<svg").unwrap()..];
            assert!(
                chart.contains("d=\"M") && !chart.contains("NaN") && !chart.contains("inf"),
                "{chart}"
            );
        }
    }
}

#[test]
fn a_mistake_prints_its_cause_and_no_result() {
    let bad_row = traffic("web", 900) + "web,soon,1\n";
    for (arguments, cause) in [
        (
            &["--algo", "EWMA"][..],
            "standard input: line 43: cannot read the time \"soon\"",
        ),
        (
            &["--algo", "EWMA", "--min-samples", "3"],
            "--min-samples does not apply to EWMA",
        ),
        (&["--algo", "LSTM"], "EWMA, ARIMA, DBSCAN, AUTO"),
    ] {
        let Outcome {
            passed,
            stdout,
            stderr,
        } = detect(arguments, &bad_row);
        assert!(
            !passed && stdout.is_empty() && stderr.contains(cause),
            "{stderr}"
        );
    }
}

#[test]
fn the_report_does_not_overwrite_the_input() {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, traffic("web", 900)).unwrap();
    let path = file.path().to_str().unwrap();
    let output = Command::new(BINARY)
        .args(["detect", "-a", "AUTO", "-i", path, "--report", path])
        .output()
        .unwrap();
    assert!(!output.status.success());
    assert_eq!(std::fs::read_to_string(path).unwrap(), traffic("web", 900));
}

#[test]
fn a_reader_that_leaves_early_is_no_error() {
    let mut command = Command::new(BINARY);
    command.args(["detect", "-a", "EWMA", "-i", "-", "--all"]);
    let mut child = command
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::null())
        .spawn()
        .unwrap();
    drop(child.stdout.take());
    child
        .stdin
        .take()
        .unwrap()
        .write_all(traffic("web", 900).as_bytes())
        .unwrap();
    assert!(child.wait().unwrap().success());
}

#[test]
fn a_counter_is_judged_by_its_rate_and_its_reset_is_no_incident() {
    let mut reading = 5_000_000_000_u64;
    let row = |minute: u64| {
        reading += if (91..94).contains(&minute) {
            600_000_000
        } else {
            60_000_000
        };
        if minute == 50 {
            reading = 1000;
        }
        format!("{},{reading}\n", 60 * minute)
    };
    let input: String = (0..120).map(row).collect();
    let outcome = detect(&["-a", "AUTO", "-o", "csv", "--counter"], &input);
    let rows: Vec<&str> = outcome.stdout.lines().skip(1).collect();
    assert_eq!(rows, [",1970-01-01T01:31:00Z,10000000,1000000,true"]);
    assert!(
        detect(&["-a", "AUTO"], &input)
            .stderr
            .contains("pass --counter")
    );
}

#[test]
fn minimums_silence_a_small_or_short_anomaly() {
    for (flag, value, anomalies) in [
        ("--min-throughput", "900", 1),
        ("--min-throughput", "901", 0),
        ("--min-duration", "1m", 1),
        ("--min-duration", "30m", 0),
    ] {
        let outcome = detect(
            &["-a", "AUTO", "-o", "csv", flag, value],
            &traffic("web", 900),
        );
        assert_eq!(
            outcome.stdout.lines().count(),
            1 + anomalies,
            "{flag} {value}"
        );
    }
    let outcome = detect(&["-a", "AUTO", "--min-duration", "5"], &traffic("web", 900));
    assert!(!outcome.passed && outcome.stderr.contains("--min-duration must be in s, m"));
}
