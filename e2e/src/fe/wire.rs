//! The server's side of the MySQL protocol, as far as FE speaks it: a native-password login, TLS,
//! and text queries whose every column is a VARCHAR.

use std::io;
use std::sync::Arc;
use std::time::Duration;

use sha1::{Digest, Sha1};
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt};
use tokio::net::TcpStream;
use tokio_rustls::TlsAcceptor;

/// Long passwords, protocol 4.1, secure connection and authentication plugins.
const CAPABILITIES: u32 = 0x1 | 0x200 | 0x8000 | 0x8_0000;
const TLS: u32 = 0x800;
const SALT: &[u8; 20] = b"0123456789abcdefghij";

pub enum Reply {
    Done,
    Table {
        columns: Vec<&'static str>,
        rows: Vec<Vec<Option<String>>>,
    },
    /// FE puts `errCode = 2, detailMessage = ` before the text.
    Error(String),
    /// An error with nothing before the text.
    BareError(String),
    /// No answer yet. The session is asked again in a moment.
    Later,
    /// No answer, ever.
    Hang,
    /// The connection ends.
    Close,
}

/// What stands behind one connection.
pub trait Session: Send + 'static {
    /// The password, or its hash as `PASSWORD()` gives it.
    fn password_of(&self, user: &str) -> Option<String>;
    fn logged_in(&mut self, _user: &str) {}
    fn query(&mut self, statement: &str) -> Reply;
}

/// With `tls`, a login in the clear is refused.
pub async fn serve(
    stream: TcpStream,
    tls: Option<Arc<rustls::ServerConfig>>,
    session: impl Session,
) -> io::Result<()> {
    let mut wire = Wire {
        stream,
        sequence: 0,
    };
    wire.send([greeting(tls.is_some())]).await?;
    let first = wire.receive().await?;
    let Some(tls) = tls else {
        return wire.converse(first, session).await;
    };
    // A request for TLS is a login cut short before the user's name.
    if first.len() > 32 {
        return wire.send([error(1105, "HY000", "TLS is required")]).await;
    }
    let stream = TlsAcceptor::from(tls).accept(wire.stream).await?;
    let mut wire = Wire {
        stream,
        sequence: wire.sequence,
    };
    let login = wire.receive().await?;
    wire.converse(login, session).await
}

struct Wire<S> {
    stream: S,
    sequence: u8,
}

impl<S: AsyncRead + AsyncWrite + Unpin> Wire<S> {
    async fn receive(&mut self) -> io::Result<Vec<u8>> {
        let header = self.stream.read_u32_le().await?;
        self.sequence = header.to_le_bytes()[3].wrapping_add(1);
        let mut packet = vec![0; (header & 0xff_ffff) as usize];
        self.stream.read_exact(&mut packet).await?;
        Ok(packet)
    }

    async fn send(&mut self, packets: impl IntoIterator<Item = Vec<u8>>) -> io::Result<()> {
        let mut bytes = Vec::new();
        for packet in packets {
            bytes.extend(&packet.len().to_le_bytes()[..3]);
            bytes.push(self.sequence);
            bytes.extend(packet);
            self.sequence = self.sequence.wrapping_add(1);
        }
        self.stream.write_all(&bytes).await?;
        self.stream.flush().await
    }

    async fn converse(mut self, login: Vec<u8>, mut session: impl Session) -> io::Result<()> {
        let (user, proof) = credentials(&login).ok_or(io::ErrorKind::InvalidData)?;
        if session
            .password_of(&user)
            .is_none_or(|password| !proves(proof, &password))
        {
            let denied = denial(&user, !proof.is_empty());
            return self.send([error(1045, "28000", &denied)]).await;
        }
        session.logged_in(&user);
        self.send([done()]).await?;
        loop {
            let reply = match self.receive().await?.split_first() {
                Some((0x01, _)) | None => Reply::Close,
                Some((0x03, statement)) => loop {
                    match session.query(&String::from_utf8_lossy(statement)) {
                        Reply::Later => tokio::time::sleep(Duration::from_millis(50)).await,
                        reply => break reply,
                    }
                },
                Some((0x0e, _)) => Reply::Done,
                Some((0x16, _)) => Reply::Error("Unsupported command(COM_STMT_PREPARE)".into()),
                Some(_) => Reply::Error("Unsupported command".into()),
            };
            let packets = match reply {
                Reply::Done => vec![done()],
                Reply::Table { columns, rows } => table(&columns, rows),
                Reply::Error(text) => {
                    vec![error(
                        1105,
                        "HY000",
                        &format!("errCode = 2, detailMessage = {text}"),
                    )]
                }
                Reply::BareError(text) => vec![error(1105, "HY000", &text)],
                Reply::Hang | Reply::Later => continue,
                Reply::Close => return Ok(()),
            };
            self.send(packets).await?;
        }
    }
}

fn greeting(tls: bool) -> Vec<u8> {
    let capabilities = (CAPABILITIES | if tls { TLS } else { 0 }).to_le_bytes();
    [
        b"\x0a5.7.99\0\x01\0\0\0".as_slice(),
        &SALT[..8],
        &[0],
        &capabilities[..2],
        &[33, 0, 0],
        &capabilities[2..],
        &[21],
        &[0; 10],
        &SALT[8..],
        b"\0mysql_native_password\0",
    ]
    .concat()
}

fn credentials(login: &[u8]) -> Option<(String, &[u8])> {
    let rest = login.get(32..)?;
    let (user, rest) = rest.split_at(rest.iter().position(|&byte| byte == 0)?);
    let proof = rest.get(2..2 + usize::from(*rest.get(1)?))?;
    Some((String::from_utf8_lossy(user).into_owned(), proof))
}

/// What FE says to a login that it refuses.
pub fn denial(user: &str, with_password: bool) -> String {
    let used = if with_password { "YES" } else { "NO" };
    format!("Access denied for user '{user}@127.0.0.99' (using password: {used})")
}

/// What FE stores of `password`, which may be that hash already.
pub fn hash(password: &str) -> Vec<u8> {
    (password.strip_prefix('*'))
        .and_then(|hash| hex::decode(hash).ok().filter(|hash| hash.len() == 20))
        .unwrap_or_else(|| Sha1::digest(Sha1::digest(password)).to_vec())
}

fn proves(proof: &[u8], password: &str) -> bool {
    if password.is_empty() || proof.is_empty() {
        return password.is_empty() && proof.is_empty();
    }
    let stored = hash(password);
    let mask = Sha1::new()
        .chain_update(SALT)
        .chain_update(&stored)
        .finalize();
    let hash: Vec<_> = proof.iter().zip(mask).map(|(a, b)| a ^ b).collect();
    Sha1::digest(hash).as_slice() == stored
}

fn done() -> Vec<u8> {
    vec![0; 7]
}

fn error(code: u16, state: &str, message: &str) -> Vec<u8> {
    [
        &[0xff],
        &code.to_le_bytes()[..],
        b"#",
        state.as_bytes(),
        message.as_bytes(),
    ]
    .concat()
}

fn text(value: Option<&str>) -> Vec<u8> {
    match value.map(str::as_bytes) {
        None => vec![0xfb],
        Some(bytes) if bytes.len() < 251 => [&[bytes.len() as u8], bytes].concat(),
        Some(bytes) => [&[0xfc], &(bytes.len() as u16).to_le_bytes()[..], bytes].concat(),
    }
}

fn table(columns: &[&str], rows: Vec<Vec<Option<String>>>) -> Vec<Vec<u8>> {
    let end = || vec![0xfe, 0, 0, 0, 0];
    let mut packets = vec![vec![columns.len() as u8]];
    for &name in columns {
        let mut column = ["def", "", "", "", name, name]
            .map(|name| text(Some(name)))
            .concat();
        column.extend([0x0c, 33, 0, 255, 0, 0, 0, 0xfd, 0, 0, 0, 0, 0]);
        packets.push(column);
    }
    packets.push(end());
    packets.extend(
        rows.iter()
            .map(|row| row.iter().flat_map(|cell| text(cell.as_deref())).collect()),
    );
    packets.push(end());
    packets
}
