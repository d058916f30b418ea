//! The settings of FE's master that decide what becomes of tablets and backends.

use super::{Error, Fe, Row, Statement, boolean};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Switch {
    DropAfterDecommission,
    DisableScheduler,
    DisableBalance,
    DisableColocateBalance,
}

impl Switch {
    pub const BALANCING: [Self; 2] = [Self::DisableBalance, Self::DisableColocateBalance];

    pub fn key(self) -> &'static str {
        match self {
            Self::DropAfterDecommission => "drop_backend_after_decommission",
            Self::DisableScheduler => "disable_tablet_scheduler",
            Self::DisableBalance => "disable_balance",
            Self::DisableColocateBalance => "disable_colocate_balance",
        }
    }

    /// The statement that sets the switch until the master restarts. It needs `ADMIN_PRIV`.
    pub fn statement(self, value: bool) -> String {
        format!(
            r#"ADMIN SET FRONTEND CONFIG ("{}" = "{value}")"#,
            self.key()
        )
    }
}

impl Fe {
    /// Reads `switch` by SQL, which needs `ADMIN_PRIV` as setting it does.
    pub async fn switch_as_admin(&mut self, switch: Switch) -> Result<bool, Error> {
        let show = format!("SHOW FRONTEND CONFIG LIKE '{}'", switch.key());
        match self.ask(&Statement::new(&show), value).await {
            // Doris 2.0 needs `ADMIN` before the statement.
            Err(error @ Error::Refused { .. }) if !error.is_denied() => {
                let statement = Statement::new(format!("ADMIN {show}"));
                self.ask(&statement, value).await
            }
            other => other,
        }
    }

    /// Reads `switch` by SQL or, for a user who may not, by HTTP.
    pub async fn switch(&mut self, switch: Switch) -> Result<bool, Error> {
        match self.switch_as_admin(switch).await {
            Err(Error::Refused { .. }) => {
                let text = self.setting_by_http(switch.key()).await?;
                let request = format!("GET /rest/v1/config/fe for {}", switch.key());
                boolean(&text)
                    .ok_or_else(|| Error::unreadable(&request, "it is neither true nor false"))
            }
            other => other,
        }
    }
}

pub(super) fn value(rows: &[Row]) -> Result<bool, String> {
    rows.first().ok_or("it has no rows")?.read("Value", boolean)
}
