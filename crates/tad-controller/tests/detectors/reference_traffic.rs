//! Scores AUTO's pages on real traffic, with and without injected incidents. The rule is in the
//! manual. Run with `--nocapture` to see the figures.

use std::collections::BTreeMap;
use std::fs::File;

use tad_controller::detect::{Algorithm, Detector, Rates};

use crate::cluster::{DAY, HOUR};
use crate::{NONE, flagged, reference_path};

/// A kind of incident: its name, its minutes, and the minutes in which it must page.
const KINDS: [(&str, usize, usize); 6] = [
    ("silence", HOUR, 30),
    ("drop90", HOUR, 30),
    ("surge", 10, 15),
    ("ramp", 4 * HOUR, 4 * HOUR),
    ("half", DAY, 2 * HOUR),
    ("flood", 20, 20),
];
/// For each kind and file.
const TRIALS: usize = 400;

struct Series {
    /// One rate for each minute.
    rates: Vec<f64>,
    /// The minutes that the publisher has labelled.
    labelled: Vec<(usize, usize)>,
}

fn load(file: &str) -> Vec<Series> {
    let open = |name: &str| File::open(reference_path("tad/traffic").join(name)).unwrap();
    let minute = |second: usize| (second - 1_704_067_200) / 60;
    let text = flate2::read::GzDecoder::new(open(&format!("{file}.csv.gz")));
    let mut all = BTreeMap::<String, Vec<(usize, f64)>>::new();
    for row in csv::Reader::from_reader(text).deserialize() {
        let (name, second, rate): (String, usize, f64) = row.unwrap();
        all.entry(name).or_default().push((minute(second), rate));
    }
    let labels = csv::Reader::from_reader(open("labels.csv")).into_deserialize();
    let labels: Vec<(String, usize, usize)> = labels.map(Result::unwrap).collect();
    let series = all.into_iter().map(|(name, points)| {
        let step = points[1].0 - points[0].0;
        let own = labels.iter().filter(|label| label.0 == name);
        Series {
            rates: points.iter().flat_map(|it| vec![it.1; step]).collect(),
            labelled: own.map(|it| (minute(it.1), minute(it.2))).collect(),
        }
    });
    series.collect()
}

fn auto() -> Detector {
    Detector::new(Algorithm::Auto, &NONE).unwrap()
}

fn pages(rates: &[f64]) -> Vec<usize> {
    flagged(&auto().run_rates(&Rates::new(0, 60, rates)))
}

/// Pages a day for 50 series, after the first day and away from the labels.
fn noise(all: &[Series], untouched: &[Vec<usize>]) -> f64 {
    let (mut count, mut minutes) = (0, 0);
    for (series, pages) in all.iter().zip(untouched) {
        let is_labelled =
            |at| (series.labelled.iter()).any(|it| it.0 <= at + 30 && at <= it.1 + 30);
        count += (pages.iter().filter(|&&at| at >= DAY && !is_labelled(at))).count();
        minutes += series.rates.len() - DAY;
    }
    (50 * DAY * count) as f64 / minutes as f64
}

/// The share of the incidents of each kind that page in time. Each is tried alone.
fn found(all: &[Series], untouched: &[Vec<usize>]) -> [f64; KINDS.len()] {
    let (mut random, mut trials) = (fastrand::Rng::with_seed(1), Vec::new());
    while trials.len() < TRIALS * KINDS.len() {
        let (kind, number) = (trials.len() / TRIALS, random.usize(..all.len()));
        let rates = &all[number].rates;
        let start = random.usize(DAY..rates.len() - DAY);
        if KINDS[kind].0 == "flood" || rates[start - HOUR..start].iter().all(|&rate| rate > 1e5) {
            trials.push((number, start, kind));
        }
    }
    trials.sort_unstable();
    let mut shares = [0.0; KINDS.len()];
    for of_series in trials.chunk_by(|a, b| a.0 == b.0) {
        let (mut progress, mut judged) = (None, 0);
        for &(number, start, kind) in of_series {
            let ((name, length, deadline), rates) = (KINDS[kind], &all[number].rates);
            let mut changed = rates[judged..start + deadline].to_vec();
            let highest = rates[..start].iter().copied().fold(1e7, f64::max);
            for (minute, rate) in changed[start - judged..]
                .iter_mut()
                .take(length)
                .enumerate()
            {
                *rate = match name {
                    "silence" => 0.0,
                    "drop90" => *rate / 10.0,
                    "surge" => *rate * 5.0,
                    "ramp" => *rate * (1.0 + (minute as f64 / 60.0).min(3.0)),
                    "half" => *rate / 2.0,
                    _ => 5.0 * highest,
                };
            }
            let rest = Rates::new(60 * judged as i64, 60, &changed);
            let (detection, kept) = auto().resume(&rest, progress.as_ref(), Some(start - judged));
            let mut pages = flagged(&detection).into_iter().map(|index| judged + index);
            if pages.any(|at| at >= start && !untouched[number].contains(&at)) {
                shares[kind] += 100.0 / TRIALS as f64;
            }
            (progress, judged) = (kept, start);
        }
    }
    shares
}

#[test]
#[ignore = "needs REFERENCE_DIR"]
fn auto_pages_rarely_on_real_traffic_and_finds_most_incidents() {
    let (mut pages_a_day, mut shares) = (0.0, [0.0; KINDS.len()]);
    for file in ["cesnet", "smd", "aiops"] {
        let all = load(file);
        let untouched = Vec::from_iter(all.iter().map(|series| pages(&series.rates)));
        let (noise, found) = (noise(&all, &untouched), found(&all, &untouched));
        println!("{file}: {noise:.1} pages a day; found {found:.0?}");
        pages_a_day += noise / 3.0;
        (shares.iter_mut().zip(found)).for_each(|(mean, share)| *mean += share / 3.0);
    }
    let mean = shares[..5].iter().sum::<f64>() / 5.0;
    println!("all: {pages_a_day:.1} pages a day; found {shares:.0?}, {mean:.1} in the mean");
    let [silence, drop90, _, _, half, flood] = shares;
    assert!(pages_a_day <= 5.0 && mean >= 65.0 && half >= 25.0);
    assert!(drop90 >= 82.0 && silence >= 95.0 && flood >= 95.0);
}
