//! The members of a cluster. Columns are read by name, since releases add and move them.

use std::collections::BTreeMap;

use serde_json::Value;

use super::table::{Row, boolean, bytes};
use super::{Address, DEFAULT_LOCATION, Error};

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
    /// What `ALTER SYSTEM` knows the member by: the edit-log, heartbeat or broker port.
    pub address: Address,
    pub alive: bool,
    /// When the member's process last started, as in `2026-01-31 14:40:27`. It may be empty.
    pub started: String,
    pub version: String,
    /// Why the member's last heartbeat failed.
    pub error: String,

    /// What the journal knows a frontend by.
    pub name: String,
    /// The number that a Doris gets when it is founded.
    pub cluster_id: String,
    pub master: bool,
    /// Whether this is the frontend that we are talking to.
    pub connected: bool,
    pub query_port: Option<u16>,
    pub http_port: Option<u16>,
    /// A frontend that was added and has not started yet. It has no vote.
    pub never_joined: bool,

    /// A backend gets a new one each time that it registers.
    pub id: String,
    /// When the master last took in a report of all the backend's tablets, in the form of `started`.
    pub reported: String,
    pub shutting_down: bool,
    /// The id of the backend's compute group, in a disaggregated cluster.
    pub compute_group_id: String,
    /// The backend's tags besides the location.
    pub other_tags: BTreeMap<String, String>,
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

impl Node {
    pub(crate) fn has_vote(&self) -> bool {
        self.kind == Kind::Follower && (self.alive || !self.never_joined)
    }

    /// Whether the master knows which replicas the running process really has.
    pub fn has_reported(&self) -> bool {
        self.reported.starts_with(|c: char| c.is_ascii_digit()) && self.reported > self.started
    }
}

/// The master, if it can save changes. One that has lost its followers still calls itself the
/// master for minutes, and a change that is sent to it hangs and is lost.
pub(super) fn working_master(frontends: &[Node]) -> Result<&Node, Error> {
    let master = frontends.iter().find(|node| node.master && node.alive);
    let master = master.ok_or(Error::NoMaster)?;
    let voters = || frontends.iter().filter(|node| node.has_vote());
    let (alive, followers) = (voters().filter(|node| node.alive).count(), voters().count());
    if alive <= followers / 2 {
        return Err(Error::NoMajority { alive, followers });
    }
    Ok(master)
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
        name: row.text("Name").to_owned(),
        cluster_id: row.text("ClusterId").to_owned(),
        master: row.read("IsMaster", boolean)?,
        connected: boolean(row.text("CurrentConnected")) == Some(true),
        query_port: row.number("QueryPort").ok().filter(|&port| port > 0),
        http_port: row.number("HttpPort").ok().filter(|&port| port > 0),
        never_joined: boolean(row.text("Join")) == Some(false),
        ..node(row, kind, "EditLogPort")?
    })
}

pub(super) fn backend(row: &Row) -> Result<Node, String> {
    let mut tags: BTreeMap<String, String> =
        serde_json::from_str(row.text("Tag")).unwrap_or_default();
    let status: Value = serde_json::from_str(row.text("Status")).unwrap_or_default();
    let reported = status["lastSuccessReportTabletsTime"].as_str();
    let group = tags
        .get("compute_group_id")
        .or(tags.get("cloud_cluster_id"));
    Ok(Node {
        id: row.text("BackendId").to_owned(),
        reported: reported.unwrap_or_default().to_owned(),
        shutting_down: status["isShutdown"] == true,
        compute_group_id: group.cloned().unwrap_or_default(),
        decommissioning: row.read("SystemDecommissioned", boolean)?,
        compute_only: row.text("NodeRole") == "computation",
        tablets: row.number("TabletNum")?,
        data_bytes: row.read("DataUsedCapacity", bytes)?,
        free_bytes: row.read("AvailCapacity", bytes)?,
        total_bytes: row.read("TotalCapacity", bytes)?,
        location: tags
            .remove("location")
            .unwrap_or_else(|| DEFAULT_LOCATION.to_owned()),
        other_tags: tags,
        ..node(row, Kind::Backend, "HeartbeatPort")?
    })
}

pub(super) fn broker(row: &Row) -> Result<Node, String> {
    Ok(Node {
        broker_name: row.read("Name", |name| Some(name.to_owned()))?,
        ..node(row, Kind::Broker, "Port")?
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::doris::{Change, tablets};

    const BACKEND: &str = "Host=be-0|HeartbeatPort=9050|Alive=true|SystemDecommissioned=false|\
        TabletNum=12|DataUsedCapacity=1.000 KB|AvailCapacity=0.000 |TotalCapacity=1.000 MB|\
        Tag={\"location\" : \"east\"}|NodeRole=mix";

    #[test]
    fn the_order_of_columns_and_unknown_ones_do_not_matter() {
        let mut shuffled = Row::of(&format!("{BACKEND}|RunningTasks=3"));
        shuffled.0.reverse();
        let node = backend(&shuffled).unwrap();
        assert_eq!(node, backend(&Row::of(BACKEND)).unwrap());
        assert_eq!(
            (node.tablets, node.data_bytes, node.location.as_str()),
            (12, 1024, "east")
        );
    }

    #[test]
    fn an_unreadable_tablet_count_is_an_error_and_not_zero() {
        let null = backend(&Row::of(&BACKEND.replace("TabletNum=12", "TabletNum=")));
        assert_eq!(null.unwrap_err(), "column TabletNum holds \"\"");
        let absent = backend(&Row::of(&BACKEND.replace("TabletNum", "Tablets")));
        assert_eq!(absent.unwrap_err(), "column TabletNum is missing");
    }

    #[test]
    fn a_report_counts_only_if_it_came_after_the_start() {
        for (reported, counts) in [
            ("2026-01-31 14:40:28", true),
            ("2026-01-31 14:40:26", false),
            ("N/A", false),
        ] {
            let status = format!(r#"Status={{"lastSuccessReportTabletsTime":"{reported}"}}"#);
            let row = Row::of(&format!(
                "{BACKEND}|LastStartTime=2026-01-31 14:40:27|{status}"
            ));
            assert_eq!(backend(&row).unwrap().has_reported(), counts, "{reported}");
        }
    }

    #[test]
    fn fuzzed_replies_never_panic_or_break_out_of_a_statement() {
        let base = format!(
            "{BACKEND}|HealthyNum=1|ReplicaAllocation=tag.location.a: 3|Name=b|Port=1|Role=FOLLOWER|IsMaster=true|EditLogPort=1"
        );
        let mut readable = 0;
        fuzz::rounds(|rng| {
            let mut row = Row::of(&base);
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
                if let Ok(sql) = Change::Drop(node).statement() {
                    readable += 1;
                    assert_eq!(sql.matches('"').count(), 2, "{sql}");
                    assert!(!sql.contains([';', '\\', '\n']), "{sql}");
                }
            }
            let rows = [row];
            let _ = (
                tablets::health(&rows),
                crate::doris::replication::databases(&rows),
                crate::doris::replication::allocations(&rows),
            );
        });
        assert!(readable > 1000);
    }
}
