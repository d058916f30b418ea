//! What must never happen to a cluster. It is judged on what is so, and not on what FE has heard.

use super::model::{Member, Model};

impl Model {
    pub fn keep_score(&mut self) {
        // With one replica, or under three followers, a restart cannot but interrupt.
        let counts = |member: &Member, may_restart: bool| {
            self.is_running(member) || (may_restart && self.is_kept(member))
        };
        let lost = self.live_tablets().any(|tablet| {
            let single = self.tables[tablet.table].replication() == 1;
            !(self.holders(tablet)).any(|member| !member.wiped && counts(member, single))
        });
        let followers: Vec<_> = self.followers().collect();
        let up = followers
            .iter()
            .filter(|member| counts(member, followers.len() < 3))
            .count();
        let no_quorum = !followers.is_empty() && up <= followers.len() / 2;
        if lost {
            self.losses
                .insert("a tablet lost its last replica".to_owned());
        }
        if no_quorum {
            self.losses.insert("FE lost its quorum".to_owned());
        }
    }

    pub fn score_deleted_claim(&mut self, uid: &str) {
        if let Some(member) = self
            .members
            .iter()
            .find(|member| member.process.disk == uid)
        {
            self.losses.insert(format!(
                "the claim of the member {} was deleted",
                member.pod
            ));
        }
    }

    /// Whether its StatefulSet will bring its pod back.
    fn is_kept(&self, member: &Member) -> bool {
        member
            .pod
            .rsplit_once('-')
            .is_some_and(|(component, ordinal)| {
                self.sizes
                    .get(component)
                    .is_some_and(|&size| ordinal.parse().is_ok_and(|ordinal: u64| ordinal < size))
            })
    }
}
