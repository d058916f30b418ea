//! One real FE process.

use std::fs;
use std::net::TcpStream;
use std::path::{Path, PathBuf};

use super::container::Container;
use super::java;
use super::network::{EDIT_LOG_PORT, HTTP_PORT, Network, QUERY_PORT, exposed};
use super::script::Start;
use crate::harness::{Server, http_get, scratch};

pub const META: &str = "/opt/apache-doris/fe/doris-meta";

/// With this annotation on its pod, an FE takes its own metadata for the whole truth.
pub const RECOVERY: &str = "selectdb.com.doris/recovery";

/// Shorter periods than the defaults, so that a test takes minutes. A pod's conf overrides them.
const PACE: &str = "
heartbeat_interval_second = 2
tablet_checker_interval_ms = 2000
tablet_repair_delay_factor_second = 1
tablet_stat_update_interval_second = 10
resource_not_ready_sleep_seconds = 2
backup_handler_update_interval_millis = 1000
check_wal_queue_timeout_threshold = 5000
disable_backend_black_list = true
";

/// By default an idle FE spends a fifth of a core polling for loads and exports.
const IDLE: &str = "
async_task_consumer_thread_num = 1
job_dispatch_timer_job_thread_num = 1
publish_version_interval_ms = 1000
bdbje_file_logging_level = WARNING
";

pub struct Launch<'a> {
    pub network: &'a Network,
    pub pod: &'a str,
    pub container: &'a Container,
    pub meta: &'a Path,
    pub logs: &'a Path,
    pub start: Start,
    /// More lines for `fe.conf`.
    pub conf: String,
}

pub struct Frontend {
    server: Server,
    home: PathBuf,
}

pub fn has_metadata(meta: &Path) -> bool {
    meta.join("image/ROLE").exists()
}

impl Frontend {
    pub fn start(launch: &Launch) -> Self {
        let home = scratch(launch.pod);
        for folder in [&home.join("conf"), launch.meta, launch.logs] {
            fs::create_dir_all(folder).unwrap();
        }
        let mut files = launch.start.conf.clone();
        let own = String::from_utf8_lossy(&launch.start.conf["fe.conf"]);
        let (meta, logs) = (launch.meta.display(), launch.logs.display());
        let fixed = format!(
            "arrow_flight_sql_port = -1\n\
             meta_dir = {meta}\nLOG_DIR = {logs}\nsys_log_dir =\naudit_log_dir = {logs}\n"
        );
        let conf = [PACE, IDLE, &launch.conf, &own, &fixed].join("\n");
        files.insert("fe.conf".to_owned(), conf.into());
        for (name, content) in files {
            fs::write(home.join("conf").join(name), content).unwrap();
        }
        let hosts = home.join("hosts");
        launch.network.write_hosts(&hosts, launch.pod);

        let mut java = java::command("org.apache.doris.DorisFE", &hosts, "768m");
        java.envs(&launch.container.environment);
        java.env("DORIS_HOME", &home).env("PID_DIR", &home);
        java.env("LOG_DIR", launch.logs);
        // As `start_fe.sh` passes them on.
        let arguments = launch
            .start
            .arguments
            .iter()
            .filter(|it| *it != "--console");
        java.args(arguments.map(|it| it.replace("--helper", "-helper")));
        let server = Server::start(launch.pod, java);
        Self { server, home }
    }

    pub fn archive_classes(&self) {
        java::archive_classes(&self.home);
    }

    pub fn has_exited(&self) -> bool {
        self.server.exit_status().is_some()
    }

    /// What its readiness probe would say. Its query port opens last.
    pub fn is_ready(&self, network: &Network, pod: &str) -> bool {
        TcpStream::connect(network.address(pod, QUERY_PORT)).is_ok()
            && http_get(network.address(pod, HTTP_PORT), "/api/health")
                .is_some_and(|(code, _)| code == 200)
    }

    /// Fails if it listens beyond loopback, or has tried to.
    pub fn assert_confined(&self) {
        let exposed = exposed(self.server.pid());
        let taken = format!("port {EDIT_LOG_PORT} already in use");
        assert!(
            exposed.is_empty() && !(self.has_exited() && self.server.logs().contains(&taken)),
            "this FE listens beyond its own address ({exposed:?}): see docs/testing.md"
        );
    }

    /// Kills it, and keeps what it printed beside its logs.
    pub fn stop(self, logs: &Path) {
        self.server.kill();
        fs::write(logs.join("fe.out"), self.server.logs()).unwrap();
    }
}
