//! The connection. FE refuses prepared statements and may hang, so each call is one plain
//! statement under a timeout.

use std::time::Duration;

use sqlx::mysql::{MySqlConnection, MySqlDatabaseError, MySqlRow};
use sqlx::{AssertSqlSafe, Column, ConnectOptions, Connection, Row as _};
use tokio::time::timeout;

use super::table::{Row, boolean};
use super::{Address, Change, Copies, Login, Node, Statement, reply};

const CONNECT_TIMEOUT: Duration = Duration::from_secs(5);
const CLOSE_TIMEOUT: Duration = Duration::from_secs(1);
const ACCESS_DENIED: u16 = 1045;

/// No variant holds a credential.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    #[error("cannot reach FE at {address}: {cause}")]
    Unreachable { address: Address, cause: String },
    #[error("FE at {0} did not answer in time")]
    TimedOut(Address),
    #[error("FE at {0} refuses the login: check the user and the password")]
    LoginRefused(Address),
    #[error("FE has no master: a majority of its followers must be up to elect one")]
    NoMaster,
    #[error("Doris refuses {statement}: {cause}")]
    Refused { statement: String, cause: String },
    #[error("cannot use the reply to {statement}: {cause}")]
    Unreadable { statement: String, cause: String },
}

impl Error {
    /// Whether FE answered, so that the connection is still good.
    pub fn is_answer(&self) -> bool {
        matches!(self, Self::Refused { .. } | Self::Unreadable { .. })
    }

    /// Whether the user lacks a privilege. FE has no error code for that.
    pub fn is_denied(&self) -> bool {
        matches!(self, Self::Refused { cause, .. } if cause.contains("denied"))
    }

    /// The reason for a condition or an event.
    pub fn reason(&self) -> &'static str {
        match self {
            Self::Unreachable { .. } | Self::TimedOut(_) => "FeUnreachable",
            Self::LoginRefused(_) => "LoginRefused",
            Self::NoMaster => "NoMaster",
            Self::Refused { .. } => "DorisRefused",
            Self::Unreadable { .. } => "UnreadableReply",
        }
    }
}

/// A connection to one FE.
pub struct Fe {
    connection: MySqlConnection,
    address: Address,
}

impl Fe {
    /// Connects to the master, and returns the frontends that it lists.
    ///
    /// With `via`, the one connection goes there and that FE forwards to the master. A certificate
    /// must still name `login.host`.
    pub async fn master(login: &Login, via: Option<&Address>) -> Result<(Self, Vec<Node>), Error> {
        let service = Address {
            host: login.host.clone(),
            port: login.port,
        };
        let mut fe = Self::connect(login, via.unwrap_or(&service), &login.host).await?;
        let frontends = fe.frontends().await?;
        let master = master_of(&frontends)?;
        if master.connected || via.is_some() {
            return Ok((fe, frontends));
        }
        fe.close().await;
        let address = Address {
            host: master.address.host.clone(),
            port: master.query_port.unwrap_or(login.port),
        };
        let mut fe = Self::connect(login, &address, &address.host).await?;
        let frontends = fe.frontends().await?;
        // It may have been deposed since its follower last heard of it.
        if master_of(&frontends)?.address.host != address.host {
            return Err(Error::NoMaster);
        }
        Ok((fe, frontends))
    }

    async fn connect(login: &Login, address: &Address, name: &str) -> Result<Self, Error> {
        let address = address.clone();
        let options = login.options(&address, name);
        match timeout(CONNECT_TIMEOUT, options.connect()).await {
            Ok(Ok(connection)) => Ok(Self {
                connection,
                address,
            }),
            Ok(Err(error)) => Err(match answer(&error) {
                // The server's own text names the user.
                Some(answer) if answer.number() == ACCESS_DENIED => Error::LoginRefused(address),
                _ => Error::Unreachable {
                    address,
                    cause: error.to_string(),
                },
            }),
            Err(_) => Err(Error::TimedOut(address)),
        }
    }

    /// Says goodbye, so that FE logs no aborted connection.
    pub async fn close(self) {
        let _ = timeout(CLOSE_TIMEOUT, self.connection.close()).await;
    }

    async fn frontends(&mut self) -> Result<Vec<Node>, Error> {
        match self.nodes("SHOW FRONTENDS", reply::frontend).await {
            // Forwarding failed, in words that vary by release.
            Err(Error::Refused { cause, .. }) if cause.to_lowercase().contains("master") => {
                Err(Error::NoMaster)
            }
            other => other,
        }
    }

    pub async fn backends(&mut self) -> Result<Vec<Node>, Error> {
        self.nodes("SHOW BACKENDS", reply::backend).await
    }

    pub async fn brokers(&mut self) -> Result<Vec<Node>, Error> {
        self.nodes("SHOW BROKER", reply::broker).await
    }

    /// FE walks every tablet for this and for [`Self::copies`], so ask only when it matters.
    pub async fn unhealthy_tablets(&mut self) -> Result<u64, Error> {
        self.read(
            "SHOW PROC '/cluster_health/tablet_health'",
            reply::unhealthy_tablets,
        )
        .await
    }

    pub async fn copies(&mut self) -> Result<Copies, Error> {
        self.read("SHOW PROC '/statistic'", reply::copies).await
    }

    /// Whether the master drops a backend by itself when its decommission ends.
    pub async fn drops_drained_backends(&mut self) -> Result<bool, Error> {
        const SHOW: &str = "SHOW FRONTEND CONFIG LIKE 'drop_backend_after_decommission'";
        let value = |rows: &[Row]| rows.first().ok_or("it has no rows")?.read("Value", boolean);
        match self.read(SHOW, value).await {
            // The spelling of Doris 2.0.
            Err(Error::Refused { .. }) => self.read(&format!("ADMIN {SHOW}"), value).await,
            other => other,
        }
    }

    pub async fn apply(&mut self, change: &Change) -> Result<(), Error> {
        // A name that is not safe to quote came from the reply to a `SHOW`.
        let statement = change.statement().map_err(|cause| Error::Unreadable {
            statement: "SHOW".to_owned(),
            cause,
        })?;
        self.read(&statement, |_| Ok(())).await
    }

    async fn nodes(
        &mut self,
        statement: &str,
        node: fn(&Row) -> Result<Node, String>,
    ) -> Result<Vec<Node>, Error> {
        self.read(statement, |rows| rows.iter().map(node).collect())
            .await
    }

    async fn read<T>(
        &mut self,
        statement: &str,
        meaning: impl Fn(&[Row]) -> Result<T, String>,
    ) -> Result<T, Error> {
        self.ask(&Statement::new(statement), meaning).await
    }

    /// Runs `statement`, and reads its rows with `meaning`, whose error says what is wrong with them.
    pub async fn ask<T>(
        &mut self,
        statement: &Statement,
        meaning: impl FnOnce(&[Row]) -> Result<T, String>,
    ) -> Result<T, Error> {
        meaning(&self.run(statement).await?).map_err(|cause| Error::Unreadable {
            statement: statement.name.clone(),
            cause,
        })
    }

    /// Runs `statement`. After an error that is no [answer](Error::is_answer), it may or may not
    /// have taken effect, and the connection must not be used again.
    pub async fn run(&mut self, statement: &Statement) -> Result<Vec<Row>, Error> {
        let query = sqlx::raw_sql(AssertSqlSafe(statement.sql.clone()));
        match timeout(statement.timeout, query.fetch_all(&mut self.connection)).await {
            Ok(Ok(rows)) => Ok(rows.iter().map(as_text).collect()),
            Ok(Err(error)) => Err(match answer(&error) {
                Some(answer) => Error::Refused {
                    statement: statement.name.clone(),
                    cause: statement.cause(answer.message()),
                },
                None => Error::Unreachable {
                    address: self.address.clone(),
                    cause: error.to_string(),
                },
            }),
            Err(_) => Err(Error::TimedOut(self.address.clone())),
        }
    }
}

fn master_of(frontends: &[Node]) -> Result<&Node, Error> {
    frontends
        .iter()
        .find(|node| node.master && node.alive)
        .ok_or(Error::NoMaster)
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
