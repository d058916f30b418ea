//! What the kinds share to describe a group's pods, claims and Services. All of it is pure.

pub mod accounts;
pub mod affinity;
pub mod checks;
pub mod claims;
pub mod conf;
pub mod container;
pub mod default_claims;
pub mod first_start;
mod fit;
mod inputs;
pub mod login;
pub mod needs;
pub mod overlay;
pub mod services;
mod template;
pub mod tls;
pub mod volumes;

pub use self::fit::fit;
pub use self::inputs::{Identity, Inputs, conf_config_map};
pub use self::template::{skeleton, template};
