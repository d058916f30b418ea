//! Reads the primary and its sources, unless there is nothing to do or it is too soon.

use std::sync::Arc;
use std::time::{Duration, Instant};

use common::large_work::run_small;
use common::lock;
use common::retry::{Failure, Outcome};
use jiff::Timestamp;

use super::sources::{self, Read};
use crate::api;
use crate::controller::context::Context;
use crate::controller::index::{GRACE, Member};
use crate::controller::kept::Kept;
use crate::controller::memory::Memory;
use crate::rules::{self, Exclusion, Fault, Head, Object, Settings};

/// The watch normally ends this wait much sooner.
const AWAIT_WATCH: Observation = Observation::NotNow(Outcome::LookAgain(Duration::from_secs(1)));
/// A source that always changes faster than it is read must not hold up its group for ever.
const MAX_OVERTAKEN: u8 = 2;

pub enum Observation {
    Made(Observed),
    NotNow(Outcome),
}

pub struct Observed {
    pub primary: Arc<Object>,
    pub revision: u64,
    /// The group's sources that the primary may read.
    pub admitted: Vec<Arc<Member>>,
    pub refused: Vec<(Arc<Member>, Exclusion)>,
    pub last_good: Vec<Arc<Kept>>,
    pub input: Input,
}

pub enum Input {
    Whole(Box<Settings>, Vec<Arc<Object>>),
    /// The primary's annotations are wrong, or its sources are too large.
    Refused(Fault),
    Unreadable(Failure),
    Paused,
}

pub async fn observe(
    context: &Context,
    memory: &mut Memory,
    member: &Member,
) -> Result<Observation, Failure> {
    if let Some(outcome) = nothing_to_do(context, memory, &member.head) {
        return Ok(Observation::NotNow(outcome));
    }
    let changed = lock(&context.index).changed(member.head.group());
    memory
        .waiting_since
        .get_or_insert(changed.map_or(member.seen, |at| at.max(member.seen)));
    if let Some(wait) = memory.pace.wait(Instant::now()) {
        return Ok(Observation::NotNow(Outcome::LookAgain(wait)));
    }
    let primary = read_primary(context, memory, &member.head).await?;
    let Some(primary) = primary.filter(|primary| primary.head.is_primary()) else {
        return Ok(AWAIT_WATCH);
    };

    // Sources that keep going must not keep the others waiting.
    let is_patient = memory
        .waiting_since
        .is_some_and(|since| since.elapsed() < 2 * GRACE);
    if let Some(left) = lock(&context.index)
        .grace(&primary.head)
        .filter(|_| is_patient)
    {
        return Ok(Observation::NotNow(Outcome::LookAgain(left)));
    }
    let (members, revision) = lock(&context.index).sources(&primary.head);
    let (consent, judged) = (context.policy.consent, Arc::clone(&primary));
    let (settings, mut admitted, mut refused) = run_small(move || {
        let (mut admitted, mut refused) = (Vec::new(), Vec::new());
        for member in members {
            match consent.admit(&judged.head, &member.head) {
                Ok(()) => admitted.push(member),
                Err(why) if !why.is_told() => {}
                Err(why) => refused.push((member, why)),
            }
        }
        (Settings::of(&judged), admitted, refused)
    })
    .await?;

    let input = match settings {
        _ if rules::is_paused(&primary.head) => Input::Paused,
        Err(fault) => Input::Refused(fault),
        Ok(settings) => match sources::read(context, &primary, &admitted).await {
            Err(failure) => Input::Unreadable(failure),
            Ok(Read::TooLarge) => Input::Refused(rules::too_much_to_read()),
            Ok(Read::NeedsTurn) => return Ok(Observation::NotNow(Outcome::Settled)),
            Ok(Read::Outdated) => return Ok(AWAIT_WATCH),
            Ok(Read::Whole { is_ahead: true, .. }) if should_wait(memory, revision) => {
                return Ok(AWAIT_WATCH);
            }
            Ok(Read::Whole { mut objects, .. }) => {
                memory.overtaken.0 = 0;
                for token in objects.extract_if(.., |object| object.is_token()) {
                    let members = admitted.extract_if(.., |member| member.head.id == token.head.id);
                    refused.extend(members.map(|member| (member, Exclusion::Token)));
                }
                Input::Whole(Box::new(settings), objects)
            }
        },
    };
    Ok(Observation::Made(Observed {
        primary,
        revision,
        admitted,
        refused,
        last_good: memory.last_good.clone(),
        input,
    }))
}

/// How the last pass ended, if nothing has changed since.
fn nothing_to_do(context: &Context, memory: &mut Memory, watched: &Head) -> Option<Outcome> {
    let done = memory.done.as_ref()?;
    let place = memory
        .versions
        .iter()
        .position(|known| *known == watched.version)?;
    memory.versions.drain(..place);
    let is_unchanged = memory.versions.last() == Some(&done.version)
        && lock(&context.index).revision(watched.group()) == done.revision
        && done
            .until
            .is_none_or(|until| Timestamp::now().as_second() < until);
    is_unchanged.then(|| settled_until(done.until))
}

pub fn settled_until(until: Option<i64>) -> Outcome {
    // A timer does not notice when the wall clock is set, so no wait is longer than an hour.
    let seconds = until.map(|until| (until - Timestamp::now().as_second()).clamp(1, 3600));
    seconds.map_or(Outcome::Settled, |seconds| {
        Outcome::LookAgain(Duration::from_secs(seconds.unsigned_abs()))
    })
}

async fn read_primary(
    context: &Context,
    memory: &mut Memory,
    watched: &Head,
) -> Result<Option<Arc<Object>>, Failure> {
    let is_known = memory.versions.contains(&watched.version);
    if let Some(latest) = memory.latest.as_ref().filter(|_| is_known) {
        return Ok(Some(Arc::clone(&latest.object)));
    }
    let newest = memory
        .versions
        .last()
        .filter(|_| is_known)
        .unwrap_or(&watched.version);
    // After a failed write, the API server's cache may not show what has happened.
    let not_older_than = (!memory.is_unsure).then_some(newest.as_str());
    let read = api::get(&context.process.client, &watched.id, not_older_than).await;
    let read = read.map_err(|error| Failure::api("cannot read the primary", &error));
    let read =
        read.inspect_err(|failure| context.warn(watched, failure.reason, &failure.message))?;
    // The list may be older than what an earlier leader has merged, and must not undo that.
    let is_as_listed =
        *memory.listed.get_or_insert_with(|| watched.version.clone()) == watched.version;
    if is_as_listed && read.as_ref().is_some_and(|it| it.head.version != *newest) {
        return Ok(None);
    }
    memory.versions.clear();
    Ok(read.map(Arc::new).inspect(|primary| {
        memory.versions.push(watched.version.clone());
        memory.remember(&context.memory_limit, primary);
    }))
}

/// Whether to wait for the watch, now that a source is newer than the watch has said. Earlier
/// changes to other sources may be missing until it catches up.
fn should_wait(memory: &mut Memory, revision: u64) -> bool {
    let (count, last) = &mut memory.overtaken;
    let should_wait = *count < MAX_OVERTAKEN || *last == revision;
    if should_wait {
        *count += u8::from(*last != revision);
        *last = revision;
    }
    should_wait
}
