//! Where ClickHouse is, and who we are to it.

use std::path::PathBuf;

use anyhow::{Context, bail, ensure};
use http::Uri;

#[derive(clap::Args, Clone)]
#[command(next_help_heading = "ClickHouse")]
pub struct StoreArgs {
    /// http:// or https:// address; Theia's tcp://HOST:9000 means that host's HTTP port
    #[arg(
        long,
        env = "CLICKHOUSE_URL",
        value_name = "URL",
        hide_env_values = true
    )]
    pub(in crate::store) clickhouse_url: Option<String>,

    /// The user [default: ClickHouse's `default`]
    #[arg(long, env = "CLICKHOUSE_USERNAME", value_name = "NAME")]
    pub(in crate::store) clickhouse_username: Option<String>,

    /// The password; prefer the variable, which other users cannot see
    #[arg(
        long,
        env = "CLICKHOUSE_PASSWORD",
        value_name = "PASSWORD",
        hide_env_values = true
    )]
    pub(in crate::store) clickhouse_password: Option<String>,

    /// A folder with the files `username` and `password`, read anew for each query
    #[arg(long, env = "CLICKHOUSE_CREDENTIALS_DIR", value_name = "DIR")]
    pub(in crate::store) clickhouse_credentials_dir: Option<PathBuf>,

    /// PEM certificates to trust instead of the system's
    #[arg(long, env = "CLICKHOUSE_CA_FILE", value_name = "FILE")]
    pub(in crate::store) clickhouse_ca_file: Option<PathBuf>,

    /// The database that holds the tables
    #[arg(
        long,
        env = "CLICKHOUSE_DATABASE",
        value_name = "NAME",
        default_value = "default"
    )]
    pub(in crate::store) clickhouse_database: String,

    /// The cluster on which to create tables [default: that of a Distributed flows table, or none]
    #[arg(long, env = "CLICKHOUSE_CLUSTER", value_name = "NAME")]
    pub(crate) clickhouse_cluster: Option<String>,

    /// Create the table of flows too, if it is missing
    #[arg(long, env = "CREATE_FLOWS_TABLE")]
    pub(in crate::store) create_flows_table: bool,

    /// The table of flows
    #[arg(
        long,
        env = "FLOWS_TABLE",
        value_name = "NAME",
        default_value = "flows"
    )]
    pub(in crate::store) flows_table: String,

    /// The table of results; it is created when it is first needed
    #[arg(
        long,
        env = "RESULTS_TABLE",
        value_name = "NAME",
        default_value = "tadetector"
    )]
    pub(in crate::store) results_table: String,

    /// The table in which schedules keep their buckets; it is created when it is first needed
    #[arg(
        long,
        env = "SERIES_TABLE",
        value_name = "NAME",
        default_value = "tadetector_series"
    )]
    pub(in crate::store) series_table: String,

    /// How often the flow aggregator writes a record of a connection: its activeFlowRecordTimeout
    #[arg(
        long,
        env = "FLOW_RECORD_INTERVAL",
        value_name = "SECONDS",
        default_value_t = 60
    )]
    #[arg(value_parser = clap::value_parser!(u32).range(1..=3600))]
    pub(in crate::store) flow_record_interval: u32,

    /// How long after its timeInserted a flow is visible to every query; raise it if replicas lag
    #[arg(long, env = "INSERT_LAG", value_name = "SECONDS", default_value_t = 5)]
    #[arg(value_parser = clap::value_parser!(u32).range(..=3600))]
    pub(in crate::store) insert_lag: u32,

    /// How long ClickHouse may stay silent over a query
    #[arg(
        long,
        env = "CLICKHOUSE_TIMEOUT",
        value_name = "SECONDS",
        default_value_t = 600
    )]
    #[arg(value_parser = clap::value_parser!(u32).range(1..))]
    pub(in crate::store) clickhouse_timeout: u32,
}

/// The address of the HTTP interface. No error quotes `given`, which may hold a password.
pub(in crate::store) fn http_url(given: &str) -> anyhow::Result<String> {
    const EXPECTED: &str = "CLICKHOUSE_URL must look like http://HOST:8123 or https://HOST:8443";
    let uri: Uri = given.trim().parse().ok().context(EXPECTED)?;
    let authority = uri.authority().context(EXPECTED)?;
    let query = uri.query().unwrap_or_default();
    ensure!(
        !given.contains('@') && !query.contains("password=") && !query.contains("username="),
        "CLICKHOUSE_URL must not hold credentials: set CLICKHOUSE_USERNAME and CLICKHOUSE_PASSWORD"
    );
    let host = authority.host();
    let has_good_port = authority.as_str() == host || authority.port_u16().is_some();
    ensure!(!host.is_empty() && has_good_port, EXPECTED);
    match uri.scheme_str() {
        Some(scheme @ ("http" | "https")) => {
            ensure!(
                query.is_empty(),
                "CLICKHOUSE_URL must not have a query: name the database with --clickhouse-database"
            );
            let path = uri.path().trim_end_matches('/');
            Ok(format!("{scheme}://{authority}{path}"))
        }
        Some("tcp") => {
            ensure!(
                !query.contains("database="),
                "CLICKHOUSE_URL must not name a database: use --clickhouse-database"
            );
            let url = if authority.port_u16() == Some(9440) || query.contains("secure=true") {
                format!("https://{host}:8443")
            } else {
                format!("http://{host}:8123")
            };
            tracing::info!("CLICKHOUSE_URL names the native protocol; using {url} instead");
            Ok(url)
        }
        _ => bail!(EXPECTED),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn theias_native_address_means_the_http_port() {
        for (given, used) in [
            ("tcp://ch.svc:9000", "http://ch.svc:8123"),
            ("tcp://[::1]:9000?debug=false", "http://[::1]:8123"),
            ("tcp://ch.svc:9440", "https://ch.svc:8443"),
            (
                "https://ch.svc/behind/proxy/\n",
                "https://ch.svc/behind/proxy",
            ),
        ] {
            assert_eq!(http_url(given).unwrap(), used);
        }
    }

    #[test]
    fn a_bad_address_is_refused_and_not_quoted() {
        for given in [
            "http://me:hunter2@ch:8123",
            "http://me:hunter2/x@ch:8123",
            "tcp://ch:9000?password=hunter2",
            "tcp://ch:9000?username=hunter2",
            "tcp://ch:9000?database=hunter2",
            "hunter2:8123",
            "http://ch:hunter2",
            "ftp://hunter2",
            "",
        ] {
            let error = format!("{:#}", http_url(given).unwrap_err());
            assert!(error.contains("CLICKHOUSE_URL") && !error.contains("hunter2"));
        }
    }
}
