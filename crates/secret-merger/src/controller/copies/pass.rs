//! One pass over the primaries and the copies of one name.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::sync::Arc;
use std::time::{Duration, Instant};

use common::large_work::run_small;
use common::lock;
use common::retry::{Failure, Outcome};
use futures::{StreamExt, stream};

use super::plan::{Checked, Original, Step, steps};
use super::write::{Written, write};
use super::{Copier, Family};
use crate::api;
use crate::controller::index::GRACE;
use crate::controller::meters::Counted;
use crate::controller::rejection;
use crate::rules::annotation::COPY_ERROR;
use crate::rules::{self, Copying, Edit, Id};

const PARALLEL_WRITES: usize = 16;
/// A pass starts no step after this long. So the next one soon sees a new namespace or value.
const TURN: Duration = Duration::from_millis(400);
/// No watch reports that an obstacle has gone, so it is looked at again.
const RETRY: Duration = Duration::from_secs(2);
const RETRY_FOR_EACH: Duration = Duration::from_millis(50);
const MOST_NAMED: usize = 5;

/// What the last passes have left. Losing it costs only reads.
#[derive(Default)]
pub struct Memory {
    originals: BTreeMap<Id, Original>,
    checked: HashMap<Id, Checked>,
    /// The problems, by primary and copy.
    problems: BTreeMap<(Id, Id), Problem>,
}

struct Problem {
    cause: String,
    retry_at: Instant,
    _counted: Counted,
}

pub async fn run(copier: Arc<Copier>, name: String) -> Result<Outcome, Failure> {
    let mut memory = lock(&copier.memories).remove(&name).unwrap_or_default();
    let family = lock(&copier.families).get(&name).cloned();
    let result = pass(
        &copier,
        &mut memory,
        family.as_ref().unwrap_or(&Family::default()),
    )
    .await;
    if family.is_some() || result.is_err() {
        lock(&copier.memories).insert(name, memory);
    }
    result
}

async fn pass(copier: &Copier, memory: &mut Memory, family: &Family) -> Result<Outcome, Failure> {
    read_originals(copier, memory, family).await?;
    let namespaces = copier.namespaces.all();
    let namespaces = namespaces
        .iter()
        .map(|(key, labels)| (&*key.name, labels.as_ref().as_ref()))
        .collect();
    let copies: HashMap<_, _> = family
        .copies
        .iter()
        .map(|(id, member)| (id, &member.head))
        .collect();
    // Once the watch has caught up, what it reported before means nothing.
    memory.checked.retain(|id, checked| {
        let reported = copies.get(id).map(|copy| &copy.version);
        if reported == Some(&checked.version) {
            checked.reported = reported.cloned();
        }
        reported == checked.reported.as_ref()
            && (reported.is_some() || checked.at.elapsed() < RETRY)
    });
    let mut steps = steps(&memory.originals, &namespaces, &copies, &memory.checked);
    let due: HashSet<(&Id, &Id)> = steps
        .iter()
        .map(|(id, step)| (step.original(), id))
        .collect();
    memory
        .problems
        .retain(|(original, id), _| due.contains(&(original, id)));
    let now = Instant::now();
    steps.retain(|(id, step)| {
        (memory.problems.get(&(step.original().clone(), id.clone())))
            .is_none_or(|it| it.retry_at <= now)
    });
    let unsure = unsure(copier, memory, family, &steps).await?;
    steps.retain(|(_, step)| {
        !(matches!(step, Step::Remove(..)) && unsure.contains(step.original()))
    });

    let client = &copier.context.process.client;
    let writes = steps.iter().take_while(|_| now.elapsed() < TURN);
    let writes = writes.map(async |(id, step)| (id, step, write(client, id, step).await));
    let (mut writes, mut done) = (
        stream::iter(writes)
            .buffer_unordered(PARALLEL_WRITES)
            .boxed(),
        0,
    );
    while let Some((id, step, written)) = writes.next().await {
        done += usize::from(!matches!(written, Written::Raced));
        let place = (step.original().clone(), id.clone());
        memory.problems.remove(&place);
        match written {
            Written::Holds(version, content) => {
                let reported = copies.get(id).map(|copy| copy.version.clone());
                memory.checked.insert(
                    id.clone(),
                    Checked {
                        version,
                        reported,
                        content,
                        at: Instant::now(),
                    },
                );
            }
            Written::Removed | Written::Raced => _ = memory.checked.remove(id),
            Written::Failed(cause) => {
                let retry_at =
                    Instant::now() + RETRY + RETRY_FOR_EACH * memory.problems.len() as u32;
                let _counted = Counted::new(&copier.context.meters.failing_copies);
                memory.problems.insert(
                    place,
                    Problem {
                        cause,
                        retry_at,
                        _counted,
                    },
                );
            }
        }
    }
    if done < steps.len() {
        let pause = if done == 0 { TURN } else { Duration::ZERO };
        return Ok(Outcome::LookAgain(pause));
    }
    report(copier, memory).await?;
    // A copy that is deleted before the watch reports it leaves no trace, so that wait has an end.
    let is_awaited = !unsure.is_empty() || memory.checked.values().any(|it| it.reported.is_none());
    let retries = memory
        .problems
        .values()
        .map(|it| it.retry_at.saturating_duration_since(Instant::now()));
    let next = retries.chain(is_awaited.then_some(RETRY)).min();
    Ok(next.map_or(Outcome::Settled, |next| Outcome::LookAgain(next.max(TURN))))
}

/// Reads each primary that has changed.
async fn read_originals(
    copier: &Copier,
    memory: &mut Memory,
    family: &Family,
) -> Result<(), Failure> {
    let client = &copier.context.process.client;
    let read = async |id: &Id, version| {
        let read = api::get(client, id, version).await;
        read.map_err(|error| Failure::api(format!("cannot read {id}"), &error))
    };
    for id in Vec::from_iter(
        memory
            .originals
            .keys()
            .filter(|id| !family.primaries.contains_key(*id))
            .cloned(),
    ) {
        if let Some(primary) = read(&id, None)
            .await?
            .filter(|it| !rules::wants_copies(&it.head))
        {
            show(copier, &primary.head, None).await?;
        }
        memory.originals.remove(&id);
    }
    for (id, member) in &family.primaries {
        let before = memory.originals.get(id);
        if before.is_some_and(|it| it.head.version == member.head.version) {
            continue;
        }
        let Some(primary) = read(id, Some(&member.head.version)).await? else {
            return Err(Failure::look_again(
                TURN,
                "NotFound",
                format!("{id} has just gone"),
            ));
        };
        let (wanted, head) =
            run_small(move || (Copying::with_content(&primary), primary.head)).await?;
        let (copying, content) = wanted.ok().flatten().unzip();
        let earlier = before.filter(|it| {
            it.copying.as_ref().map(|it| it.kind) == copying.as_ref().map(|it| it.kind)
        });
        let content = match (content.flatten(), earlier.and_then(|it| it.content.clone())) {
            (Some(new), earlier) if earlier.as_deref() != Some(&new) => Some(Arc::new(new)),
            (_, earlier) => earlier,
        };
        memory.originals.insert(
            id.clone(),
            Original {
                head,
                copying,
                content,
            },
        );
    }
    Ok(())
}

/// The primaries whose copies must not be removed yet: one may come back, or the watch may be behind.
async fn unsure(
    copier: &Copier,
    memory: &Memory,
    family: &Family,
    steps: &[(Id, Step)],
) -> Result<BTreeSet<Id>, Failure> {
    let removals = steps
        .iter()
        .filter(|(_, step)| matches!(step, Step::Remove(..)));
    let mut unsure = BTreeSet::new();
    for id in BTreeSet::from_iter(removals.map(|(_, step)| step.original())) {
        let live = api::get(&copier.context.process.client, id, None).await;
        let live = live.map_err(|error| Failure::api(format!("cannot read {id}"), &error))?;
        let may_return = live.is_none() && family.deletion.is_some_and(|at| at.elapsed() < GRACE);
        let wanting = live.as_ref().filter(|it| rules::wants_copies(&it.head));
        if may_return
            || wanting.map(|it| &it.head.version)
                != memory.originals.get(id).map(|it| &it.head.version)
        {
            unsure.insert(id.clone());
        }
    }
    Ok(unsure)
}

async fn report(copier: &Copier, memory: &Memory) -> Result<(), Failure> {
    for (id, original) in memory
        .originals
        .iter()
        .filter(|(_, it)| it.content.is_some())
    {
        let mut problems = memory.problems.iter().filter(|((of, _), _)| of == id);
        let named = problems
            .by_ref()
            .take(MOST_NAMED)
            .map(|((_, copy), it)| format!("{copy}: {}", it.cause));
        let mut lines = Vec::from_iter(named);
        lines.extend(
            Some(problems.count())
                .filter(|more| *more > 0)
                .map(|more| format!("and {more} more")),
        );
        show(
            copier,
            &original.head,
            (!lines.is_empty()).then(|| lines.join("; ")),
        )
        .await?;
    }
    Ok(())
}

async fn show(
    copier: &Copier,
    primary: &rules::Head,
    error: Option<String>,
) -> Result<(), Failure> {
    if primary.annotation(COPY_ERROR) == error.as_deref() || rules::is_paused(primary) {
        return Ok(());
    }
    let edit = Edit {
        annotations: [(COPY_ERROR, error.clone())].into(),
        ..Edit::default()
    };
    let patched = api::patch(&copier.context.process.client, primary, &edit).await;
    patched.map_err(|error| rejection::failure(&error))?;
    error.inspect(|error| copier.context.warn(primary, "CopyFailed", error));
    Ok(())
}
