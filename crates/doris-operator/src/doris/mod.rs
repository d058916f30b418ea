//! The client for FE, and what Doris says. It knows nothing of Kubernetes.

mod change;
mod client;
mod connection;
mod error;
mod handover;
mod http;
mod login;
mod node;
#[cfg(test)]
pub(crate) mod recordings;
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
pub use self::login::{Address, Login, Tls};
pub use self::node::{Kind, Node};
pub use self::slow::SlowReads;
pub use self::statement::{Statement, identifier, literal};
pub use self::switch::Switch;
pub use self::table::{Row, boolean, bytes};
pub use self::tablets::{Allocation, DEFAULT_LOCATION, Health, Replication, Tables, reallocation};
