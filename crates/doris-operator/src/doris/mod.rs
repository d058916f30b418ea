//! A client for FE's SQL port. It knows Doris and nothing of Kubernetes.

mod change;
mod client;
mod login;
mod reply;
mod table;

pub(crate) use self::change::Change;
pub(crate) use self::client::{Error, Fe};
pub use self::login::Address;
pub(crate) use self::login::{Login, Tls};
pub(crate) use self::reply::{Copies, Kind, Node};
