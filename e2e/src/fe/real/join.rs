//! How a new member registers, as the start scripts of Doris's images do it.

use std::net::SocketAddr;
use std::time::Duration;

use super::sql::{ACCESS_DENIED, Login, Row};

const LIMIT: Duration = Duration::from_secs(15);

/// A start script's way to FE's Service.
pub struct Joiner {
    pub service: SocketAddr,
    pub account: Login,
}

impl Joiner {
    /// Registers `host` as a `FOLLOWER`, an `OBSERVER` or a `BACKEND`, unless FE lists it.
    /// Gives the master's host name, or an error after which to try again.
    pub fn join(&self, kind: &str, host: &str, port: u16) -> Result<String, String> {
        let frontends = self.query("SHOW FRONTENDS")?;
        let master = frontends.iter().find(|row| row["IsMaster"] == "true");
        let master = master.ok_or("there is no master")?["Host"].clone();
        let members = match kind {
            "BACKEND" => self.query("SHOW BACKENDS")?,
            _ => frontends,
        };
        if !members.iter().any(|row| row["Host"] == host) {
            self.create_account();
            self.query(&format!("ALTER SYSTEM ADD {kind} \"{host}:{port}\""))?;
        }
        Ok(master)
    }

    /// It can be created only while root has no password, and gets `NODE_PRIV` alone.
    fn create_account(&self) {
        let Login { user, password } = &self.account;
        let as_root = |sql: String| Login::root().query(self.service, &sql, LIMIT);
        if !password.is_empty()
            && as_root(format!("CREATE USER '{user}' IDENTIFIED BY '{password}'")).is_ok()
        {
            as_root(format!("GRANT NODE_PRIV ON *.*.* TO {user}")).unwrap();
        }
    }

    fn query(&self, sql: &str) -> Result<Vec<Row>, String> {
        match Login::root().query(self.service, sql, LIMIT) {
            Err(error) if error.starts_with(ACCESS_DENIED) => {
                self.account.query(self.service, sql, LIMIT)
            }
            answer => answer,
        }
    }
}
