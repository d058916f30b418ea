//! A connection to FE's SQL port. FE refuses prepared statements and may hang, so each call is one
//! plain statement with a timeout.

use std::time::Duration;

use sqlx::mysql::{MySqlConnection, MySqlDatabaseError, MySqlRow};
use sqlx::{AssertSqlSafe, Column, ConnectOptions, Connection, Row as _};
use tokio::time::timeout;

use super::login::Endpoint;
use super::{Address, Change, Error, Login, Node, Row, Statement, node};

const CONNECT_TIMEOUT: Duration = Duration::from_secs(5);
const CLOSE_TIMEOUT: Duration = Duration::from_secs(1);
const ACCESS_DENIED: u16 = 1045;

/// A connection to the master, or to an FE that passes statements on to it.
pub struct Fe {
    pub(super) login: Login,
    pub(super) sql: Endpoint,
    /// The master's HTTP port, if it can be reached from here.
    pub(super) http: Option<Endpoint>,
    /// The master's edit-log port, if it can be reached from here.
    pub(super) edit_log: Option<Address>,
    /// `None` after a statement that got no answer. The next statement connects again.
    connection: Option<MySqlConnection>,
}

impl Fe {
    /// Logs in to the master, and returns the frontends that it lists.
    ///
    /// With `via`, the one connection goes there and that FE forwards to the master. A certificate
    /// must still name `login.host`.
    pub async fn master(login: &Login, via: Option<&Address>) -> Result<(Self, Vec<Node>), Error> {
        let first = via.map_or_else(
            || Endpoint::at(&login.host, login.port),
            |via| login.via(via),
        );
        Self::starting_at(login, first, via.is_none()).await
    }

    /// Asks `first` who the master is. With `go_on`, it then connects to the master itself.
    pub(super) async fn starting_at(
        login: &Login,
        first: Endpoint,
        go_on: bool,
    ) -> Result<(Self, Vec<Node>), Error> {
        let mut fe = Self {
            login: login.clone(),
            sql: first,
            http: None,
            edit_log: None,
            connection: None,
        };
        match fe.find_master(go_on).await {
            Ok(frontends) => Ok((fe, frontends)),
            Err(error) => {
                fe.close().await;
                Err(error)
            }
        }
    }

    async fn find_master(&mut self, go_on: bool) -> Result<Vec<Node>, Error> {
        let mut frontends = self.frontends().await?;
        let master = node::working_master(&frontends)?.clone();
        if !go_on {
            return Ok(frontends);
        }
        let host = &master.address.host;
        if !master.connected {
            self.hang_up().await;
            self.sql = Endpoint::at(host, master.query_port.unwrap_or(self.login.port));
            frontends = self.frontends().await?;
            // Another may have been elected since the first FE last heard of it.
            if node::working_master(&frontends)?.address.host != *host {
                return Err(Error::NoMaster);
            }
        }
        self.http = master.http_port.map(|port| Endpoint::at(host, port));
        self.edit_log = Some(master.address);
        Ok(frontends)
    }

    /// Who is logged in. It may be root in place of the user that was asked for.
    pub fn login(&self) -> &Login {
        &self.login
    }

    /// A second connection to the same FE, which opens with its first statement.
    pub(super) fn another(&self) -> Self {
        Self {
            login: self.login.clone(),
            sql: self.sql.clone(),
            http: self.http.clone(),
            edit_log: self.edit_log.clone(),
            connection: None,
        }
    }

    /// The same, as another user.
    pub fn another_as(&self, user: &str, password: &str) -> Self {
        Self {
            login: self.login.as_user(user, password),
            ..self.another()
        }
    }

    /// Logs in, if it has not yet.
    pub async fn log_in(&mut self) -> Result<(), Error> {
        if self.connection.is_none() {
            self.connection = Some(self.connect().await?);
        }
        Ok(())
    }

    /// Says goodbye, so that FE logs no aborted connection.
    pub async fn close(mut self) {
        self.hang_up().await;
    }

    async fn hang_up(&mut self) {
        if let Some(connection) = self.connection.take() {
            let _ = timeout(CLOSE_TIMEOUT, connection.close()).await;
        }
    }

    pub async fn frontends(&mut self) -> Result<Vec<Node>, Error> {
        match self.nodes("SHOW FRONTENDS", node::frontend).await {
            // Other releases may have other words for it.
            Err(Error::Refused { cause, .. }) if cause.to_lowercase().contains("master") => {
                Err(Error::NoMaster)
            }
            other => other,
        }
    }

    pub async fn backends(&mut self) -> Result<Vec<Node>, Error> {
        self.nodes("SHOW BACKENDS", node::backend).await
    }

    pub async fn brokers(&mut self) -> Result<Vec<Node>, Error> {
        self.nodes("SHOW BROKER", node::broker).await
    }

    /// Doris lists only the vaults that the user may use.
    pub async fn has_default_vault(&mut self) -> Result<bool, Error> {
        let vaults = self.run(&Statement::new("SHOW STORAGE VAULT")).await?;
        Ok(vaults.iter().any(|row| row.text("IsDefault") == "true"))
    }

    async fn nodes(
        &mut self,
        sql: &str,
        node: fn(&Row) -> Result<Node, String>,
    ) -> Result<Vec<Node>, Error> {
        let meaning = |rows: &[Row]| rows.iter().map(node).collect();
        self.ask(&Statement::new(sql), meaning).await
    }

    pub async fn apply(&mut self, change: &Change) -> Result<(), Error> {
        // A name that is not safe to quote came from the reply to a `SHOW`.
        let sql = (change.statement()).map_err(|cause| Error::unreadable("SHOW", cause))?;
        match (change, self.run(&Statement::new(sql)).await) {
            // In a disaggregated cluster, FE lists a member for some seconds after its drop.
            (Change::Drop(_), Err(Error::Refused { cause, .. })) if cause.contains("not found") => {
                Ok(())
            }
            (_, result) => result.map(drop),
        }
    }

    /// Runs `statement`, and reads its rows with `meaning`, whose error says what is wrong with them.
    pub async fn ask<T>(
        &mut self,
        statement: &Statement,
        meaning: impl FnOnce(&[Row]) -> Result<T, String>,
    ) -> Result<T, Error> {
        meaning(&self.run(statement).await?)
            .map_err(|cause| Error::unreadable(&statement.name, cause))
    }

    /// Runs `statement`. After an error that is no [answer](Error::is_answer), it may or may not
    /// have taken effect.
    pub async fn run(&mut self, statement: &Statement) -> Result<Vec<Row>, Error> {
        // The connection is put back only after an answer: a late reply must not be taken for the next
        // one's.
        let mut connection = match self.connection.take() {
            Some(connection) => connection,
            None => self.connect().await?,
        };
        let query = sqlx::raw_sql(AssertSqlSafe(statement.sql.clone()));
        let result = match timeout(statement.timeout, query.fetch_all(&mut connection)).await {
            Ok(Ok(rows)) => Ok(rows.iter().map(as_text).collect()),
            Ok(Err(error)) => match answer(&error) {
                Some(answer) => Err(Error::of_reply(
                    &statement.name,
                    statement.cause(answer.message()),
                )),
                None => return Err(self.sql.unreachable(&error)),
            },
            Err(_) => return Err(Error::TimedOut(self.sql.address.clone())),
        };
        self.connection = Some(connection);
        result
    }

    async fn connect(&self) -> Result<MySqlConnection, Error> {
        let address = || self.sql.address.clone();
        let options = self.login.options(&self.sql);
        let connected = timeout(CONNECT_TIMEOUT, options.connect()).await;
        let connected = connected.map_err(|_| Error::TimedOut(address()))?;
        connected.map_err(|error| match answer(&error) {
            // The server's own text names the user.
            Some(answer) if answer.number() == ACCESS_DENIED => Error::LoginRefused(address()),
            _ => self.sql.unreachable(&error),
        })
    }
}

impl Endpoint {
    pub(super) fn unreachable(&self, cause: &dyn std::fmt::Display) -> Error {
        Error::Unreachable {
            address: self.address.clone(),
            cause: cause.to_string(),
        }
    }
}

fn answer(error: &sqlx::Error) -> Option<&MySqlDatabaseError> {
    error.as_database_error()?.try_downcast_ref()
}

/// In the text protocol every value is text, whatever type its column claims.
fn as_text(row: &MySqlRow) -> Row {
    let cell = |column: &sqlx::mysql::MySqlColumn| {
        let value = row.try_get_unchecked::<Option<&[u8]>, _>(column.ordinal());
        let text = String::from_utf8_lossy(value.ok().flatten().unwrap_or_default());
        (column.name().to_owned(), text.into_owned())
    };
    Row(row.columns().iter().map(cell).collect())
}
