//! The times that follow from the flow aggregator's record interval. All are in seconds.

/// How often the flow aggregator writes a record of a connection.
#[derive(Clone, Copy, Debug)]
pub(super) struct Pace(pub(super) i64);

impl Pace {
    pub(super) fn record(self) -> i64 {
        self.0
    }

    /// The most time that one record covers.
    pub(super) fn longest_record(self) -> i64 {
        self.0 * 3 / 2
    }

    /// How long after a byte has passed its record is in ClickHouse, at the latest.
    pub(super) fn settling(self) -> i64 {
        self.0 * 9 / 4
    }

    /// How much time on each side of an outage has lost some of its records.
    pub(super) fn edge(self) -> i64 {
        self.0 * 2
    }

    /// The step in which arrivals count.
    pub(super) fn beat(self) -> i64 {
        (self.0 / 2).max(1)
    }

    /// After this long without any record, flows are not arriving.
    pub(super) fn patience(self) -> i64 {
        self.0 * 3 + 60
    }
}
