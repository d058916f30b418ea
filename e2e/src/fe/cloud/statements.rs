//! One connection's statements, with the rules and error texts of FE and the meta service.

use std::sync::{Arc, Mutex};

use super::model::{Model, Role, Row};
use super::show::port;
use crate::fe::wire::{Reply, Session};
use crate::harness::lock;

/// A connection to one frontend, which forwards to the master.
pub struct Connection {
    model: Arc<Mutex<Model>>,
    pod: String,
}

impl Connection {
    /// Reaches any running frontend, as a Service would.
    pub fn open(model: &Arc<Mutex<Model>>) -> Option<Self> {
        let state = lock(model);
        let frontends = state.rows.iter().filter(|row| !row.is_backend());
        let running = frontends.filter(|row| state.running.contains_key(&row.node.pod));
        Some(Self {
            model: Arc::clone(model),
            pod: fastrand::choice(running.collect::<Vec<_>>())?
                .node
                .pod
                .clone(),
        })
    }
}

impl Session for Connection {
    fn password_of(&self, user: &str) -> Option<String> {
        lock(&self.model).settings.users.get(user).cloned()
    }

    fn query(&mut self, statement: &str) -> Reply {
        let mut model = lock(&self.model);
        if !model.running.contains_key(&self.pod) {
            return Reply::Close;
        }
        let reply = model.execute(statement, &self.pod);
        reply.unwrap_or_else(Reply::Error)
    }
}

impl Model {
    fn execute(&mut self, statement: &str, connected: &str) -> Result<Reply, String> {
        let (verb, quoted) = statement.split_at(statement.find('"').unwrap_or(statement.len()));
        let verb = verb.trim().to_uppercase();
        let names: Vec<_> = quoted.split('"').skip(1).step_by(2).collect();
        if verb.starts_with("SET ") {
            return Ok(Reply::Done);
        }
        if !verb.contains("SHOW") {
            self.statements.push(statement.to_owned());
        }
        if self.master.is_none() {
            return Err("Failed to get master client.".to_owned());
        }
        let refusal = self.settings.refuse;
        if let Some((_, error)) = refusal.filter(|(text, _)| statement.contains(text)) {
            return Err(error.to_owned());
        }
        match (verb.as_str(), names.as_slice()) {
            ("SHOW FRONTENDS", []) => return Ok(self.show_members(false, connected)),
            ("SHOW BACKENDS", []) => return Ok(self.show_members(true, connected)),
            ("SHOW STORAGE VAULT" | "SHOW STORAGE VAULTS", []) if self.has_meta_service() => {
                return Ok(self.show_vaults());
            }
            ("ALTER SYSTEM DROP OBSERVER" | "ALTER SYSTEM DROP FOLLOWER", [name]) => {
                self.drop_frontend(name)?;
            }
            ("ALTER SYSTEM DROPP BACKEND", [name]) => self.drop_backend(name)?,
            ("ALTER SYSTEM DECOMMISSION BACKEND", names) => {
                names.iter().try_for_each(|name| self.decommission(name))?;
            }
            ("CANCEL DECOMMISSION BACKEND", _) => {
                self.harms.push("a decommission was cancelled".to_owned());
                return Err("Unsupported operation".to_owned());
            }
            _ => return Err("Syntax error in line 1".to_owned()),
        }
        Ok(Reply::Done)
    }

    /// The reply to `GET path`, if that asks for a backend's write-ahead logs.
    pub fn unfinished_logs(&self, path: &str) -> Option<serde_json::Value> {
        let address = path.strip_prefix("/api/get_wal_size?host_ports=")?;
        let count = u8::from(self.settings.unflushed);
        Some(
            serde_json::json!({"msg": "success", "code": 0, "data": [format!("{address}:{count}")]}),
        )
    }

    fn row(&self, name: &str, unknown: &str) -> Result<Row, String> {
        let is_named = |row: &&Row| format!("{}:{}", row.node.host, port(&row.node.role)) == name;
        let row = self.rows.iter().find(is_named).cloned();
        row.ok_or(format!("{unknown}[{name}]"))
    }

    /// Where the meta service's record has the member of `row`. `failure` opens each error.
    fn recorded(&self, row: &Row, failure: &str) -> Result<usize, String> {
        if !self.has_meta_service() {
            return Err(failure.to_owned());
        }
        let mut nodes = self.nodes.iter();
        nodes.position(|node| node.host == row.node.host).ok_or(format!(
            "{failure} errorCode: INVALID_ARGUMENT msg: not found ,cloud_unique_id can not find to drop node"
        ))
    }

    fn drop_backend(&mut self, name: &str) -> Result<(), String> {
        let row = self.row(name, "backend does not exists")?;
        let index = self.recorded(&row, "failed to alter backends")?;
        let pod = self.nodes.remove(index).pod;
        let process = self.running.get(&pod);
        if process.is_some_and(|process| process.host == row.node.host) && !row.drained {
            self.harms
                .push(format!("{pod} was dropped while it served"));
        }
        self.history.push(format!("drop {pod}"));
        Ok(())
    }

    fn decommission(&mut self, name: &str) -> Result<(), String> {
        let row = self.row(name, "Backend does not exist")?;
        let index = self.recorded(&row, "failed to alter backends")?;
        self.nodes[index].decommissioning = true;
        self.history.push(format!("decommission {}", row.node.pod));
        Ok(())
    }

    fn drop_frontend(&mut self, name: &str) -> Result<(), String> {
        const FAILURE: &str = "failed to alter frontend";
        let row = self.row(name, "frontend does not exist")?;
        if row.node.role == Role::Follower && self.master.as_ref() == Some(&row.node.pod) {
            return Err("can not drop current master node.".to_owned());
        }
        let index = self.recorded(&row, FAILURE)?;
        if self.settings.young_frontends {
            return Err(format!(
                "{FAILURE} errorCode: INVALID_ARGUMENT msg: drop fe node not in safe time, try later"
            ));
        }
        self.nodes.remove(index);
        self.history.push(format!("drop {}", row.node.pod));
        Ok(())
    }
}
