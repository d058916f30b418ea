//! What a job may read and write, besides what its spec asks for.

use common::retry::Failure;
use kube::{Api, Resource, ResourceExt};

use super::context::Context;
use crate::api::{Job, Memory, Schedule};
use crate::plan::{self, Plan};

/// The namespace to whose flows a job is confined. `None` means that it sees all.
pub fn tenant(context: &Context, job: &Job) -> Option<String> {
    let (namespace, own) = (job.namespace()?, context.process.client.default_namespace());
    let mut trusted = context.args.all_flows_namespaces.iter().map(|it| it.trim());
    (namespace != own && !trusted.any(|it| it == "*" || it == namespace)).then_some(namespace)
}

/// Confines `plan` to the flows that `job` may see, and to the series of the schedule that owns it.
///
/// Anyone who creates a job can write any owner into it. So the schedule is looked up in the job's
/// own namespace, and says itself how its series are kept. What a job can then store is what the
/// schedule's next run would.
pub async fn confine(context: &Context, job: &Job, mut plan: Plan) -> Result<Plan, Failure> {
    let selection = &mut plan.selection;
    selection.tenant = tenant(context, job);
    let is_whole = selection.start.is_none() && selection.end.is_none();
    let Some(run) = &mut selection.incremental else {
        return Ok(plan);
    };
    let mut owners = job.owner_references().iter();
    let owner = owners.find(|it| it.kind == Schedule::kind(&()) && name(&it.name).is_some());
    let Some((asked, owner)) = run.memory.take().zip(owner).filter(|_| is_whole) else {
        return Ok(plan);
    };
    let namespace = job.namespace().unwrap_or_default();
    let schedules = Api::<Schedule>::namespaced(context.process.client.clone(), &namespace);
    let schedule = schedules.get_opt(&owner.name).await;
    let schedule = schedule.map_err(|error| Failure::api("reading the run's schedule", &error))?;
    if let Some(schedule) = schedule.filter(|it| it.uid().as_ref() == Some(&asked.id)) {
        let memory = Memory::of(&schedule);
        if let Ok(retention) = plan::retention("retention", memory.retention.as_deref()) {
            (run.memory, selection.retention) = (Some(memory), retention);
        }
    }
    Ok(plan)
}

/// A name becomes part of a URL, and the API server does not check one that an object refers to.
pub fn name(text: &str) -> Option<&str> {
    let is_plain = text.starts_with(|c: char| c.is_ascii_alphanumeric())
        && text
            .chars()
            .all(|c| c.is_ascii_alphanumeric() || "-.".contains(c));
    is_plain.then_some(text)
}
