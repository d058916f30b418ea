//! The four tables: their definitions, where they are kept, and whether all is as it should be.

mod checkup;
mod placement;
mod schema;

pub use self::checkup::Verdict;
pub use self::schema::{Table, grant, grants, statements};
