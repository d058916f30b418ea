//! The client for FE, and what Doris says. It knows nothing of Kubernetes.

pub mod backups;
mod change;
mod client;
mod login;
mod reply;
mod statement;
mod table;
pub mod users;

pub use self::change::Change;
pub use self::client::{Error, Fe};
pub use self::login::{Address, Login, Tls};
pub use self::reply::{Copies, Kind, Node};
pub use self::statement::{Statement, identifier, literal};
pub use self::table::{Row, boolean, bytes};
