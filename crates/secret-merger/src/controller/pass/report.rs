//! Records events and metrics, and says when the primary is to be looked at again.

use common::retry::{Failure, Outcome};

use super::apply::Applied;
use super::observe::{Input, Observed, settled_until};
use crate::controller::context::Context;
use crate::controller::index::Member;
use crate::controller::memory::Memory;
use crate::controller::meters::Counted;
use crate::rules::Plan;

pub fn report(
    context: &Context,
    memory: &mut Memory,
    observed: &Observed,
    plan: &Plan,
    applied: Applied,
) -> Result<Outcome, Failure> {
    let head = &observed.primary.head;
    tell_refused(context, observed);
    let is_merged = plan.is_merged && matches!(applied, Applied::Done);
    if matches!(observed.input, Input::Whole(..)) {
        // The old series goes first, since it has the same labels.
        memory.first_expiry = None;
        memory.first_expiry = plan
            .first_expiry
            .map(|time| context.meters.show_expiry(&head.id, time));
    }
    let holds_back = plan.revocation.is_some() && !is_merged;
    memory.holding_back = holds_back.then(|| Counted::new(&context.meters.held_revocations));

    match applied {
        Applied::Contested { wait, writer } => {
            context.warn(head, "Contested", &contested(writer));
            return Ok(Outcome::LookAgain(wait));
        }
        Applied::Failed(failure) if failure.is_conflict() || failure.reason == "NotFound" => {
            return Err(failure);
        }
        Applied::Failed(failure) => {
            context.warn(head, failure.reason, &failure.message);
            for notice in plan.fault.iter().chain(&plan.revocation) {
                context.warn(head, notice.reason, &notice.message);
            }
            return Err(failure);
        }
        Applied::Done | Applied::Rejected => tell_news(context, observed, plan),
    }
    if !plan.edit.data.is_empty() {
        context.meters.merges.inc();
        let waited = memory
            .waiting_since
            .map(|since| since.elapsed())
            .unwrap_or_default();
        context.meters.latency.observe(waited.as_secs_f64());
        tracing::info!(primary = %head.id, changed_keys = plan.edit.data.len(), "merged");
    }
    match (&observed.input, &plan.fault) {
        (Input::Unreadable(failure), _) => {
            context.warn(head, "SourceUnreadable", &failure.message);
            Err(failure.clone())
        }
        (_, Some(fault)) if matches!(applied, Applied::Rejected) => {
            Err(Failure::retry(fault.reason, &fault.message))
        }
        (_, Some(fault)) => {
            memory.settle(observed.revision, plan.changes_at);
            Err(match settled_until(plan.changes_at) {
                Outcome::LookAgain(after) => {
                    Failure::look_again(after, fault.reason, &fault.message)
                }
                Outcome::Settled => Failure::wait_for_user(fault.reason, &fault.message),
            })
        }
        (_, None) => {
            memory.settle(observed.revision, plan.changes_at);
            Ok(settled_until(plan.changes_at))
        }
    }
}

/// Tells the primary, and each source that is the cause of something.
fn tell_news(context: &Context, observed: &Observed, plan: &Plan) {
    let head = &observed.primary.head;
    for notice in plan.news(head).chain(&plan.cleared) {
        context.warn(head, notice.reason, &notice.message);
        if let Some((id, note)) = notice.for_source.as_deref()
            && let Some(source) = observed
                .admitted
                .iter()
                .find(|member| member.head.id == *id)
        {
            tell_source(context, source, notice.reason, note);
        }
    }
}

/// Tells each source that was refused. The primary learns nothing of them.
fn tell_refused(context: &Context, observed: &Observed) {
    let namespace = observed.primary.head.id.namespace();
    for (source, why) in observed
        .refused
        .iter()
        .filter(|_| matches!(observed.input, Input::Whole(..)))
    {
        let note = format!("not merged into a primary in namespace {namespace}: {why}");
        tell_source(context, source, "SourceRefused", &note);
    }
}

fn tell_source(context: &Context, source: &Member, reason: &'static str, note: &str) {
    if source.is_news(reason, note) {
        context.warn(&source.head, reason, note);
    }
}

fn contested(writer: Option<String>) -> String {
    let writer = writer
        .map(|name| format!(" (field manager {name})"))
        .unwrap_or_default();
    format!(
        "another writer{writer} keeps resetting what is merged, so repairs slow down to one a \
         minute; make it ignore the merged keys and the kmerge.io annotations that we write"
    )
}
