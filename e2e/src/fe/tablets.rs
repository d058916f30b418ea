//! Where replicas are put, and how they move.

use super::model::{Member, Model, Table, Tablet};

impl Model {
    /// Spreads the tablets evenly over the backends of each location.
    pub fn create_table(&mut self, name: &str, tablets: usize, allocation: &[(&str, usize)]) {
        let (database, name) = name.split_once('.').unwrap();
        for first in 0..tablets {
            let mut replicas = Vec::new();
            for &(location, count) in allocation {
                let here = self.stores().filter(|member| member.location == location);
                let mut here: Vec<_> = here.collect();
                here.sort_by_key(|member| &member.pod);
                replicas.extend((first..first + count).map(|index| here[index % here.len()].id));
            }
            let table = self.tables.len();
            self.tablets.push(Tablet { table, replicas });
        }
        let allocation = allocation.iter();
        self.tables.push(Table {
            database: database.to_owned(),
            name: name.to_owned(),
            allocation: allocation
                .map(|&(at, count)| (at.to_owned(), count))
                .collect(),
            binned: false,
        });
    }

    /// Only its report tells FE that a backend has lost its replicas.
    pub fn take_reports(&mut self) {
        for member in self.members.iter_mut().filter(|_| self.settings.reports) {
            if member.alive && self.running.get(&member.pod) == Some(&member.process) {
                member.reported = Some(self.tick);
                if std::mem::take(&mut member.wiped) {
                    for tablet in &mut self.tablets {
                        tablet.replicas.retain(|&id| id != member.id);
                    }
                }
            }
        }
    }

    /// Tablets in the recycle bin do not keep a backend, and write-ahead logs do.
    pub fn drop_drained(&mut self) {
        let is_done = |member: &&Member| {
            member.decommissioned
                && self.switch("drop_backend_after_decommission") == Some(true)
                && self.unfinished_logs(member) == 0
                && !(self.live_tablets()).any(|tablet| tablet.replicas.contains(&member.id))
        };
        let done = self.members.iter().filter(is_done);
        for id in done.map(|member| member.id).collect::<Vec<_>>() {
            self.drop_member(id);
        }
    }

    /// A replica leaves a decommissioned backend only once enough others exist.
    pub fn move_replicas(&mut self) {
        if self.switch("disable_tablet_scheduler") == Some(true) {
            return;
        }
        let mut budget = self.settings.pace;
        for index in 0..self.tablets.len() {
            let tablet = &self.tablets[index];
            let table = &self.tables[tablet.table];
            if budget == 0 || table.binned {
                continue;
            }
            let stays = |member: &&Member| {
                !member.decommissioned && table.allocation.contains_key(&member.location)
            };
            let lasting: Vec<_> = self.holders(tablet).filter(stays).collect();
            let short = table.allocation.iter().find(|&(location, &count)| {
                let here = lasting.iter().filter(|member| member.location == *location);
                here.count() < count
            });
            match short {
                None => {
                    self.tablets[index].replicas = lasting.iter().map(|member| member.id).collect();
                }
                Some((location, _)) => {
                    if let Some(id) = self.target(tablet, location) {
                        self.tablets[index].replicas.push(id);
                        budget -= 1;
                    }
                }
            }
        }
    }

    /// The backend to copy `tablet` to, if there is one and a replica to copy from.
    fn target(&self, tablet: &Tablet, location: &str) -> Option<u64> {
        let works = |member: &&Member| self.is_running(member) && !member.wiped;
        self.holders(tablet).find(works)?;
        let has_room = |id| {
            (self.tablets_on(id) as u64 + 1) * self.settings.tablet_gib * 100
                <= self.settings.disk_gib * 85
        };
        let here = self.stores().filter(|member| member.location == location);
        (here.filter(works).map(|member| member.id))
            .filter(|&id| !tablet.replicas.contains(&id) && has_room(id))
            .min_by_key(|&id| self.tablets_on(id))
    }
}
