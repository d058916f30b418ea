//! Reads the values of a primary's sources: all of them, or none.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use common::lock;
use common::retry::Failure;
use futures::{StreamExt, TryStreamExt, stream};

use crate::api;
use crate::controller::context::Context;
use crate::controller::index::Member;
use crate::rules::{MAX_SOURCE_BYTES, Object};

const READS_OF_ONE_PASS: usize = 4;
/// To hold more than this, with the primary itself, a pass needs the turn for large merges.
const SMALL_BYTES: usize = 256 << 10;

pub enum Read {
    Whole {
        objects: Vec<Arc<Object>>,
        /// Some source is newer than the watch has reported.
        is_ahead: bool,
    },
    /// A source has gone, or has changed whom it may feed. The watch is about to say so.
    Outdated,
    NeedsTurn,
    TooLarge,
}

pub async fn read(
    context: &Context,
    primary: &Object,
    members: &[Arc<Member>],
) -> Result<Read, Failure> {
    let (id, own) = (&primary.head.id, primary.weight());
    let over_limit = |bytes: usize| match bytes {
        _ if bytes > MAX_SOURCE_BYTES => Some(Read::TooLarge),
        _ if own + bytes > SMALL_BYTES && !lock(&context.large_merges).take(id) => {
            Some(Read::NeedsTurn)
        }
        _ => None,
    };
    let mut bytes = members
        .iter()
        .map(|member| member.weight.load(Relaxed))
        .sum();
    if let Some(stop) = over_limit(bytes) {
        return Ok(stop);
    }
    let reads: Vec<_> = members
        .iter()
        .map(|member| fetch(context, member))
        .collect();
    let mut reads = stream::iter(reads).buffer_unordered(READS_OF_ONE_PASS);
    let (mut objects, mut is_ahead) = (Vec::new(), false);
    bytes = 0;
    while let Some(read) = reads.try_next().await? {
        // Consent must come from the same version as the values.
        let Some((member, object)) =
            read.filter(|(member, object)| object.head.has_reach_of(&member.head))
        else {
            return Ok(Read::Outdated);
        };
        is_ahead |= object.head.version != member.head.version;
        bytes += member.weight.load(Relaxed);
        if let Some(stop) = over_limit(bytes) {
            return Ok(stop);
        }
        objects.push(object);
    }
    Ok(Read::Whole { objects, is_ahead })
}

/// Why a member's values are not kept.
enum Unkept {
    NoRoom(Arc<Object>),
    Gone,
    Failed(Failure),
}

/// The member with its values, unless it is gone. The primaries of a group share one read.
async fn fetch<'a>(
    context: &Context,
    member: &'a Member,
) -> Result<Option<(&'a Member, Arc<Object>)>, Failure> {
    let (id, version) = (&member.head.id, &member.head.version);
    let read = || async {
        let _place = context.reads.acquire().await;
        let read = api::get(&context.process.client, id, Some(version)).await;
        let read = read.map_err(|error| {
            Unkept::Failed(Failure::api(format!("cannot read source {id}"), &error))
        })?;
        let object = Arc::new(read.ok_or(Unkept::Gone)?);
        member.weight.store(object.weight(), Relaxed);
        context
            .memory_limit
            .keep(&object)
            .map(Arc::new)
            .ok_or(Unkept::NoRoom(object))
    };
    match member.values.get_or_try_init(read).await {
        Ok(kept) => Ok(Some((member, Arc::clone(&kept.object)))),
        Err(Unkept::NoRoom(object)) => Ok(Some((member, object))),
        Err(Unkept::Gone) => Ok(None),
        Err(Unkept::Failed(failure)) => Err(failure),
    }
}
