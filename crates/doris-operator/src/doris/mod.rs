//! The client for FE, and what Doris says. It knows nothing of Kubernetes.

mod change;
mod client;
mod connection;
pub mod definition;
mod error;
pub mod grants;
mod handover;
mod http;
mod login;
mod node;
#[cfg(test)]
pub(crate) mod recordings;
mod replication;
mod slow;
mod statement;
mod switch;
mod table;
mod tablets;
pub mod users;

pub use self::change::Change;
pub use self::client::{Client, Route};
pub use self::connection::Fe;
pub use self::error::Error;
pub use self::login::{Address, Login, Tls, TlsScope};
pub use self::node::{Kind, Node};
pub use self::replication::{
    Allocation, DEFAULT_LOCATION, Holder, Replication, Tables, allocation, allocation_text,
};
pub use self::slow::SlowReads;
pub use self::statement::{Statement, identifier, literal};
pub use self::switch::Switch;
pub use self::table::{Row, boolean, bytes};
pub use self::tablets::Health;
