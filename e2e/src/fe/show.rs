//! The lists of members, with the columns of the release that the master runs.

use super::model::{Kind, Member, Model};
use super::wire::Reply;

pub const FRONTEND: &str = "Name Host EditLogPort HttpPort QueryPort RpcPort ArrowFlightSqlPort Role IsMaster \
    ClusterId Join Alive ReplayedJournalId LastStartTime LastHeartbeat IsHelper ErrMsg Version CurrentConnected";
pub const BACKEND: &str = "BackendId Host HeartbeatPort BePort HttpPort BrpcPort ArrowFlightSqlPort LastStartTime \
    LastHeartbeat Alive SystemDecommissioned TabletNum DataUsedCapacity TrashUsedCapacity AvailCapacity \
    TotalCapacity UsedPct MaxDiskUsedPct RemoteUsedCapacity Tag ErrMsg Version Status HeartbeatFailureCounter";
pub const BROKER: &str = "Name Host Port Alive LastStartTime LastUpdateTime ErrMsg";

impl Model {
    pub fn show_frontends(&self, connected: u64) -> Reply {
        let mut columns: Vec<_> = FRONTEND.split(' ').collect();
        columns.extend(self.runs("4.").then_some("LiveSince"));
        self.show(columns, connected, Member::is_frontend)
    }

    pub fn show_backends(&self) -> Reply {
        let mut columns: Vec<_> = BACKEND.split(' ').collect();
        if self.runs("2.") {
            columns[13] = "TrashUsedCapcacity";
            columns.push("NodeRole");
        } else if self.runs("3.") {
            columns.extend(["NodeRole", "CpuCores", "Memory"]);
        } else {
            columns.extend([
                "NodeRole",
                "CpuCores",
                "Memory",
                "LiveSince",
                "RunningTasks",
            ]);
        }
        self.show(columns, 0, |member| member.process.kind == Kind::Backend)
    }

    pub fn show_brokers(&self) -> Reply {
        self.show(BROKER.split(' ').collect(), 0, |member| {
            member.process.kind == Kind::Broker
        })
    }

    fn show(
        &self,
        mut columns: Vec<&'static str>,
        connected: u64,
        listed: fn(&Member) -> bool,
    ) -> Reply {
        columns.retain(|&column| column != "ArrowFlightSqlPort" || !self.runs("2.0"));
        let row = |member| {
            columns
                .iter()
                .map(|column| self.cell(member, column, connected))
                .collect()
        };
        let rows = self
            .members
            .iter()
            .filter(|member| listed(member))
            .map(row)
            .collect();
        Reply::Table { columns, rows }
    }

    fn cell(&self, member: &Member, column: &str, connected: u64) -> Option<String> {
        let process = &member.process;
        let used = || self.tablets_on(member.id) as u64 * self.settings.tablet_gib;
        let size = |gib: u64| {
            if gib == 0 {
                "0.000 ".to_owned()
            } else {
                format!("{gib}.000 GB")
            }
        };
        let either = |first: bool, yes: &str, no: &str| if first { yes } else { no }.to_owned();
        let time = |tick: u64| {
            let time = jiff::Timestamp::from_second(1_700_000_000 + tick.cast_signed()).unwrap();
            time.strftime("%F %T").to_string()
        };
        Some(match column {
            "Name" if process.kind == Kind::Broker => "broker001".to_owned(),
            "Name" => member.name(),
            "BackendId" => member.id.to_string(),
            "Host" => process.host.clone(),
            "EditLogPort" | "HeartbeatPort" | "Port" => member.port().to_string(),
            "QueryPort" => "9030".to_owned(),
            "Role" => either(process.kind == Kind::Follower, "FOLLOWER", "OBSERVER"),
            "IsMaster" => (self.master == Some(member.id)).to_string(),
            "HttpPort" => either(member.is_frontend(), "8030", "8040"),
            "Join" => member.started.is_some().to_string(),
            "IsHelper" => (process.kind == Kind::Follower).to_string(),
            "Alive" => member.alive.to_string(),
            "LastStartTime" | "LiveSince" => time(member.started?),
            "LastHeartbeat" | "LastUpdateTime" => time(member.started.map(|_| self.tick)?),
            "ErrMsg" => either(
                member.alive || member.started.is_none(),
                "",
                "java.net.ConnectException: Connection refused",
            ),
            "Version" => format!("doris-{}-rc01-0123456789", process.version),
            "CurrentConnected" => either(connected == member.id, "Yes", "No"),
            "SystemDecommissioned" => member.decommissioned.to_string(),
            "TabletNum" => self.tablets_on(member.id).to_string(),
            "DataUsedCapacity" => size(used()),
            "AvailCapacity" if member.started.is_none() => "1.000 B".to_owned(),
            "TotalCapacity" if member.started.is_none() => size(0),
            "AvailCapacity" => size(self.settings.disk_gib.saturating_sub(used())),
            "TotalCapacity" => size(self.settings.disk_gib),
            "TrashUsedCapacity" | "TrashUsedCapcacity" | "RemoteUsedCapacity" | "Memory" => size(0),
            "UsedPct" | "MaxDiskUsedPct" => {
                format!("{}.00 %", used() * 100 / self.settings.disk_gib)
            }
            "Tag" => format!(r#"{{"location" : "{}"}}"#, member.location),
            "Status" => {
                let reported = member.reported.map_or_else(|| "N/A".to_owned(), time);
                format!(r#"{{"lastSuccessReportTabletsTime":"{reported}","isShutdown":false}}"#)
            }
            "NodeRole" if !member.alive => String::new(),
            "NodeRole" => either(process.compute_only, "computation", "mix"),
            _ => "0".to_owned(),
        })
    }
}
