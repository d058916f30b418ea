//! What a primary gets while some of its sources are broken. They hold back only their own parts.

use std::collections::HashSet;

use super::attempt::Attempt;
use super::task::Task;
use super::upgrade::is_unreviewed;
use crate::merge::Work;
use crate::rules::annotation::{HELD, SOURCES};
use crate::rules::notice::{Fault, Notice};
use crate::rules::object::{Id, Object};
use crate::rules::offer::Offer;
use crate::rules::ownership;

/// Leaving out one source can show that another clashes too. Leaving out is tried so many times.
const MOST_ROUNDS: usize = 8;

#[derive(Default)]
pub(super) struct Recovery {
    /// There is none if every broken source may be skipped.
    pub fault: Option<Fault>,
    pub warnings: Vec<Notice>,
    /// The sources that `attempt` has as they were in the last merge.
    pub held: HashSet<Id>,
    /// The hash of what the other sources give.
    pub others: Option<String>,
    /// What to write. With none, the primary keeps its data.
    pub attempt: Option<Attempt>,
}

/// `is_revoking` says that the primary holds a source or a key that has gone.
pub(super) fn recover(
    task: &Task,
    mut faults: Vec<Fault>,
    is_revoking: bool,
    work: &mut Work,
) -> Recovery {
    let (head, settings) = (&task.primary.head, task.settings);
    let (named, unnamed) = ownership::last_sources(head);
    let is_new = |id: &Id| unnamed == 0 && !named.contains(id);
    let has_merge = head.annotation(SOURCES).is_some() && !is_unreviewed(head);
    let (mut sound, mut rest) = (task.inputs.sources.clone(), None);
    for _ in 0..MOST_ROUNDS {
        if faults.iter().any(|fault| fault.source().is_none())
            || !(has_merge || settings.skips_invalid)
        {
            break;
        }
        let culprits: HashSet<&Id> = faults
            .iter()
            .flat_map(|it| culprits(task, it, is_new))
            .collect();
        sound.retain(|source| !culprits.contains(&source.head.id));
        match task.attempt(&sound, work) {
            Attempt {
                values: Err(more), ..
            } => faults.extend(more),
            attempt => {
                rest = Some(attempt);
                break;
            }
        }
    }

    let mut told = HashSet::new();
    faults.retain(|fault| told.insert(fault.source().cloned()));
    let is_skipped = |fault: &Fault| {
        let is_optional = |source| !settings.required.contains(source);
        settings.skips_invalid && fault.clash.is_none() && fault.source().is_some_and(is_optional)
    };
    let (skipped, broken): (Vec<_>, Vec<_>) = faults.into_iter().partition(is_skipped);
    let ids: HashSet<&Id> = broken
        .iter()
        .flat_map(|it| culprits(task, it, is_new))
        .collect();
    let mut recovery = tell(head.id.namespace(), skipped, &broken);
    let Some(Attempt {
        values: Ok(values), ..
    }) = rest.as_ref().filter(|_| has_merge || broken.is_empty())
    else {
        return recovery;
    };
    if broken.is_empty() {
        return Recovery {
            attempt: rest,
            ..recovery
        };
    }

    let others = ownership::hash(values.written.values().map(Vec::as_slice));
    let earlier = ids
        .iter()
        .filter(|id| !is_new(id))
        .map(|id| as_before(task, id));
    let earlier: Option<Vec<Object>> = earlier.collect();
    let with_earlier = earlier
        .as_ref()
        .map(|earlier| task.attempt(&Vec::from_iter(sound.iter().copied().chain(earlier)), work));
    // A change in the others may have taken a password out. But a clash is nobody's own fault, so
    // one side of it must not be able to push the other out.
    let have_changed = head.annotation(HELD).is_some_and(|before| before != others)
        && broken.iter().all(|fault| fault.clash.is_none());
    recovery.attempt = match with_earlier.filter(|attempt| attempt.values.is_ok()) {
        Some(attempt) => {
            recovery.held = ids.into_iter().cloned().collect();
            Some(attempt)
        }
        None => rest.filter(|_| is_revoking || have_changed),
    };
    Recovery {
        others: Some(others),
        ..recovery
    }
}

/// The sources that cause `fault`. Of those that clash, these are the ones that have changed.
fn culprits<'f>(task: &Task, fault: &'f Fault, is_new: impl Fn(&Id) -> bool) -> Vec<&'f Id> {
    let rivals = || fault.clash.iter().flat_map(|clash| &clash.1);
    let has_changed = |id: &&Id| {
        let [now, before] = [&task.inputs.sources, &task.inputs.last_good].map(|all| find(all, id));
        before
            .zip(now)
            .is_some_and(|(before, now)| before.data != now.data)
    };
    let choices: [Vec<_>; 3] = [
        rivals().filter(|id| is_new(id)).collect(),
        rivals().filter(has_changed).collect(),
        fault.source().into_iter().collect(),
    ];
    choices
        .into_iter()
        .find(|it| !it.is_empty())
        .unwrap_or_default()
}

fn find<'a>(all: &[&'a Object], id: &Id) -> Option<&'a Object> {
    all.iter().copied().find(|object| object.head.id == *id)
}

/// A source with the values of the last merge, less what it has taken back since.
fn as_before(task: &Task, id: &Id) -> Option<Object> {
    let (now, before) = (
        find(&task.inputs.sources, id)?,
        find(&task.inputs.last_good, id)?,
    );
    let mut source = before.clone();
    source.data.retain(|key, _| now.data.contains_key(key));
    if Offer::of(now).is_ok() {
        source.head = now.head.clone();
    }
    Some(source)
}

fn tell(namespace: &str, skipped: Vec<Fault>, broken: &[Fault]) -> Recovery {
    let effect = format!("A primary in namespace {namespace} leaves this source out");
    let skipped = skipped.into_iter().map(|fault| Notice {
        reason: "SourceSkipped",
        message: format!("skipped {}", fault.message),
        ..fault.with_effect(&effect)
    });
    let effect = format!(
        "A primary in namespace {namespace} does not follow this source until that is fixed"
    );
    let mut broken = broken
        .iter()
        .map(|fault| fault.clone().with_effect(&effect));
    Recovery {
        fault: broken.next(),
        warnings: broken.chain(skipped).collect(),
        ..Recovery::default()
    }
}
