//! One section of a DorisCluster's spec as a group, resolved against its ConfigMap and its live
//! StatefulSet.

use super::checks;
use super::section::Section;
use crate::api::{BaseSpec, DorisClusterSpec};
use crate::cluster::conf::Settings;
use crate::cluster::kinds::pod::accounts::Accounts;
use crate::cluster::kinds::pod::checks::{FieldNames, Subject};
use crate::cluster::kinds::pod::tls::Certificate;
use crate::cluster::kinds::pod::{self, Identity, Inputs};
use crate::cluster::model::{Cluster, Group, Mount, Restarts, Role, Size, Template, Workload};
use crate::cluster::observe::{LiveSet, Snapshot};
use crate::names;
use crate::problem::{Problem, Problems};
use crate::reason::Reason;

const FIELD_NAMES: FieldNames = FieldNames {
    labels: "podLabels",
    config_maps: "configMapInfo",
    node_ports: "servicePorts",
};

/// What is known of the cluster's own FE.
pub enum Frontends {
    Missing,
    /// The group's section is too large, or its conf cannot be read.
    Broken(Problem),
    Own(Settings),
}

/// FE's section must be built first: it sets `fe`.
pub fn build(
    cluster: &Cluster,
    spec: &DorisClusterSpec,
    section: &Section,
    snapshot: &Snapshot,
    (accounts, certificate): (&Accounts, Option<&Certificate>),
    fe: &mut Frontends,
) -> Group {
    let (role, set_name) = (section.role, format!("{}-{}", cluster.name(), section.name));
    let is_external = section.external_fe(spec).is_some();
    let mut group = Group {
        role,
        name: section.name.clone(),
        field: section.field.clone(),
        headless_service: format!("{set_name}-internal"),
        access_service: (role != Role::Broker).then(|| format!("{set_name}-service")),
        labels: names::labels(cluster.name(), role.name()),
        selector: names::labels(&set_name, role.name()),
        starts_after: (role != Role::Fe && !is_external).then_some(0),
        stopped: spec.hibernate,
        delete_claims: section.be.is_some_and(|be| be.delete_claims_on_scale_in)
            || section.cn.is_some_and(|cn| cn.delete_claims_on_scale_in),
        location: section.location.map(str::to_owned),
        max_unavailable: section.max_unavailable,
        set_name,
        ..Group::default()
    };
    let Some(base) = section.base else {
        return group;
    };
    let set = snapshot.own_set(cluster, &group.set_name).map(|set| &**set);
    let mut problems = Problems::default();
    let policy = section.cn.and_then(|cn| cn.auto_scaling_policy.as_ref());
    let autoscaling = pod::checks::autoscaling(&group, policy, snapshot, &mut problems);
    group.size = Size::of(
        base.replicas,
        autoscaling.as_ref(),
        set.map(LiveSet::size_when_running),
    );
    let shared = spec.shared_persistent_volume_claims.len();
    if let Err(why) = pod::checks::size(&group.field, base, shared) {
        group.problems.block(Reason::InvalidSpec, why);
        if let (Role::Fe, Some(fault)) = (role, group.problems.blocking().next()) {
            *fe = Frontends::Broken(fault.clone());
        }
        group.workload = Some(Workload::default());
        return group;
    }

    let subject = Subject {
        group: &group,
        field_names: &FIELD_NAMES,
        spec: base,
        snapshot,
    };
    let conf = pod::conf::read(&subject, set, &mut problems);
    if role == Role::Fe {
        *fe = match problems.blocking().next() {
            Some(fault) => Frontends::Broken(fault.clone()),
            None => Frontends::Own(conf.settings.clone()),
        };
    }
    match fe {
        Frontends::Broken(fault) if !is_external => problems.add(fault.clone()),
        Frontends::Missing if !is_external => {
            let message = format!(
                "spec.feSpec: it is missing, and {}.feAddress names no other frontend",
                group.field
            );
            problems.block(Reason::InvalidSpec, message);
        }
        _ => {}
    }
    let mut inputs = inputs(cluster, spec, (section, base), conf.settings.clone(), fe);
    let mounts_pod_login = accounts.give_to(role, set, snapshot, &mut inputs);
    if let (Role::Fe, Some(certificate)) = (role, certificate) {
        inputs.tls = certificate.for_frontends(&subject, &mut problems);
    }
    let mut volumes = pod::claims::wanted(&group, base, &conf, &inputs.shared, &mut problems);

    pod::default_claims::add(&subject, set, &conf, &inputs.shared, &mut volumes);
    let recorded: Option<Inputs> = set.and_then(|set| set.record.as_ref()?.inputs(&inputs.conf));
    (volumes, inputs.data) = pod::fit(
        &group.field,
        volumes,
        set,
        recorded.as_ref(),
        &inputs.shared,
        &mut problems,
    );
    inputs.spread_within_cluster = match &recorded {
        Some(recorded) => recorded.spread_within_cluster,
        None => set.is_none_or(has_our_anti_affinity),
    };
    let annotation = match role {
        Role::Fe => Some("apache.doris.fe/restartedAt"),
        Role::Be => Some("apache.doris.be/restartedAt"),
        _ => None,
    };
    let mut workload = Workload {
        image: base.image.clone(),
        image_is_edited: (recorded.as_ref()).is_some_and(|old| old.spec.image != base.image),
        template: Template::default(),
        restarts: annotation.map(|annotation| Restarts {
            annotation,
            conf_digest: spec
                .enable_restart_when_config_change
                .then(|| conf.digest.clone()),
        }),
        volumes,
        mounts: inputs.data.clone(),
        services: pod::services::of(&subject, &conf.settings, &mut problems),
        data_paths: conf.data_paths.ok(),
        wal_paths: conf.wal_paths,
        conf_digest: conf.settings.custom.then_some(conf.digest),
        autoscaling,
    };
    let attached = pod::volumes::attachments(role, &inputs);
    checks::pool(section, &mut problems);
    pod::checks::all(&subject, &workload, &inputs, &attached, &mut problems);
    let identity = Identity::of(cluster, &group);
    workload.template = Template::new(inputs, recorded.as_ref(), move |it| {
        pod::template(&identity, it)
    });
    Group {
        workload: Some(workload),
        problems,
        mounts_pod_login,
        ..group
    }
}

/// All but the login, `data` and `spread_within_cluster`, which depend on the live StatefulSet.
fn inputs(
    cluster: &Cluster,
    spec: &DorisClusterSpec,
    (section, base): (&Section, &BaseSpec),
    conf: Settings,
    fe: &Frontends,
) -> Inputs {
    let own = || format!("{}-fe-service", cluster.name());
    let (fe_address, fe_port) = match (section.external_fe(spec), fe) {
        (Some(fe), _) => (
            fe.addresses().join(","),
            if fe.port > 0 { fe.port } else { 9030 },
        ),
        (None, Frontends::Own(settings)) => (own(), settings.port("query-port").into()),
        (None, _) => (own(), 0),
    };
    let mut inputs = Inputs {
        fe_address,
        fe_port,
        shared: shared_mounts(spec, section.role),
        kerberos: spec.kerberos_info.clone(),
        ..Inputs::new(base, conf)
    };
    match (section.role, section.be, section.cn, &spec.broker_spec) {
        (Role::Fe, ..) => {
            inputs.election_number =
                (spec.fe_spec.as_ref().and_then(|fe| fe.election_number)).unwrap_or(3);
        }
        (Role::Be, Some(be), ..) => {
            inputs.skip_system_init = be.skip_default_system_init;
            inputs.pass_cpu_limit = be.auto_resolve_limit_cpu;
            inputs.workload_group = be.enable_workload_group;
            inputs.colocate = be.enable_fe_affinity;
        }
        (Role::Cn, _, Some(cn), _) => {
            inputs.skip_system_init = cn.skip_default_system_init;
            inputs.pass_cpu_limit = cn.auto_resolve_limit_cpu;
        }
        (Role::Broker, .., Some(broker)) => inputs.colocate = broker.kick_off_affinity_be,
        _ => {}
    }
    inputs
}

fn shared_mounts(spec: &DorisClusterSpec, role: Role) -> Vec<Mount> {
    (spec.shared_persistent_volume_claims.iter())
        .filter(|claim| {
            let listed = &claim.support_components;
            listed.is_empty() || listed.iter().any(|name| name == role.name())
        })
        .map(|claim| {
            let path = claim.mount_path.replace("${DORIS_HOME}", role.home());
            let path = path.replace("$DORIS_HOME", role.home());
            Mount {
                name: claim.persistent_volume_claim_name.clone(),
                path: path.strip_suffix('/').unwrap_or(&path).to_owned(),
            }
        })
        .collect()
}

/// Ours has a second expression, which keeps it within the cluster. Apache's has one.
fn has_our_anti_affinity(set: &LiveSet) -> bool {
    let second = "/spec/affinity/podAntiAffinity/preferredDuringSchedulingIgnoredDuringExecution\
                  /0/podAffinityTerm/labelSelector/matchExpressions/1";
    set.parsed_template().pointer(second).is_some()
}
