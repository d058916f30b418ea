//! Generated rates of a healthy cluster, one for each minute, the same for the same seed.

use std::f64::consts::TAU;

use fastrand::Rng;

pub const HOUR: usize = 60;
pub const DAY: usize = 24 * HOUR;
pub const MBIT: f64 = 1e6;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    /// A daily cycle, quieter weekends, rollouts, and now and then an insert stored twice.
    Service,
    /// A Service whose traffic steps up at 09:00 and down at 17:00 on weekdays.
    Office,
    /// A few connections a minute, so that empty buckets are normal.
    Thin,
    /// A Service with downloads whose sizes have a long tail.
    Downloads,
    /// A job that runs every 5 minutes to 6 hours, alone or on top of a Service.
    CronJob,
    /// An upload at about 01:00, whose length varies, alone or on top of a Service.
    Backup,
    /// An address that is called now and then, for little data.
    Destination,
}

/// The series of one cluster.
pub const MIX: [(Kind, usize); 7] = [
    (Kind::Service, 22),
    (Kind::Office, 2),
    (Kind::Thin, 6),
    (Kind::Downloads, 4),
    (Kind::CronJob, 6),
    (Kind::Backup, 3),
    (Kind::Destination, 7),
];

pub fn generate(kind: Kind, seed: u64, minutes: usize) -> Vec<f64> {
    let rng = &mut Rng::with_seed(seed * 7 + kind as u64);
    let alone = matches!(kind, Kind::CronJob | Kind::Backup) && rng.bool();
    let mut rates = match kind {
        Kind::Thin | Kind::Destination => vec![0.0; minutes],
        _ if alone => vec![0.0; minutes],
        _ => service(rng, minutes),
    };
    let level = (rates.iter().take(DAY).sum::<f64>() / minutes.min(DAY) as f64).max(5.0 * MBIT);
    match kind {
        Kind::Service => {}
        Kind::Office => {
            let factor = between(rng, 2.0, 8.0);
            for (minute, rate) in rates.iter_mut().enumerate() {
                if minute / DAY % 7 < 5 && (9 * HOUR..17 * HOUR).contains(&(minute % DAY)) {
                    *rate *= factor;
                }
            }
        }
        Kind::Thin => {
            let (gap, size) = (between(rng, 0.1, 5.0), between(rng, 1e4, 1e6));
            let mut at = 0.0;
            while at < minutes as f64 {
                add(
                    &mut rates,
                    at,
                    between(rng, 0.1, 2.0),
                    size * gaussian(rng).exp(),
                );
                at += gap * exponential(rng) * (1.5 + (TAU * at / DAY as f64).cos());
            }
        }
        Kind::Downloads => {
            let mut at = 0.0;
            while at < minutes as f64 {
                let volume = 0.2 * level * (exponential(rng) / 1.5).exp();
                add(&mut rates, at, between(rng, 0.5, 4.0), volume);
                at += 3.0 * exponential(rng);
            }
        }
        Kind::CronJob => {
            let period = rng.choice([5, 15, 30, HOUR, HOUR, 6 * HOUR]).unwrap();
            let (length, rate) = (between(rng, 0.3, 3.0), level * between(rng, 1.0, 20.0));
            for at in (rng.usize(..period)..minutes).step_by(period) {
                let length = length * between(rng, 0.7, 1.4);
                add(&mut rates, at as f64 + rng.f64(), length, rate * length);
            }
        }
        Kind::Backup => {
            let length = between(rng, 6.0, 90.0);
            for at in (HOUR..minutes).step_by(DAY) {
                let length = length * between(rng, 0.7, 1.4);
                let volume = 30.0 * level * between(rng, 0.8, 1.25) * length;
                add(&mut rates, at as f64 + 20.0 * rng.f64(), length, volume);
            }
        }
        Kind::Destination => {
            let mut at = rng.f64() * minutes as f64;
            while at < minutes as f64 {
                let bytes = between(rng, 1e3, 1e8);
                add(&mut rates, at, between(rng, 0.1, 120.0), bytes * 8.0 / 60.0);
                at += 600.0 * exponential(rng);
            }
        }
    }
    rates
}

fn service(rng: &mut Rng, minutes: usize) -> Vec<f64> {
    let level = between(rng, 0.5, 200.0) * MBIT;
    let (swing, phase) = (0.85 * rng.f64(), 0.2 * rng.f64());
    let (weekend, noise) = (between(rng, 0.4, 1.0), between(rng, 0.02, 0.3));
    let (mut drift, mut week) = (0.0, 1.0);
    let mut rates: Vec<f64> = (0..minutes)
        .map(|minute| {
            drift = 0.95 * drift + 0.15 * noise * gaussian(rng);
            week += 0.02 * (if minute / DAY % 7 < 5 { 1.0 } else { weekend } - week);
            let day = 1.0 - swing * (TAU * (minute as f64 / DAY as f64 - phase)).cos();
            level * week * day * (drift + noise * gaussian(rng)).exp()
        })
        .collect();
    for _ in 0..minutes / DAY {
        // A rollout or a restart that loses traffic, one that overlaps, and a doubled insert.
        for (length, factor) in [(3, rng.f64()), (8, between(rng, 0.6, 1.5)), (2, 2.0)] {
            let at = rng.usize(..minutes - length);
            scale(&mut rates[at..at + length], factor);
        }
    }
    rates
}

pub fn scale(rates: &mut [f64], factor: f64) {
    rates.iter_mut().for_each(|rate| *rate *= factor);
}

/// Spreads `volume`, a rate times minutes, over `length` minutes from `at`.
pub fn add(rates: &mut [f64], at: f64, length: f64, volume: f64) {
    let end = at + length;
    let buckets = rates
        .iter_mut()
        .enumerate()
        .take(end.ceil() as usize)
        .skip(at as usize);
    for (minute, rate) in buckets {
        *rate += volume * (end.min(minute as f64 + 1.0) - at.max(minute as f64)) / length;
    }
}

/// Each power of ten between the two is as likely as any other.
fn between(rng: &mut Rng, low: f64, high: f64) -> f64 {
    low * (high / low).powf(rng.f64())
}

fn exponential(rng: &mut Rng) -> f64 {
    -(1.0 - rng.f64()).ln()
}

fn gaussian(rng: &mut Rng) -> f64 {
    (2.0 * exponential(rng)).sqrt() * (TAU * rng.f64()).cos()
}
