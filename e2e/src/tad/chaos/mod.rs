//! The stories that tad-controller must bring to the same end under faults, and its churn.

mod churn;
mod jobs;
mod schedule;

pub use self::churn::churn;
use super::{CONTROLLER, ClickHouse, Database};
use crate::chaos::{Scenario, Stage};
use crate::harness::{Launch, Namespace};

pub fn scenarios() -> Vec<Scenario> {
    let scenario = |name, set_up| Scenario {
        name,
        controller: CONTROLLER,
        set_up,
    };
    vec![
        scenario("run", jobs::run),
        scenario("delete", jobs::delete),
        scenario("schedule", schedule::set_up),
    ]
}

/// A run's namespace, and its database behind the proxy.
struct Set {
    ns: Namespace,
    db: Database,
    proxy_url: String,
}

impl Set {
    fn new(stage: &Stage) -> Self {
        let db = ClickHouse::shared().database();
        let proxy = stage.proxy_database(db.address, &["INSERT", "ALTER"]);
        Self {
            ns: stage.ns.clone(),
            db,
            proxy_url: format!("http://{proxy}"),
        }
    }

    fn launch<'a>(&self, launch: Launch<'a>) -> Launch<'a> {
        let launch = self
            .db
            .connect(launch)
            .env("CLICKHOUSE_URL", &self.proxy_url);
        // Short, so that a request that hangs is given up in time.
        launch.args(["--clickhouse-timeout=8", "--sweep-interval=2"])
    }

    /// ClickHouse refuses the login until the controller's file has caught up.
    fn rotate_password(&self) {
        self.db.spoil_password();
        std::thread::sleep(std::time::Duration::from_millis(100));
        self.db.mend_password();
    }

    /// No job may hold one point twice, even for a moment.
    fn check_no_row_is_doubled(&self) -> Result<(), String> {
        let doubled = self.db.sql(
            "SELECT id, count() FROM $db.tadetector \
             GROUP BY id, sourceTransportPort, flowEndSeconds HAVING count() > 1",
        );
        ensure(doubled.is_empty(), || {
            format!("rows are doubled: {doubled}")
        })
    }
}

fn ensure(holds: bool, otherwise: impl FnOnce() -> String) -> Result<(), String> {
    holds.then_some(()).ok_or_else(otherwise)
}
