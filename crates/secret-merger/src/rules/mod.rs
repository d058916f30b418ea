//! What a primary should hold, given its group. Everything here is pure, and is shared by the
//! controller, `explain` and `preview`.

pub mod annotation;
mod consent;
mod namespaces;
mod ownership;
mod plan;
mod secret;
mod settings;
#[cfg(test)]
pub mod testing;

pub use consent::{Consent, Exclusion};
pub use plan::{Edit, Fault, in_order, plan};
pub use secret::{Data, Head, Role, Secret};
pub use settings::{Settings, is_paused};
