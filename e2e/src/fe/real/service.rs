//! Stands in for a Service: a port on 127.0.0.1 that leads to one of the FEs.

use std::io;
use std::net::SocketAddr;
use std::sync::{Arc, Mutex};

use tokio::io::{AsyncReadExt, AsyncWriteExt, copy, copy_bidirectional};
use tokio::net::tcp::{ReadHalf, WriteHalf};
use tokio::net::{TcpSocket, TcpStream};

use crate::harness::{Listener, lock};

const COM_QUERY: u8 = 3;
/// The number and length of the packet after which all is encrypted.
const TLS_REQUEST: (u8, usize) = (1, 32);

pub type Statements = Arc<Mutex<Vec<String>>>;

/// Connects each client, from the address `source`, to what `target` gives at that time.
/// With `changes`, it reads the MySQL protocol and notes each statement that is not a read.
pub fn start(
    source: SocketAddr,
    target: impl Fn() -> Option<SocketAddr> + Send + 'static,
    changes: Option<Statements>,
) -> Listener {
    Listener::start(move |client| {
        let (target, changes) = (target(), changes.clone());
        async move { relay(client, source, target?, changes).await.ok() }
    })
}

async fn relay(
    mut client: TcpStream,
    source: SocketAddr,
    target: SocketAddr,
    changes: Option<Statements>,
) -> io::Result<()> {
    let socket = TcpSocket::new_v4()?;
    socket.bind(source)?;
    let mut server = socket.connect(target).await?;
    server.set_nodelay(true)?;
    let Some(changes) = changes else {
        return copy_bidirectional(&mut client, &mut server).await.map(drop);
    };
    let ((requests, mut to_client), (mut replies, to_server)) = (client.split(), server.split());
    tokio::select! {
        end = note_changes(requests, to_server, &changes) => end,
        end = copy(&mut replies, &mut to_client) => end.map(drop),
    }
}

async fn note_changes(
    mut client: ReadHalf<'_>,
    mut server: WriteHalf<'_>,
    changes: &Statements,
) -> io::Result<()> {
    loop {
        let mut head = [0; 4];
        client.read_exact(&mut head).await?;
        let mut body = vec![0; u32::from_le_bytes([head[0], head[1], head[2], 0]) as usize];
        client.read_exact(&mut body).await?;
        if let (0, [COM_QUERY, sql @ ..]) = (head[3], &body[..]) {
            let sql = String::from_utf8_lossy(sql);
            let reads = ["SHOW", "SELECT", "ADMIN SHOW"];
            if !reads.iter().any(|verb| sql.starts_with(verb)) {
                lock(changes).push(sql.into_owned());
            }
        }
        server.write_all(&[&head[..], &body].concat()).await?;
        if (head[3], body.len()) == TLS_REQUEST {
            return copy(&mut client, &mut server).await.map(drop);
        }
    }
}
