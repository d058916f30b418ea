//! The master's HTTP API. It tells a user with only `NODE_PRIV` what SQL does not.

use std::time::Duration;

use serde_json::Value;

use super::login::{Endpoint, is_plain};
use super::{Address, Error, Fe, Login, TlsScope};

/// When FE cannot reach a backend, it tries for three minutes and then reports no logs. This
/// timeout must be far shorter, so that such a report never arrives.
const TIMEOUT: Duration = Duration::from_secs(10);
const MAX_BODY: usize = 64 << 10;

impl Fe {
    /// For running outside the cluster: `address` stands for the master's HTTP port.
    pub fn send_http_to(&mut self, address: &Address) {
        self.http = Some(self.login.via(address));
    }

    /// How many write-ahead logs of group commit the backend at `address` has not yet written to
    /// tablets. FE makes the same check before it drops a backend. The backend must be alive.
    pub async fn unfinished_logs(&self, address: &Address) -> Result<u64, Error> {
        let path = format!("/api/get_wal_size?host_ports={address}");
        if !is_plain(&address.host) {
            return Err(Error::unreadable(
                "SHOW BACKENDS",
                "a host is not a valid name",
            ));
        }
        let data = self.get(&path).await?;
        log_count(&data, address)
            .ok_or_else(|| Error::unreadable(&request(&path), "it has no count"))
    }

    /// The value of one setting. Each FE has its own, so only the master's counts.
    pub(super) async fn setting_by_http(&self, key: &str) -> Result<String, Error> {
        let path = format!("/rest/v1/config/fe?conf_item={key}");
        let data = self.get(&path).await?;
        let value = setting(&data, key).map(str::to_owned);
        value.ok_or_else(|| Error::unreadable(&request(&path), "it has no value"))
    }

    async fn get(&self, path: &str) -> Result<Value, Error> {
        let Some(endpoint) = &self.http else {
            return Err(Error::NoAddress("HTTP"));
        };
        let body = tokio::time::timeout(TIMEOUT, fetch(&self.login, endpoint, path)).await;
        let body = body.map_err(|_| Error::TimedOut(endpoint.address.clone()))?;
        let body = body.map_err(|error| endpoint.unreachable(&format_args!("{error:#}")))?;
        data(path, &body)
    }
}

async fn fetch(login: &Login, endpoint: &Endpoint, path: &str) -> anyhow::Result<Vec<u8>> {
    let address = &endpoint.address;
    // The password goes to this address and nowhere else.
    let mut client = reqwest::Client::builder()
        .no_proxy()
        .redirect(reqwest::redirect::Policy::none())
        .tls_certs_only([]);
    let mut url = format!("http://{address}{path}");
    if let Some(tls) = login
        .tls
        .as_ref()
        .filter(|it| it.scope == TlsScope::AllPorts)
    {
        client = client.tls_certs_only(reqwest::Certificate::from_pem_bundle(&tls.ca)?);
        if !tls.key.is_empty() {
            let pem = [&tls.certificate[..], b"\n", &tls.key].concat();
            client = client.identity(reqwest::Identity::from_pem(&pem)?);
        }
        let sockets = tokio::net::lookup_host((address.host.as_str(), address.port)).await?;
        client = client.resolve_to_addrs(&endpoint.name, &sockets.collect::<Vec<_>>());
        let named = Endpoint::at(&endpoint.name, address.port).address;
        url = format!("https://{named}{path}");
    }
    let request = client.build()?.get(url);
    let request = request.basic_auth(&login.user, Some(&login.password));
    let mut response = request.send().await?;
    anyhow::ensure!(response.status().is_success(), "HTTP {}", response.status());
    let mut body = Vec::new();
    while let Some(chunk) = response.chunk().await? {
        body.extend_from_slice(&chunk);
        anyhow::ensure!(body.len() <= MAX_BODY, "the reply is too long");
    }
    Ok(body)
}

/// FE answers with HTTP 200 even when it refuses. The `code` in the body tells.
pub(super) fn data(path: &str, body: &[u8]) -> Result<Value, Error> {
    let mut reply: Value = serde_json::from_slice(body)
        .map_err(|_| Error::unreadable(&request(path), "it is not JSON"))?;
    let cause = match reply["code"].as_i64() {
        Some(0) => return Ok(reply["data"].take()),
        // FE's own text names the user.
        Some(401 | 403) => "access is denied".to_owned(),
        _ => common::truncate(&format!("{} {}", reply["msg"], reply["data"]), 256),
    };
    Err(Error::Refused {
        statement: request(path),
        cause,
    })
}

pub(super) fn setting<'a>(data: &'a Value, key: &str) -> Option<&'a str> {
    let mut rows = data["rows"].as_array()?.iter();
    rows.find(|row| row["Name"] == key)?["Value"].as_str()
}

/// Reads `["host:port:count"]`.
fn log_count(data: &Value, address: &Address) -> Option<u64> {
    let prefix = format!("{}:{}:", address.host, address.port);
    let mut entries = data.as_array()?.iter();
    entries.find_map(|entry| entry.as_str()?.strip_prefix(&prefix)?.parse().ok())
}

fn request(path: &str) -> String {
    format!("GET {path}")
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn only_the_count_of_the_right_backend_is_read() {
        let address = "be-1:9050".parse().unwrap();
        let count = |data| log_count(&data, &address);
        assert_eq!(count(json!(["be-0:9050:0", "be-1:9050:3"])), Some(3));
        for data in [json!([]), json!(["be-1:9050:-1"]), json!("be-1:9050:0")] {
            assert_eq!(count(data), None);
        }
    }

    #[test]
    fn a_refusal_does_not_name_the_user() {
        let body = br#"{"msg":"Unauthorized","code":401,"data":"Access denied for user 'alice'"}"#;
        let error = data("/x", body).unwrap_err();
        assert_eq!(error.to_string(), "Doris refuses GET /x: access is denied");
        assert!(data("/x", b"<html>").is_err() && data("/x", b"[]").is_err());
    }
}
