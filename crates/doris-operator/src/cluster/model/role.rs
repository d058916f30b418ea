//! The kinds of Doris process, and what follows from the kind alone.

use std::fmt;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Role {
    Fe,
    /// A backend that holds its own data.
    #[default]
    Be,
    /// A backend that is meant to hold no data.
    Cn,
    Broker,
    /// The meta service of a disaggregated cluster. Doris does not list it as a member.
    MetaService,
    /// A backend of a disaggregated cluster. It holds only a cache.
    CacheBe,
}

impl Role {
    pub const ALL: [Self; 6] = [
        Self::Fe,
        Self::Be,
        Self::Cn,
        Self::Broker,
        Self::MetaService,
        Self::CacheBe,
    ];

    /// The name of the role's container.
    pub fn name(self) -> &'static str {
        match self {
            Self::Fe => "fe",
            Self::Be => "be",
            Self::Cn => "cn",
            Self::Broker => "broker",
            Self::MetaService => "metaservice",
            Self::CacheBe => "compute",
        }
    }

    /// Whether the role runs the backend's program, so that `SHOW BACKENDS` lists its pods.
    pub fn is_backend(self) -> bool {
        matches!(self, Self::Be | Self::Cn | Self::CacheBe)
    }

    /// Whether Doris lists the role's pods as members.
    pub fn is_member(self) -> bool {
        self != Self::MetaService
    }

    /// Whether the role gets a disruption budget. A broker keeps no data and is not needed for queries.
    pub fn has_budget(self) -> bool {
        self != Self::Broker
    }

    /// `DORIS_HOME` in the role's image.
    pub fn home(self) -> &'static str {
        match self {
            Self::Fe => "/opt/apache-doris/fe",
            Self::Be | Self::Cn | Self::CacheBe => "/opt/apache-doris/be",
            Self::Broker => "/opt/apache-doris/apache_hdfs_broker",
            Self::MetaService => "/opt/apache-doris/ms",
        }
    }

    /// The role's main conf file, and the one that overrides it.
    pub fn conf_files(self) -> &'static [&'static str] {
        match self {
            Self::Fe => &["fe.conf", "fe_custom.conf"],
            Self::Be | Self::Cn | Self::CacheBe => &["be.conf", "be_custom.conf"],
            Self::Broker => &["apache_hdfs_broker.conf"],
            Self::MetaService => &["doris_cloud.conf"],
        }
    }
}

impl fmt::Display for Role {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Fe => "FE",
            Self::Be => "BE",
            Self::Cn => "CN",
            Self::Broker => "Broker",
            Self::MetaService => "MS",
            Self::CacheBe => "Compute group",
        })
    }
}
