//! Who holds each job id.
//!
//! An id comes from a name, so two namespaces can ask for the same one. Without a holder, one
//! tenant's job could replace or delete the rows of another's.

use std::collections::HashMap;
use std::sync::Mutex;

use common::{Key, lock};

use crate::api::{Job, JobId};

#[derive(Clone, Debug, PartialEq)]
pub enum Holder {
    Job {
        key: Key,
        uid: Option<String>,
    },
    /// The rows of a job that is gone are being deleted.
    Cleanup,
}

impl Holder {
    fn of(job: &Job) -> Self {
        Self::Job {
            key: Key::of(&job.metadata),
            uid: job.metadata.uid.clone(),
        }
    }
}

/// An id has several holders if Theia started the jobs, or if cleanups of it overlap.
#[derive(Default)]
pub struct Claims(Mutex<HashMap<JobId, Vec<Holder>>>);

impl Claims {
    /// Records the id in a job's status, if it has one.
    pub fn note(&self, job: &Job) {
        if let Some(id) = job.id() {
            let (mut claims, holder) = (lock(&self.0), Holder::of(job));
            let holders = claims.entry(id).or_default();
            if !holders.contains(&holder) {
                holders.push(holder);
            }
        }
    }

    /// Gives `id` to `job`, or says who has it.
    pub fn claim(&self, id: &JobId, job: &Job) -> Result<(), Holder> {
        let (mut claims, holder) = (lock(&self.0), Holder::of(job));
        let holders = claims
            .entry(id.clone())
            .or_insert_with(|| vec![holder.clone()]);
        match holders.first() {
            Some(other) if !holders.contains(&holder) => Err(other.clone()),
            _ => Ok(()),
        }
    }

    /// Keeps new jobs from `id` for as long as the guard lives, unless a job has it.
    pub fn claim_for_cleanup(&self, id: &JobId) -> Option<CleanupClaim<'_>> {
        let mut claims = lock(&self.0);
        let holders = claims.entry(id.clone()).or_default();
        if holders.iter().any(|holder| *holder != Holder::Cleanup) {
            return None;
        }
        holders.push(Holder::Cleanup);
        Some(CleanupClaim(self, id.clone()))
    }

    pub fn release(&self, job: &Job) {
        for id in [job.id(), job.natural_id()].iter().flatten() {
            self.give_up(id, &Holder::of(job));
        }
    }

    /// The jobs that hold `id`.
    pub fn holders(&self, id: &JobId) -> Vec<Key> {
        let key = |holder: &Holder| match holder {
            Holder::Job { key, .. } => Some(key.clone()),
            Holder::Cleanup => None,
        };
        lock(&self.0)
            .get(id)
            .into_iter()
            .flatten()
            .filter_map(key)
            .collect()
    }

    fn give_up(&self, id: &JobId, holder: &Holder) {
        let mut claims = lock(&self.0);
        if let Some(holders) = claims.get_mut(id) {
            if let Some(at) = holders.iter().position(|other| other == holder) {
                holders.remove(at);
            }
            if holders.is_empty() {
                claims.remove(id);
            }
        }
    }
}

pub struct CleanupClaim<'a>(&'a Claims, JobId);

impl Drop for CleanupClaim<'_> {
    fn drop(&mut self) {
        self.0.give_up(&self.1, &Holder::Cleanup);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_id_has_one_holder_at_a_time() {
        let name = format!("tad-{}", uuid::Uuid::new_v4());
        let [first, second] = ["a", "b"].map(|uid| {
            let mut job = Job::new(&name, Default::default());
            job.metadata.uid = Some(uid.to_owned());
            job
        });
        let (claims, id) = (Claims::default(), first.natural_id().unwrap());
        assert_eq!(claims.claim(&id, &first), Ok(()));
        assert_eq!(claims.claim(&id, &first), Ok(()));
        assert_eq!(claims.claim(&id, &second), Err(Holder::of(&first)));
        claims.release(&second);
        assert!(claims.claim_for_cleanup(&id).is_none());

        claims.release(&first);
        let cleanup = claims.claim_for_cleanup(&id);
        assert_eq!(claims.claim(&id, &second), Err(Holder::Cleanup));
        drop(cleanup);
        assert!(lock(&claims.0).is_empty());
    }

    #[test]
    fn an_id_is_held_until_the_last_of_its_cleanups_ends() {
        let job = Job::new(&format!("tad-{}", uuid::Uuid::new_v4()), Default::default());
        let (claims, id) = (Claims::default(), job.natural_id().unwrap());
        let [first, second] = [(); 2].map(|()| claims.claim_for_cleanup(&id).unwrap());
        drop(first);
        assert_eq!(claims.claim(&id, &job), Err(Holder::Cleanup));
        drop(second);
        assert_eq!(claims.claim(&id, &job), Ok(()));
    }
}
