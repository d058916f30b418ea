//! Which compute groups can have the objects that their `uniqueId` names, and which have left the
//! spec.

use std::collections::{BTreeMap, BTreeSet};

use super::section::{Section, named};
use crate::api::disaggregated::{DisaggregatedSpec, MOST_COMPUTE_GROUPS};
use crate::cluster::kinds::pod::checks::MAX_SET_NAME;
use crate::cluster::model::{Cluster, Group, Role};
use crate::cluster::observe::Snapshot;
use crate::names;
use crate::names::disaggregated::{CLUSTER, UNIQUE_ID};
use crate::problem::Problems;
use crate::reason::Reason;

const FIELD: &str = "spec.computeGroups";

pub struct Sorted<'a> {
    /// The sections that get objects. The meta service and FE are always the first two.
    pub sections: Vec<Section<'a>>,
    /// The compute groups that have a StatefulSet, and no section.
    removed: Vec<Group>,
    refusals: Problems,
    /// The ids that the spec has twice. It is not known which entry is meant.
    repeated: BTreeSet<&'a str>,
}

pub fn sort<'a>(cluster: &Cluster, spec: &'a DisaggregatedSpec, snapshot: &Snapshot) -> Sorted<'a> {
    let (mut refusals, mut repeated) = (Problems::default(), BTreeSet::new());
    if spec.compute_groups.len() > MOST_COMPUTE_GROUPS {
        let message = format!("{FIELD}: there may be at most {MOST_COMPUTE_GROUPS}");
        refusals.block(Reason::InvalidSpec, message);
    }
    let mut sections = Section::all(spec);
    let mut running = running_groups(cluster, snapshot);
    // A running group keeps its names, wherever it stands in the list.
    let mut holders = BTreeMap::new();
    let fixed = (sections.iter().filter(|section| section.compute.is_none()))
        .map(|section| (section.role, section.name));
    for (role, name) in fixed.chain(running.iter().map(|group| (group.role, &*group.name))) {
        for service in named(cluster.name(), role, name, "").service_names() {
            holders.insert(service.clone(), (role, name.to_owned()));
        }
    }
    let mut accepted = BTreeSet::new();
    sections.retain(|section| {
        if section.compute.is_none() {
            return true;
        }
        let id = section.name;
        let group = named(cluster.name(), section.role, section.name, "");
        let is_running = running.iter().any(|other| other.name == id);
        let other_holder = group.service_names().find_map(|name| {
            let holder = holders.get(name)?;
            (*holder != (group.role, id.to_owned())).then_some((name, &holder.1))
        });
        let (reason, fault) = if !names::is_dns_label(&id.replace('_', "-")) {
            let id = common::truncate(id, 64);
            let rule = "use lower-case letters and digits, with _ or - between them";
            (
                Reason::CGUniqueIdentifierNotMatchRegex,
                format!("{id:?} cannot name a Service: {rule}"),
            )
        } else if group.set_name.len() > MAX_SET_NAME && !is_running {
            let most = MAX_SET_NAME.saturating_sub(cluster.name().len() + 1);
            (
                Reason::NameTooLong,
                format!("too long for its pods' names; use at most {most} characters"),
            )
        } else if let Some((name, holder)) = other_holder {
            (
                Reason::CGUniqueIdentifierDuplicate,
                format!("it needs the name {name} which {holder} has"),
            )
        } else if !accepted.insert(id) {
            repeated.insert(id);
            (
                Reason::CGUniqueIdentifierDuplicate,
                format!("an earlier group is {id} too"),
            )
        } else {
            holders.extend(
                group
                    .service_names()
                    .map(|name| (name.clone(), (group.role, id.to_owned()))),
            );
            return true;
        };
        refusals.block(reason, format!("{}.uniqueId: {fault}", section.field));
        false
    });
    running.retain(|group| !accepted.contains(&*group.name));
    Sorted {
        sections,
        removed: running,
        refusals,
        repeated,
    }
}

impl Sorted<'_> {
    /// Adds the removed groups and the refusals to `cluster`, whose sections are built. While an
    /// id is refused no group is removed, since that id may be a running group's, mistyped.
    pub fn add_the_rest(self, cluster: &mut Cluster) {
        cluster.groups.extend(self.removed);
        for group in &mut cluster.groups {
            if group.workload.is_none()
                || group.role == Role::CacheBe && self.repeated.contains(&*group.name)
            {
                group.problems.extend(self.refusals.clone());
            }
        }
        cluster.problems.extend(self.refusals);
    }
}

fn running_groups(cluster: &Cluster, snapshot: &Snapshot) -> Vec<Group> {
    let own = (snapshot.sets.keys()).filter_map(|name| snapshot.own_set(cluster, name));
    own.filter_map(|set| {
        let group = named(
            cluster.name(),
            Role::CacheBe,
            set.selector.get(UNIQUE_ID)?,
            FIELD,
        );
        let is_ours = set.selector.get(CLUSTER)? == cluster.name();
        (is_ours && group.set_name == set.meta.name).then_some(group)
    })
    .collect()
}
