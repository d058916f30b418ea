//! A proxy before ClickHouse that lets one insert of results through, and holds back the others.

use std::net::SocketAddr;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};

use e2e::harness::Listener;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpStream;

#[derive(Default)]
struct State {
    inserts: AtomicUsize,
    is_open: AtomicBool,
}

pub struct Gate {
    listener: Listener,
    state: Arc<State>,
}

impl Gate {
    pub fn start(clickhouse: SocketAddr) -> Self {
        let state = Arc::<State>::default();
        let shared = Arc::clone(&state);
        let listener = Listener::start(move |client| relay(client, clickhouse, shared.clone()));
        Self { listener, state }
    }

    pub fn url(&self) -> String {
        format!("http://{}", self.listener.address)
    }

    /// Lets new inserts through. Those that were held back never arrive.
    pub fn open(&self) {
        self.state.is_open.store(true, Ordering::SeqCst);
    }
}

async fn relay(client: TcpStream, server: SocketAddr, state: Arc<State>) -> std::io::Result<()> {
    let (mut from_client, mut to_client) = client.into_split();
    let (mut from_server, mut to_server) = TcpStream::connect(server).await?.into_split();
    let requests = async {
        let mut buffer = vec![0; 1 << 16];
        while let count @ 1.. = from_client.read(&mut buffer).await? {
            // Only an insert with a body has its statement in the request's first line.
            let head = String::from_utf8_lossy(&buffer[..count.min(2048)]);
            let line = head.lines().next().unwrap_or_default();
            if line.starts_with("POST ")
                && line.contains("INSERT")
                && state.inserts.fetch_add(1, Ordering::SeqCst) > 0
                && !state.is_open.load(Ordering::SeqCst)
            {
                std::future::pending::<()>().await;
            }
            to_server.write_all(&buffer[..count]).await?;
        }
        Ok(())
    };
    tokio::select! {
        result = requests => result,
        result = tokio::io::copy(&mut from_server, &mut to_client) => result.map(drop),
    }
}
