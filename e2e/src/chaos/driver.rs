//! Runs one scenario once, under one fault.

use std::thread::sleep;
use std::time::{Duration, Instant};

use serde_json::Value;

use super::injector::{Plan, Verdict, WatchOrder};
use super::{Fault, Play, Scenario, Stage};
use crate::harness::{Cluster, Controller, Signal, wait_for, wait_until, wait_within};

/// Long enough for a retry's backoff, and for the client to read a rotated token again.
const CONVERGENCE: Duration = Duration::from_secs(240);

/// How long a permission or a database is away.
const OUTAGE: Duration = Duration::from_secs(3);

/// A hot loop makes thousands of requests in this window.
const RATE_WINDOW: Duration = Duration::from_secs(5);
const MOST_REQUESTS: usize = 500;

/// How a run went.
#[derive(Clone, Debug)]
pub(super) struct Record {
    pub(super) outcome: String,
    /// The writes that the controller made in each step.
    pub(super) writes: Vec<usize>,
    /// How many faults struck.
    pub(super) injected: usize,
    pub(super) has_database: bool,
}

/// A fault, and what decides when it strikes.
#[derive(Clone, Copy)]
pub(super) struct Trial<'a> {
    pub(super) fault: Fault,
    /// For [`Fault::KillAfterEachWrite`], the write's number.
    pub(super) seed: u64,
    pub(super) undisturbed: &'a Record,
}

struct Run<'a> {
    replicas: Vec<Controller>,
    play: Box<dyn Play>,
    stage: Stage<'a>,
    random: fastrand::Rng,
    /// How often the fault may still strike in this step.
    strikes: usize,
    /// When a fault that lasts is to end, or the next one of a series is due.
    alarm: Option<Instant>,
    /// A frozen leader, and its writes up to then.
    frozen: Option<(usize, usize)>,
}

/// Panics if a check fails, the controller dies or floods the server, or it does not converge.
pub(super) fn run(cluster: &Cluster, scenario: Scenario, trial: Option<Trial>) -> Record {
    let (fault, seed) = (
        trial.map(|trial| trial.fault),
        trial.map_or(0, |trial| trial.seed),
    );
    let stage = Stage::new(cluster, scenario.controller, seed);
    let play = (scenario.set_up)(&stage);
    let mut launch = play.launch(stage.launch());
    let mut count = 1;
    match fault {
        Some(Fault::Hangs) => launch = launch.arg("--request-timeout=2"),
        Some(Fault::StalledWatches) => {
            launch = launch.args(["--request-timeout=2", "--watch-timeout=2"])
        }
        Some(Fault::KillAfterEachWrite) => stage
            .injector
            .plan(|plan| plan.trap_at = Some(seed as usize)),
        Some(fault) if fault.needs_two_replicas() => {
            launch = launch.args(["--leader-elect", "--leader-election-lease-duration=6"]);
            count = 2;
        }
        _ => {}
    }
    let mut run = Run {
        replicas: (0..count).map(|_| launch.clone().start()).collect(),
        play,
        stage,
        random: fastrand::Rng::with_seed(seed),
        strikes: 0,
        alarm: None,
        frozen: None,
    };

    let steps = run.play.steps();
    // A slow fault strikes in one step only.
    let chosen = run.random.usize(..steps);
    let mut writes = Vec::new();
    for step in 0..steps {
        let before = run.stage.injector.writes();
        if let Some(trial) = trial {
            run.arm(trial.fault, trial.undisturbed.writes[step], step == chosen);
        }
        run.play.act(step);
        run.converge(step, fault);
        writes.push(run.stage.injector.writes() - before);
    }
    run.finish(fault, writes)
}

impl Run<'_> {
    /// Prepares `fault` for a step that makes about `writes` writes.
    fn arm(&mut self, fault: Fault, writes: usize, chosen: bool) {
        use Fault::*;
        let injector = &self.stage.injector;
        // The first half, as the last writes are often events that come after the step has settled.
        let trap_at = Some(injector.writes() + self.random.usize(1..=writes.div_ceil(2).max(1)));
        let by_chance = |verdicts: &[Verdict], budget| Plan {
            verdicts: verdicts.to_vec(),
            budget,
            ..Plan::default()
        };
        self.strikes = 4;
        let plan = match fault {
            KillAfterEachWrite => return,
            Kills | LeaderKill | PermissionLoss | PasswordRotation => Plan {
                trap_at,
                ..Plan::default()
            },
            ApiServerRestart | EtcdRestart | TokenRotation | LeaderFreeze if chosen => Plan {
                trap_at,
                ..Plan::default()
            },
            // One that is armed and has not struck yet stays armed.
            ApiServerRestart | EtcdRestart | TokenRotation | LeaderFreeze => return,
            LostReplies => by_chance(&[Verdict::LoseReply], 3),
            Errors => by_chance(&[409, 429, 500, 503].map(Verdict::Refuse), 4),
            Hangs => by_chance(&[Verdict::Hang], 2),
            DelayedWatches => Plan {
                delay_events: Duration::from_millis(600),
                ..Plan::default()
            },
            HiddenEvents => {
                self.alarm = Some(Instant::now() + Duration::from_secs(2));
                Plan {
                    hide_events: true,
                    ..Plan::default()
                }
            }
            DatabaseOutage => {
                self.alarm = Some(Instant::now() + OUTAGE);
                Plan {
                    database_is_down: true,
                    ..Plan::default()
                }
            }
            CutWatches | ExpiredWatches | StalledWatches => {
                self.wait_for_watches();
                self.ring(fault);
                return;
            }
        };
        injector.plan(|armed| *armed = plan);
    }

    fn wait_for_watches(&self) {
        wait_until("the first lists", || {
            self.replicas[0].metrics().contains("_backlog ")
        });
        sleep(Duration::from_millis(200));
    }

    fn converge(&mut self, step: usize, fault: Option<Fault>) {
        wait_within(CONVERGENCE, &format!("step {step} to settle"), || {
            if let Some(fault) = fault {
                if self.stage.injector.is_sprung() {
                    self.strike(fault);
                }
                if self.alarm.take_if(|at| *at <= Instant::now()).is_some() {
                    self.ring(fault);
                }
            }
            if let Err(violation) = self.play.check() {
                panic!("in step {step}: {violation}");
            }
            for replica in &self.replicas {
                if let Some(status) = replica.exit_status() {
                    // On a busy machine, a leader may miss its short lease. Kubernetes restarts it.
                    assert!(
                        self.replicas.len() > 1,
                        "the controller ended with {status}"
                    );
                    replica.restart();
                }
            }
            self.play.settled(step)?;
            let is_calm = self.alarm.is_none() && !self.stage.injector.is_sprung();
            is_calm
                .then_some(())
                .ok_or_else(|| "a fault is in progress".to_owned())
        });
        self.thaw();
    }

    /// Carries out `fault` while the trap holds the reply to a write.
    fn strike(&mut self, fault: Fault) {
        let injector = &self.stage.injector;
        match fault {
            Fault::ApiServerRestart => self.stage.cluster.restart_api_server(),
            Fault::EtcdRestart => self.stage.cluster.restart_etcd(),
            Fault::PasswordRotation => self.play.rotate_password(),
            Fault::PermissionLoss => {
                self.stage.revoke();
                injector.order_watches(WatchOrder::Cut);
                self.alarm = Some(Instant::now() + OUTAGE);
            }
            Fault::DatabaseOutage => {
                injector.plan(|plan| plan.database_is_down = true);
                (self.strikes, self.alarm) = (0, Some(Instant::now() + OUTAGE));
            }
            Fault::TokenRotation => {
                std::fs::write(&self.replicas[0].token_file, self.stage.rotate_token()).unwrap();
                // The API server remembers a good token for ten seconds.
                sleep(Duration::from_secs(11));
                injector.order_watches(WatchOrder::Cut);
            }
            Fault::LeaderFreeze => {
                let leader = self.leader();
                // Time for requests that have passed the fence to reach the trap.
                sleep(Duration::from_millis(500));
                self.replicas[leader].signal(Signal::STOP);
                self.frozen = Some((leader, self.replicas[leader].writes().len()));
                wait_until("the standby to lead", || {
                    self.replicas[1 - leader].is_leading()
                });
            }
            _ => {
                let victim = &self.replicas[if self.replicas.len() > 1 {
                    self.leader()
                } else {
                    0
                }];
                victim.kill();
                injector.note_kill();
                self.strikes = self.strikes.saturating_sub(1);
                if fault == Fault::Kills && self.strikes > 0 {
                    let next = injector.writes() + self.random.usize(1..=3);
                    injector.plan(|plan| plan.trap_at = Some(next));
                }
                injector.release();
                return victim.restart();
            }
        }
        injector.release();
    }

    /// Ends a fault that lasts, or strikes the next of a series.
    fn ring(&mut self, fault: Fault) {
        let injector = &self.stage.injector;
        match fault {
            Fault::PermissionLoss => self.stage.grant(),
            Fault::DatabaseOutage => {
                let again = injector.writes() + self.random.usize(1..=6);
                injector.plan(|plan| {
                    plan.database_is_down = false;
                    plan.trap_at = (self.strikes > 0).then_some(again);
                });
            }
            Fault::StalledWatches => injector.order_watches(WatchOrder::Stall),
            Fault::HiddenEvents => {
                injector.order_watches(WatchOrder::Expire);
                sleep(Duration::from_millis(50));
                injector.plan(|plan| plan.hide_events = false);
                // Again, for a watch that opened in between.
                injector.order_watches(WatchOrder::Expire);
            }
            _ => {
                injector.order_watches(if fault == Fault::CutWatches {
                    WatchOrder::Cut
                } else {
                    WatchOrder::Expire
                });
                self.strikes -= 1;
                let pause = Duration::from_millis(self.random.u64(100..600));
                self.alarm = (self.strikes > 2).then(|| Instant::now() + pause);
            }
        }
    }

    fn leader(&self) -> usize {
        wait_for("a leader", || {
            self.replicas.iter().position(Controller::is_leading)
        })
    }

    fn thaw(&mut self) {
        let Some((index, writes)) = self.frozen.take() else {
            return;
        };
        let deposed = &self.replicas[index];
        deposed.signal(Signal::CONT);
        assert!(
            !deposed.wait_for_exit().success(),
            "a deposed leader reported success"
        );
        let late = deposed.writes().split_off(writes);
        assert!(late.is_empty(), "a deposed leader wrote: {late:?}");
        deposed.restart();
    }

    /// Ends the faults, and waits until the controller has nothing more to write.
    fn finish(mut self, fault: Option<Fault>, writes: Vec<usize>) -> Record {
        let (last, injector) = (writes.len() - 1, self.stage.injector.clone());
        wait_within(CONVERGENCE, "the writes to stop", || {
            let before = injector.writes();
            sleep(Duration::from_secs(1));
            injector.plan(|plan| *plan = Plan::default());
            let was_sprung = injector.is_sprung();
            self.strikes = 0;
            self.converge(last, fault);
            (injector.writes() == before && !was_sprung)
                .then_some(())
                .ok_or_else(String::new)
        });
        let busiest = injector.busiest(RATE_WINDOW);
        assert!(
            busiest <= MOST_REQUESTS,
            "{busiest} requests within {RATE_WINDOW:?}"
        );
        let outcome: Value = self.play.outcome();
        Record {
            outcome: format!("{outcome:#}").replace(&self.stage.ns.name, "NAMESPACE"),
            writes,
            injected: injector.injected(),
            has_database: self.stage.has_database(),
        }
    }
}
