//! One connection's statements, with Doris's rules and its error texts.

use std::sync::{Arc, Mutex};

use super::model::{Kind, Member, Model, Request};
use super::show::port;
use super::wire::{Reply, Session};
use crate::harness::lock;

/// A connection to one frontend, which forwards to the master.
pub struct Connection {
    model: Arc<Mutex<Model>>,
    frontend: u64,
    user: String,
}

impl Connection {
    /// Reaches any running frontend, as a Service would.
    pub fn open(model: &Arc<Mutex<Model>>) -> Option<Self> {
        let state = lock(model);
        let running = state
            .members
            .iter()
            .filter(|member| member.is_frontend() && state.is_running(member));
        let frontend = fastrand::choice(running.collect::<Vec<_>>())?.id;
        Some(Self {
            model: Arc::clone(model),
            frontend,
            user: String::new(),
        })
    }
}

impl Session for Connection {
    fn password_of(&self, user: &str) -> Option<String> {
        lock(&self.model).settings.users.get(user).cloned()
    }

    fn logged_in(&mut self, user: &str) {
        user.clone_into(&mut self.user);
    }

    fn query(&mut self, statement: &str) -> Reply {
        let mut model = lock(&self.model);
        if model.settings.hang {
            Reply::Hang
        } else if model
            .member(self.frontend)
            .is_some_and(|member| model.is_running(member))
        {
            model
                .execute(statement, &self.user, self.frontend)
                .unwrap_or_else(Reply::Error)
        } else {
            Reply::Close
        }
    }
}

impl Model {
    pub fn execute(
        &mut self,
        statement: &str,
        user: &str,
        connected: u64,
    ) -> Result<Reply, String> {
        let statement = statement.trim().trim_end_matches(';');
        let (verb, quoted) =
            statement.split_at(statement.find(['"', '\'', '`']).unwrap_or(statement.len()));
        let verb = verb.trim().to_uppercase();
        let names: Vec<_> = quoted.split(['"', '\'', '`']).skip(1).step_by(2).collect();
        if verb.starts_with("SET ") && !verb.starts_with("SET PASSWORD") {
            return match verb.contains("(SELECT") {
                true => Err("Set statement does't support non-constant expr.".to_owned()),
                false => Ok(Reply::Done),
            };
        }
        if !verb.contains("SHOW") {
            self.statements.push(statement.to_owned());
        }
        if self.master.is_none() {
            return Err("Failed to get master client.".to_owned());
        }
        if let Some((_, error)) = self
            .settings
            .refuse
            .filter(|(text, _)| statement.contains(text))
        {
            return Err(error.to_owned());
        }
        let mut request = Request {
            statement,
            user,
            settings: &mut self.settings,
        };
        if let Some(reply) = (self.extensions.iter_mut()).find_map(|answer| answer(&mut request)) {
            return Ok(reply);
        }
        let show_config = if self.runs("2.0") {
            "ADMIN SHOW FRONTEND CONFIG LIKE"
        } else {
            "SHOW FRONTEND CONFIG LIKE"
        };
        Ok(match (verb.as_str(), names.as_slice()) {
            ("SHOW FRONTENDS", []) => self.show_frontends(connected),
            ("SHOW BACKENDS", []) => self.show_backends(),
            ("SHOW BROKER", []) => self.show_brokers(),
            ("SHOW PROC", ["/cluster_health/tablet_health"]) => self.show_tablet_health(),
            ("SHOW PROC", ["/statistic"]) => self.show_statistic(),
            (verb, [key @ "drop_backend_after_decommission"]) if verb == show_config => {
                let value = self.settings.drop_backend_after_decommission.to_string();
                Reply::Table {
                    columns: vec!["Key", "Value"],
                    rows: vec![vec![Some((*key).to_owned()), Some(value)]],
                }
            }
            (verb, names) => self.change(verb, names).map(|()| Reply::Done)?,
        })
    }

    fn change(&mut self, verb: &str, names: &[&str]) -> Result<(), String> {
        match (verb, names) {
            ("ALTER SYSTEM DROP FOLLOWER", [name]) => self.drop_frontend(name, Kind::Follower),
            ("ALTER SYSTEM DROP OBSERVER", [name]) => self.drop_frontend(name, Kind::Observer),
            ("ALTER SYSTEM DROP BROKER", ["broker001", name]) => {
                let id = self
                    .find(name)
                    .ok_or(format!("Broker({name}) has not in brokers."))?
                    .id;
                self.drop_member(id);
                Ok(())
            }
            ("ALTER SYSTEM DROP BACKEND", _) => {
                Err("It is highly NOT RECOMMENDED to use DROP BACKEND stmt.".to_owned())
            }
            ("ALTER SYSTEM DROPP BACKEND", _) => {
                let ids = self.backends(names, "backend does not exists")?;
                ids.into_iter().for_each(|id| self.drop_member(id));
                Ok(())
            }
            ("ALTER SYSTEM DECOMMISSION BACKEND", _) => self.decommission(names, true),
            ("CANCEL DECOMMISSION BACKEND", _) => self.decommission(names, false),
            _ => Err("Syntax error in line 1".to_owned()),
        }
    }

    fn find(&self, name: &str) -> Option<&Member> {
        self.members
            .iter()
            .find(|member| format!("{}:{}", member.process.host, port(member.process.kind)) == name)
    }

    fn backends(&self, names: &[&str], unknown: &str) -> Result<Vec<u64>, String> {
        let id = |name: &&str| {
            let backend = self
                .find(name)
                .filter(|member| member.process.kind == Kind::Backend);
            backend
                .map(|member| member.id)
                .ok_or(format!("{unknown}[{name}]"))
        };
        names.iter().map(id).collect()
    }

    fn drop_frontend(&mut self, name: &str, kind: Kind) -> Result<(), String> {
        let member = self
            .find(name)
            .ok_or(format!("frontend does not exist[{name}]"))?;
        if self.master == Some(member.id) {
            return Err("can not drop current master node.".to_owned());
        }
        if member.process.kind != kind {
            return Err(format!(
                "{} does not exist[{name}]",
                format!("{kind:?}").to_uppercase()
            ));
        }
        self.drop_member(member.id);
        Ok(())
    }

    fn decommission(&mut self, names: &[&str], on: bool) -> Result<(), String> {
        let ids = self.backends(names, "Backend does not exist")?;
        let left = self
            .stores()
            .filter(|member| !ids.contains(&member.id))
            .count();
        let needed = self
            .tablets
            .iter()
            .map(|tablet| tablet.replication)
            .max()
            .unwrap_or(0);
        // Early builds skip this check, and then never finish.
        if on && left < needed && !self.runs("2.0") {
            return Err(format!(
                "After decommission, partition p of table shop.orders 's replication allocation \
                 {{ tag.location.default: {needed} }} > available backend num {left} on tag {{\"location\" : \"default\"}}"
            ));
        }
        for member in self
            .members
            .iter_mut()
            .filter(|member| ids.contains(&member.id))
        {
            member.decommissioned = on;
        }
        Ok(())
    }
}
