//! One listener that answers for every cluster's FE. A cluster logs in under its own name, and is
//! told of one live frontend and one live backend.

use serde_json::{Value, json};

use super::manifest;
use crate::fe::show::{BACKEND, BROKER, FRONTEND};
use crate::fe::wire::{self, Reply, Session};
use crate::harness::Listener;

const PASSWORD: &str = "benchmark";
/// A cluster whose name starts with this can log in, and then gets no answer.
pub const HUNG: &str = "hung";

/// A cluster that logs in under its own name.
pub fn with_login(name: &str) -> Value {
    let user = json!({"name": name, "password": PASSWORD});
    manifest(name, json!({"adminUser": user}))
}

pub fn start(namespace: &'static str) -> Listener {
    Listener::start(move |stream| {
        let cluster = String::new();
        wire::serve(stream, None, Frontend { namespace, cluster })
    })
}

struct Frontend {
    namespace: &'static str,
    cluster: String,
}

impl Session for Frontend {
    fn password_of(&self, _: &str) -> Option<String> {
        Some(PASSWORD.to_owned())
    }

    fn logged_in(&mut self, user: &str) {
        user.clone_into(&mut self.cluster);
    }

    fn query(&mut self, statement: &str) -> Reply {
        let (columns, role) = match statement {
            _ if self.cluster.starts_with(HUNG) => return Reply::Hang,
            "SHOW FRONTENDS" => (FRONTEND, Some("fe")),
            "SHOW BACKENDS" => (BACKEND, Some("be")),
            "SHOW BROKER" => (BROKER, None),
            _ => return Reply::Error("a cluster at rest needs no other statement".to_owned()),
        };
        let columns: Vec<_> = columns.split(' ').collect();
        let row = |role| columns.iter().map(|it| Some(self.cell(role, it))).collect();
        let rows = role.map(row).into_iter().collect();
        Reply::Table { columns, rows }
    }
}

impl Frontend {
    fn cell(&self, role: &str, column: &str) -> String {
        let Self { namespace, cluster } = self;
        let host =
            format!("{cluster}-{role}-0.{cluster}-{role}-internal.{namespace}.svc.cluster.local");
        let text = match column {
            "Host" => &host,
            "Role" => "FOLLOWER",
            "IsMaster" | "Alive" | "Join" => "true",
            "SystemDecommissioned" => "false",
            "CurrentConnected" => "Yes",
            "Version" => "doris-2.1.8-rc01-0123456789",
            "LastStartTime" | "LastHeartbeat" => "2026-01-01 00:00:00",
            "Tag" => r#"{"location" : "default"}"#,
            "Status" => r#"{"lastSuccessReportTabletsTime":"2026-01-01 00:00:00"}"#,
            "ErrMsg" => "",
            _ if column.ends_with("Capacity") => "100.000 GB",
            _ if column.ends_with("Port") => "9030",
            _ => "0",
        };
        text.to_owned()
    }
}
