//! A job's series: Theia's points, or rates from the flows or the series table.

mod feed;
mod reading;

pub use self::feed::{Bookmark, Feed, Group, Outlook};
