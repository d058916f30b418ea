//! The `SHOW` statements.

use super::model::{Model, Role, Row};
use crate::fe::wire::Reply;

const FRONTEND: &str = "Name Host EditLogPort HttpPort QueryPort RpcPort ArrowFlightSqlPort Role \
    IsMaster ClusterId Join Alive ReplayedJournalId LastStartTime LastHeartbeat IsHelper ErrMsg \
    Version CurrentConnected";
const BACKEND: &str = "BackendId Host HeartbeatPort BePort HttpPort BrpcPort ArrowFlightSqlPort \
    LastStartTime LastHeartbeat Alive SystemDecommissioned TabletNum DataUsedCapacity \
    TrashUsedCapacity AvailCapacity TotalCapacity UsedPct MaxDiskUsedPct RemoteUsedCapacity Tag \
    ErrMsg Version Status HeartbeatFailureCounter NodeRole CpuCores Memory";

/// Doris draws these at random.
pub fn group_id(name: &str) -> String {
    hex::encode(name)
}

pub fn port(role: &Role) -> u16 {
    match role {
        Role::Backend(_) => 9050,
        _ => 9010,
    }
}

impl Model {
    /// `connected` is the pod that was asked.
    pub fn show_members(&self, backends: bool, connected: &str) -> Reply {
        let columns = if backends { BACKEND } else { FRONTEND };
        let columns: Vec<_> = columns.split(' ').collect();
        let cells = |row| {
            let cell = |column: &&str| self.cell(row, column, connected);
            columns.iter().map(cell).collect()
        };
        let listed = self.rows.iter().filter(|row| row.is_backend() == backends);
        let rows = listed.map(cells).collect();
        Reply::Table { columns, rows }
    }

    pub fn show_vaults(&self) -> Reply {
        let is_default = self.settings.default_vault.to_string();
        let cells = ["s3_vault", "1", "bucket: \"doris\"", &is_default];
        Reply::Table {
            // Doris spells it so.
            columns: vec!["Name", "Id", "Propeties", "IsDefault"],
            rows: vec![cells.map(|cell| Some(cell.to_owned())).into()],
        }
    }

    fn cell(&self, row: &Row, column: &str, connected: &str) -> Option<String> {
        let node = &row.node;
        let either = |first: bool, yes: &str, no: &str| if first { yes } else { no }.to_owned();
        let time = |tick: u64| {
            let time = jiff::Timestamp::from_second(1_700_000_000 + tick.cast_signed()).unwrap();
            time.strftime("%F %T").to_string()
        };
        Some(match (column, &node.role) {
            ("Name", _) => format!("fe_{}", row.id),
            ("BackendId", _) => row.id.to_string(),
            ("Host", _) => node.host.clone(),
            ("EditLogPort" | "HeartbeatPort", role) => port(role).to_string(),
            ("QueryPort", _) => "9030".to_owned(),
            ("Role", role) => either(*role == Role::Follower, "FOLLOWER", "OBSERVER"),
            ("IsMaster", _) => (self.master.as_ref() == Some(&node.pod)).to_string(),
            ("Join" | "IsHelper", _) => "true".to_owned(),
            ("Alive", _) => row.alive.to_string(),
            ("LastStartTime", _) => time(row.heard.as_ref()?.1),
            ("LastHeartbeat", _) => time(row.heard.as_ref().map(|_| self.tick)?),
            ("ErrMsg", _) => either(row.alive, "", "java.net.ConnectException: refused"),
            ("Version", _) => row.heard.as_ref().map_or(String::new(), |(process, _)| {
                format!("doris-{}-rc01-0123456789", process.version)
            }),
            ("CurrentConnected", _) => either(connected == node.pod, "Yes", "No"),
            // Release 3.0 sets this when a decommission begins, and 4 only when it has ended.
            ("SystemDecommissioned", _) => {
                (row.drained || row.draining && self.version().starts_with("3.0")).to_string()
            }
            ("TabletNum", _) => row.tablets.to_string(),
            ("Tag", Role::Backend(group)) => format!(
                r#"{{"cloud_unique_id" : "1:1:{}", "compute_group_status" : "NORMAL", "compute_group_name" : "{group}", "location" : "default", "compute_group_id" : "{}"}}"#,
                row.id,
                group_id(group)
            ),
            ("Status", _) => {
                r#"{"isQueryDisabled":false,"isLoadDisabled":false,"isShutdown":false}"#.to_owned()
            }
            ("NodeRole", _) => either(row.alive, "mix", ""),
            ("UsedPct" | "MaxDiskUsedPct", _) => "0.00 %".to_owned(),
            _ if column.ends_with("Capacity") || column == "Memory" => "0.000 ".to_owned(),
            _ => "0".to_owned(),
        })
    }
}
