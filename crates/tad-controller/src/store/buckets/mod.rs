//! From flow records to rates in time buckets, and the table that keeps them.

pub(super) mod arrivals;
mod grid;
mod series_table;
mod sums;
mod timeline;

pub(super) use self::grid::Grid;
pub(super) use self::series_table::{SeriesTable, Update};
pub(super) use self::sums::{Bucketing, Sums};
pub(super) use self::timeline::Arrivals;
