//! A TCP proxy between a controller and its database, for any protocol of requests and replies.

use std::net::SocketAddr;
use std::sync::Arc;

use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpStream;

use super::injector::{Injector, Verdict};
use crate::harness::Listener;

pub(super) fn start(
    database: SocketAddr,
    writes: &'static [&'static str],
    injector: Arc<Injector>,
) -> Listener {
    Listener::start(move |client| relay(client, database, writes, Arc::clone(&injector)))
}

/// Returning closes both connections.
async fn relay(
    mut client: TcpStream,
    database: SocketAddr,
    writes: &[&str],
    injector: Arc<Injector>,
) -> std::io::Result<()> {
    let mut server = TcpStream::connect(database).await?;
    server.set_nodelay(true)?;
    let (mut request, mut reply) = (vec![0; 1 << 16], vec![0; 1 << 16]);
    // Of the request that the server has not begun to answer: its verdict, and whether it writes.
    let mut open: Option<(Verdict, bool)> = None;
    loop {
        tokio::select! {
            read = client.read(&mut request) => {
                let bytes = &request[..read?];
                if bytes.is_empty() || injector.meets_outage() {
                    return Ok(());
                }
                if open.is_none() {
                    let text = String::from_utf8_lossy(bytes);
                    let is_write = writes.iter().any(|word| text.contains(word));
                    open = Some((injector.judge(is_write).await, is_write));
                }
                match open {
                    Some((Verdict::Hang, _)) => {}
                    // Half of the refusals come in mid-reply.
                    Some((Verdict::Refuse(409 | 503), _)) => return Ok(()),
                    _ => server.write_all(bytes).await?,
                }
            }
            read = server.read(&mut reply) => {
                let bytes = &reply[..read?];
                let (verdict, is_write) = open.take().unwrap_or((Verdict::Pass, false));
                if bytes.is_empty() || (is_write && !injector.wrote().await) {
                    return Ok(());
                }
                match verdict {
                    Verdict::Pass => client.write_all(bytes).await?,
                    Verdict::Refuse(_) => return client.write_all(&bytes[..bytes.len() / 2]).await,
                    Verdict::LoseReply | Verdict::Hang => return Ok(()),
                }
            }
        }
    }
}
