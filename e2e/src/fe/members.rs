//! How members join, stop, leave and elect a master.

use std::cmp::Reverse;

use super::model::{Kind, Member, Model, Process};

/// In ticks.
const ELECTION: u64 = 6;

impl Model {
    /// A container has started or stopped.
    pub fn set_process(&mut self, pod: &str, process: Option<Process>) {
        if self.running.remove(pod).is_some() {
            self.history.push(format!("stop {pod}"));
            self.starting.remove(pod);
            if self
                .master
                .and_then(|id| self.member(id))
                .is_some_and(|master| master.pod == pod)
            {
                self.depose();
            }
            self.keep_score();
        }
        let Some(process) = process else {
            return;
        };
        for member in self.members.iter_mut().filter(|member| member.pod == pod) {
            if member.process.disk != process.disk {
                member.process.disk.clone_from(&process.disk);
                member.wiped = true;
            }
        }
        self.running.insert(pod.to_owned(), process);
        self.starting.insert(pod.to_owned());
        self.keep_score();
        self.register();
    }

    /// What the images' start scripts do.
    pub fn register(&mut self) {
        for pod in self.starting.clone() {
            let process = self.running[&pod].clone();
            let frontend = matches!(process.kind, Kind::Follower | Kind::Observer);
            let founds = pod == "fe-0" && self.members.is_empty();
            let has_role = frontend && self.with_role.contains(&process.disk);
            if (self.master.is_none() || !self.has_majority()) && !founds && !has_role {
                continue;
            }
            self.starting.remove(&pod);
            if frontend {
                self.with_role.insert(process.disk.clone());
            }
            if !has_role
                && !self
                    .members
                    .iter()
                    .any(|member| member.process.host == process.host)
            {
                let id = self.add(&pod, process);
                if founds {
                    self.crown(id);
                }
            }
        }
    }

    pub fn add(&mut self, pod: &str, process: Process) -> u64 {
        self.last_id += 1;
        let id = 10_000 + self.last_id;
        self.history.push(format!("add {pod}"));
        self.members.push(Member {
            id,
            pod: pod.to_owned(),
            process,
            alive: false,
            started: None,
            reported: None,
            wiped: false,
            decommissioned: false,
            location: "default".to_owned(),
        });
        id
    }

    pub fn drop_member(&mut self, id: u64) {
        let pod = self.member(id).unwrap().pod.clone();
        if self.unfinished_logs(self.member(id).unwrap()) > 0 {
            self.losses
                .insert(format!("{pod} was dropped with unflushed group commits"));
        }
        self.history.push(format!("drop {pod}"));
        self.members.retain(|member| member.id != id);
        for tablet in &mut self.tablets {
            tablet.replicas.retain(|&replica| replica != id);
        }
        self.keep_score();
    }

    pub fn depose(&mut self) {
        (self.master, self.master_lost) = (None, self.tick);
        self.switched.clear();
    }

    pub fn crown(&mut self, id: u64) {
        self.master = Some(id);
        let member = self
            .members
            .iter_mut()
            .find(|member| member.id == id)
            .unwrap();
        member.alive = true;
        self.history.push(format!("master {}", member.pod));
    }

    /// A master that loses its followers stays the master for minutes, and here until it stops.
    pub fn elect(&mut self) {
        if !self.settings.elections {
            self.depose();
        } else if self.master.is_none() && !self.has_majority() {
            self.master_lost = self.tick;
        } else if self.master.is_none() && self.tick >= self.master_lost + ELECTION {
            // One that has only just come back has an older journal than the others.
            let behind = |member: &Member| self.running[&member.pod] != member.process;
            let favourite = |member: &Member| self.settings.favourite.as_ref() == Some(&member.pod);
            let up = self.followers().filter(|member| self.is_running(member));
            let winner = up.min_by_key(|member| {
                (
                    behind(member),
                    !favourite(member),
                    Reverse(&member.process.host),
                )
            });
            self.crown(winner.unwrap().id);
        }
    }

    pub fn heartbeat(&mut self) {
        for member in &mut self.members {
            let heard = self
                .running
                .get(&member.pod)
                .filter(|process| process.host == member.process.host);
            member.alive = heard.is_some();
            let Some(process) = heard else {
                continue;
            };
            let run = |process: &Process| (process.pod_uid.clone(), process.restarts);
            if member.started.is_none() || run(process) != run(&member.process) {
                self.history.push(format!("alive {}", member.pod));
                member.started = Some(self.tick);
                // `ELECT_NUMBER` changes no existing role.
                member.process = Process {
                    kind: member.process.kind,
                    ..process.clone()
                };
            }
        }
    }
}
