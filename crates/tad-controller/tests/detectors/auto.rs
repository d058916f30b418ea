//! AUTO on generated traffic. Each claim is checked on many seeds.

use std::ops::RangeInclusive;

use tad_controller::detect::{Algorithm::Auto, Detection, Parameters, Reason};

use crate::traffic::{DAY, eventful, noisy, times, wave};
use crate::{detect, detect_with, flagged};

const SEEDS: u64 = 20;

fn on_each_seed(
    count: usize,
    noise: f64,
    shape: impl Fn(usize) -> f64,
) -> impl Iterator<Item = Detection> {
    (0..SEEDS).map(move |seed| detect(Auto, &noisy(seed, count, noise, &shape)))
}

/// Allows one stray alarm in ten series from point `from` on: noise has no upper bound.
#[track_caller]
fn assert_quiet(detections: impl Iterator<Item = Detection>, from: usize) {
    let alarms: Vec<_> = detections
        .flat_map(|d| d.anomalies)
        .filter(|a| a.index >= from)
        .collect();
    assert!(alarms.len() as u64 <= SEEDS / 10, "{alarms:?}");
}

/// Every series has an alarm within `onset` for one of `reasons`, and at most three in all.
#[track_caller]
fn assert_found(
    detections: impl Iterator<Item = Detection>,
    onset: RangeInclusive<usize>,
    reasons: &[Reason],
) {
    for Detection { anomalies, .. } in detections {
        let found = anomalies.iter().find(|a| onset.contains(&a.index));
        assert!(
            found.is_some_and(|a| reasons.contains(&a.reason)),
            "{anomalies:?}"
        );
        assert!(anomalies.len() <= 3, "{anomalies:?}");
    }
}

#[test]
fn steady_noise_raises_no_alarm() {
    assert_quiet(on_each_seed(100, 5.0, |_| 100.0), 0);
    assert_quiet(on_each_seed(1000, 5.0, |_| 100.0), 0);
    assert_quiet(on_each_seed(500, 0.0, |_| 7e8), 0);
    assert_quiet(on_each_seed(500, 0.0, |_| 0.0), 0);
}

#[test]
fn gaussian_noise_raises_under_one_alarm_in_fifty_thousand_points() {
    let total: usize = on_each_seed(10_000, 5.0, |_| 100.0)
        .map(|d| d.anomalies.len())
        .sum();
    assert!((total as u64) < SEEDS * 10_000 / 50_000, "{total}");
}

#[test]
fn skewed_noise_raises_under_one_alarm_in_two_thousand_points() {
    let alarms = |seed| {
        let values: Vec<f64> = noisy(seed, 5000, 0.3, |_| 20.0)
            .into_iter()
            .map(f64::exp)
            .collect();
        detect(Auto, &values).anomalies.len() as u64
    };
    let total: u64 = (0..SEEDS).map(alarms).sum();
    assert!(total < SEEDS * 5000 / 2000, "{total}");
}

#[test]
fn a_warm_up_or_a_steady_climb_raises_no_alarm() {
    assert_quiet(on_each_seed(300, 2.0, |i| 10.0 * i.min(10) as f64), 0);
    assert_quiet(on_each_seed(300, 2.0, |i| 2.0 * i.min(50) as f64), 0);
    assert_quiet(on_each_seed(2000, 3.0, |i| 100.0 + i as f64), 0);
}

#[test]
fn a_regular_cycle_raises_no_alarm() {
    for period in [12, 24, 100, DAY] {
        assert_quiet(on_each_seed(8 * DAY, 3.0, |i| wave(i, period)), 0);
    }
}

#[test]
fn office_hours_are_news_on_the_first_day_only() {
    let office = |i| {
        if (100..200).contains(&(i % DAY)) {
            400.0
        } else {
            100.0
        }
    };
    assert_quiet(on_each_seed(10 * DAY, 5.0, office), DAY);
}

#[test]
fn a_quiet_weekend_is_seldom_news_after_the_first_week() {
    let week = |i| {
        wave(i, DAY)
            * if (3..5).contains(&(i / DAY % 7)) {
                0.5
            } else {
                1.0
            }
    };
    let alarms = on_each_seed(22 * DAY, 3.0, week).flat_map(|d| d.anomalies);
    let late = alarms.filter(|a| a.index >= 7 * DAY).count() as u64;
    assert!(late < SEEDS / 2, "{late} alarms in {} weekends", 2 * SEEDS);
}

#[test]
fn a_burst_seen_four_times_is_a_habit() {
    for period in [30, 100, 250] {
        let bursts = |i| {
            if i % period >= period - 3 {
                500.0
            } else {
                100.0
            }
        };
        assert_quiet(on_each_seed(3000, 5.0, bursts), 4 * period);
    }
}

#[test]
fn a_burst_far_above_the_habit_is_still_found() {
    let bursts = |i| match i {
        1550 => 1500.0,
        _ if i % 50 == 10 => 500.0,
        _ => 100.0,
    };
    assert_found(
        on_each_seed(2000, 5.0, bursts),
        1550..=1550,
        &[Reason::Spike],
    );
}

#[test]
fn a_spike_or_a_drop_is_one_alarm_with_the_usual_value_as_expected() {
    for (count, at) in [(100, 30), (100, 70), (10_000, 7000)] {
        for (value, reason) in [(200.0, Reason::Spike), (0.0, Reason::Drop)] {
            for detection in on_each_seed(count, 5.0, |i| if i == at { value } else { 100.0 }) {
                let nearby = detection
                    .anomalies
                    .iter()
                    .filter(|a| a.index.abs_diff(at) < 2 * DAY + 50);
                let nearby: Vec<_> = nearby.map(|a| (a.index, a.reason)).collect();
                assert_eq!(nearby, [(at, reason)]);
                assert!((detection.expected[at] - 100.0).abs() < 15.0);
            }
        }
    }
}

#[test]
fn earlier_incidents_do_not_hide_a_smaller_one() {
    let shape = |i| match i {
        100 => 100_000.0,
        200 => 900.0,
        300 => 200.0,
        310 => 0.0,
        _ => 100.0,
    };
    for detection in on_each_seed(400, 5.0, shape) {
        assert_eq!(flagged(&detection), [100, 200, 300, 310]);
    }
}

#[test]
fn a_level_shift_is_found_even_within_the_noise() {
    let shift = |at, by| move |i| if i >= at { 100.0 + by } else { 100.0 };
    assert_found(
        on_each_seed(100, 5.0, shift(60, 80.0)),
        60..=60,
        &[Reason::Spike],
    );
    assert_found(
        on_each_seed(5000, 5.0, shift(2000, -60.0)),
        2000..=2000,
        &[Reason::Drop],
    );
    assert_found(
        on_each_seed(2000, 5.0, shift(1000, 10.0)),
        1000..=1040,
        &[Reason::LevelShift],
    );
}

#[test]
fn a_break_in_a_daily_pattern_is_found_though_every_value_is_in_range() {
    let flat_day = |i| if i / DAY == 8 { 100.0 } else { wave(i, DAY) };
    assert_found(
        on_each_seed(12 * DAY, 3.0, flat_day),
        8 * DAY..=8 * DAY + 36,
        &[Reason::PatternBreak],
    );
    let busy_night = |i| {
        if (2510..2530).contains(&i) {
            100.0
        } else {
            wave(i, DAY)
        }
    };
    assert_found(
        on_each_seed(12 * DAY, 3.0, busy_night),
        2510..=2510,
        &[Reason::PatternBreak],
    );
}

#[test]
fn a_series_that_starts_to_flap_is_found() {
    let flapping = |i| 100.0 + if i >= 1000 { [-9.0, 9.0][i % 2] } else { 0.0 };
    let reasons = [Reason::Volatility, Reason::Spike, Reason::Drop];
    assert_found(on_each_seed(1500, 5.0, flapping), 1000..=1040, &reasons);
}

#[test]
fn gaps_and_uneven_spacing_neither_raise_nor_hide_an_alarm() {
    let detections = |odd: f64| {
        (0..SEEDS).map(move |seed| {
            let mut rng = fastrand::Rng::with_seed(seed);
            let minutes: Vec<usize> = (0..10 * 1440)
                .filter(|minute| !(3000..3700).contains(minute) && !(7000..9000).contains(minute))
                .filter(|_| rng.u8(..5) == 0)
                .collect();
            let start = minutes.len() - 200;
            let shape = |i| {
                wave(minutes[i], 1440)
                    + if (start..start + 20).contains(&i) {
                        odd
                    } else {
                        0.0
                    }
            };
            let values = noisy(seed, minutes.len(), 3.0, shape);
            let times: Vec<i64> = minutes.iter().map(|&minute| 60 * minute as i64).collect();
            (
                start,
                detect_with(Auto, Parameters::default(), &times, &values),
            )
        })
    };
    assert_quiet(detections(0.0).map(|(_, detection)| detection), 0);
    for (start, detection) in detections(-45.0) {
        assert!(
            flagged(&detection).contains(&start),
            "{:?}",
            detection.anomalies
        );
    }
}

#[test]
fn cutting_a_series_short_changes_nothing_before_the_cut() {
    let values = eventful(1);
    let whole = detect(Auto, &values);
    assert!(whole.anomalies.len() >= 4);
    let at_alarms = whole.anomalies.iter().flat_map(|a| [a.index, a.index + 1]);
    for cut in (0..values.len()).step_by(97).chain(at_alarms) {
        let part = detect(Auto, &values[..cut]);
        let before = whole.anomalies.partition_point(|a| a.index < cut);
        assert_eq!(part.anomalies, whole.anomalies[..before]);
        assert_eq!(part.expected, whole.expected[..cut]);
    }
}

#[test]
fn the_unit_does_not_change_a_verdict() {
    let counts = |seed| {
        noisy(seed, 2000, 0.4, |_| 0.0)
            .iter()
            .map(|x| x.round().abs())
            .collect()
    };
    for values in (0..5).flat_map(|seed| [eventful(seed), counts(seed)]) {
        let plain = flagged(&detect(Auto, &values));
        for unit in [1e-9, 0.125, 3.0, 1e9, 1e17] {
            let scaled: Vec<f64> = values.iter().map(|x| x * unit).collect();
            assert_eq!(flagged(&detect(Auto, &scaled)), plain, "unit {unit}");
        }
    }
}

#[test]
fn sensitivity_trades_misses_for_false_alarms() {
    let outcome = |sensitivity| {
        let parameters = Parameters {
            sensitivity: Some(sensitivity),
            ..Parameters::default()
        };
        let (mut hits, mut strays) = (0, 0);
        for seed in 0..SEEDS {
            let values = noisy(seed, 1000, 5.0, |i| if i == 700 { 127.0 } else { 100.0 });
            for index in flagged(&detect_with(Auto, parameters, &times(1000), &values)) {
                *(if index == 700 { &mut hits } else { &mut strays }) += 1;
            }
        }
        (hits, strays)
    };
    let (low, default, high) = (outcome(0.0), outcome(0.5), outcome(1.0));
    assert!(
        low.0 < default.0 && default.0 < high.0,
        "{low:?} {default:?} {high:?}"
    );
    assert!(
        low.1 <= default.1 && default.1 < high.1,
        "{low:?} {default:?} {high:?}"
    );
}

#[test]
fn twenty_points_are_too_short_to_judge() {
    let mut values = vec![100.0; 19];
    values.push(1e6);
    let detection = detect(Auto, &values);
    assert!(detection.too_short && detection.anomalies.is_empty());
    values.insert(0, 100.0);
    let detection = detect(Auto, &values);
    assert!(!detection.too_short);
    assert_eq!(flagged(&detection), [20]);
}

#[test]
fn the_expected_value_keeps_to_the_pattern_while_it_is_broken() {
    let outage = 8 * DAY + 50..8 * DAY + 100;
    let shape = |i| {
        if outage.contains(&i) {
            60.0
        } else {
            wave(i, DAY)
        }
    };
    for detection in on_each_seed(9 * DAY, 3.0, shape) {
        let misses = outage
            .clone()
            .filter(|&i| (detection.expected[i] - wave(i, DAY)).abs() > 15.0);
        assert_eq!(misses.count(), 0);
    }
}

#[test]
fn a_nightly_backup_is_seldom_news_again_though_its_noise_is_greater() {
    let alarms = |seed| {
        let level = |i| {
            if (30..42).contains(&(i % DAY)) {
                9.0
            } else {
                1.0
            }
        };
        let noise = noisy(seed, 14 * DAY, 5.0, |_| 100.0)
            .into_iter()
            .enumerate();
        let values: Vec<f64> = noise.map(|(i, x)| x * level(i)).collect();
        flagged(&detect(Auto, &values))
            .iter()
            .filter(|&&i| i >= DAY)
            .count() as u64
    };
    let total: u64 = (0..SEEDS).map(alarms).sum();
    assert!(total < SEEDS, "{total} alarms in {} nights", 13 * SEEDS);
}

#[test]
fn regular_bursts_hide_neither_an_outage_nor_a_shift_between_them() {
    for (level, reason) in [(0.0, Reason::Drop), (200.0, Reason::LevelShift)] {
        let shape = |i| match i {
            _ if i % 60 >= 55 => 800.0,
            1510.. => level,
            _ => 100.0,
        };
        let after_learning = on_each_seed(2000, 5.0, shape).map(|mut detection| {
            detection
                .anomalies
                .retain(|anomaly| anomaly.index >= 4 * 60);
            detection
        });
        assert_found(after_learning, 1510..=1520, &[reason]);
    }
}

#[test]
fn a_punctual_burst_far_above_a_quiet_line_may_vary_in_size() {
    for quiet in [0.0, 5.0] {
        let detections = (0..SEEDS).map(|seed| {
            let level = |i| if i % 48 < 2 { 900.0 } else { quiet };
            let noise = noisy(seed, 7 * DAY, 0.05, |_| 1.0).into_iter().enumerate();
            detect(Auto, &noise.map(|(i, x)| x * level(i)).collect::<Vec<_>>())
        });
        assert_quiet(detections, DAY);
    }
}

#[test]
fn a_long_series_does_not_get_used_to_a_rare_spike() {
    let spikes = [9000, 11_500, 15_100, 18_300, 21_000];
    let shape = |i| if spikes.contains(&i) { 300.0 } else { 100.0 };
    for detection in on_each_seed(22_000, 5.0, shape) {
        let found = flagged(&detection);
        assert!(spikes.iter().all(|at| found.contains(at)), "{found:?}");
    }
}

#[test]
fn in_an_hourly_series_a_few_large_spikes_do_not_hide_a_smaller_one() {
    let shape = |i| match i {
        520 => 600.0,
        _ if i > 100 && i % 55 == 0 => 2.0_f64.powi(i as i32 / 55 % 5) * 1000.0,
        _ => 100.0,
    };
    let hours: Vec<i64> = (0..700).map(|hour| 3600 * hour).collect();
    for seed in 0..SEEDS {
        let values = noisy(seed, 700, 5.0, shape);
        let found = flagged(&detect_with(Auto, Parameters::default(), &hours, &values));
        assert!(found.contains(&520), "{found:?}");
    }
}
