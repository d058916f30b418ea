//! Made-up traffic of a shop, as the flow records that Antrea would write of it.
//!
//! A seed decides the size, the daily cycle and the noise of each Service. A healthy shop has
//! rollouts, CronJobs, a nightly backup, small new destinations, restarts of Antrea, counters that
//! go back and inserts that are stored twice. [`Incident`]s come on top.

mod antrea;
mod demand;
mod workload;

use std::ops::Range;

use fastrand::Rng;

use self::antrea::{Antrea, Connection, End, Faults};
use self::demand::{Demand, log_uniform, normal};
use self::workload::{Deployment, job_pod, outside};
use super::Database;

pub const DAY: i64 = 24 * 3600;
const NODES: usize = 5;

/// Where the nightly backup goes, and when.
const VAULT: &str = "192.0.2.50";
const BACKUP_HOUR: i64 = 2;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Trouble {
    Silence,
    /// To a tenth.
    Drop,
    /// Ten times the bytes in replies.
    ReplySurge,
    /// Of connections shorter than a second.
    Flood,
    /// Eight times the traffic, half an hour after a counter has gone back.
    SpikeAfterWrap,
    /// From the workload `shop/web` to an address never seen before.
    Upload,
    /// The nightly backup, once more.
    UntimelyBackup,
}

impl Trouble {
    pub const ALL: [Self; 7] = [
        Self::Silence,
        Self::Drop,
        Self::ReplySurge,
        Self::Flood,
        Self::SpikeAfterWrap,
        Self::Upload,
        Self::UntimelyBackup,
    ];

    /// The Service port or the outside address that it happens to.
    pub fn series(self) -> String {
        match self {
            Self::Upload => "192.0.2.99".to_owned(),
            Self::UntimelyBackup => VAULT.to_owned(),
            _ => service_port(self as usize),
        }
    }
}

#[derive(Clone, Debug)]
pub struct Incident {
    pub trouble: Trouble,
    /// Unix seconds.
    pub span: Range<i64>,
}

/// The first Services' names. The others are numbered.
const NAMES: [&str; 8] = [
    "ledger", "cart", "images", "login", "search", "stock", "mail", "prices",
];
/// Clients, which call the Services.
const CLIENTS: [&str; 3] = ["web", "mobile-api", "checkout"];

fn service_name(number: usize) -> String {
    (NAMES.get(number)).map_or_else(|| format!("service{number}"), ToString::to_string)
}

fn service_port(number: usize) -> String {
    format!("backend/{}:http", service_name(number))
}

#[derive(Clone, Debug)]
pub struct Shop {
    pub seed: u64,
    /// When its records are inserted, in Unix seconds.
    pub span: Range<i64>,
    /// At least five. Three more Services are called only by CronJobs.
    pub services: usize,
    pub incidents: Vec<Incident>,
    /// When the flow aggregator is down.
    pub outages: Vec<Range<i64>>,
}

impl Shop {
    pub fn healthy(seed: u64, span: Range<i64>, services: usize) -> Self {
        Self {
            seed,
            span,
            services,
            incidents: Vec::new(),
            outages: Vec::new(),
        }
    }

    /// Adds each kind of trouble for 15 minutes, at a random time in `starts`.
    pub fn with_every_trouble(mut self, starts: Range<i64>) -> Self {
        let mut random = Rng::with_seed(!self.seed);
        self.incidents.extend(Trouble::ALL.map(|trouble| {
            let start = random.i64(starts.clone());
            let span = start..start + 900;
            Incident { trouble, span }
        }));
        self
    }

    pub fn load(&self, db: &Database) {
        db.insert_text("flows", "TSVWithNames", self.records());
    }

    /// In ClickHouse's format `TSVWithNames`.
    pub fn records(&self) -> String {
        let mut random = Rng::with_seed(self.seed);
        // Connections are already open when the first record is kept.
        let span = self.span.start - 1800..self.span.end;
        let clients = CLIENTS.map(|name| Deployment::new(&mut random, "shop", name, &span));
        let faults = self.faults(&mut random);
        let mut world = World {
            antrea: Antrea::new(random.fork(), faults, self.span.clone()),
            shop: self,
            clients: &clients,
            random,
            span,
        };
        (0..self.services).for_each(|number| world.service(number));
        world.cron_jobs();
        world.outside_calls();
        world.antrea.finish()
    }

    fn spans_of(&self, trouble: Trouble) -> impl Iterator<Item = Range<i64>> {
        let theirs = (self.incidents.iter()).filter(move |one| one.trouble == trouble);
        theirs.map(|one| one.span.clone())
    }

    fn faults(&self, random: &mut Rng) -> Faults {
        let mut faults = Faults {
            outages: self.outages.clone(),
            ..Faults::default()
        };
        for _ in self.span.clone().step_by(8 * 3600) {
            let [restart, wrap, double] = [(); 3].map(|()| random.i64(self.span.clone()));
            faults.restarts.push((random.usize(..NODES), restart));
            (faults.wraps).push((service_port(random.usize(..self.services)), wrap));
            faults.doubled_inserts.push(double);
        }
        for span in self.spans_of(Trouble::SpikeAfterWrap) {
            (faults.wraps).push((Trouble::SpikeAfterWrap.series(), span.start - 1800));
        }
        faults
    }
}

struct World<'a> {
    shop: &'a Shop,
    clients: &'a [Deployment],
    span: Range<i64>,
    random: Rng,
    antrea: Antrea,
}

impl World<'_> {
    /// A few connections that stay open carry some of its traffic, and short ones the rest.
    fn service(&mut self, number: usize) {
        let (span, random) = (self.span.clone(), &mut self.random);
        let (port, trouble) = (service_port(number), Trouble::ALL[..5].get(number).copied());
        let server = Deployment::new(random, "backend", &service_name(number), &span);
        let demand = Demand::new(random, &span);
        // One Service in eight is called only now and then. Nobody could tell that it is down.
        let is_sparse = trouble.is_none() && number % 8 == 7;
        let (sizes, pool) = match (trouble, is_sparse) {
            (Some(_), _) => (2e6..2e8, random.usize(1..5)),
            (None, false) => (5e4..5e8, random.usize(1..5)),
            (None, true) => (1e3..1e5, 0),
        };
        let bytes_a_second = log_uniform(random, sizes) / 8.0;
        let replies = match trouble {
            Some(Trouble::ReplySurge) => 0.9,
            _ => 0.1 + 0.85 * random.f64(),
        };
        let (short_share, calls_a_minute) = match is_sparse {
            true => (1.0, log_uniform(random, 0.1..1.0)),
            false => (0.3 * random.f64(), log_uniform(random, 1.0..4.0)),
        };
        let troubled: Vec<_> = (trouble.iter())
            .flat_map(|&t| self.shop.spans_of(t))
            .collect();
        let factor = |time: i64| {
            let [sent, got] = match trouble.filter(|_| troubled.iter().any(|s| s.contains(&time))) {
                Some(Trouble::Silence) => [0.0; 2],
                Some(Trouble::Drop) => [0.1; 2],
                Some(Trouble::ReplySurge) => [1.0, 10.0],
                Some(Trouble::SpikeAfterWrap) => [8.0; 2],
                _ => [1.0; 2],
            };
            [sent * (1.0 - replies), got * replies].map(|part| part * bytes_a_second)
        };
        let connection = |from, to, open| Connection {
            from,
            to,
            port: 8080,
            service: &port,
            open,
        };

        for _ in 0..pool {
            let client = &self.clients[random.usize(..self.clients.len())];
            let (share, mut time) = ((1.0 - short_share) / pool as f64, span.start);
            let lifetime = log_uniform(random, 300.0..2e5) as i64;
            while time < span.end {
                let [(from, ours), (to, theirs)] =
                    [client, &server].map(|d| d.pod_at(random, time));
                let closed = (time + random.i64(lifetime / 2..lifetime)).min(ours.min(theirs));
                self.antrea
                    .watch(&connection(from, to, time..closed), |part| {
                        demand.over(part, factor).map(|bytes| bytes * share)
                    });
                time = closed + random.i64(0..4);
            }
        }
        let mut time = span.start;
        while time < span.end {
            let client = &self.clients[random.usize(..self.clients.len())];
            let [(from, _), (to, _)] = [client, &server].map(|d| d.pod_at(random, time));
            let seconds = 60.0 / calls_a_minute;
            let size =
                short_share * seconds * demand.at(time) * (0.6 * normal(random) - 0.18).exp();
            let (mut left, open) = (
                factor(time).map(|rate| rate * size),
                time..time + random.i64(0..4),
            );
            (self.antrea).watch(&connection(from, to, open), |_| std::mem::take(&mut left));
            time += (-seconds * (1.0 - random.f64()).ln()).round() as i64;
        }
        if trouble == Some(Trouble::Flood) {
            let bot = job_pod(random, "bot", span.start);
            for time in troubled.iter().flat_map(|span| span.clone()) {
                let size = [10.0 * bytes_a_second * demand.at(time), 0.0];
                let (to, _) = server.pod_at(random, time);
                self.antrea
                    .watch(&connection(&bot, to, time..time), |_| size);
            }
        }
    }

    /// One connection at about `rate` bits a second.
    fn transfer(&mut self, from: &End, to: &End, service: &str, open: Range<i64>, rate: f64) {
        let connection = Connection {
            from,
            to,
            port: 443,
            service,
            open,
        };
        let random = &mut self.random;
        self.antrea.watch(&connection, |part| {
            let bytes = rate / 8.0 * (part.end - part.start) as f64 * (0.9 + 0.2 * random.f64());
            [bytes, bytes / 50.0]
        });
    }

    /// A run starts up to 40 seconds late, and its size varies.
    fn run_job(&mut self, name: &str, due: i64, to: (&End, &str), seconds: f64, rate: f64) {
        let pod = job_pod(&mut self.random, name, due);
        let start = due + self.random.i64(2..40);
        let end = start + (seconds * (0.75 + 0.5 * self.random.f64())) as i64;
        let rate = rate * (0.15 * normal(&mut self.random)).exp();
        self.transfer(&pod, to.0, to.1, start..end, rate);
    }

    fn due_times(&self, period: i64, offset: i64) -> impl Iterator<Item = i64> + use<> {
        (self.span.start / period * period + offset..self.span.end).step_by(period as usize)
    }

    fn cron_jobs(&mut self) {
        for (name, period) in [("sync", 300), ("report", 900), ("reindex", 3600)] {
            let random = &mut self.random;
            let server = Deployment::new(random, "backend", &format!("{name}-store"), &self.span);
            let (seconds, rate) = (period as f64 / 10.0, log_uniform(random, 1e6..2e8));
            let port = format!("backend/{name}-store:http");
            for due in self.due_times(period, 0) {
                let (to, _) = server.pod_at(&mut self.random, due);
                self.run_job(name, due, (to, &port), seconds, rate);
            }
        }
        let seconds = log_uniform(&mut self.random, 400.0..1800.0);
        let (vault, rate) = (outside(VAULT), log_uniform(&mut self.random, 1e8..8e8));
        let untimely = (self.shop.spans_of(Trouble::UntimelyBackup)).map(|span| span.start);
        for due in self.due_times(DAY, BACKUP_HOUR * 3600).chain(untimely) {
            self.run_job("backup", due, (&vault, ""), seconds, rate);
        }
    }

    fn outside_calls(&mut self) {
        let web = &self.clients[0];
        for partner in ["192.0.2.10", "192.0.2.11"].map(outside) {
            let rate = log_uniform(&mut self.random, 1e5..1e7);
            for time in self.due_times(1800, 0) {
                let (from, _) = web.pod_at(&mut self.random, time);
                self.transfer(from, &partner, "", time..time + 1800, rate);
            }
        }
        // A new destination every hour, which gets up to a few megabytes.
        for (number, hour) in self.due_times(3600, 0).enumerate() {
            let to = outside(&format!("198.19.{}.{}", number / 250, 1 + number % 250));
            let (time, rate) = (
                hour + self.random.i64(0..3600),
                log_uniform(&mut self.random, 1e4..5e6),
            );
            let (from, _) = web.pod_at(&mut self.random, time);
            let open = time..time + self.random.i64(1..10);
            self.transfer(from, &to, "", open, rate);
        }
        for span in self.shop.spans_of(Trouble::Upload) {
            let (from, _) = web.pod_at(&mut self.random, span.start);
            let rate = log_uniform(&mut self.random, 5e7..5e8);
            self.transfer(from, &outside(&Trouble::Upload.series()), "", span, rate);
        }
    }
}
