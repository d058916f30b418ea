//! A stand-in for Doris's FE. It speaks the MySQL protocol, takes its members from a cluster's pods,
//! moves tablets over time, and keeps score of what is lost.
//!
//! `recordings.rs` holds it to the columns, errors, privileges and elections of a real 4.x FE. What
//! it says for older releases is from Doris's source. Its members use the default ports, whatever
//! their conf says, and no client counts as local, so root too needs its password.
//!
//! Each module uses only those before it: `wire`, `settings`, `model`, `score`, `members`,
//! `tablets`, `clock`, `show`, `proc`, `replies`, `users`, `statements`, `session`, `http`,
//! `edit_log`, `pods`, `stand_in`.

mod clock;
pub mod cloud;
mod demo;
mod edit_log;
mod http;
mod members;
mod model;
mod pods;
mod proc;
pub mod real;
#[cfg(test)]
mod recordings;
pub(crate) mod replies;
pub mod rig;
mod scenarios;
mod score;
mod session;
mod settings;
pub(crate) mod show;
mod stand_in;
mod statements;
mod tablets;
mod users;
pub mod wire;

pub use self::demo::demo;
pub use self::scenarios::scenarios;
pub use self::settings::{Privilege, Request, Settings};
pub use self::stand_in::Doris;
pub use self::users::serve_users;
