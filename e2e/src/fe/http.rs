//! The master's HTTP port: its settings, and the backends' write-ahead logs.

use std::sync::Arc;

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};
use tokio::io::{AsyncBufReadExt, AsyncRead, AsyncWrite, AsyncWriteExt, BufReader};
use tokio::net::TcpStream;
use tokio_rustls::TlsAcceptor;

use super::model::Model;
use super::settings::Privilege;
use super::wire;

/// `get` gives the body for a path and a login.
pub async fn serve(
    stream: TcpStream,
    tls: Option<Arc<rustls::ServerConfig>>,
    get: impl Fn(&str, Option<(&str, &str)>) -> Option<Value>,
) -> Option<()> {
    match tls {
        Some(tls) => answer(TlsAcceptor::from(tls).accept(stream).await.ok()?, get).await,
        None => answer(stream, get).await,
    }
}

async fn answer(
    stream: impl AsyncRead + AsyncWrite + Unpin,
    get: impl Fn(&str, Option<(&str, &str)>) -> Option<Value>,
) -> Option<()> {
    let (mut stream, mut head) = (BufReader::new(stream), String::new());
    while stream.read_line(&mut head).await.ok()? > 2 {}
    let login = head.lines().find_map(|line| {
        let decoded = BASE64_STANDARD.decode(line.split_once(": Basic ")?.1);
        String::from_utf8(decoded.ok()?).ok()
    });
    let login = login.as_ref().and_then(|login| login.split_once(':'));
    let body = get(head.split(' ').nth(1)?, login)?.to_string();
    let length = body.len();
    let reply =
        format!("HTTP/1.1 200 OK\r\nContent-Length: {length}\r\nConnection: close\r\n\r\n{body}");
    stream.write_all(reply.as_bytes()).await.ok()?;
    stream.shutdown().await.ok()
}

impl Model {
    /// The body of the reply to `GET path`, for a user and a password. `None` is no reply.
    pub fn get(&self, path: &str, login: Option<(&str, &str)>) -> Option<Value> {
        let reply = |code: u16, message: &str, data: Value| {
            Some(json!({"msg": message, "code": code, "data": data, "count": 0}))
        };
        self.master.filter(|_| self.settings.http)?;
        let Some((user, password)) = login else {
            return reply(401, "Unauthorized", json!("Cookie is invalid"));
        };
        let stored = self.settings.users.get(user);
        if stored.is_none_or(|stored| wire::hash(stored) != wire::hash(password)) {
            return reply(
                401,
                "Unauthorized",
                json!(wire::denial(user, !password.is_empty())),
            );
        }
        match path.split_once('=')? {
            ("/rest/v1/config/fe?conf_item", key) => {
                let value = self.switch(key).map(|value| value.to_string());
                let rows = json!([{"Name": key, "Value": value}]);
                reply(
                    0,
                    "success",
                    json!({"column_names": ["Name", "Value"], "rows": rows}),
                )
            }
            ("/api/get_wal_size?host_ports", _) if !self.settings.allows(user, Privilege::Node) => {
                reply(401, "Unauthorized", json!("Access denied"))
            }
            ("/api/get_wal_size?host_ports", address) => {
                let backend = self
                    .members
                    .iter()
                    .find(|member| member.address() == address)?;
                // FE waits for a dead backend for three minutes, and then says that it has none.
                let count = if backend.alive {
                    self.unfinished_logs(backend)
                } else {
                    0
                };
                reply(0, "success", json!([format!("{address}:{count}")]))
            }
            _ => None,
        }
    }
}
