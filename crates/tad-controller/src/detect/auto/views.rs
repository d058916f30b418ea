//! The ways to look at a rate. Each reads how far the latest buckets are beyond a reference, and
//! alarms when that is well above its own habit.

use std::f32::consts::LN_2;

use super::clock::{DAY, HOUR, Side};
use super::habit::{Habit, PERIOD};
use super::history::History;

/// Nothing is judged before the series has been watched for this many minutes.
pub(in crate::detect) const WARM_UP: u32 = 20;

/// The minutes that a sudden change is compared with. They hold a run of any hourly job.
const LAST_HOUR: u32 = 75;

/// The minutes just before a change are left out of that comparison, as it may have begun there.
pub(super) const RUN_UP: u32 = 4;

/// For this many minutes after a step up, a step back down only ends a job.
const LONGEST_JOB: u32 = 6 * HOUR;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Reference {
    /// The furthest that the last hour went.
    LastHour,
    /// This time on the days of the last week.
    OtherDays,
    /// The mean of the last week.
    Week,
}

/// A view alarms when a level that was held for `minutes` is beyond its reference by
/// `margin + scale × habit`.
#[derive(Clone, Copy, Debug)]
pub(super) struct View {
    pub(super) side: Side,
    pub(super) minutes: u32,
    pub(super) reference: Reference,
    margin: f32,
    scale: f32,
}

const fn view(side: Side, minutes: u32, reference: Reference, margin: f32, scale: f32) -> View {
    View {
        side,
        minutes,
        reference,
        margin,
        scale,
    }
}

/// No view finds a fall of under four minutes: a rollout or a lost record can cause that.
pub(super) const VIEWS: [View; 8] = [
    view(Side::Rise, 1, Reference::LastHour, 1.4, 1.25),
    view(Side::Rise, 3, Reference::LastHour, 0.5, 1.0),
    view(Side::Rise, 4, Reference::Week, 0.3, 1.25),
    view(Side::Rise, 20, Reference::OtherDays, 0.3, 1.25),
    view(Side::Fall, 4, Reference::LastHour, 0.8, 1.25),
    view(Side::Fall, 12, Reference::LastHour, 0.2, 1.0),
    view(Side::Fall, 4, Reference::Week, 0.6, 1.25),
    view(Side::Fall, 60, Reference::OtherDays, 0.2, 1.0),
];

/// A view's finding that the latest buckets start an incident.
#[derive(Clone, Copy, Debug)]
pub(super) struct Alarm {
    pub(super) view: View,
    /// The level that was expected.
    pub(super) usual: f32,
    /// The level that was held.
    pub(super) held: f32,
}

#[derive(Clone)]
pub(super) struct Views {
    habits: [Habit; 8],
    /// Multiplies each margin.
    strictness: f32,
}

impl Views {
    pub(super) fn new(strictness: f32) -> Self {
        Self {
            habits: Default::default(),
            strictness,
        }
    }

    /// Shows the latest bucket to each view that `looks`, and gives the first alarm that `counts`.
    pub(super) fn read(
        &mut self,
        history: &History,
        looks: impl Fn(&View) -> bool,
        counts: impl Fn(&Alarm) -> bool,
    ) -> Option<Alarm> {
        let (clock, age) = (history.clock, history.age);
        if age.is_multiple_of(clock.buckets(PERIOD)) {
            (self.habits.iter_mut()).for_each(|habit| habit.turn(clock, age));
        }
        let days = age as f32 / clock.buckets(DAY) as f32;
        let mut first = None;
        for (view, habit) in VIEWS.iter().zip(&mut self.habits) {
            // A young series has not yet shown all that it does, least of all a jumpy one.
            let youth = match view.reference {
                Reference::LastHour => (0.3 + 7.0 * history.jitter.powi(2)) / (days + 1.0),
                _ if days < 1.0 => f32::MAX,
                // The first weekend may be still to come.
                _ if days < 7.0 && view.side == Side::Fall => 1.2,
                _ => days.recip(),
            };
            let limit = (view.margin + youth) * self.strictness + view.scale * habit.height;
            let floor = habit.floor().min(limit);
            let Some(reading) = looks(view).then(|| view.read(history, floor)).flatten() else {
                continue;
            };
            habit.note(reading);
            if reading > limit && first.is_none() {
                first = Some(view.alarm(history)).filter(&counts);
            }
        }
        first
    }
}

impl View {
    /// The reading, if it is above `floor`. Nearly every reading is not, which is quick to see.
    fn read(&self, history: &History, floor: f32) -> Option<f32> {
        let (clock, side) = (history.clock, self.side);
        let above = |reading: f32| (reading > floor).then_some(reading);
        let count = clock.buckets(self.minutes);
        let (run, skipped) = (
            clock.buckets(self.minutes.min(RUN_UP)),
            count + clock.buckets(RUN_UP),
        );
        if history.age < count + clock.window(WARM_UP) {
            return None;
        }
        let before = history.held(side, skipped, run);
        let (mut held, mut reading) = (f32::MAX, f32::MAX);
        for (back, level) in history.levels(0).take(count).enumerate() {
            let reference = match self.reference {
                Reference::LastHour => before,
                Reference::Week => side.of(history.mean),
                Reference::OtherDays => history.other_days(side, back)?,
            };
            held = held.min(side.of(level));
            reading = above(reading.min(side.of(level) - reference))?;
        }
        if self.reference == Reference::LastHour {
            for back in 1..=clock
                .window(LAST_HOUR)
                .min(history.age.saturating_sub(skipped + run))
            {
                reading = above(reading.min(held - history.held(side, skipped + back, run)))?;
            }
            if side == Side::Fall
                && let Some(level) = before_a_job(history)
            {
                reading = reading.min(held + level);
            }
        }
        // One minute proves little in a series that is full of bursts.
        if self.minutes == 1 && held - reading > history.usual(skipped) + LN_2 {
            return None;
        }
        let unexplained = held - history.timetable(side);
        // A timetable has its own noise, which must not explain a small change away.
        above(reading.min(match self.reference {
            Reference::OtherDays => unexplained + 0.5,
            _ => unexplained * 1.5,
        }))
    }

    fn alarm(self, history: &History) -> Alarm {
        let count = history.clock.buckets(self.minutes);
        Alarm {
            view: self,
            usual: match (self.reference, history.typical()) {
                (Reference::LastHour, _) => history.usual(count + history.clock.buckets(RUN_UP)),
                (_, Some(median)) => median,
                (_, None) => history.mean,
            },
            held: self.side.of(history.held(self.side, 0, count)),
        }
    }
}

/// The level before the latest step up to twice the rate, if a job can have begun with it.
fn before_a_job(history: &History) -> Option<f32> {
    let means = history.means(LONGEST_JOB);
    let is_step = |(after, before): &(f32, f32)| after - before > LN_2;
    let pairs = means
        .clone()
        .zip(means.skip(2))
        .skip_while(|it| !is_step(it));
    Some(pairs.take_while(is_step).last()?.1)
}
