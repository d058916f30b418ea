//! Moving the master. Doris has no statement for that, but its journal library, Berkeley DB JE,
//! takes an administrator's request on the edit-log port (as `DbGroupAdmin -transferMaster` sends it).
//!
//! The master waits until the chosen follower has the whole journal, and only then gives way. Its
//! process then exits, and starts again as a follower.

use std::io;
use std::time::Duration;

use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::net::TcpStream;

use super::login::is_plain;
use super::{Address, Error, Fe};

/// How long the master waits for the follower to catch up.
const CATCH_UP: Duration = Duration::from_secs(10);
const TIMEOUT: Duration = Duration::from_secs(20);
/// The name of JE's service for administrators, after its length.
const GREETING: &[u8] = b"Service:\x05Group";
/// The protocol's version, Doris's name for its group, and the id of a sender that is no member.
const PREFIX: &str = "4|PALO_JOURNAL_GROUP|-2147483648";
const MAX_REPLY: u64 = 16 << 10;

impl Fe {
    /// Makes the follower whose `Name` is `successor` the master.
    pub async fn hand_over(&self, successor: &str) -> Result<(), Error> {
        let address = self.edit_log.as_ref().ok_or(Error::NoAddress("edit-log"))?;
        if !is_plain(successor) {
            return Err(refused("the follower's name is not valid"));
        }
        let reply = tokio::time::timeout(TIMEOUT, request(address, successor)).await;
        let reply = reply.map_err(|_| Error::TimedOut(address.clone()))?;
        outcome(&reply.map_err(|error| Error::Unreachable {
            address: address.clone(),
            cause: error.to_string(),
        })?)
    }
}

async fn request(address: &Address, successor: &str) -> io::Result<String> {
    let mut stream = TcpStream::connect((address.host.as_str(), address.port)).await?;
    stream.write_all(GREETING).await?;
    if stream.read_u8().await? != 0 {
        return Err(io::Error::other(
            "it does not take requests about its group",
        ));
    }
    let line = format!(
        "{PREFIX}|TMASTER|{successor}|{}|false\n",
        CATCH_UP.as_millis()
    );
    stream.write_all(line.as_bytes()).await?;
    let mut reply = String::new();
    BufReader::new(stream.take(MAX_REPLY))
        .read_line(&mut reply)
        .await?;
    Ok(reply)
}

fn outcome(reply: &str) -> Result<(), Error> {
    let mut fields = reply.trim_end().split('|').skip(3);
    match (fields.next(), fields.next()) {
        // The old master may exit before it has answered. The next `SHOW FRONTENDS` tells.
        (Some("TMRESP"), _) => Ok(()),
        _ if reply.is_empty() => Ok(()),
        (_, Some(message)) => Err(refused(message)),
        _ => Err(refused("its reply is not understood")),
    }
}

fn refused(cause: &str) -> Error {
    Error::Refused {
        statement: "to hand over".to_owned(),
        cause: common::truncate(cause, 256),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_refusal_is_given_in_the_words_of_the_journal_library() {
        assert_eq!(outcome("4|PALO_JOURNAL_GROUP|1|TMRESP|fe_a\n"), Ok(()));
        let error = outcome("4|PALO_JOURNAL_GROUP|1|GRFAIL|Timed out|TRANSFER_FAIL\n");
        assert_eq!(
            error.unwrap_err().to_string(),
            "Doris refuses to hand over: Timed out"
        );
        assert!(outcome("HTTP/1.1 400").is_err());
    }
}
