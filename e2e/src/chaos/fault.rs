//! What can go wrong.

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Fault {
    /// Kill the controller after one write, in a run for each write that it makes
    KillAfterEachWrite,
    /// Kill it after random writes, several times in a step
    Kills,
    /// Let writes succeed, and lose their replies
    LostReplies,
    /// Answer 409, 429, 500 and 503, and drop the database's connections
    Errors,
    /// Never answer some requests
    Hangs,
    /// Break watches off
    CutWatches,
    /// Deliver events late, so that caches are stale
    DelayedWatches,
    /// Keep watches open and silent
    StalledWatches,
    /// End watches with 410
    ExpiredWatches,
    /// Swallow a whole step's events, and then expire the watches
    HiddenEvents,
    /// Kill the API server after a write
    ApiServerRestart,
    /// Kill etcd after a write
    EtcdRestart,
    /// Take the controller's permissions away after a write, and give them back
    PermissionLoss,
    /// Replace the ServiceAccount's token, and void the old one
    TokenRotation,
    /// Change the database's password after a write
    PasswordRotation,
    /// Take the database away as a step begins, and again after a write
    DatabaseOutage,
    /// Kill the leader of two replicas after a write
    LeaderKill,
    /// Freeze the leader of two replicas past its lease, and thaw it
    LeaderFreeze,
}

impl Fault {
    pub(super) fn needs_two_replicas(self) -> bool {
        matches!(self, Self::LeaderKill | Self::LeaderFreeze)
    }

    pub(super) fn needs_database(self) -> bool {
        matches!(self, Self::PasswordRotation | Self::DatabaseOutage)
    }

    /// As `--fault` takes it.
    pub(super) fn name(self) -> String {
        let value = clap::ValueEnum::to_possible_value(&self).unwrap();
        value.get_name().to_owned()
    }
}
