//! The safety gates, and the annotation that opens one.

use kube::api::ObjectMeta;

pub const ANNOTATION: &str = "doris.selectdb.com/override";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Gate {
    /// The remaining backends can hold the replicas and the bytes.
    Capacity,
    /// Doris has let go of a node before its pod is removed.
    Membership,
    /// Members are alive and tablets healthy before a restart.
    Health,
    /// A restart does not discard the only copy of data that has no volume.
    Storage,
    /// No downgrade and no skipped minor version.
    Version,
}

impl Gate {
    pub const ALL: [Self; 5] = [
        Self::Capacity,
        Self::Membership,
        Self::Health,
        Self::Storage,
        Self::Version,
    ];

    pub fn as_str(self) -> &'static str {
        match self {
            Self::Capacity => "capacity",
            Self::Membership => "membership",
            Self::Health => "health",
            Self::Storage => "storage",
            Self::Version => "version",
        }
    }

    pub fn guards_scale_in(self) -> bool {
        matches!(self, Self::Capacity | Self::Membership)
    }

    /// The annotation's value, whether or not it names a gate.
    pub fn annotation(meta: &ObjectMeta) -> Option<&str> {
        meta.annotations
            .as_ref()?
            .get(ANNOTATION)
            .map(String::as_str)
    }

    pub fn overridden(meta: &ObjectMeta) -> Option<Self> {
        let value = Self::annotation(meta)?.trim();
        Self::ALL
            .into_iter()
            .find(|gate| gate.as_str().eq_ignore_ascii_case(value))
    }
}
