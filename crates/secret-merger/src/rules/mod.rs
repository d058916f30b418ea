//! What a primary should hold, given its group. Everything here is pure, and is shared by the
//! controller and the commands.

pub mod annotation;
mod consent;
mod copy_content;
mod copying;
mod list;
mod mistakes;
mod notice;
mod object;
mod offer;
mod ownership;
mod pin;
mod plan;
mod policy;
mod roster;
mod settings;
mod spelling;
mod template;
#[cfg(test)]
pub mod testing;

pub use consent::{Consent, Exclusion, named_namespaces};
pub use copy_content::Content;
pub use copying::{Copying, Labels, wants_copies};
pub use mistakes::mistakes;
pub use notice::{Fault, Notice};
pub use object::{Data, Head, Id, Kind, Object};
pub use ownership::last_sources;
pub use pin::pin;
pub use plan::{Edit, Inputs, MAX_SOURCE_BYTES, Origin, Plan, plan, too_much_to_read};
pub use policy::Policy;
pub use roster::{Roster, rosters};
pub use settings::{Settings, is_paused};
pub use spelling::is_ours;
