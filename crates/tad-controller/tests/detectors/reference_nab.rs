//! Scores the detectors on the Numenta Anomaly Benchmark, by its standard profile.
//! Run with `--nocapture` to see the scores.

use std::collections::BTreeMap;

use jiff::{civil::DateTime, tz::Offset};
use tad_controller::detect::{Algorithm, Detector, Parameters};

use crate::{flagged, reference_path};

const FALSE_ALARM_WEIGHT: f64 = 0.11;

/// The first and last point of a labelled incident.
pub type Window = (usize, usize);

#[derive(Clone, Copy, Debug, Default)]
pub struct Tally {
    total: f64,
    windows: usize,
    found: usize,
    false_alarms: usize,
}

impl Tally {
    pub fn add(&mut self, points: usize, windows: &[Window], alarms: &[usize]) {
        let sigmoid = |p: f64| {
            if p > 3.0 {
                -1.0
            } else {
                2.0 / (1.0 + (5.0 * p).exp()) - 1.0
            }
        };
        let probation = (points * 15 / 100).min(750);
        let alarms = || alarms.iter().copied().filter(|&index| index >= probation);
        for &(first, last) in windows {
            let earliest = alarms().find(|index| (first..=last).contains(index));
            let position = |index| -((last - index + 1) as f64) / (last - first + 1) as f64;
            self.total += earliest.map_or(-1.0, |index| sigmoid(position(index)) / sigmoid(-1.0));
            self.found += usize::from(earliest.is_some());
            self.windows += 1;
        }
        for index in alarms() {
            let worth = match windows.iter().rfind(|(first, _)| *first <= index) {
                Some(&(_, last)) if index <= last => continue,
                Some(&(first, last)) => sigmoid((index - last) as f64 / (last - first) as f64),
                None => -1.0,
            };
            self.total += FALSE_ALARM_WEIGHT * worth;
            self.false_alarms += 1;
        }
    }

    pub fn score(&self) -> f64 {
        100.0 * (self.total + self.windows as f64) / (2 * self.windows) as f64
    }
}

pub struct File {
    pub times: Vec<i64>,
    pub values: Vec<f64>,
    pub windows: Vec<Window>,
}

pub fn files() -> Vec<File> {
    let read = |name: &str| std::fs::read_to_string(reference_path("tad/nab").join(name)).unwrap();
    let seconds = |text: &str| {
        Offset::UTC
            .to_timestamp(text.parse::<DateTime>().unwrap())
            .unwrap()
            .as_second()
    };
    let labels: BTreeMap<String, Vec<[String; 2]>> =
        serde_json::from_str(&read("windows.json")).unwrap();
    let load = |(name, windows): (&String, &Vec<[String; 2]>)| {
        let text = read(name);
        let rows = text
            .lines()
            .skip(1)
            .map(|line| line.split_once(',').unwrap());
        let (times, values): (Vec<i64>, _) = rows
            .map(|(time, value)| (seconds(time), value.parse::<f64>().unwrap()))
            .unzip();
        let window = |[from, to]: &[String; 2]| {
            (
                times.partition_point(|&t| t < seconds(from)),
                times.partition_point(|&t| t <= seconds(to)) - 1,
            )
        };
        File {
            windows: windows.iter().map(window).collect(),
            times,
            values,
        }
    };
    labels.iter().map(load).collect()
}

/// The alarms of `algorithm`. The files have no unit, so AUTO takes their median for 10 Mbit/s.
pub fn alarms(file: &File, algorithm: Algorithm) -> Vec<usize> {
    let mut positive = Vec::from_iter(file.values.iter().filter(|value| **value > 0.0));
    positive.sort_by(|a, b| a.total_cmp(b));
    let unit = positive.get(positive.len() / 2).map_or(1.0, |it| 1e7 / *it);
    let detector = Detector::new(algorithm, &Parameters::default()).unwrap();
    flagged(&detector.run_in(unit, &file.times, &file.values))
}

#[test]
#[ignore = "needs REFERENCE_DIR"]
fn auto_scores_above_silence_and_theias_detectors() {
    let files = files();
    let [ewma, arima, dbscan, auto] = Algorithm::ALL.map(|algorithm| {
        let mut tally = Tally::default();
        for file in &files {
            tally.add(file.values.len(), &file.windows, &alarms(file, algorithm));
        }
        println!("{algorithm}: score {:.1}, {tally:?}", tally.score());
        tally.score()
    });
    assert!(auto > ewma.max(arima).max(dbscan).max(0.0));
}

#[test]
fn the_scorer_gives_silence_zero_and_perfection_a_hundred() {
    let score = |alarms: &[usize]| {
        let mut tally = Tally::default();
        tally.add(1000, &[(400, 499)], alarms);
        (tally.score() * 100.0).round() / 100.0
    };
    assert_eq!(score(&[]), 0.0);
    assert_eq!(score(&[149]), 0.0, "in probation");
    assert_eq!(score(&[400, 450]), 100.0);
    assert_eq!(score(&[450]), 92.99, "half way through");
    assert_eq!(score(&[150, 400, 900]), 89.0, "two false alarms");
    assert_eq!(score(&[400, 500]), 99.86, "just after the window");
}
