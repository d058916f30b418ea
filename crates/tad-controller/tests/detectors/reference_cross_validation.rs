//! Cross-validates AUTO's limits on NAB and on Microsoft's cloud monitoring set.
//!
//! The files are dealt into folds. Each fold is scored with the limits that do best on the other
//! folds, on both sets together. Run with `--nocapture` to see the scores.
//!
//! This covers the three limits only. The views and the other constants were chosen with all of
//! these files in sight, so other files are likely to score lower.

use tad_controller::detect::{Detector, Limits};

use crate::reference_nab::File;
use crate::{flagged, reference_cloud, reference_nab};

const FOLDS: usize = 5;

/// How many times the files are dealt, each time in another order.
const DEALS: u64 = 20;

fn candidates() -> Vec<Limits> {
    let mut all = Vec::new();
    for sigmas in [4.0, 5.0, 6.0] {
        for over_record in [1.1, 1.2, 1.4] {
            for over_common in [2.0, 3.5] {
                all.push(Limits {
                    sigmas,
                    over_record,
                    over_common,
                });
            }
        }
    }
    all
}

/// One file, and the alarms of each candidate on it.
struct Trial {
    is_nab: bool,
    file: File,
    alarms: Vec<Vec<usize>>,
}

/// The NAB score and the F1 of some files, each judged by the candidate beside it.
fn scores<'a>(judged: impl Iterator<Item = (&'a Trial, usize)>) -> (f64, f64) {
    let (mut nab, mut cloud) = (
        reference_nab::Tally::default(),
        reference_cloud::Tally::default(),
    );
    for (
        Trial {
            is_nab,
            file,
            alarms,
        },
        candidate,
    ) in judged
    {
        if *is_nab {
            nab.add(file.values.len(), &file.windows, &alarms[candidate]);
        } else {
            cloud.add(&file.windows, &alarms[candidate]);
        }
    }
    (nab.score(), cloud.f1())
}

fn cross_validate(trials: &[Trial], candidates: usize, seed: u64) -> (f64, f64) {
    let mut order: Vec<&Trial> = trials.iter().collect();
    fastrand::Rng::with_seed(seed).shuffle(&mut order);
    order.sort_by_key(|trial| trial.is_nab);
    let best_without = |fold: usize| {
        let merit = |candidate: usize| {
            let others = order
                .iter()
                .enumerate()
                .filter(|(at, _)| at % FOLDS != fold);
            let (nab, f1) = scores(others.map(|(_, &trial)| (trial, candidate)));
            (nab + 100.0 * f1, candidate)
        };
        (0..candidates)
            .map(merit)
            .max_by(|a, b| a.0.total_cmp(&b.0))
            .unwrap()
            .1
    };
    let chosen: Vec<usize> = (0..FOLDS).map(best_without).collect();
    scores(
        order
            .iter()
            .enumerate()
            .map(|(at, &trial)| (trial, chosen[at % FOLDS])),
    )
}

#[test]
#[ignore = "needs REFERENCE_DIR"]
fn limits_that_are_chosen_on_other_files_score_well() {
    let mut limits = candidates();
    let candidates = limits.len();
    limits.push(Limits::for_sensitivity(0.5));
    let nab = reference_nab::files().into_iter().map(|file| (true, file));
    let cloud = reference_cloud::files()
        .into_iter()
        .map(|file| (false, file));
    let trial = |(is_nab, file): (bool, File)| {
        let run = |&limits| flagged(&Detector::auto_with(limits).run(&file.times, &file.values));
        Trial {
            is_nab,
            alarms: limits.iter().map(run).collect(),
            file,
        }
    };
    let trials: Vec<Trial> = nab.chain(cloud).map(trial).collect();

    let deals: Vec<_> = (0..DEALS)
        .map(|seed| cross_validate(&trials, candidates, seed))
        .collect();
    let nab = deals.iter().map(|deal| deal.0).sum::<f64>() / DEALS as f64;
    let f1 = deals.iter().map(|deal| deal.1).sum::<f64>() / DEALS as f64;
    println!("cross-validated: NAB {nab:.1}, F1 {f1:.3}");
    let (tuned_nab, tuned_f1) = scores(trials.iter().map(|trial| (trial, candidates)));
    println!(
        "the defaults, on the files that they were tuned on: NAB {tuned_nab:.1}, F1 {tuned_f1:.3}"
    );
    assert!(nab >= 70.0 && f1 >= 0.55);
}
