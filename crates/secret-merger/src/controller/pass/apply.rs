//! Writes the plan's edit to the primary.

use std::collections::HashSet;
use std::sync::Arc;
use std::time::{Duration, Instant};

use common::lock;
use common::retry::Failure;

use super::observe::Observed;
use crate::api;
use crate::controller::context::Context;
use crate::controller::memory::Memory;
use crate::controller::rejection;
use crate::rules::annotation::{HASH, MERGED_KEYS, SOURCES};
use crate::rules::{Edit, Head, Id, Plan};

pub enum Applied {
    /// The primary is as the plan says. It may have needed no write.
    Done,
    /// Another writer keeps undoing our write, so the next repair waits this long.
    Contested {
        wait: Duration,
        writer: Option<String>,
    },
    /// The API server said no. The plan now has that as its fault.
    Rejected,
    /// The write lost a race, or had no reply.
    Failed(Failure),
}

pub async fn apply(
    context: &Context,
    memory: &mut Memory,
    observed: &Observed,
    plan: &mut Plan,
    started: Instant,
) -> Applied {
    let head = &observed.primary.head;
    // A token gets no write at all, not even of an error.
    if observed.primary.is_token() {
        return Applied::Done;
    }
    let is_repair = is_repair(memory, head, plan);
    if let Some(wait) = memory
        .pace
        .wait_to_repair(Instant::now())
        .filter(|_| is_repair)
    {
        let writer = api::last_writer(&context.process.client, &head.id).await;
        return Applied::Contested { wait, writer };
    }
    let Err(error) = write(context, memory, observed, &plan.edit, started).await else {
        if is_repair {
            memory.pace.repaired(Instant::now());
        }
        if plan.is_merged {
            memory.good = Some((plan.fingerprint, hash_after(head, plan).to_owned()));
            let is_held = |id: &Id| plan.held_sources.contains(id);
            memory
                .last_good
                .retain(|kept| is_held(&kept.object.head.id));
            let merged: HashSet<&Id> = plan
                .sources
                .iter()
                .map(|(id, _)| id)
                .filter(|id| !is_held(id))
                .collect();
            let merged = observed
                .admitted
                .iter()
                .filter(|member| merged.contains(&member.head.id));
            memory
                .last_good
                .extend(merged.filter_map(|member| member.values.get().cloned()));
        }
        return Applied::Done;
    };
    if let Some(fault) = rejection::fault(&error).filter(|_| plan.is_merged) {
        plan.refuse(head, fault);
        // What rejected the data may reject the annotation too. Then there is still the event.
        let _ = write(context, memory, observed, &plan.edit, started).await;
        return Applied::Rejected;
    }
    memory.versions.clear();
    memory.is_unsure = true;
    Applied::Failed(rejection::failure(&error))
}

async fn write(
    context: &Context,
    memory: &mut Memory,
    observed: &Observed,
    edit: &Edit,
    started: Instant,
) -> kube::Result<()> {
    if edit.is_empty() {
        return Ok(());
    }
    let head = &observed.primary.head;
    let written = api::patch(&context.process.client, head, edit).await?;
    memory.remember(&context.memory_limit, &Arc::new(written));
    let revision = lock(&context.index).revision(head.group());
    let in_burst =
        revision > observed.revision || memory.planned.is_some_and(|before| revision > before + 1);
    memory.planned = Some(observed.revision);
    memory
        .pace
        .wrote(Instant::now(), started.elapsed(), in_burst);
    Ok(())
}

/// Whether the edit only puts back what the last good merge had left.
fn is_repair(memory: &Memory, primary: &Head, plan: &Plan) -> bool {
    let Some((fingerprint, hash)) = &memory.good else {
        return false;
    };
    let restores_record = [HASH, SOURCES, MERGED_KEYS]
        .iter()
        .any(|name| plan.edit.annotations.contains_key(name));
    plan.fingerprint == *fingerprint
        && (!plan.edit.data.is_empty() || restores_record && hash_after(primary, plan) == hash)
}

fn hash_after<'a>(primary: &'a Head, plan: &'a Plan) -> &'a str {
    let written = plan.edit.annotations.get(HASH).and_then(Option::as_deref);
    written.or(primary.annotation(HASH)).unwrap_or_default()
}
