//! One statement on one connection, as the `mysql` program sends it.

use std::collections::BTreeMap;
use std::net::SocketAddr;
use std::time::Duration;

use sqlx::mysql::{MySqlConnectOptions, MySqlDatabaseError, MySqlRow, MySqlSslMode};
use sqlx::{AssertSqlSafe, Column, ConnectOptions, Connection, Row as _};

use crate::runtime;

/// Cells by column. `NULL` is empty.
pub type Row = BTreeMap<String, String>;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Login {
    pub user: String,
    pub password: String,
}

impl Login {
    pub fn new(user: &str, password: &str) -> Self {
        Self {
            user: user.to_owned(),
            password: password.to_owned(),
        }
    }

    pub fn root() -> Self {
        Self::new("root", "")
    }

    /// An error of FE's starts with its code.
    pub fn query(&self, at: SocketAddr, sql: &str, limit: Duration) -> Result<Vec<Row>, String> {
        let mut options = MySqlConnectOptions::new()
            .host(&at.ip().to_string())
            .port(at.port())
            .username(&self.user)
            .ssl_mode(MySqlSslMode::Disabled)
            .pipes_as_concat(false)
            .no_engine_substitution(false)
            .timezone(None)
            .set_names(false);
        if !self.password.is_empty() {
            options = options.password(&self.password);
        }
        let exchange = async {
            let mut connection = options.connect().await?;
            let statement = sqlx::raw_sql(AssertSqlSafe(sql));
            let rows = statement.fetch_all(&mut connection).await;
            let _ = connection.close().await;
            rows
        };
        match runtime().block_on(async { tokio::time::timeout(limit, exchange).await }) {
            Ok(Ok(rows)) => Ok(rows.iter().map(cells).collect()),
            Ok(Err(sqlx::Error::Database(error))) => {
                let error = error.downcast::<MySqlDatabaseError>();
                Err(format!("{}: {}", error.number(), error.message()))
            }
            Ok(Err(error)) => Err(error.to_string()),
            Err(_) => Err(format!("no answer in {limit:?}")),
        }
    }
}

fn cells(row: &MySqlRow) -> Row {
    let cell = |column: &sqlx::mysql::MySqlColumn| {
        let text: Option<String> = row.try_get_unchecked(column.ordinal()).unwrap();
        (column.name().to_owned(), text.unwrap_or_default())
    };
    row.columns().iter().map(cell).collect()
}
