//! AUTO on true rates, in one-minute buckets. Run with `--nocapture` to see the counts.

use std::time::Duration;

use tad_controller::detect::{
    Algorithm, Detection, Detector, Incident, Minimums, Parameters, Rates, Reason,
};

use crate::cluster::{DAY, HOUR, Kind, MBIT, MIX, add, generate, scale};

const SEEDS: u64 = if cfg!(debug_assertions) { 40 } else { 400 };

fn auto() -> Detector {
    Detector::new(Algorithm::Auto, &Parameters::default()).unwrap()
}

fn rates(values: &[f64]) -> Rates<'_> {
    Rates::new(0, 60, values)
}

fn judge(values: &[f64]) -> Detection {
    auto().run_rates(&rates(values))
}

fn alarms(detection: &Detection) -> Vec<(usize, Reason)> {
    detection
        .anomalies
        .iter()
        .map(|a| (a.index, a.reason))
        .collect()
}

/// 8 Mbit/s for `minutes`, but `rate` during `span`.
fn steady_but(minutes: usize, span: std::ops::Range<usize>, rate: f64) -> Vec<f64> {
    let mut values = vec![8.0 * MBIT; minutes];
    values[span].fill(rate);
    values
}

#[test]
fn fifty_healthy_series_page_less_than_once_a_day() {
    let (clusters, days) = (SEEDS / 40, 16);
    let mut pages = vec![0; days];
    for (kind, count) in MIX {
        let mut of_kind = vec![0; days];
        for seed in 0..clusters * count as u64 {
            for incident in judge(&generate(kind, seed, days * DAY)).incidents {
                of_kind[incident.alarm / DAY] += 1;
                pages[incident.alarm / DAY] += 1;
            }
        }
        println!("{kind:?}, false pages on each day in {clusters} clusters: {of_kind:?}");
    }
    // On the first day, the first run of each job is news.
    let daily = pages[1..].iter().sum::<u64>() as f64 / (clusters * (days as u64 - 1)) as f64;
    println!("false pages a day for one cluster: {daily:.2}; all of them: {pages:?}");
    assert!(daily < 1.0 && pages[0] <= 12 * clusters, "{pages:?}");
}

/// Buckets reach the detector three minutes late, so the seventh is the last within ten minutes.
#[test]
fn an_incident_in_a_service_is_one_alert_within_seven_buckets_and_lasts_while_it_does() {
    let incidents = [
        (0.0, 40),
        (0.1, 40),
        (0.1, 300),
        (5.0, 20),
        (10.0, 3),
        (10.0, 200),
    ];
    for (factor, length) in incidents {
        let (mut found, mut followed) = (0, 0);
        for seed in 0..SEEDS {
            let at = [2 * HOUR, 3 * DAY][seed as usize % 2] + seed as usize * 173 % DAY;
            let mut values = generate(Kind::Service, seed, at + length + HOUR);
            values[at - 1] *= f64::midpoint(1.0, factor);
            scale(&mut values[at..at + length], factor);
            let detection = judge(&values);
            found += u64::from(
                detection.incident_at(at + 5).is_some()
                    || (length < 5 && detection.incident_at(at + 2).is_some()),
            );
            let own: Vec<_> = detection
                .incidents
                .iter()
                .filter(|i| i.alarm + 1 >= at)
                .collect();
            followed += u64::from(
                matches!(own[..], [one] if !one.ongoing && one.end.abs_diff(at + length) <= 10),
            );
        }
        println!(
            "{factor} times for {length} minutes: found {found}, followed {followed}, of {SEEDS}"
        );
        assert!(found * 100 >= SEEDS * 92 && followed * 100 >= SEEDS * 85);
    }
}

#[test]
fn a_backup_at_the_wrong_hour_pages_and_the_usual_one_does_not() {
    let mut right = 0;
    for seed in 0..SEEDS {
        let mut values = generate(Kind::Backup, seed, 4 * DAY);
        let at = 3 * DAY + (5 + seed as usize % 17) * HOUR;
        let peak = values[2 * DAY..3 * DAY].iter().copied().fold(0.0, f64::max);
        add(&mut values, at as f64 + 0.3, 8.0, 8.0 * 0.7 * peak);
        let later: Vec<_> = alarms(&judge(&values))
            .into_iter()
            .filter(|a| a.0 >= DAY)
            .collect();
        right += u64::from(
            matches!(later[..], [(alarm, Reason::Spike)] if (at..at + 7).contains(&alarm)),
        );
    }
    println!("right in {right} of {SEEDS}");
    assert!(right * 100 >= SEEDS * 92);
}

#[test]
fn a_large_upload_to_a_new_address_pages_and_a_small_one_does_not() {
    let upload = |rate: f64, minutes: usize, watched: i64| {
        let values = [vec![rate; minutes], vec![0.0; 2 * HOUR]].concat();
        let rates = Rates {
            watched_since: -60 * watched,
            ..rates(&values)
        };
        alarms(&auto().run_rates(&rates))
    };
    assert_eq!(upload(400.0 * MBIT, 6, 90), [(0, Reason::NewTraffic)]);
    assert_eq!(upload(20.0 * MBIT, 60, 5000), [(1, Reason::NewTraffic)]);
    assert_eq!(upload(5.0 * MBIT, 2, 90), []);
    assert_eq!(upload(0.2 * MBIT, 180, 90), [], "nor does its end");
    assert_eq!(upload(400.0 * MBIT, 6, 10), [], "it may be an hourly job");
}

#[test]
fn a_job_that_was_running_when_the_history_began_never_pages() {
    for period in [HOUR, DAY] {
        let mut values = vec![0.0; 3 * DAY];
        for at in (0..values.len()).step_by(period) {
            add(&mut values, at as f64 + 0.3, 7.0, 2100.0 * MBIT);
        }
        assert_eq!(alarms(&judge(&values)), [], "every {period} minutes");
    }
}

#[test]
fn a_new_regular_job_pages_twice_at_most() {
    for (period, base) in [(30, 0.0), (HOUR, 0.0), (HOUR, MBIT), (4 * HOUR, 0.0)] {
        let mut values = vec![base; 3 * DAY];
        for at in (5 * HOUR..values.len()).step_by(period) {
            add(&mut values, at as f64 + 0.3, 14.0, 280.0 * MBIT);
        }
        let alarms = alarms(&judge(&values));
        assert!(
            (1..=2).contains(&alarms.len()),
            "every {period} minutes: {alarms:?}"
        );
    }
}

#[test]
fn one_absurd_point_does_not_hide_a_spike() {
    for absurd in [3.7e18, 1e12, f64::NAN, f64::INFINITY, 0.0] {
        let mut values = steady_but(120, 90..93, 80.0 * MBIT);
        values[46] = absurd;
        let detection = judge(&values);
        let alarm = if absurd == 1e12 { 92 } else { 90 };
        assert_eq!(alarms(&detection).last(), Some(&(alarm, Reason::Spike)));
        assert_eq!(detection.anomalies.len(), 1 + usize::from(absurd == 1e12));
        assert_eq!(detection.expected[alarm], 8.0 * MBIT);
    }
}

#[test]
fn an_incident_is_ongoing_until_the_rate_is_back() {
    let values = steady_but(600, 100..400, 0.0);
    for (cut, ongoing) in [
        (104, true),
        (400, true),
        (429, true),
        (430, false),
        (600, false),
    ] {
        let detection = judge(&values[..cut]);
        assert_eq!(alarms(&detection), [(103, Reason::Silence)]);
        let incident = detection.incidents[0];
        assert_eq!((incident.onset, incident.end), (100, cut.min(400)));
        assert_eq!(incident.ongoing, ongoing, "after {cut} buckets");
        assert_eq!(detection.incident_at(cut - 1).is_some(), ongoing);
        assert!(
            detection.expected[103..cut.min(429)]
                .iter()
                .all(|&rate| rate == 8.0 * MBIT)
        );
    }
}

#[test]
fn a_change_for_good_is_one_incident_that_ends_after_a_day_unless_it_is_a_silence() {
    for (rate, length) in [(0.0, 20 * DAY), (0.8 * MBIT, DAY), (80.0 * MBIT, DAY)] {
        for from in [3 * DAY, 16 * DAY] {
            let detection = judge(&steady_but(from + 20 * DAY, from..from + 20 * DAY, rate));
            let spans: Vec<_> = detection
                .incidents
                .iter()
                .map(|i| (i.onset, i.end))
                .collect();
            let is_right =
                |(onset, end): (usize, usize)| onset == from && end.abs_diff(from + length) < 5;
            assert!(
                matches!(spans[..], [span] if is_right(span)),
                "{rate} bit/s: {spans:?}"
            );
        }
    }
}

#[test]
fn unknown_buckets_are_no_silence() {
    assert_eq!(alarms(&judge(&steady_but(600, 100..400, f64::NAN))), []);
    let mut values = steady_but(600, 100..600, 0.0);
    values[200..].fill(f64::NAN);
    assert!(
        judge(&values).incidents[0].ongoing,
        "nor are they a recovery"
    );
}

#[test]
fn a_slow_fall_is_found_against_earlier_days() {
    let mut values = vec![8.0 * MBIT; 9 * DAY];
    for (minute, rate) in values[8 * DAY..].iter_mut().enumerate() {
        *rate *= 0.995_f64.powi(minute as i32).max(0.1);
    }
    assert!(matches!(
        alarms(&judge(&values))[..],
        [(_, Reason::PatternBreak)]
    ));
}

#[test]
fn a_weekly_job_is_news_once_and_a_monday_like_a_sunday_pages() {
    let busy = |minute: usize| (TAU_DAY * minute as f64).sin().max(0.0) * 80.0 * MBIT;
    let week = |minute| {
        8.0 * MBIT
            + if minute / DAY % 7 < 5 {
                busy(minute)
            } else {
                0.0
            }
    };
    let mut values: Vec<f64> = (0..22 * DAY).map(week).collect();
    for day in [2, 9, 16] {
        add(
            &mut values,
            (day * DAY + 20 * HOUR) as f64,
            30.0,
            9000.0 * MBIT,
        );
    }
    values[21 * DAY..].fill(8.0 * MBIT);
    let days: Vec<usize> = judge(&values)
        .anomalies
        .iter()
        .map(|a| a.index / DAY)
        .collect();
    assert_eq!(
        days,
        [2, 5, 21],
        "the job, the first Saturday, and that Monday"
    );
}

const TAU_DAY: f64 = std::f64::consts::TAU / DAY as f64;

#[test]
fn more_buckets_never_change_an_earlier_alarm() {
    let mut values = generate(Kind::Backup, 3, 3 * DAY);
    scale(&mut values[2000..2100], 0.0);
    add(&mut values, 3500.5, 20.0, 1e11);
    let whole = judge(&values);
    assert!(whole.anomalies.len() >= 2);
    let at_alarms = whole.anomalies.iter().flat_map(|a| [a.index, a.index + 1]);
    for cut in (0..values.len()).step_by(397).chain(at_alarms) {
        let before = whole.anomalies.partition_point(|a| a.index < cut);
        assert_eq!(judge(&values[..cut]).anomalies, whole.anomalies[..before]);
    }
}

#[test]
fn minimums_leave_out_small_and_short_incidents() {
    let mut values = steady_but(600, 100..103, 80.0 * MBIT);
    values[300..320].fill(50.0 * MBIT);
    values[500..520].fill(0.0);
    let with = |mbit: f64, minutes: u64| {
        let minimums = Minimums {
            throughput: Some(mbit * MBIT),
            duration: Some(Duration::from_secs(60 * minutes)),
        };
        let detection = auto()
            .with_minimums(minimums)
            .unwrap()
            .run_rates(&rates(&values));
        detection
            .incidents
            .iter()
            .map(|i| i.alarm)
            .collect::<Vec<_>>()
    };
    assert_eq!(with(0.0, 0), [100, 300, 503]);
    assert_eq!(
        with(8.0, 5),
        [304, 504],
        "a silence counts by its expected rate"
    );
    assert_eq!(with(60.0, 0), [100]);
    let negative = Minimums {
        throughput: Some(-1.0),
        duration: None,
    };
    let error = auto().with_minimums(negative).unwrap_err().to_string();
    assert_eq!(error, "minThroughput must be a number, 0 or more, not -1");
}

#[test]
fn other_bucket_widths_find_a_silence_too() {
    for interval in [1, 10, 300, 3600, 86_400] {
        let half = (7200 / interval as usize).max(30);
        let values = steady_but(2 * half, half..2 * half, 0.0);
        let detection = auto().run_rates(&Rates {
            interval,
            ..rates(&values)
        });
        let first = half + 240_usize.div_ceil(interval as usize) - 1;
        assert_eq!(
            alarms(&detection),
            [(first, Reason::Silence)],
            "{interval} s"
        );
    }
}

#[test]
fn any_buckets_give_finite_answers_with_every_algorithm() {
    let palette = [0.0, 0.0, 5e-324, 1.0, 1e7, 9e13, f64::MAX, -1.0, f64::NAN];
    let mut rng = fastrand::Rng::with_seed(4);
    for interval in [i64::MIN, 0, 7, 60, 1000, 3600, 50_000, 86_400, i64::MAX] {
        for count in [0, 1, 30, 600] {
            let mut values = Vec::new();
            while values.len() < count {
                values.extend(vec![rng.choice(palette).unwrap(); rng.usize(1..30)]);
            }
            for algorithm in Algorithm::ALL {
                let watched_since = rng.choice([i64::MIN, 0, i64::MAX]).unwrap();
                let rates = Rates {
                    watched_since,
                    ..Rates::new(0, interval, &values)
                };
                let detector = Detector::new(algorithm, &Parameters::default()).unwrap();
                let detection = detector.run_rates(&rates);
                assert_eq!(detection.expected.len(), values.len());
                assert!(detection.expected.iter().all(|rate| rate.is_finite()));
                let is_sound = |a: &tad_controller::detect::Anomaly| {
                    a.severity.is_finite() && values[a.index].is_finite()
                };
                assert!(detection.anomalies.iter().all(is_sound));
            }
        }
    }
}

#[test]
fn a_steady_service_that_stops_pages_whatever_came_before_and_until_it_is_back() {
    const AT: usize = 8 * DAY + 12 * HOUR;
    type Before = fn(&mut [f64]);
    let cases: [(&str, Before); 6] = [
        ("a surge", |it| scale(&mut it[AT - 20..AT], 10.0)),
        ("a long surge", |it| {
            scale(&mut it[AT - 3 * HOUR..AT - 5], 10.0)
        }),
        ("its launch", |it| it[..AT - 4 * HOUR].fill(0.0)),
        ("the same yesterday", |it| it[AT - DAY..][..20].fill(0.0)),
        ("three this week", |it| {
            (1..=3).for_each(|n| it[AT - n * 2000..][..15].fill(0.0));
        }),
        ("no flows", |it| it[AT - 3 * HOUR..AT].fill(f64::NAN)),
    ];
    for (name, before) in cases {
        for seed in 0..5 {
            let mut values = generate(Kind::Service, seed, AT + 11 * DAY);
            before(&mut values);
            values[AT..AT + 10 * DAY].fill(0.0);
            let detection = judge(&values);
            let outage = detection.incident_at(AT + 5).expect(name);
            assert_eq!(outage.reason, Reason::Silence, "{name} {seed}");
            assert!(
                outage.end.abs_diff(AT + 10 * DAY) < 90,
                "{name} {seed}: {outage:?}"
            );
        }
    }
}

#[test]
fn four_hours_of_flapping_are_one_incident() {
    for (period, down) in [(30, 5), (30, 15), (10, 5)] {
        let mut values = generate(Kind::Service, 1, 3 * DAY);
        for at in (2 * DAY..2 * DAY + 4 * HOUR).step_by(period) {
            values[at..at + down].fill(0.0);
        }
        assert_eq!(judge(&values).incidents.len(), 1, "{down} of {period}");
    }
}

#[test]
fn going_on_from_kept_progress_gives_the_same_verdicts() {
    let mut values = generate(Kind::Backup, 3, 3 * DAY);
    scale(&mut values[2000..2100], 0.0);
    add(&mut values, 3500.5, 20.0, 1e11);
    let whole = judge(&values);
    let (mut progress, mut pages) = (None, Vec::new());
    for from in (0..values.len()).step_by(45) {
        let part = Rates::new(60 * from as i64, 60, &values[from..from + 45]);
        let (detection, kept) = auto().resume(&part, progress.as_ref(), Some(45));
        assert_eq!(detection.expected, whole.expected[from..from + 45]);
        for incident in &detection.incidents {
            let is_same = |it: &Incident| (it.since, it.time) == (incident.since, incident.time);
            assert!(whole.incidents.iter().any(is_same), "{incident:?}");
        }
        pages.extend(alarms(&detection).iter().map(|it| (from + it.0, it.1)));
        progress = kept;
    }
    assert!(pages.len() >= 2 && pages == alarms(&whole), "{pages:?}");
}
