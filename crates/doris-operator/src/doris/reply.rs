//! What FE's replies mean. Columns are read by name, since releases add and move them.

use super::Address;
use super::table::{Row, boolean, bytes};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Kind {
    Follower,
    Observer,
    /// A BE or a CN: Doris lists them together.
    #[default]
    Backend,
    Broker,
}

/// A row of `SHOW FRONTENDS`, `SHOW BACKENDS` or `SHOW BROKER`.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Node {
    pub kind: Kind,
    /// What `ALTER SYSTEM` knows it by: the edit-log, heartbeat or broker port.
    pub address: Address,
    pub alive: bool,
    /// When its process last started, as opaque text.
    pub started: String,
    pub version: String,
    /// Why its last heartbeat failed.
    pub error: String,

    pub master: bool,
    /// Whether this is the frontend that we are talking to.
    pub connected: bool,
    pub query_port: Option<u16>,

    pub decommissioning: bool,
    /// Known to take no tablets. A dead backend does not tell.
    pub compute_only: bool,
    pub tablets: u64,
    pub data_bytes: u64,
    pub free_bytes: u64,
    pub total_bytes: u64,
    /// Replicas move only between backends of one location.
    pub location: String,

    pub broker_name: String,
}

/// Bounds on the replication in use, from each database's mean.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Copies {
    /// Some table keeps at least this many replicas.
    pub most: u64,
    /// Some tablet has a single replica.
    pub some_single: bool,
}

fn node(row: &Row, kind: Kind, port: &str) -> Result<Node, String> {
    Ok(Node {
        kind,
        address: Address {
            host: row.read("Host", |host| (!host.is_empty()).then(|| host.to_owned()))?,
            port: row.number(port)?,
        },
        alive: row.read("Alive", boolean)?,
        started: row.text("LastStartTime").to_owned(),
        version: row.text("Version").to_owned(),
        error: row.text("ErrMsg").to_owned(),
        ..Node::default()
    })
}

pub(super) fn frontend(row: &Row) -> Result<Node, String> {
    let kind = row.read("Role", |role| match role {
        "FOLLOWER" | "MASTER" => Some(Kind::Follower),
        "OBSERVER" => Some(Kind::Observer),
        _ => None,
    })?;
    Ok(Node {
        master: row.read("IsMaster", boolean)?,
        connected: boolean(row.text("CurrentConnected")) == Some(true),
        query_port: row.number("QueryPort").ok().filter(|&port| port > 0),
        ..node(row, kind, "EditLogPort")?
    })
}

pub(super) fn backend(row: &Row) -> Result<Node, String> {
    let tag: serde_json::Value = serde_json::from_str(row.text("Tag")).unwrap_or_default();
    Ok(Node {
        decommissioning: row.read("SystemDecommissioned", boolean)?,
        compute_only: row.text("NodeRole") == "computation",
        tablets: row.number("TabletNum")?,
        data_bytes: row.read("DataUsedCapacity", bytes)?,
        free_bytes: row.read("AvailCapacity", bytes)?,
        total_bytes: row.read("TotalCapacity", bytes)?,
        location: tag["location"].as_str().unwrap_or("default").to_owned(),
        ..node(row, Kind::Backend, "HeartbeatPort")?
    })
}

pub(super) fn broker(row: &Row) -> Result<Node, String> {
    Ok(Node {
        broker_name: row.read("Name", |name| Some(name.to_owned()))?,
        ..node(row, Kind::Broker, "Port")?
    })
}

/// Some builds get the `Total` row wrong.
fn databases(rows: &[Row]) -> impl Iterator<Item = &Row> {
    rows.iter().filter(|row| row.text("DbId") != "Total")
}

pub(super) fn unhealthy_tablets(rows: &[Row]) -> Result<u64, String> {
    if rows.is_empty() {
        return Err("it has no rows".to_owned());
    }
    databases(rows).try_fold(0_u64, |sum, row| {
        let (all, healthy): (u64, u64) = (row.number("TabletNum")?, row.number("HealthyNum")?);
        Ok(sum.saturating_add(all.saturating_sub(healthy)))
    })
}

pub(super) fn copies(rows: &[Row]) -> Result<Copies, String> {
    let mut copies = Copies {
        most: 0,
        some_single: false,
    };
    for row in databases(rows) {
        let (tablets, replicas): (u64, u64) = (row.number("TabletNum")?, row.number("ReplicaNum")?);
        if let Some(mean) = replicas.checked_div(tablets) {
            // Rounded, since a tablet on the move has one replica too many for a while.
            copies.most = copies
                .most
                .max(replicas.saturating_add((tablets - 1) / 2) / tablets);
            copies.some_single |= mean < 2;
        }
    }
    Ok(copies)
}

#[cfg(test)]
mod tests {
    use common::fuzz;

    use super::*;

    fn row(cells: &str) -> Row {
        let cells = cells.split('|').filter_map(|cell| cell.split_once('='));
        Row(cells
            .map(|(name, value)| (name.into(), value.into()))
            .collect())
    }

    const BACKEND: &str = "Host=be-0|HeartbeatPort=9050|Alive=true|SystemDecommissioned=false|\
        TabletNum=12|DataUsedCapacity=1.000 KB|AvailCapacity=0.000 |TotalCapacity=1.000 MB|\
        Tag={\"location\" : \"east\"}|NodeRole=mix";

    #[test]
    fn the_order_of_columns_and_unknown_ones_do_not_matter() {
        let mut shuffled = row(&format!("{BACKEND}|RunningTasks=3"));
        shuffled.0.reverse();
        let node = backend(&shuffled).unwrap();
        assert_eq!(node, backend(&row(BACKEND)).unwrap());
        assert_eq!(
            (node.tablets, node.data_bytes, node.location.as_str()),
            (12, 1024, "east")
        );
    }

    #[test]
    fn an_unreadable_tablet_count_is_an_error_and_not_zero() {
        let null = backend(&row(&BACKEND.replace("TabletNum=12", "TabletNum=")));
        assert_eq!(null.unwrap_err(), "column TabletNum holds \"\"");
        let absent = backend(&row(&BACKEND.replace("TabletNum", "Tablets")));
        assert_eq!(absent.unwrap_err(), "column TabletNum is missing");
    }

    #[test]
    fn health_is_summed_over_the_databases() {
        let rows = [
            "DbId=1|TabletNum=10|HealthyNum=7",
            "DbId=2|TabletNum=5|HealthyNum=4",
            "DbId=Total|TabletNum=15|HealthyNum=15",
        ];
        assert_eq!(unhealthy_tablets(&rows.map(row)), Ok(4));
        assert!(unhealthy_tablets(&[]).is_err());
    }

    #[test]
    fn replicas_on_the_move_do_not_raise_the_replication() {
        let rows = [
            "DbId=1|TabletNum=100|ReplicaNum=310",
            "DbId=2|TabletNum=0|ReplicaNum=0",
            "DbId=3|TabletNum=4|ReplicaNum=7",
        ];
        assert_eq!(
            copies(&rows.map(row)),
            Ok(Copies {
                most: 3,
                some_single: true
            })
        );
    }

    #[test]
    fn fuzzed_replies_never_panic_or_break_out_of_a_statement() {
        let base = format!(
            "{BACKEND}|HealthyNum=1|ReplicaNum=3|Name=b|Port=1|Role=FOLLOWER|IsMaster=true|EditLogPort=1"
        );
        let mut readable = 0;
        fuzz::rounds(|rng| {
            let mut row = row(&base);
            for _ in 0..rng.usize(1..4) {
                let cell = rng.usize(..row.0.len());
                let value = &mut row.0[cell].1;
                *value = fuzz::mutant_text(rng, &[value]);
                let _ = value.parse::<Address>();
            }
            for node in [backend(&row), frontend(&row), broker(&row)]
                .into_iter()
                .flatten()
            {
                if let Ok(sql) = crate::doris::Change::Drop(node).statement() {
                    readable += 1;
                    assert_eq!(sql.matches('"').count(), 2, "{sql}");
                    assert!(!sql.contains([';', '\\', '\n']), "{sql}");
                }
            }
            let rows = [row];
            let _ = (copies(&rows), unhealthy_tablets(&rows));
        });
        assert!(readable > 1000);
    }
}
