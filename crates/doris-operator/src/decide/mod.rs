//! From a cluster and what exists to the writes that are due. Pure, so that `plan` can show
//! exactly what the controller would do. Scaling and restarting pods are left to [`crate::ops`].

mod change;
mod claims;
mod desired;
mod ops_view;
mod services;
mod stateful_set;
mod validate;
mod volumes;

use std::collections::BTreeMap;

use jiff::Timestamp;

use self::change::Edit;
pub use self::change::{Action, Change, Kind};
pub use self::claims::release;
use self::desired::Desired;
pub use self::ops_view::ops_view;
pub use self::stateful_set::accept_stored;
use crate::conf::Conf;
use crate::crd::{Component, DorisCluster};
use crate::live::{LiveSet, Ownership, PodState, World};
use crate::problem::Problems;
use crate::render::objects;
use crate::{names, ops};

#[derive(Default)]
pub struct Plan {
    /// In the order in which to make them. None are made while the cluster is paused.
    pub changes: Vec<Change>,
    pub problems: Problems,
    /// Each component that is in the spec or still has a StatefulSet.
    pub components: BTreeMap<Component, Verdict>,
}

#[derive(Default)]
pub struct Verdict {
    /// Its problems, some of which block. If any does, nothing of it is changed.
    pub problems: Problems,
    /// Not to be scaled or restarted.
    pub frozen: bool,
    pub waits_for_fe: bool,
    /// Its StatefulSet is getting a template that its pods do not have.
    pub restarts: bool,
    /// It needs a new template, which must wait for another component or is refused.
    pub held: bool,
    /// The image that its template has or is due to get. An adopted one may lack the spec's.
    pub image: String,
    /// `None` if it has left the spec, or its conf could not be read.
    pub conf: Option<Conf>,
}

/// The StatefulSet of `component`, unless it is someone else's.
pub fn own_set<'a>(
    cluster: &DorisCluster,
    world: &'a World,
    component: Component,
) -> Option<&'a LiveSet> {
    world
        .of(component)
        .set
        .as_deref()
        .filter(|set| !set.meta.is_foreign_to(cluster))
}

/// The number of pods that `component` should have, as of now.
pub fn wanted_replicas(cluster: &DorisCluster, component: Component, set: Option<&LiveSet>) -> i32 {
    let Some(spec) = cluster.spec.component(component) else {
        return 0;
    };
    let live = set.map(|set| set.replicas);
    match cluster.spec.autoscaling_of(component) {
        // An autoscaler does nothing for a StatefulSet with no pods.
        Some(policy) => live
            .filter(|&live| live > 0)
            .or(spec.replicas)
            .or(policy.min_replicas),
        None => spec.replicas.or(live),
    }
    .unwrap_or(1)
}

/// With `await_fe` off, components are created whether or not FE is ready.
pub fn decide(cluster: &DorisCluster, world: &World, now: Timestamp, await_fe: bool) -> Plan {
    let mut plan = Plan::default();
    validate::cluster(cluster, &mut plan.problems);
    let desired = resolve(cluster, world, &mut plan);
    let fe_is_ready = own_set(cluster, world, Component::Fe).is_some()
        && world
            .of(Component::Fe)
            .pods
            .iter()
            .any(|pod| pod.state == PodState::Ready);
    let mut view = ops_view(cluster, world, &plan);

    for desired in &desired {
        let component = desired.component;
        let Some(verdict) = plan
            .components
            .get_mut(&component)
            .filter(|verdict| !verdict.frozen)
        else {
            continue;
        };
        let (problems, set) = (&mut verdict.problems, own_set(cluster, world, component));
        let needs_fe = component != Component::Fe && cluster.spec.external_fe(component).is_none();
        if set.is_none() && needs_fe && await_fe && !fe_is_ready {
            verdict.waits_for_fe = true;
            continue;
        }
        let replicas = wanted_replicas(cluster, component, set);
        plan.changes.extend(services::changes(
            cluster,
            desired,
            world.of(component),
            problems,
        ));
        plan.changes
            .extend(claims::creations(cluster, desired, replicas, world));
        match set {
            None => {
                // Pods that it takes in may leave only by a scale-in.
                let orphans = world.of(component).pods.iter().filter(|pod| pod.orphan);
                let held =
                    orphans.filter_map(|pod| i32::try_from(pod.ordinal).ok()?.checked_add(1));
                plan.changes.push(stateful_set::create(
                    cluster,
                    desired,
                    held.fold(replicas, i32::max),
                ));
            }
            Some(set) => {
                // Any new template has the spec's image.
                if let Some(viewed) = view.components.get_mut(&component) {
                    viewed.image.clone_from(&desired.spec.image);
                }
                let hold = ops::holds_template(&view, component);
                plan.changes.extend(stateful_set::update(
                    cluster,
                    desired,
                    set,
                    (now, hold),
                    verdict,
                ));
                plan.changes.extend(claims::expansions(
                    desired,
                    set,
                    world,
                    &mut verdict.problems,
                ));
            }
        }
        validate::pod_volumes(desired, world.of(component), &mut verdict.problems);
        verdict.frozen = verdict.problems.blocks();
        if component == Component::Cn {
            plan.changes.extend(autoscaler(cluster, world));
        }
    }
    for component in Component::ALL {
        plan.changes.extend(leftovers(cluster, world, component));
        if cluster.spec.component(component).is_none() {
            remove(cluster, world, component, &mut plan);
        }
        let claims = world.of(component).claims.iter();
        plan.changes
            .extend(claims.filter_map(|claim| release(component, claim)));
    }
    for verdict in plan.components.values() {
        plan.problems.extend(verdict.problems.clone());
    }
    plan
}

/// Resolves and checks each component of the spec, and opens a verdict for every component.
fn resolve<'a>(cluster: &'a DorisCluster, world: &World, plan: &mut Plan) -> Vec<Desired<'a>> {
    let mut resolved = Vec::new();
    // FE comes first, since the others need its query port. The error is the fault in FE's conf,
    // or `None` if the spec has no FE.
    let mut query_port = Err(None);
    for component in Component::ALL {
        let set = own_set(cluster, world, component);
        let mut verdict = Verdict::default();
        let problems = &mut verdict.problems;
        let Some(spec) = cluster.spec.component(component) else {
            if let Some(set) = set {
                if set.record.is_none() {
                    let (field, name) = (component.field(), &set.meta.name);
                    let message = format!(
                        "{field}: it was gone before StatefulSet {name} was adopted, so that is left as it is"
                    );
                    problems.warn("NotAdopted", message);
                }
                verdict.frozen = set.record.is_none() || set.meta.deleting;
                plan.components.insert(component, verdict);
            }
            continue;
        };
        let conf = desired::read_conf(component, spec, world.references, set, problems);
        let fault = problems.blocking().next().cloned();
        verdict.conf = fault.is_none().then(|| conf.clone());
        if component == Component::Fe {
            query_port = fault.map_or(Ok(conf.settings.port("query-port")), |fault| {
                Err(Some(fault))
            });
        }
        match &query_port {
            Err(_) if cluster.spec.external_fe(component).is_some() => {}
            Err(Some(fes_fault)) => problems.add(fes_fault.clone()),
            Err(None) => {
                let field = component.field();
                problems.block(
                    "InvalidSpec",
                    format!(
                        "spec.feSpec: it is missing, and {field}.feAddress names no other frontend"
                    ),
                );
            }
            Ok(_) => {}
        }
        let port = *query_port.as_ref().unwrap_or(&0);
        let desired = Desired::new(cluster, (component, spec), conf, port, set, problems);
        validate::component(cluster, &desired, world, problems);
        let is_edited = desired
            .recorded
            .as_ref()
            .is_some_and(|old| old.spec.image != spec.image);
        verdict.image = set
            .filter(|_| !is_edited)
            .map_or(&spec.image, |set| &set.image)
            .clone();
        verdict.frozen = problems.blocks() || set.is_some_and(|set| set.meta.deleting);
        plan.components.insert(component, verdict);
        resolved.push(desired);
    }
    resolved
}

fn autoscaler(cluster: &DorisCluster, world: &World) -> Option<Change> {
    let (component, kind) = (Component::Cn, Kind::HorizontalPodAutoscaler);
    let live = world
        .autoscaler
        .as_ref()
        .filter(|live| !live.meta.is_foreign_to(cluster));
    let Some(policy) = cluster.spec.autoscaling() else {
        return live
            .filter(|live| !live.meta.deleting)
            .map(|live| Change::delete(component, kind, &live.meta));
    };
    let floor = own_set(cluster, world, component).map_or(0, |set| set.facts.floor());
    let wanted = objects::autoscaler(cluster, policy, floor);
    let Some(live) = live else {
        return Some(Change::create(component, kind, wanted));
    };
    let mut edit = Edit::new(
        cluster,
        &live.meta,
        &names::labels(cluster.name(), "autoscaler"),
    );
    edit.set_spec(&live.spec, &wanted["spec"]);
    edit.finish(component, kind)
}

/// Deletes what an earlier cluster of this name owned. The garbage collector never does if its
/// watch was broken while the one replaced the other. Claims have no owner, and stay.
fn leftovers(cluster: &DorisCluster, world: &World, component: Component) -> Vec<Change> {
    let parts = world.of(component);
    let set = parts.set.iter().map(|set| (Kind::StatefulSet, &set.meta));
    let services = parts.services.iter().map(|it| (Kind::Service, &it.meta));
    let autoscaler = (world.autoscaler.iter())
        .filter(|_| component == Component::Cn)
        .map(|it| (Kind::HorizontalPodAutoscaler, &it.meta));
    (set.chain(services).chain(autoscaler))
        .filter(|(_, meta)| meta.is_left_over(cluster))
        .map(|(kind, meta)| Change::delete(component, kind, meta))
        .collect()
}

/// Deletes what is left of a component once it has been scaled in to nothing. Claims stay.
fn remove(cluster: &DorisCluster, world: &World, component: Component, plan: &mut Plan) {
    if plan
        .components
        .get(&component)
        .is_some_and(|verdict| verdict.frozen)
    {
        return;
    }
    if component == Component::Cn {
        plan.changes.extend(autoscaler(cluster, world));
    }
    let (parts, set) = (world.of(component), own_set(cluster, world, component));
    if set.is_some_and(|set| set.replicas > 0 || !parts.pods.is_empty()) {
        return;
    }
    let services = parts.services.iter().map(|service| &service.meta);
    let services =
        services.filter(|meta| !meta.deleting && meta.ownership(cluster) == Ownership::Ours);
    plan.changes
        .extend(services.map(|meta| Change::delete(component, Kind::Service, meta)));
    let deletion = set.map(|set| Change::delete(component, Kind::StatefulSet, &set.meta));
    plan.changes
        .extend(deletion.map(|change| change.with_event("ComponentRemoved")));
}
