//! Seeded runs of the planner through edits, pod failures, stale reads and operator deaths.
//! `SIMULATION_SEED=n` plays one run and prints its steps. `SIMULATION_RUNS=n` plays more.

mod miniature;
mod operator;

use std::collections::BTreeMap;
use std::panic::{AssertUnwindSafe, catch_unwind};

use fastrand::Rng;

use self::miniature::{MOST_PODS, Miniature, POOL, ROLES, START, Slot, State, Template};
use super::{OperationsPlan, holds_template, plan};
use crate::cluster::model::{GroupId, Role, Size};
use crate::cluster::plan::operations::step::Step;
use crate::cluster::plan::state::GroupState;
use crate::problem::Cause;
use crate::reason::Reason;

const STORMY_PASSES: usize = 10;
const CALM_PASSES: usize = 200;

struct Run {
    mini: Miniature,
    random: Rng,
    revisions: u8,
    /// Whether nothing has failed since the operator began to read, and all that serves now did then.
    /// Only then can it know what a step will cost.
    informed: bool,
    /// The pods that this pass has restarted.
    restarts: u32,
    /// Whether a pass has restarted several.
    together: bool,
    verbose: bool,
}

impl Run {
    /// Gives why the run ended short of its spec, or "reached".
    fn play(seed: u64, verbose: bool) -> &'static str {
        let mut random = Rng::with_seed(seed);
        let mut run = Self {
            mini: Miniature::new(&mut random),
            random,
            revisions: 0,
            informed: true,
            restarts: 0,
            together: false,
            verbose,
        };
        run.edit();
        for _ in 0..STORMY_PASSES {
            if run.random.u8(..4) == 0 {
                run.edit();
            }
            run.pass(true);
            for _ in 0..run.random.u8(..5) {
                run.storm();
            }
        }
        run.calm_down();
        run.converge()
    }

    fn edit(&mut self) {
        let (random, sets) = (&mut self.random, &mut self.mini.sets);
        let role = random.usize(..sets.len());
        let set = &mut sets[role];
        self.revisions += 1;
        let edited = Template {
            revision: self.revisions,
            broken: random.u8(..4) == 0,
            ..set.spec
        };
        match random.u8(..if self.mini.zoned { 3 } else { 10 }) {
            0 => set.spec = edited,
            1 => {
                let version = self.revisions;
                for set in sets.iter_mut() {
                    set.spec = Template {
                        version,
                        broken: random.u8(..8) == 0,
                        ..edited
                    };
                }
            }
            2 if set.spec.version == 0 => set.spec = Template::default(),
            2 if self.mini.zoned => {}
            3 if role == POOL => set.wanted = Size::Removed,
            3 if ROLES[role] == Role::Cn => {
                set.wanted = Size::Autoscaled {
                    max: random.u32(1..4),
                }
            }
            _ => set.wanted = Size::Replicas(random.u32(..=MOST_PODS as u32)),
        }
        if self.verbose {
            println!("edit {role}: {:?} {:?}", sets[role].wanted, sets[role].spec);
        }
    }

    /// One tick, in which anything may fail.
    fn storm(&mut self) {
        let (random, mini) = (&mut self.random, &mut self.mini);
        let role = random.usize(..mini.sets.len());
        let set = &mut mini.sets[role];
        let pod = set.slots[random.usize(..MOST_PODS)]
            .pod
            .as_mut()
            .filter(|pod| pod.state != State::Terminating);
        // A backend may be back, and registered again, before the operator's next step.
        let restart = State::Starting(if role == 0 || pod.as_ref().is_some_and(|pod| !pod.ran) {
            START
        } else {
            0
        });
        let fault = random.u8(..20);
        match (fault, pod, set.wanted) {
            (0, Some(pod), _) => pod.state = State::Crashed,
            (1 | 2, Some(pod), _) => pod.state = restart,
            (3, Some(pod), _) => pod.state = State::Terminating,
            (4, ..) => mini.master = None,
            (5 | 6, _, Size::Autoscaled { max }) => {
                set.replicas = random.u32(1..=max).max(set.operation.floor);
                set.resource_version += 1;
            }
            _ => {}
        }
        let up = |mini: &Miniature| (mini.followers(), mini.replicas(Slot::runs));
        let before = up(mini);
        mini.tick(random, true);
        self.informed &= fault >= 7 && up(mini) == before;
        assert!(
            !mini.replicas(|slot| slot.claim).contains(&0),
            "a tablet is lost"
        );
    }

    /// One reconcile. In a storm the cluster moves on between its reads and its steps, and it may die
    /// after any step.
    fn pass(&mut self, stormy: bool) -> OperationsPlan {
        let (cluster, mut objects) = self.mini.observe();
        for id in 0..objects.len() {
            let set = &mut self.mini.sets[id];
            let is_held =
                || holds_template(&cluster, &GroupState::all(&cluster, objects.clone()), id);
            if set.template != set.spec && !is_held() {
                (set.template, set.observed) = (set.spec, false);
                set.resource_version += 1;
                objects = self.mini.observe().1;
            }
        }
        let mut versions: Vec<_> = self
            .mini
            .sets
            .iter()
            .map(|set| set.resource_version)
            .collect();
        (self.informed, self.restarts) = (true, 0);
        let mut delays = if stormy { START - 1 } else { 0 };
        let mut delay = |run: &mut Self| {
            if delays > 0 && run.random.u8(..3) == 0 {
                delays -= 1;
                run.storm();
            }
        };
        delay(self);
        let doris = self
            .mini
            .doris(&cluster, &super::questions::of(&cluster, &objects))
            .filter(|_| !stormy || self.random.u8(..10) > 0);
        let plan = plan(
            &cluster,
            &GroupState::all(&cluster, objects),
            doris.as_ref().ok_or(&Cause::new(Reason::NoMaster, "")),
            self.mini.now,
        );
        if self.verbose {
            println!("{}: {:?}", self.mini.now, plan.operations.first());
        }
        let mut stopped = [false; ROLES.len()];
        for (role, step) in &plan.steps {
            delay(self);
            if !stopped[*role] {
                stopped[*role] = !self.take(*role, step, &mut versions[*role]);
            }
            if stormy && self.random.u8(..6) == 0 {
                break;
            }
        }
        plan
    }

    /// Takes a step, and blames it for what it breaks if it could have known.
    fn take(&mut self, role: GroupId, step: &Step, resource_version: &mut u32) -> bool {
        if self.verbose {
            println!("    {role} {step:?}");
        }
        let mini = &mut self.mini;
        let (had_quorum, served) = (mini.has_quorum(), mini.replicas(Slot::runs));
        let taken = mini.take(role, step, resource_version);
        let restart = matches!(step, Step::Restart { .. });
        self.restarts += u32::from(restart && taken && role == POOL);
        self.together |= self.restarts > 1;
        if self.informed {
            let lacks_majority =
                |(before, now): (u32, u32)| now < before && now <= mini.replication / 2;
            let mut tablets = served.into_iter().zip(mini.replicas(Slot::runs));
            assert!(
                self.restarts < 2 || !tablets.any(lacks_majority),
                "pods that restart together took a majority"
            );
            let stops_a_process = restart || matches!(step, Step::HandOver { .. });
            let unavoidable = stops_a_process && mini.followers().0 < 3;
            assert!(
                !had_quorum || mini.has_quorum() || unavoidable,
                "the quorum is lost"
            );
            let dark = served
                .into_iter()
                .zip(mini.replicas(Slot::runs))
                .any(|(before, now)| before > 0 && now == 0);
            assert!(
                !dark || (restart && mini.replication == 1),
                "a tablet's last replica is down"
            );
        }
        taken
    }

    /// Ends the faults, and mends a broken template.
    fn calm_down(&mut self) {
        for set in &mut self.mini.sets {
            if set.spec.broken {
                set.spec = Template {
                    revision: u8::MAX,
                    broken: false,
                    ..set.spec
                };
            }
            for pod in set.slots.iter_mut().flat_map(|slot| &mut slot.pod) {
                if pod.state == State::Crashed {
                    pod.state = State::Starting(START);
                }
            }
        }
    }

    fn converge(&mut self) -> &'static str {
        let mut waits = 0;
        for _ in 0..CALM_PASSES {
            self.mini.run_until_still(&mut self.random);
            let plan = self.pass(false);
            // What the message asks of the user, once the planner has no other way.
            self.mini.hands_over |= matches!(plan.steps.first(), Some((_, Step::HandOver { .. })));
            if !plan.steps.is_empty() || self.mini.sets.iter().any(|set| !set.observed) {
                continue;
            }
            let reasons: Vec<_> = plan
                .operations
                .iter()
                .map(|operation| operation.blocked().map(|cause| cause.reason))
                .collect();
            if reasons.iter().all(Option::is_some)
                || (waits > 10 && reasons.iter().any(Option::is_some))
            {
                self.check_end(reasons.is_empty());
                return reasons
                    .into_iter()
                    .flatten()
                    .next()
                    .map(Reason::as_str)
                    .unwrap_or(if self.together {
                        "reached, by zone"
                    } else {
                        "reached"
                    });
            } else {
                (self.mini.now, waits) = (self.mini.now + 60, waits + 1);
            }
        }
        panic!("it never settled: {:#?}", self.mini);
    }

    fn check_end(&self, idle: bool) {
        let mini = &self.mini;
        let size = |role: usize| match mini.sets[role].wanted {
            Size::Replicas(replicas) => replicas,
            Size::Autoscaled { max } => max.min(mini.sets[role].replicas),
            Size::Removed => 0,
        };
        let stores: u32 = (1..mini.sets.len())
            .filter(|&role| mini.stores(role))
            .map(size)
            .sum();
        let feasible = size(0) > 0 && stores >= mini.replication;
        assert!(mini.has_quorum(), "the quorum never came back: {mini:#?}");
        assert!(mini.switched.is_empty(), "balancing stays off: {mini:#?}");
        assert_eq!(idle, feasible, "{mini:#?}");
        if !feasible {
            assert!(
                !mini.replicas(Slot::runs).contains(&0),
                "a tablet is down for good"
            );
            return;
        }
        assert_eq!(mini.unhealthy(), 0, "{mini:#?}");
        for (role, set) in mini.sets.iter().enumerate() {
            assert!(
                set.operation.leaving.is_empty() && set.operation.rollout.is_none(),
                "{set:#?}"
            );
            for (ordinal, slot) in (0..).zip(&set.slots) {
                let serves = slot
                    .row
                    .is_some_and(|row| row.alive && !row.decommissioning)
                    && slot.pod.is_some_and(|pod| pod.template == set.spec);
                let gone = slot.row.is_none() && slot.pod.is_none() && !slot.has_role;
                assert!(
                    if ordinal < size(role) { serves } else { gone },
                    "{role} {ordinal}: {mini:#?}"
                );
            }
        }
    }
}

#[test]
fn ten_thousand_random_runs_lose_nothing_and_reach_every_feasible_spec() {
    let number = |name| {
        std::env::var(name)
            .ok()
            .map(|text| text.parse::<u64>().unwrap())
    };
    if let Some(seed) = number("SIMULATION_SEED") {
        println!("{}", Run::play(seed, true));
        return;
    }
    let runs = number("SIMULATION_RUNS").unwrap_or(10_000);
    let threads = std::thread::available_parallelism().map_or(1, usize::from);
    let play = |seed| {
        let end = catch_unwind(AssertUnwindSafe(|| Run::play(seed, false)));
        end.unwrap_or_else(|_| panic!("SIMULATION_SEED={seed} fails"))
    };
    let mut ends = BTreeMap::<_, u64>::new();
    std::thread::scope(|scope| {
        let share = |first| {
            scope.spawn(move || (first..runs).step_by(threads).map(play).collect::<Vec<_>>())
        };
        let shares: Vec<_> = (0..threads as u64).map(share).collect();
        for end in shares.into_iter().flat_map(|share| share.join().unwrap()) {
            *ends.entry(end).or_default() += 1;
        }
    });
    println!("{ends:?}");
    let covered = [
        "reached",
        "reached, by zone",
        "LastFollower",
        "NotEnoughBackends",
    ]
    .map(|end| ends.contains_key(end));
    assert_eq!(covered, [true; 4]);
}
