//! Which image a group may move to, and when.

use std::fmt;

use super::gate::Gate;
use crate::cluster::model::{Cluster, GroupId, Role, Size};
use crate::cluster::observe::{GroupObjects, LiveSet};
use crate::cluster::plan::state::GroupState;
use crate::names::image_tag as tag;
use crate::problem::Cause;
use crate::reason::Reason;

/// The last minor release of each finished major one.
const LAST_MINORS: [(u32, u32); 4] = [(0, 15), (1, 2), (2, 1), (3, 1)];

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
struct Version {
    major: u32,
    minor: u32,
    patch: Option<u32>,
}

impl Version {
    /// Finds the version in a tag such as `be-2.1.7` or `3.0.3-rc01`. A date is not one.
    fn in_tag(tag: &str) -> Option<Self> {
        tag.split(['-', '_']).find_map(|word| {
            let mut numbers = word
                .strip_prefix('v')
                .unwrap_or(word)
                .split('.')
                .map(str::parse);
            let (major, minor) = (numbers.next()?.ok()?, numbers.next()?.ok()?);
            let patch = numbers.next().and_then(Result::ok);
            (major < 20 && minor < 100).then_some(Self {
                major,
                minor,
                patch,
            })
        })
    }

    /// Doris can go back a patch version, and not a minor one.
    fn is_below(self, other: Self) -> bool {
        (self.major, self.minor) < (other.major, other.minor)
    }

    fn skips_from(self, old: Self) -> bool {
        match self.major.checked_sub(old.major) {
            None => false,
            Some(0) => self.minor > old.minor + 1,
            Some(1) => {
                let unfinished =
                    |&(major, last): &(u32, u32)| major == old.major && old.minor < last;
                self.minor > 0 || LAST_MINORS.iter().any(unfinished)
            }
            Some(_) => true,
        }
    }
}

impl fmt::Display for Version {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.{}", self.major, self.minor)?;
        self.patch.map_or(Ok(()), |patch| write!(f, ".{patch}"))
    }
}

/// The oldest tag that a group runs, or ran before its unfinished rollout. An image that never
/// started has written no data, so it does not count.
pub(super) fn oldest_tag<'a>(state: &'a GroupState) -> Option<&'a str> {
    let set = state.set()?;
    if let Some(rollout) = &set.operation.rollout {
        return Some(&rollout.from);
    }
    if state.live.pods.is_empty() {
        return Some(tag(&set.image));
    }
    tags_that_ran(state).min_by_key(|tag| Version::in_tag(tag))
}

fn tags_that_ran<'a>(state: &'a GroupState) -> impl Iterator<Item = &'a str> {
    let ran = state.live.pods.iter().filter(|pod| pod.ran);
    ran.map(|pod| pod.tag.as_str())
}

/// The newest tag that a pod of the group has run. It may have written data in a newer format.
pub(super) fn newest_tag<'a>(state: &'a GroupState) -> Option<&'a str> {
    let rollout = state.set()?.operation.rollout.as_ref();
    let reached = rollout.map(|it| it.reached.as_str());
    let tags = tags_that_ran(state).chain(reached).chain(oldest_tag(state));
    tags.max_by_key(|tag| Version::in_tag(tag))
}

/// Whether the rollout that is due, or under way, moves pods to another tag.
pub(super) fn changes_image(set: &LiveSet, live: &GroupObjects) -> bool {
    is_upgrading(set) || live.outdated().any(|pod| pod.tag != tag(&set.image))
}

/// Whether the spec names an image that the template does not have yet.
pub(super) fn is_pending(state: &GroupState) -> bool {
    state.group.size != Size::Removed && state.set().is_some_and(|set| set.image != state.image)
}

/// Whether an unfinished rollout began on another tag than the template has.
pub(super) fn is_upgrading(set: &LiveSet) -> bool {
    let rollout = set.operation.rollout.as_ref();
    rollout.is_some_and(|rollout| rollout.from != tag(&set.image))
}

/// Why a group may not take the spec's image.
pub(super) fn refusal(state: &GroupState) -> Option<Cause> {
    let (role, field) = (state.group.role, &state.group.field);
    if !is_pending(state) {
        return None;
    }
    let old = Version::in_tag(oldest_tag(state)?)?;
    let new = Version::in_tag(tag(&state.image))?;
    let newest = Version::in_tag(newest_tag(state)?)?;
    if role == Role::Broker {
        // A broker keeps no data.
        None
    } else if new.is_below(newest) {
        let message = format!(
            "{field}.image goes from {newest} back to {new}. A pod has run {newest}, and {new} may not read what it wrote"
        );
        Some(Cause::new(Reason::Downgrade, message))
    } else if new.skips_from(old) {
        let message =
            format!("{field}.image goes from {old} to {new}: upgrade one minor version at a time");
        Some(Cause::new(Reason::SkippedVersion, message))
    } else {
        None
    }
}

/// Whether a group's StatefulSet must keep its present template for now.
///
/// An evicted pod comes back on the template, so holding back restarts alone would not keep a
/// refused image out, nor FE behind its backends.
pub fn holds_template(cluster: &Cluster, groups: &[GroupState], id: GroupId) -> bool {
    let (state, open) = (&groups[id], Gate::overridden(&cluster.meta));
    if refusal(state).is_some() && open != Some(Gate::Version) {
        return true;
    }
    let Some(set) = state.set().filter(|_| is_pending(state)) else {
        return false;
    };
    // Stopped pods all start at once, so they must come back on the image that they had.
    if state.is_stopped() {
        return true;
    }
    let goes_first = |other: Role| match state.group.role {
        Role::Fe => other.is_backend() || other == Role::MetaService,
        Role::CacheBe => other == Role::MetaService,
        _ => false,
    };
    // The backends wait for a broken FE, so its repair must not wait for them. One crashing pod of
    // several is no such case, unless a template that is still being rolled out may be the cause.
    let pods = &state.live.pods;
    let unproven = state.live.is_rolling();
    let is_down = !pods.iter().any(|pod| pod.is_ready());
    let under_repair = (pods.iter().any(|pod| pod.trouble().is_some()) && (unproven || is_down))
        || is_upgrading(set)
        || open == Some(Gate::Health);
    let others_first = (groups.iter())
        .filter(|other| goes_first(other.group.role) && !other.is_stopped())
        .filter_map(|other| Some((other, other.set()?)))
        .any(|(other, set)| is_pending(other) || set.revision.is_none() || other.live.is_rolling());
    others_first && !under_repair
}

#[cfg(test)]
mod tests {
    use super::*;

    fn version(tag: &str) -> Version {
        Version::in_tag(tag).unwrap()
    }

    #[test]
    fn versions_are_found_in_the_tags_of_published_images() {
        for (image, expected) in [
            ("apache/doris:be-2.1.7", Some("2.1.7")),
            ("selectdb/doris.fe-ubuntu:3.0.3-rc01", Some("3.0.3")),
            ("registry:5000/doris:v2.1@sha256:00", Some("2.1")),
            ("apache/doris:2.0.0_alpha-fe-x86_64", Some("2.0.0")),
            ("registry:5000/doris-1.2", None),
            ("apache/doris:be-latest", None),
            ("apache/doris:2024.01.05", None),
            ("apache/doris:1.4294967295", None),
            ("apache/doris@sha256:00", None),
        ] {
            let found = Version::in_tag(tag(image)).map(|version| version.to_string());
            assert_eq!(found.as_deref(), expected, "{image}");
        }
    }

    #[test]
    fn a_minor_version_may_not_be_skipped_even_across_majors() {
        for (old, new, skips) in [
            ("2.0.1", "2.1.9", false),
            ("2.1.7", "3.0.3", false),
            ("3.1.0", "4.0.0", false),
            ("4.1.0", "5.0.0", false),
            ("2.0.1", "3.0.0", true),
            ("2.1.7", "3.1.0", true),
            ("2.1.7", "4.0.0", true),
            ("4.0.0", "4.2.0", true),
        ] {
            assert_eq!(
                version(new).skips_from(version(old)),
                skips,
                "{old} to {new}"
            );
        }
    }

    #[test]
    fn only_an_earlier_minor_version_is_a_downgrade() {
        assert!(!version("2.1").is_below(version("2.1.7")));
        assert!(!version("2.1.6").is_below(version("2.1.10")));
        assert!(version("2.1.10").is_below(version("3.0.0")));
    }
}
