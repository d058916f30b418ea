//! What a test may change in the stand-in.

use std::collections::{BTreeMap, BTreeSet};

use super::wire::Reply;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Privilege {
    Node,
    Admin,
}

pub struct Settings {
    /// Each user's password, or its hash as `PASSWORD()` gives it.
    pub users: BTreeMap<String, String>,
    /// A user who is not listed has `NODE_PRIV` alone, like the one that the images create.
    pub grants: BTreeMap<String, BTreeSet<Privilege>>,
    /// The users that were created with a comment.
    pub comments: BTreeMap<String, String>,
    /// Replicas copied in a tick. With 0, a decommission stands still.
    pub pace: usize,
    pub drop_backend_after_decommission: bool,
    pub disable_tablet_scheduler: bool,
    /// Whether backends report their tablets. Until then, FE does not know that a disk is empty.
    pub reports: bool,
    /// Each decommissioned backend still has write-ahead logs of group commits.
    pub unflushed: bool,
    pub tablet_gib: u64,
    pub disk_gib: u64,
    /// Who wins an election if it can, before the follower with the greatest host name.
    pub favourite: Option<String>,
    pub elections: bool,
    /// Statements that hold this text get this error.
    pub refuse: Option<(&'static str, &'static str)>,
    /// Statements that hold this text get no answer until it is taken away.
    pub slow: Option<&'static str>,
    pub hang: bool,
    /// Whether the master's HTTP port answers.
    pub http: bool,
    /// The same for its edit-log port.
    pub edit_log: bool,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            users: [("root".to_owned(), String::new())].into(),
            grants: [(
                "root".to_owned(),
                [Privilege::Node, Privilege::Admin].into(),
            )]
            .into(),
            comments: BTreeMap::new(),
            pace: 2,
            drop_backend_after_decommission: true,
            unflushed: false,
            tablet_gib: 1,
            disk_gib: 1000,
            favourite: None,
            elections: true,
            refuse: None,
            slow: None,
            hang: false,
            http: true,
            edit_log: true,
            disable_tablet_scheduler: false,
            reports: true,
        }
    }
}

impl Settings {
    pub fn allows(&self, user: &str, privilege: Privilege) -> bool {
        let granted = self.grants.get(user);
        granted.map_or(privilege == Privilege::Node, |all| all.contains(&privilege))
    }
}

/// A statement that an extension may answer.
pub struct Request<'a> {
    pub statement: &'a str,
    pub user: &'a str,
    pub settings: &'a mut Settings,
}

pub type Extension = Box<dyn FnMut(&mut Request) -> Option<Reply> + Send>;
