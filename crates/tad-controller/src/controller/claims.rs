//! Who holds each job id.
//!
//! An id comes from a name, so two namespaces can ask for the same one. Without a holder, one
//! tenant's job could replace or delete the rows of another's.

use std::collections::HashMap;
use std::sync::Mutex;

use common::{Key, lock};

use super::metadata::Outline;
use crate::api::JobId;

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
    fn job(key: &Key, uid: Option<String>) -> Self {
        let key = key.clone();
        Self::Job { key, uid }
    }
}

/// An id has several holders if Theia started the jobs, or if cleanups of it overlap.
#[derive(Default)]
pub struct Claims(Mutex<HashMap<JobId, Vec<Holder>>>);

impl Claims {
    /// Records the id in a job's status, if it has one.
    pub fn note(&self, key: &Key, job: &Outline) {
        if let Some(id) = &job.id {
            let (mut claims, holder) = (lock(&self.0), Holder::job(key, job.uid.clone()));
            let holders = claims.entry(id.clone()).or_default();
            if !holders.contains(&holder) {
                holders.push(holder);
            }
        }
    }

    /// Gives `id` to a job, or says who has it.
    pub fn claim(&self, id: &JobId, key: &Key, uid: Option<String>) -> Result<(), Holder> {
        let (mut claims, holder) = (lock(&self.0), Holder::job(key, uid));
        let holders = claims
            .entry(id.clone())
            .or_insert_with(|| vec![holder.clone()]);
        match holders.first() {
            Some(other) if !holders.contains(&holder) => Err(other.clone()),
            _ => Ok(()),
        }
    }

    /// While the guard lives, no new job can take `id`. Returns `None` if a job has it.
    pub fn claim_for_cleanup(&self, id: &JobId) -> Option<CleanupClaim<'_>> {
        let mut claims = lock(&self.0);
        let holders = claims.entry(id.clone()).or_default();
        if holders.iter().any(|holder| *holder != Holder::Cleanup) {
            return None;
        }
        holders.push(Holder::Cleanup);
        Some(CleanupClaim(self, id.clone()))
    }

    pub fn release(&self, key: &Key, job: &Outline) {
        for id in job.id.iter().chain(&job.natural_id) {
            self.give_up(id, &Holder::job(key, job.uid.clone()));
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
    use crate::api::Job;

    /// Two jobs in turn under one name, and the id that both ask for.
    fn namesakes() -> (Key, [Outline; 2], JobId) {
        let name = format!("tad-{}", uuid::Uuid::new_v4());
        let jobs = ["a", "b"].map(|uid| {
            let mut job = Job::new(&name, Default::default());
            job.metadata.uid = Some(uid.to_owned());
            Outline::of(&job)
        });
        let id = jobs[0].natural_id.clone().unwrap();
        (Key::new("shop", name), jobs, id)
    }

    #[test]
    fn an_id_has_one_holder_at_a_time() {
        let (claims, (key, [first, second], id)) = (Claims::default(), namesakes());
        let claim = |job: &Outline| claims.claim(&id, &key, job.uid.clone());
        assert_eq!(claim(&first), Ok(()));
        assert_eq!(claim(&first), Ok(()));
        assert_eq!(claim(&second), Err(Holder::job(&key, first.uid.clone())));
        claims.release(&key, &second);
        assert!(claims.claim_for_cleanup(&id).is_none());

        claims.release(&key, &first);
        let cleanup = claims.claim_for_cleanup(&id);
        assert_eq!(claim(&second), Err(Holder::Cleanup));
        drop(cleanup);
        assert!(lock(&claims.0).is_empty());
    }

    #[test]
    fn an_id_is_held_until_the_last_of_its_cleanups_ends() {
        let (claims, (key, _, id)) = (Claims::default(), namesakes());
        let [first, second] = [(); 2].map(|()| claims.claim_for_cleanup(&id).unwrap());
        drop(first);
        assert_eq!(claims.claim(&id, &key, None), Err(Holder::Cleanup));
        drop(second);
        assert_eq!(claims.claim(&id, &key, None), Ok(()));
    }
}
