//! The checks that only a DorisCluster needs.

use super::section::Section;
use crate::api::{DorisClusterSpec, MOST_POOLS};
use crate::cluster::kinds::pod;
use crate::names;
use crate::problem::Problems;
use crate::reason::Reason;

/// What concerns no single group.
pub fn cluster(spec: &DorisClusterSpec, problems: &mut Problems) {
    if Section::all(spec)
        .iter()
        .all(|section| section.base.is_none())
    {
        problems.block(
            Reason::InvalidSpec,
            "spec: it names no component; add feSpec and beSpec".into(),
        );
    }
    if spec.tls.is_some() && spec.fe_spec.is_none() {
        let message = "spec.tls: set it on the cluster that has feSpec";
        problems.warn(Reason::FieldIgnored, message.into());
    }
    pod::checks::admin_user(spec.admin_user.as_ref(), problems);
    for (index, pool) in spec.be_pools.iter().enumerate().take(MOST_POOLS) {
        if spec.be_pools[..index]
            .iter()
            .any(|other| other.name == pool.name)
        {
            problems.block(
                Reason::InvalidSpec,
                format!("spec.bePools[{index}].name: an earlier pool has this name"),
            );
        }
    }
    for (index, claim) in spec.shared_persistent_volume_claims.iter().enumerate() {
        let is_known = |name: &&String| ["fe", "be", "cn", "broker"].contains(&name.as_str());
        if let Some(unknown) = claim.support_components.iter().find(|name| !is_known(name)) {
            let field = format!("spec.sharedPersistentVolumeClaims[{index}].supportComponents");
            problems.warn(
                Reason::FieldIgnored,
                format!("{field}: {unknown:?} is not fe, be, cn or broker"),
            );
        }
    }
}

pub fn pool(section: &Section, problems: &mut Problems) {
    let field = &section.field;
    if (section.name.strip_prefix("be-")).is_some_and(|name| !names::is_dns_label(name)) {
        let message = format!("{field}.name: use lower-case letters, digits and dashes");
        problems.block(Reason::InvalidSpec, message);
    }
    // Doris's own rule for the value of a tag.
    let is_tag = |tag: &str| {
        tag.len() <= 33
            && tag.starts_with(|c: char| c.is_ascii_alphabetic())
            && tag.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
    };
    if section.location.is_some_and(|location| !is_tag(location)) {
        let message = format!(
            "{field}.location: Doris takes a letter and then up to 32 letters, digits and underscores, as in zone_a"
        );
        problems.block(Reason::InvalidSpec, message);
    }
}
