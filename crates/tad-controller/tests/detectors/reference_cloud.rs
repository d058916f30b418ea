//! Scores alarms on Microsoft's cloud monitoring set, by event F1.

use jiff::{civil::DateTime, tz::Offset};
use tad_controller::detect::Algorithm;

use crate::reference_nab::{File, Window, alarms};
use crate::reference_path;

/// An alarm may be this many rows before or after the labelled ones.
const LEEWAY: usize = 5;

#[derive(Debug, Default)]
pub struct Tally {
    incidents: usize,
    found: usize,
    false_alarms: usize,
}

impl Tally {
    pub fn add(&mut self, windows: &[Window], alarms: &[usize]) {
        let holds = |&(first, last): &Window, alarm: &usize| (first..=last).contains(alarm);
        let is_found = |window: &&Window| alarms.iter().any(|alarm| holds(window, alarm));
        let is_false = |alarm: &&usize| !windows.iter().any(|window| holds(window, alarm));
        self.incidents += windows.len();
        self.found += windows.iter().filter(is_found).count();
        self.false_alarms += alarms.iter().filter(is_false).count();
    }

    pub fn f1(&self) -> f64 {
        2.0 * self.found as f64 / (self.found + self.incidents + self.false_alarms) as f64
    }
}

/// Every CSV file in the set's folders, in order of name.
pub fn files() -> Vec<File> {
    let entries = |folder| {
        std::fs::read_dir(folder)
            .unwrap()
            .map(|entry| entry.unwrap().path())
    };
    let folders = entries(reference_path("tad/cloud-monitoring")).filter(|path| path.is_dir());
    let mut paths: Vec<_> = folders.flat_map(entries).collect();
    paths.retain(|path| path.extension().is_some_and(|extension| extension == "csv"));
    paths.sort();
    paths
        .iter()
        .map(|path| parse(&std::fs::read_to_string(path).unwrap()))
        .collect()
}

fn parse(text: &str) -> File {
    let (mut times, mut values, mut labels) = (Vec::new(), Vec::new(), Vec::new());
    for row in csv::Reader::from_reader(text.as_bytes()).records() {
        let row = row.unwrap();
        if row[1].trim().is_empty() {
            continue;
        }
        let time: DateTime = row[0].trim_end_matches('Z').parse().unwrap();
        times.push(Offset::UTC.to_timestamp(time).unwrap().as_second());
        values.push(row[1].parse().unwrap());
        labels.push(row[2].trim() == "1");
    }
    let (mut windows, mut start) = (Vec::new(), 0_usize);
    for run in labels.chunk_by(|a, b| a == b) {
        if run[0] {
            windows.push((start.saturating_sub(LEEWAY), start + run.len() - 1 + LEEWAY));
        }
        start += run.len();
    }
    File {
        times,
        values,
        windows,
    }
}

#[test]
#[ignore = "needs REFERENCE_DIR"]
fn auto_scores_above_arima_and_dbscan() {
    let files = files();
    let [_, arima, dbscan, auto] = Algorithm::ALL.map(|algorithm| {
        let mut tally = Tally::default();
        (files.iter()).for_each(|file| tally.add(&file.windows, &alarms(file, algorithm)));
        println!("{algorithm}: F1 {:.3}, {tally:?}", tally.f1());
        tally.f1()
    });
    assert!(auto > arima.max(dbscan));
}

#[test]
fn the_scorer_counts_each_incident_once_and_each_false_alarm() {
    let row = |n| {
        format!(
            "2024-01-01T00:{n:02}:00Z,1,{}\n",
            u8::from([10, 11, 40].contains(&n))
        )
    };
    let file = parse(&format!(
        "t,v,l\n2023-01-01 00:00:00,,1\n{}",
        (0..60).map(row).collect::<String>()
    ));
    assert_eq!(file.windows, [(5, 16), (35, 45)]);
    let f1 = |alarms: &[usize]| {
        let mut tally = Tally::default();
        tally.add(&file.windows, alarms);
        tally.f1()
    };
    assert_eq!([f1(&[]), f1(&[5, 16, 45]), f1(&[4, 10])], [0.0, 1.0, 0.5]);
}
