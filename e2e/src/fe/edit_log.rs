//! The master's edit-log port, as far as it takes a request to hand over.

use std::sync::{Arc, Mutex};

use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::net::TcpStream;

use super::model::Model;
use crate::harness::lock;

pub async fn serve(stream: TcpStream, model: Arc<Mutex<Model>>) -> Option<()> {
    let (mut stream, mut greeting, mut line) = (BufReader::new(stream), [0; 14], String::new());
    stream.read_exact(&mut greeting).await.ok()?;
    (greeting == *b"Service:\x05Group" && lock(&model).settings.edit_log).then_some(())?;
    stream.write_u8(0).await.ok()?;
    stream.read_line(&mut line).await.ok()?;
    let reply = match line.trim_end().split('|').collect::<Vec<_>>()[..] {
        ["4", "PALO_JOURNAL_GROUP", _, "TMASTER", name, _, "false"] => lock(&model).hand_over(name),
        _ => "PE|BAD_FORMAT".to_owned(),
    };
    let reply = format!("4|PALO_JOURNAL_GROUP|1|{reply}\n");
    stream.write_all(reply.as_bytes()).await.ok()
}

impl Model {
    /// A real master's process then exits. Here it goes on as a follower.
    fn hand_over(&mut self, name: &str) -> String {
        let successor = self.followers().find(|member| member.name() == name);
        match successor
            .filter(|member| self.is_running(member))
            .map(|member| member.id)
        {
            _ if self.master.is_none() => "GRFAIL|not the master|IS_REPLICA".to_owned(),
            None => "GRFAIL|Timed out|TRANSFER_FAIL".to_owned(),
            Some(id) => {
                if self.master != Some(id) {
                    self.depose();
                    self.crown(id);
                }
                format!("TMRESP|{name}")
            }
        }
    }
}
