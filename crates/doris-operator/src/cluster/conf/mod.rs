//! Doris's conf files, read as Doris reads them, and reduced to what shapes pods and Services.

mod file;
mod paths;
mod syntax;
#[cfg(test)]
mod tests;

use k8s_openapi::api::core::v1::EnvVar;
use serde::{Deserialize, Serialize};

use self::file::File;
pub use self::paths::default_data_path;
use crate::cluster::model::Role;
use crate::cluster::observe::Files;
use crate::problem::Problems;
use crate::reason::Reason;

/// FE's heap in the `fe.conf` that Doris ships.
const USUAL_HEAP: i128 = 8 << 30;

/// The settings that a pod template depends on. They are stored in the StatefulSet's record, so
/// every field is always written: one that is absent there is known to be newer than the record.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Settings {
    /// False when the image's own conf file is in use.
    pub custom: bool,
    /// Names and numbers, in the order of the Service.
    pub ports: Vec<(String, u16)>,
    pub fqdn: bool,
    #[serde(deserialize_with = "Option::deserialize")]
    pub tls: Option<TlsPaths>,
    #[serde(deserialize_with = "Option::deserialize")]
    pub grace_seconds: Option<u32>,
    pub krb5_path: String,
    /// FE offers TLS on its query port, to clients that have no certificate.
    pub ssl: bool,
    pub http_auth: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize)]
pub struct TlsPaths {
    pub ca: String,
    pub certificate: String,
    pub key: String,
}

impl Settings {
    /// The number of the port called `name`, or 0 if the role has none.
    pub fn port(&self, name: &str) -> u16 {
        self.ports
            .iter()
            .find(|port| port.0 == name)
            .map_or(0, |port| port.1)
    }
}

/// All that is read from a role's conf files.
#[derive(Clone, Debug, PartialEq)]
pub struct Conf {
    pub settings: Settings,
    /// Where Doris keeps its data (in a compute group, its caches), or why that cannot be told.
    pub data_paths: Result<Vec<String>, String>,
    /// See [`crate::cluster::model::Workload::wal_paths`].
    pub wal_paths: Vec<String>,
    pub log_path: String,
    /// FE's largest heap. Which of its options counts depends on the image's Java, so it is the lesser.
    pub heap_bytes: Option<i128>,
    /// A digest of every setting. Comments, order and spacing do not count.
    pub digest: String,
}

/// Conf key, port name and default. A default of -1 means off.
fn port_table(role: Role) -> &'static [(&'static str, &'static str, i32)] {
    const ARROW_FLIGHT: (&str, &str, i32) = ("arrow_flight_sql_port", "arrow-flight", -1);
    match role {
        Role::Fe => &[
            ("http_port", "http-port", 8030),
            ("rpc_port", "rpc-port", 9020),
            ("query_port", "query-port", 9030),
            ("edit_log_port", "edit-log-port", 9010),
            ARROW_FLIGHT,
        ],
        Role::Be | Role::Cn | Role::CacheBe => &[
            ("be_port", "be-port", 9060),
            ("webserver_port", "webserver-port", 8040),
            ("heartbeat_service_port", "heartbeat-port", 9050),
            ("brpc_port", "brpc-port", 8060),
            ARROW_FLIGHT,
        ],
        Role::Broker => &[("broker_ipc_port", "broker-ipc-port", 8000)],
        Role::MetaService => &[("brpc_listen_port", "brpc-port", 5000)],
    }
}

/// The port that shows that `role` is alive, and that its headless Service has.
pub fn main_port(role: Role) -> &'static str {
    match role {
        Role::Fe => "query-port",
        Role::Be | Role::Cn | Role::CacheBe => "heartbeat-port",
        Role::Broker => "broker-ipc-port",
        Role::MetaService => "brpc-port",
    }
}

/// Reads the conf of `role` from `files`, which may be empty. `origin` opens each message.
pub fn read(
    role: Role,
    files: &Files,
    env: &[EnvVar],
    origin: &str,
    problems: &mut Problems,
) -> Conf {
    let file = File::load(role, files, env, origin, problems);
    let custom = role
        .conf_files()
        .first()
        .is_some_and(|name| files.contains_key(*name));
    let text = |key| file.get(key).and_then(Result::ok).unwrap_or_default();
    let is_on =
        |key| text(key).eq_ignore_ascii_case("true") || role.is_backend() && text(key) == "1";
    let settings = Settings {
        custom,
        ssl: is_on("enable_ssl") && !is_on("ssl_force_client_auth"),
        http_auth: is_on("enable_all_http_auth"),
        ports: ports(role, &file, problems),
        fqdn: !custom || is_on("enable_fqdn_mode"),
        tls: is_on("enable_tls").then(|| TlsPaths {
            ca: text("tls_ca_certificate_path"),
            certificate: text("tls_certificate_path"),
            key: text("tls_private_key_path"),
        }),
        grace_seconds: text("grace_shutdown_wait_seconds")
            .parse()
            .ok()
            .filter(|&s| s > 0),
        krb5_path: match role {
            Role::Fe => java_krb5_path(&file),
            Role::Be | Role::Cn | Role::CacheBe => Some(text("kerberos_krb5_conf_path")),
            Role::Broker | Role::MetaService => None,
        }
        .filter(|path| !path.is_empty())
        .unwrap_or_else(|| "/etc/krb5.conf".to_owned()),
    };
    if role == Role::Fe && !settings.fqdn {
        problems.warn(
            Reason::ConfSuspect,
            format!(
                "{origin}: fe.conf does not set enable_fqdn_mode = true, so Doris knows each \
                 frontend by an IP address that changes when its pod restarts"
            ),
        );
    }
    Conf {
        settings,
        data_paths: paths::data(role, &file),
        wal_paths: paths::write_ahead_logs(role, &file),
        log_path: paths::log(role, &file),
        heap_bytes: match role {
            Role::Fe if custom => java_options(&file, "-Xmx").filter_map(java_bytes).min(),
            Role::Fe => Some(USUAL_HEAP),
            _ => None,
        },
        digest: file.digest(),
    }
}

fn ports(role: Role, file: &File, problems: &mut Problems) -> Vec<(String, u16)> {
    let mut ports: Vec<(&str, &str, u16)> = Vec::new();
    for &(key, name, default) in port_table(role) {
        let number = match file.get(key) {
            None => Ok(default),
            Some(value) => value.and_then(|text| {
                let fault = match text.parse() {
                    Ok(number @ 1..=65535) => return Ok(number),
                    Ok(-1) if default == -1 => return Ok(-1),
                    _ if text.contains(['\r', '\u{a0}']) => {
                        "holds a no-break space or a lone carriage return, which Doris takes as text"
                    }
                    _ if text.contains(['#', '"', '\'']) => {
                        "is not a port number: Doris takes quotes and a comment on the same line \
                         as part of the value"
                    }
                    _ => "is not a port number from 1 to 65535",
                };
                Err(format!("{}: {key} {fault}", file.place(key)))
            }),
        };
        let number = number.unwrap_or_else(|message| {
            problems.block(Reason::ConfInvalid, message);
            -1
        });
        let Ok(number) = u16::try_from(number) else {
            continue;
        };
        if let Some((other, ..)) = ports.iter().find(|port| port.2 == number) {
            let place = file.place(if file.get(key).is_some() { key } else { other });
            problems.block(
                Reason::PortClash,
                format!("{place}: {other} and {key} are both {number}"),
            );
        }
        ports.push((key, name, number));
    }
    ports
        .into_iter()
        .map(|(_, name, number)| (name.to_owned(), number))
        .collect()
}

/// What follows `prefix` in the options for each Java, the newer Java first.
fn java_options<'a>(file: &'a File, prefix: &'a str) -> impl Iterator<Item = &'a str> {
    let keys = ["JAVA_OPTS_FOR_JDK_17", "JAVA_OPTS"].into_iter();
    keys.filter_map(move |key| {
        let options = file.raw(key)?.split_whitespace();
        let mut values = options.filter_map(|it| it.trim_matches('"').strip_prefix(prefix));
        values.next_back()
    })
}

/// Reads a size such as `8192m`.
fn java_bytes(size: &str) -> Option<i128> {
    let unit = if size.ends_with(char::is_alphabetic) {
        "i"
    } else {
        ""
    };
    common::quantity::ceiling(&(size.to_ascii_uppercase() + unit))
}

fn java_krb5_path(file: &File) -> Option<String> {
    let path = java_options(file, "-Djava.security.krb5.conf=").next()?;
    let path = path.replace('"', "");
    Some(file.expand(&path).unwrap_or(path))
}
