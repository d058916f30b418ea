//! Decides, for the proxies, what happens to each request.

use std::sync::Mutex;
use std::time::{Duration, Instant};

use tokio::sync::{broadcast, watch};

use crate::harness::lock;

/// What happens to one request.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Verdict {
    Pass,
    /// Answer with this status and do not forward. A database's connection is closed instead.
    Refuse(u16),
    /// Neither forward nor answer.
    Hang,
    /// Forward, and close the connection in place of the reply.
    LoseReply,
}

/// An order to the watches that are open.
#[derive(Clone, Copy, Debug)]
pub(super) enum WatchOrder {
    Cut,
    Stall,
    Expire,
}

/// The faults that are armed.
#[derive(Clone, Default)]
pub(super) struct Plan {
    /// Each request meets one of these, by chance, until `budget` have.
    pub(super) verdicts: Vec<Verdict>,
    pub(super) budget: usize,
    /// The trap springs when the write of this number has been carried out.
    pub(super) trap_at: Option<usize>,
    pub(super) delay_events: Duration,
    pub(super) hide_events: bool,
    pub(super) database_is_down: bool,
}

struct State {
    plan: Plan,
    random: fastrand::Rng,
    writes: usize,
    /// When each request came, and after how many kills.
    requests: Vec<(usize, Instant)>,
    kills: usize,
    injected: usize,
}

pub(super) struct Injector {
    state: Mutex<State>,
    /// While the trap is sprung, the proxies hold all traffic but the lease's.
    sprung: watch::Sender<bool>,
    watch_orders: broadcast::Sender<WatchOrder>,
}

impl Injector {
    pub(super) fn new(seed: u64) -> Self {
        let state = State {
            plan: Plan::default(),
            random: fastrand::Rng::with_seed(seed),
            writes: 0,
            requests: Vec::new(),
            kills: 0,
            injected: 0,
        };
        Self {
            state: Mutex::new(state),
            sprung: watch::Sender::new(false),
            watch_orders: broadcast::Sender::new(16),
        }
    }

    pub(super) fn plan<T>(&self, change: impl FnOnce(&mut Plan) -> T) -> T {
        change(&mut lock(&self.state).plan)
    }

    pub(super) async fn judge(&self, is_write: bool) -> Verdict {
        if self.hold_if_sprung().await {
            return Verdict::Refuse(503);
        }
        let state = &mut *lock(&self.state);
        state.requests.push((state.kills, Instant::now()));
        let verdict = state.random.choice(&state.plan.verdicts).copied();
        let fits = |verdict: &Verdict| {
            is_write || !matches!(verdict, Verdict::LoseReply | Verdict::Refuse(409))
        };
        // The first fault is certain, so that a step of one request does not go unharmed.
        let strikes = state.plan.budget > 0 && (state.injected == 0 || state.random.bool());
        let Some(verdict) = verdict.filter(|verdict| strikes && fits(verdict)) else {
            return Verdict::Pass;
        };
        state.plan.budget -= 1;
        state.injected += 1;
        verdict
    }

    /// Counts a write that the server has carried out. Says whether its reply may be delivered.
    pub(super) async fn wrote(&self) -> bool {
        {
            let mut state = lock(&self.state);
            state.writes += 1;
            let writes = state.writes;
            if state.plan.trap_at.take_if(|at| *at <= writes).is_some() {
                state.injected += 1;
                self.sprung.send_replace(true);
            }
        }
        !self.hold_if_sprung().await
    }

    async fn hold_if_sprung(&self) -> bool {
        let was_sprung = self.is_sprung();
        let _ = self.sprung.subscribe().wait_for(|sprung| !sprung).await;
        was_sprung
    }

    pub(super) fn is_sprung(&self) -> bool {
        *self.sprung.borrow()
    }

    /// Opens the trap. What it held fails.
    pub(super) fn release(&self) {
        self.sprung.send_replace(false);
    }

    pub(super) fn order_watches(&self, order: WatchOrder) {
        let watches = self.watch_orders.send(order).unwrap_or(0);
        lock(&self.state).injected += watches;
    }

    pub(super) fn watch_orders(&self) -> broadcast::Receiver<WatchOrder> {
        self.watch_orders.subscribe()
    }

    /// How long to hold a watch's event, or `None` to swallow it.
    pub(super) fn judge_event(&self) -> Option<Duration> {
        let state = &mut *lock(&self.state);
        let Plan {
            delay_events,
            hide_events,
            ..
        } = state.plan;
        state.injected += usize::from(hide_events || !delay_events.is_zero());
        (!hide_events).then(|| delay_events.mul_f64(state.random.f64()))
    }

    /// Whether a request to the database meets an outage.
    pub(super) fn meets_outage(&self) -> bool {
        let state = &mut *lock(&self.state);
        if state.plan.database_is_down {
            state.requests.push((state.kills, Instant::now()));
            state.injected += 1;
        }
        state.plan.database_is_down
    }

    pub(super) fn writes(&self) -> usize {
        lock(&self.state).writes
    }

    /// How many faults have struck.
    pub(super) fn injected(&self) -> usize {
        lock(&self.state).injected
    }

    /// Later requests are those of a new process, which has to list everything again.
    pub(super) fn note_kill(&self) {
        lock(&self.state).kills += 1;
    }

    /// The most requests that came within any `window`, with no kill in between.
    pub(super) fn busiest(&self, window: Duration) -> usize {
        let times = &lock(&self.state).requests;
        let within = |(first, &(kills, start)): (usize, &(usize, Instant))| {
            times[first..].partition_point(|request| *request < (kills, start + window))
        };
        times.iter().enumerate().map(within).max().unwrap_or(0)
    }
}

#[cfg(test)]
mod tests {
    use futures::FutureExt;

    use super::*;

    #[test]
    fn the_requests_of_each_process_are_counted_apart() {
        let injector = Injector::new(1);
        for requests in [2, 5, 3] {
            for _ in 0..requests {
                assert_eq!(injector.judge(false).now_or_never(), Some(Verdict::Pass));
            }
            injector.note_kill();
        }
        assert_eq!(injector.busiest(Duration::from_secs(3600)), 5);
    }
}
