//! The health of tablets. FE walks every tablet to answer: with a million, for tens of seconds.

use std::time::Duration;

use super::{Error, Fe, Row, Statement};

/// FE goes on with the walk after a client gives up, so giving up early would only start another.
const WALK_TIMEOUT: Duration = Duration::from_secs(600);

/// Numbers of tablets.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Health {
    /// The tablets that lack a good replica where one should be.
    pub unhealthy: u64,
    /// The tablets that have all their replicas, and one more that FE has yet to delete.
    pub redundant: u64,
    /// The unhealthy tablets that have no good replica to copy from.
    pub unrecoverable: u64,
}

impl Fe {
    pub async fn health(&mut self) -> Result<Health, Error> {
        self.ask(&proc("/cluster_health/tablet_health"), health)
            .await
    }
}

pub(super) fn proc(path: &str) -> Statement {
    Statement::new(format!("SHOW PROC '{path}'")).timeout(WALK_TIMEOUT)
}

/// Some builds get the `Total` row wrong, so it is left out.
pub(super) fn database_rows(rows: &[Row]) -> Result<impl Iterator<Item = &Row>, String> {
    if rows.is_empty() {
        return Err("it has no rows".to_owned());
    }
    Ok(rows.iter().filter(|row| row.text("DbId") != "Total"))
}

/// With a dead backend FE counts no tablet as `ReplicaMissingNum`, so the unhealthy ones are all
/// that are left over. `ForceRedundantNum` is among them: such a tablet has a bad replica, which
/// must go before a good one can be made.
pub(super) fn health(rows: &[Row]) -> Result<Health, String> {
    let mut health = Health::default();
    for row in database_rows(rows)? {
        let count = |column| row.number::<u64>(column).unwrap_or(0);
        let (all, healthy): (u64, u64) = (row.number("TabletNum")?, row.number("HealthyNum")?);
        let redundant = count("RedundantNum").saturating_add(count("ColocateRedundantNum"));
        let unhealthy = all.saturating_sub(healthy).saturating_sub(redundant);
        health = Health {
            unhealthy: health.unhealthy.saturating_add(unhealthy),
            redundant: health.redundant.saturating_add(redundant),
            unrecoverable: (health.unrecoverable).saturating_add(count("UnrecoverableNum")),
        };
    }
    Ok(health)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn health_is_summed_over_the_databases_and_a_spare_replica_is_no_fault() {
        let rows = [
            "DbId=1|TabletNum=10|HealthyNum=5|RedundantNum=1|ColocateRedundantNum=1",
            "DbId=2|TabletNum=5|HealthyNum=3|ForceRedundantNum=1|UnrecoverableNum=1",
            "DbId=Total|TabletNum=15|HealthyNum=15",
        ];
        let expected = Health {
            unhealthy: 5,
            redundant: 2,
            unrecoverable: 1,
        };
        assert_eq!(health(&rows.map(Row::of)), Ok(expected));
        assert!(health(&[]).is_err());
    }
}
