//! The statements, with Doris's rules, privileges and error texts.

use super::model::{Kind, Member, Model};
use super::proc::table;
use super::settings::Privilege::{Admin, Node};
use super::settings::Request;
use super::wire::Reply;

const SHOW_CONFIG: &str = "SHOW FRONTEND CONFIG LIKE";

impl Model {
    /// `connected` is the frontend that the client talks to.
    pub fn execute(&mut self, statement: &str, user: &str, connected: u64) -> Reply {
        let statement = statement.trim().trim_end_matches(';');
        let (verb, quoted) =
            statement.split_at(statement.find(['"', '\'', '`']).unwrap_or(statement.len()));
        let verb = verb.trim().to_uppercase();
        let names: Vec<_> = quoted.split(['"', '\'', '`']).skip(1).step_by(2).collect();
        if verb.starts_with("SET ") && !verb.starts_with("SET PASSWORD") {
            return match verb.contains("(SELECT") && !self.runs("4.") {
                true => Reply::Error("Set statement does't support non-constant expr.".to_owned()),
                false => Reply::Done,
            };
        }
        let is_change = !verb.contains("SHOW") && !verb.starts_with("SELECT");
        if is_change {
            self.statements.push(statement.to_owned());
        }
        if self.master.is_none() {
            return Reply::BareError("Exception, msg: Failed to get master client.".to_owned());
        }
        let refused = self.settings.refuse;
        if let Some((_, error)) = refused.filter(|(text, _)| statement.contains(text)) {
            return Reply::Error(error.to_owned());
        }
        if is_change && !self.has_majority() {
            return Reply::Hang;
        }
        let mut request = Request {
            statement,
            user,
            settings: &mut self.settings,
        };
        let extended = (self.extensions.iter_mut()).find_map(|answer| answer(&mut request));
        if let Some(reply) = extended.or_else(|| super::serve_users(&mut request)) {
            return reply;
        }
        let reply = self
            .check_privilege(&verb, user)
            .and_then(|()| match is_change {
                true => self.change(&verb, &names).map(|()| Reply::Done),
                false => self.read(&verb, &names, connected),
            });
        reply.unwrap_or_else(Reply::Error)
    }

    fn check_privilege(&self, verb: &str, user: &str) -> Result<(), String> {
        let (any_of, name): (&[_], _) = match verb {
            "SHOW BROKER" => (&[Admin, Node], "ADMIN/OPERATOR"),
            "SHOW PROC" => (&[Admin, Node], "ADMIN"),
            "SHOW CATALOG RECYCLE BIN" => (&[Admin], "Admin_priv"),
            "CANCEL DECOMMISSION BACKEND" => (&[Node], "Node_priv"),
            // Doris 2.0 cannot parse this one, and says that first.
            SHOW_CONFIG if self.runs("2.0") => return Ok(()),
            _ if verb.contains(" CONFIG ") => (&[Admin], "ADMIN"),
            _ if verb.starts_with("ALTER SYSTEM") => (&[Node], "NODE"),
            _ => return Ok(()),
        };
        if (any_of.iter()).any(|&privilege| self.settings.allows(user, privilege)) {
            return Ok(());
        }
        Err(format!(
            "Access denied; you need (at least one of) the ({name}) privilege(s) for this operation"
        ))
    }

    fn read(&self, verb: &str, names: &[&str], connected: u64) -> Result<Reply, String> {
        Ok(match (verb.trim_start_matches("ADMIN "), names) {
            ("SHOW FRONTENDS", []) => self.show_frontends(connected),
            ("SHOW BACKENDS", []) => self.show_backends(),
            ("SHOW BROKER", []) => self.show_brokers(),
            ("SHOW PROC", [path]) => self.show_proc(path)?,
            ("SHOW CATALOG RECYCLE BIN", []) => self.show_recycle_bin(),
            (SHOW_CONFIG, [key]) if verb != SHOW_CONFIG || !self.runs("2.0") => {
                let columns = "Key Value Type IsMutable MasterOnly Comment";
                table(columns, self.switch(key), |value, column| match column {
                    "Key" => (*key).to_owned(),
                    "Value" => value.to_string(),
                    _ => String::new(),
                })
            }
            _ => return Err(syntax_error(verb)),
        })
    }

    fn change(&mut self, verb: &str, names: &[&str]) -> Result<(), String> {
        match (verb, names) {
            ("ALTER SYSTEM DROP FOLLOWER", [name]) => self.drop_frontend(name, Kind::Follower),
            ("ALTER SYSTEM DROP OBSERVER", [name]) => self.drop_frontend(name, Kind::Observer),
            ("ALTER SYSTEM DROP BROKER", ["broker001", name]) => {
                let broker = self.find(name).map(|broker| broker.id);
                self.drop_member(broker.ok_or(format!("Broker({name}) has not in brokers."))?);
                Ok(())
            }
            ("ALTER SYSTEM DROP BROKER", [name, _]) => Err(format!("Unknown broker name({name})")),
            ("ALTER SYSTEM DROP BACKEND", _) => Err(
                "It is highly NOT RECOMMENDED to use DROP BACKEND stmt.It is not safe to directly \
                 drop a backend. All data on this backend will be discarded permanently. If you \
                 insist, use DROPP instead of DROP"
                    .to_owned(),
            ),
            ("ALTER SYSTEM DROPP BACKEND", _) => names.iter().try_for_each(|name| {
                let id = self.backend(name, "backend does not exists")?.id;
                self.drop_member(id);
                Ok(())
            }),
            ("ALTER SYSTEM DECOMMISSION BACKEND", _) => self.decommission(names, true),
            ("CANCEL DECOMMISSION BACKEND", _) => self.decommission(names, false),
            ("ALTER SYSTEM MODIFY BACKEND", [name, "tag.location", location]) => {
                self.backend(name, "backend does not exists")?.location = (*location).to_owned();
                Ok(())
            }
            ("ADMIN SET FRONTEND CONFIG (" | "ADMIN SET ALL FRONTENDS CONFIG (", [key, value]) => {
                self.switch(key)
                    .ok_or(format!("Config '{key}' does not exist"))?;
                self.switched.insert((*key).to_owned(), *value == "true");
                self.history.push(format!("set {key} {value}"));
                Ok(())
            }
            ("ALTER TABLE", [database, table, "replication_allocation", allocation]) => {
                self.reallocate(&format!("{database}.{table}"), allocation)
            }
            _ => Err(syntax_error(verb)),
        }
    }

    fn find(&self, name: &str) -> Option<&Member> {
        self.members.iter().find(|member| member.address() == name)
    }

    fn backend(&mut self, name: &str, unknown: &str) -> Result<&mut Member, String> {
        let backend = self
            .members
            .iter_mut()
            .find(|member| member.address() == name);
        let backend = backend.filter(|member| member.process.kind == Kind::Backend);
        backend.ok_or(format!("{unknown}[{name}]"))
    }

    fn drop_frontend(&mut self, name: &str, kind: Kind) -> Result<(), String> {
        let member = self
            .find(name)
            .ok_or(format!("frontend does not exist[{name}]"))?;
        if self.master == Some(member.id) {
            return Err("can not drop current master node.".to_owned());
        }
        if member.process.kind != kind {
            let role = format!("{kind:?}").to_uppercase();
            return Err(format!("{role} does not exist[{name}]"));
        }
        let alive = self.followers().filter(|follower| follower.alive).count();
        if kind == Kind::Follower && member.alive && alive - 1 <= (self.followers().count() - 1) / 2
        {
            return Err(
                "Unable to drop this alive follower, because the quorum requirements \
                        are not met after this command execution."
                    .to_owned(),
            );
        }
        self.drop_member(member.id);
        Ok(())
    }

    fn decommission(&mut self, names: &[&str], on: bool) -> Result<(), String> {
        let mut changing = Vec::new();
        for name in names {
            let backend = self.backend(name, "Backend does not exist")?;
            changing.extend((backend.decommissioned != on).then_some(backend.id));
        }
        // Early builds skip this check, and then never finish.
        if on && !self.runs("2.0") {
            self.check_replication_without(&changing)?;
        }
        for member in &mut self.members {
            member.decommissioned ^= changing.contains(&member.id);
        }
        Ok(())
    }

    fn check_replication_without(&self, leaving: &[u64]) -> Result<(), String> {
        for Member { location, .. } in leaving.iter().filter_map(|&id| self.member(id)) {
            let stays =
                |member: &&Member| member.location == *location && !leaving.contains(&member.id);
            let left = self.stores().filter(stays).count();
            let mut tables = self.tables.iter().filter(|table| !table.binned);
            if let Some(table) = tables.find(|table| table.allocation.get(location) > Some(&left)) {
                return Err(format!(
                    "After decommission, partition {} of table {} 's replication allocation \
                     {{ {} }} > available backend num {left} on tag {{\"location\" : \"{location}\"}}, \
                     otherwise need to decrease the partition's replication num.",
                    table.name,
                    table.full_name(),
                    table.allocation_text(),
                ));
            }
        }
        Ok(())
    }

    fn reallocate(&mut self, name: &str, allocation: &str) -> Result<(), String> {
        let table = self
            .tables
            .iter_mut()
            .find(|table| table.full_name() == name);
        let part = |part: &str| {
            let (location, count) = part.strip_prefix("tag.location.")?.split_once(": ")?;
            Some((location.to_owned(), count.parse().ok()?))
        };
        let allocation = allocation.split(", ").map(part).collect::<Option<_>>();
        table.ok_or(format!("Unknown table '{name}'"))?.allocation =
            allocation.ok_or("Invalid replication allocation property")?;
        Ok(())
    }
}

fn syntax_error(verb: &str) -> String {
    let position = verb.find(' ').map_or(0, |space| space + 1);
    format!("\nno viable alternative at input '{verb}'(line 1, pos {position})\n")
}
