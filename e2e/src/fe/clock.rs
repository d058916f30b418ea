//! What happens as time passes.

use super::model::{Member, Model};

/// In ticks. `Alive` changes only at a heartbeat, so it is stale in between, as in Doris.
const HEARTBEAT: u64 = 4;

impl Model {
    pub fn advance(&mut self) {
        self.tick += 1;
        self.elect();
        self.register();
        let beats = self.tick.is_multiple_of(HEARTBEAT);
        if self.master.is_some() && beats {
            // Before the heartbeat, so that a new process reports only after it has been heard.
            self.take_reports();
            self.heartbeat();
        }
        if self.master.is_some() && self.has_majority() {
            if beats {
                self.drop_drained();
            }
            self.move_replicas();
        }
        // The history tells what is so. FE may not have heard yet that a backend has stopped.
        let unheard = |member: &Member| {
            let replaced = self.running.get(&member.pod) != Some(&member.process);
            (replaced || member.wiped) && self.tablets_on(member.id) > 0
        };
        let unhealthy = self.members.iter().any(unheard) || !self.is_healthy();
        if std::mem::replace(&mut self.was_unhealthy, unhealthy) && !unhealthy {
            self.history.push("healthy".to_owned());
        }
        self.keep_score();
    }
}
