//! What the controller would do to one primary.

use jiff::Timestamp;

use crate::merge::Work;
use crate::rules::{self, Exclusion, Head, Inputs, Object, Plan, Policy, Settings};

pub struct Outlook<'a> {
    pub admitted: Vec<&'a Object>,
    pub refused: Vec<(&'a Head, Exclusion)>,
    /// The plan is made as if the primary were not paused.
    pub plan: Plan,
}

impl<'a> Outlook<'a> {
    /// `sources` are those of the primary's group.
    pub fn of(
        primary: &Object,
        sources: impl IntoIterator<Item = &'a Object>,
        policy: &Policy,
    ) -> Self {
        let (mut admitted, mut refused) = (Vec::new(), Vec::new());
        for source in sources {
            match policy.consent.admit(&primary.head, &source.head) {
                Ok(()) if source.is_token() => refused.push((&source.head, Exclusion::Token)),
                Ok(()) => admitted.push(source),
                Err(why) => refused.push((&source.head, why)),
            }
        }
        let plan = match Settings::of(primary) {
            Ok(settings) => {
                let inputs = Inputs {
                    sources: admitted.clone(),
                    refused: refused.iter().map(|(head, _)| &head.id).collect(),
                    last_good: Vec::new(),
                    consent: policy.consent,
                    may_copy: policy.may_copy(&primary.head),
                    now: Timestamp::now().as_second(),
                };
                rules::plan(primary, &settings, &inputs, &mut Work::large())
            }
            Err(fault) => {
                let mut plan = untouched(primary, &admitted);
                plan.refuse(&primary.head, fault);
                plan
            }
        };
        Self {
            admitted,
            refused,
            plan,
        }
    }
}

/// The plan for a paused primary.
pub fn untouched(primary: &Object, admitted: &[&Object]) -> Plan {
    let present: Vec<_> = admitted.iter().map(|source| &source.head.id).collect();
    Plan::untouched(&primary.head, &present)
}
