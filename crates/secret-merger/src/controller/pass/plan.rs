//! Runs the rules on what was observed, on another thread.

use std::sync::Arc;

use common::large_work::{LargeWork, run_small};
use common::lock;
use common::retry::Failure;
use jiff::Timestamp;

use super::observe::{Input, Observed};
use crate::controller::context::Context;
use crate::merge::Work;
use crate::rules::{self, Consent, Inputs, Plan};

static LARGE_MERGES: LargeWork = LargeWork::new();

/// The plan, or `None` if the merge is large and must wait for its turn.
///
/// The size of the input does not tell how large a merge is, because aliases and templates expand.
/// So each merge first tries with little work allowed.
pub async fn plan(context: &Context, observed: &Arc<Observed>) -> Result<Option<Plan>, Failure> {
    let id = &observed.primary.head.id;
    let flags = (
        context.policy.consent,
        context.policy.may_copy(&observed.primary.head),
    );
    if !lock(&context.large_merges).is_held_by(id) {
        let small = Arc::clone(observed);
        let planned = run_small(move || {
            let mut work = Work::small();
            Some(decide(&small, flags, &mut work)).filter(|_| !work.has_run_out())
        });
        let planned = planned.await?;
        if planned.is_some() || !lock(&context.large_merges).take(id) {
            return Ok(planned);
        }
    }
    let large = Arc::clone(observed);
    let planned = LARGE_MERGES.run(move || Some(decide(&large, flags, &mut Work::large())));
    planned.await
}

fn decide(observed: &Observed, (consent, may_copy): (Consent, bool), work: &mut Work) -> Plan {
    let primary = &observed.primary;
    if let Input::Whole(settings, sources) = &observed.input {
        let inputs = Inputs {
            sources: sources.iter().map(Arc::as_ref).collect(),
            refused: observed
                .refused
                .iter()
                .map(|(member, _)| &member.head.id)
                .collect(),
            last_good: observed
                .last_good
                .iter()
                .map(|kept| &*kept.object)
                .collect(),
            consent,
            may_copy,
            now: Timestamp::now().as_second(),
        };
        return rules::plan(primary, settings, &inputs, work);
    }
    let present: Vec<_> = observed
        .admitted
        .iter()
        .map(|member| &member.head.id)
        .collect();
    let mut plan = Plan::untouched(&primary.head, &present);
    if let Input::Refused(fault) = &observed.input {
        plan.refuse(&primary.head, fault.clone());
    }
    plan
}
