//! Finds rows whose job was deleted while the controller was not looking.
//!
//! Several installs can share a results table, and a row does not say who wrote it. So each install
//! records its job ids in a table of owners, and sweeps only the ids that it alone has recorded.

use std::collections::HashSet;

use common::Key;
use common::retry::Failure;
use k8s_openapi::api::core::v1::Namespace;
use kube::ResourceExt;
use kube::api::{Api, ListParams};

use super::context::{Context, JOBS_PER_PAGE, Leftover};
use super::metadata::{self, Outline};
use crate::api::{Job, JobId};
use crate::store::Scope;

/// The ids of the jobs that exist.
#[derive(Default)]
pub struct LiveIds {
    /// Every id that a job has or asks for.
    pub all: HashSet<JobId>,
    /// The ids of the jobs that we serve and that may have rows.
    started: HashSet<JobId>,
}

/// What the sweep has observed for one owner.
#[derive(Default)]
struct Observed {
    /// The ids that have rows.
    stored: HashSet<JobId>,
    /// The ids that this owner has recorded.
    ours: HashSet<JobId>,
    /// The ids that other owners have recorded.
    theirs: HashSet<JobId>,
    live: LiveIds,
}

#[derive(Debug, Default, PartialEq)]
struct Actions {
    /// Ids to record as ours: those of jobs that Theia or an older release started.
    record: Vec<JobId>,
    /// Ids whose rows are to be deleted.
    delete: Vec<JobId>,
    /// Ids that have neither a job nor rows any more.
    forget: Vec<JobId>,
}

/// Sweeps each namespace of `--namespace`, or else the whole cluster.
pub async fn run(context: &Context) -> Result<(), Failure> {
    let mut result = Ok(());
    for (namespace, jobs) in context.process.scopes::<Job>() {
        match sweep(context, namespace.as_deref(), jobs).await {
            // Retrying soon would not help, and would repeat the sweep of the other namespaces.
            Err(failure) if ["Forbidden", "NotFound"].contains(&failure.reason) => {
                tracing::warn!(namespace, "the sweep keeps all rows: {failure}");
            }
            other => result = result.and(other),
        }
    }
    result
}

async fn sweep(context: &Context, namespace: Option<&str>, jobs: Api<Job>) -> Result<(), Failure> {
    let (store, owner) = (&context.store, owner(context, namespace).await?);
    // Read the ids before the jobs. A job that exists is then certain to be in the list.
    let stored = store.ids().await?.into_iter().collect();
    let (ours, theirs) = store.owned_ids(&owner).await?;
    let observed = Observed {
        stored,
        ours,
        theirs,
        live: live_ids(context, jobs).await?,
    };
    let actions = plan(&observed, context.args.sweep_unowned && namespace.is_none());
    if !actions.delete.is_empty() {
        tracing::info!(
            jobs = actions.delete.len(),
            "deleting rows whose job is gone"
        );
        context.doomed.add(actions.delete);
        context.cleanups.push(Leftover::Rows);
    }
    store.forget_owner(&owner, &actions.forget).await?;
    if let Err(error) = store.record_owner(&owner, &actions.record).await {
        tracing::warn!(
            "cannot record who owns the jobs, so no sweep will delete their rows: {error}"
        );
    }
    Ok(())
}

fn plan(seen: &Observed, deletes_unowned: bool) -> Actions {
    let is_gone = |id: &&JobId| !seen.live.all.contains(id);
    let is_only_ours =
        |id: &&JobId| (deletes_unowned || seen.ours.contains(id)) && !seen.theirs.contains(id);
    let delete = seen.stored.iter().filter(is_gone).filter(is_only_ours);
    let forget = seen.ours.difference(&seen.stored).filter(is_gone);
    let record = seen.live.started.difference(&seen.ours);
    Actions {
        record: record
            .filter(|id| seen.stored.contains(id))
            .cloned()
            .collect(),
        delete: delete.cloned().collect(),
        forget: forget.cloned().collect(),
    }
}

/// Our name in the table of owners, for one namespace of `--namespace` or for the whole cluster.
/// It holds a namespace's uid, which no other cluster has, and which survives a reinstall.
async fn owner(context: &Context, namespace: Option<&str>) -> Result<String, Failure> {
    let (kind, name) = namespace.map_or(("cluster", "kube-system"), |name| ("namespace", name));
    let namespaces = Api::<Namespace>::all(context.process.client.clone());
    let found = namespaces.get_metadata(name).await;
    let found = found.map_err(|error| Failure::api(format!("reading namespace {name}"), &error))?;
    Ok(format!("{kind}/{}", found.uid().unwrap_or_default()))
}

pub async fn owner_of_jobs_in(context: &Context, namespace: &str) -> Result<String, Failure> {
    let is_confined = !context.process.namespaces.is_empty();
    owner(context, is_confined.then_some(namespace)).await
}

/// Records that `id` is ours. If that fails, the only harm is that no sweep deletes its rows.
pub async fn record_owner(context: &Context, namespace: &str, id: &JobId) {
    let record = async {
        let owner = owner_of_jobs_in(context, namespace).await?;
        let ids = std::slice::from_ref(id);
        Ok::<_, Failure>(context.store.record_owner(&owner, ids).await?)
    };
    // The next sweep tries again, and warns.
    if let Err(failure) = record.await {
        tracing::debug!(%id, "cannot record who owns the job: {failure}");
    }
}

/// Why the job must not start, if its id has rows that another install wrote. That happens when one
/// manifest with a name like `tad-<uuid>` is applied to two clusters.
pub async fn foreign_rows(
    context: &Context,
    job: &Job,
    id: &JobId,
) -> Result<Option<String>, Failure> {
    if metadata::may_have_rows(job) || job.metadata.uid.as_deref() == Some(id.as_str()) {
        return Ok(None);
    }
    let owners = context.store.owners_of(id).await?;
    if owners.is_empty() || context.store.count(&Scope::whole(id.clone())).await? == 0 {
        return Ok(None);
    }
    let us = match owner_of_jobs_in(context, &job.namespace().unwrap_or_default()).await {
        Err(failure) if failure.reason == "Forbidden" => None,
        other => Some(other?),
    };
    Ok(us.is_none_or(|us| !owners.contains(&us)).then(|| {
        format!(
            "metadata.name gives the id {id}, whose rows belong to another install: choose another name"
        )
    }))
}

/// Reads a complete list from the API server, not from a cache.
pub async fn live_ids(context: &Context, api: Api<Job>) -> Result<LiveIds, Failure> {
    let (mut live, mut page) = (
        LiveIds::default(),
        ListParams::default().limit(JOBS_PER_PAGE),
    );
    loop {
        let list = api.list(&page).await;
        let list = list.map_err(|error| Failure::api("listing jobs", &error))?;
        for job in &list {
            let outline = Outline::of(job);
            if outline.may_have_rows && context.serves(&Key::of(&job.metadata), &outline) {
                live.started.extend(outline.id.clone());
            }
            live.all
                .extend(outline.id.into_iter().chain(outline.natural_id));
        }
        page.continue_token = list.metadata.continue_.filter(|token| !token.is_empty());
        if page.continue_token.is_none() {
            return Ok(live);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn ids<T: FromIterator<JobId>>(digits: &str) -> T {
        let id = |digit: char| JobId::parse(&digit.to_string().repeat(32)).unwrap();
        digits.chars().map(id).collect()
    }

    #[test]
    fn only_rows_that_are_ours_alone_and_have_no_job_are_deleted() {
        let seen = Observed {
            stored: ids("123456"),
            ours: ids("1237"),
            theirs: ids("34"),
            live: LiveIds {
                all: ids("26"),
                started: ids("26"),
            },
        };
        let expected = Actions {
            record: ids("6"),
            delete: ids("1"),
            forget: ids("7"),
        };
        assert_eq!(plan(&seen, false), expected);
        assert_eq!(
            HashSet::from_iter(plan(&seen, true).delete),
            ids::<HashSet<_>>("15")
        );
    }
}
