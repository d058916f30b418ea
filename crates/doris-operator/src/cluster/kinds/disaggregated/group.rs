//! One section of the spec as a group, resolved against its ConfigMaps and its live StatefulSet.

use std::collections::BTreeMap;

use super::claims::{self, Paths};
use super::section::{self, Section};
use super::template::{self, PodInputs};
use super::{fdb, services};
use crate::api::disaggregated::DisaggregatedSpec;
use crate::api::{AutoScalingPolicy, BaseSpec};
use crate::cluster::conf::Settings;
use crate::cluster::kinds::pod::accounts::Accounts;
use crate::cluster::kinds::pod::checks::{FieldNames, Subject};
use crate::cluster::kinds::pod::tls::Certificate;
use crate::cluster::kinds::pod::{self, Identity, Inputs};
use crate::cluster::model::{Cluster, Group, Role, Size, Template, Volume, Workload};
use crate::cluster::observe::{LiveSet, Snapshot};
use crate::problem::{Problem, Problems};
use crate::reason::Reason;

const FIELD_NAMES: FieldNames = FieldNames {
    labels: "labels",
    config_maps: "configMaps",
    node_ports: "portMaps",
};

/// Far more than any cluster has. `replicas` is raised to `electionNumber`, so a typing error in it
/// would start that many pods.
const MOST_FOLLOWERS: i32 = 99;

/// The conf of the groups that are built, or why it cannot be read. FE needs the meta service's
/// port, and compute groups need FE's.
#[derive(Default)]
pub struct Earlier(BTreeMap<Role, Result<Settings, Problem>>);

impl Earlier {
    pub fn settings(&self, role: Role) -> Result<&Settings, Option<&Problem>> {
        self.0.get(&role).ok_or(None)?.as_ref().map_err(Some)
    }

    /// The port `name` of `role`. If it cannot be told, the group that asks is blocked.
    fn port(&self, role: Role, name: &str, problems: &mut Problems) -> u16 {
        let settings = self.settings(role);
        problems.extend(settings.err().flatten().cloned());
        settings.map_or(0, |settings| settings.port(name))
    }
}

pub fn build(
    cluster: &Cluster,
    spec: &DisaggregatedSpec,
    section: &Section,
    snapshot: &Snapshot,
    (accounts, certificate): (&Accounts, Option<&Certificate>),
    earlier: &mut Earlier,
) -> Group {
    let (role, base, mut problems) = (section.role, section.base(), Problems::default());
    let mut group = Group {
        stopped: section.compute.is_some_and(|it| it.suspend),
        delete_claims: role == Role::CacheBe,
        decommission_first: spec.enable_decommission,
        max_unavailable: (section.compute.and_then(|it| it.max_unavailable)).unwrap_or(1),
        ..section::named(cluster.name(), role, section.name, &section.field)
    };
    let set = snapshot.own_set(cluster, &group.set_name).map(|set| &**set);
    let policy = section
        .compute
        .and_then(|it| it.auto_scaling_policy.as_ref());
    let autoscaling = pod::checks::autoscaling(&group, policy, snapshot, &mut problems);
    group.size = size(spec, section, autoscaling.as_ref(), set, &mut problems);
    let entries = (section.common.persistent_volumes.iter())
        .chain(section.common.persistent_volume.as_deref());
    let volumes = entries.map(|entry| entry.mount_paths.len().max(1)).sum();
    if let Err(why) = pod::checks::size(&group.field, &base, volumes) {
        group.problems.block(Reason::InvalidSpec, why);
        let fault = group.problems.blocking().next().cloned();
        earlier.0.extend(fault.map(|fault| (role, Err(fault))));
        group.workload = Some(Workload::default());
        return group;
    }

    let mut conf_problems = Problems::default();
    let subject = Subject {
        group: &group,
        field_names: &FIELD_NAMES,
        spec: &base,
        snapshot,
    };
    let conf = pod::conf::read(&subject, set, &mut conf_problems);
    let fault = conf_problems.blocking().next().cloned();
    earlier
        .0
        .insert(role, fault.map_or(Ok(conf.settings.clone()), Err));
    problems.extend(conf_problems);
    check_last_newline(&subject, set.is_some(), &mut problems);
    let data = conf.data_paths.clone().unwrap_or_else(|why| {
        problems.block(Reason::ConfInvalid, why);
        Vec::new()
    });

    let mut inputs = inputs(spec, section, &base, conf.settings.clone());
    let mounts_pod_login =
        role != Role::MetaService && accounts.give_to(role, set, snapshot, &mut inputs.common);
    if let (Role::Fe, Some(certificate)) = (role, certificate) {
        inputs.common.tls = certificate.for_frontends(&subject, &mut problems);
    }
    match role {
        Role::MetaService => {
            let fdb = &spec.meta_service.fdb;
            inputs.fdb = fdb::endpoint(
                fdb,
                cluster.namespace(),
                set,
                &snapshot.references,
                &mut problems,
            )
        }
        Role::Fe => {
            inputs.meta_service_port = earlier.port(Role::MetaService, "brpc-port", &mut problems)
        }
        _ => inputs.common.fe_port = earlier.port(Role::Fe, "query-port", &mut problems).into(),
    }
    let recorded: Option<PodInputs> =
        set.and_then(|set| set.record.as_ref()?.inputs(&conf.settings));
    let paths = Paths {
        log: &conf.log_path,
        data: &data,
    };
    let old = recorded.as_ref().map(|old| &old.common);
    let mut wanted = claims::wanted(section, paths, &mut problems);
    pod::default_claims::add(&subject, set, &conf, &[], &mut wanted);
    let volumes = place_volumes(
        section,
        paths,
        wanted,
        (set, old),
        &mut inputs,
        &mut problems,
    );
    if let Some(set) = set {
        keep_selected_labels(&group, set, &mut inputs.common.spec, &mut problems);
    }
    let mut workload = Workload {
        image: base.image.clone(),
        image_is_edited: (recorded.as_ref()).is_some_and(|old| old.common.spec.image != base.image),
        volumes,
        mounts: inputs.common.data.clone(),
        services: services::of(&subject, section, &conf.settings, &mut problems),
        // A cache may be lost.
        data_paths: Some(if role == Role::Fe { data } else { Vec::new() }),
        wal_paths: conf.wal_paths,
        conf_digest: conf.settings.custom.then_some(conf.digest),
        autoscaling,
        ..Workload::default()
    };
    let attached = template::attachments(role, &inputs);
    pod::checks::all(
        &subject,
        &workload,
        &inputs.common,
        &attached,
        &mut problems,
    );
    let identity = Identity::of(cluster, &group);
    workload.template = Template::new(inputs, recorded.as_ref(), move |it| {
        template::render(&identity, it)
    });
    Group {
        workload: Some(workload),
        problems,
        mounts_pod_login,
        ..group
    }
}

/// The start scripts append settings to the file, so its last line would run into their first.
fn check_last_newline(subject: &Subject, exists: bool, problems: &mut Problems) {
    let (group, file) = (subject.group, subject.group.role.conf_files()[0]);
    let Some(name) = pod::conf_config_map(subject.spec) else {
        return;
    };
    let files = subject.snapshot.references.config_maps.get(name);
    let last_line = files.and_then(|files| files.get(file)?.rsplit('\n').next());
    if last_line.is_some_and(|line| !line.trim().is_empty()) {
        let message = format!(
            "{}.configMaps: ConfigMap {name}: end {file} with a newline, or a setting is lost when the image adds its own",
            group.field
        );
        problems.block_if_new(exists, Reason::ConfSuspect, message);
    }
}

fn size(
    spec: &DisaggregatedSpec,
    section: &Section,
    autoscaling: Option<&AutoScalingPolicy>,
    set: Option<&LiveSet>,
    problems: &mut Problems,
) -> Size {
    let (replicas, field) = (section.common.replicas, &section.field);
    let live = set.map(LiveSet::size_when_running);
    if replicas.is_some_and(|replicas| replicas < 0) {
        problems.block(
            Reason::InvalidSpec,
            format!("{field}.replicas: it may not be negative"),
        );
    }
    if section.role == Role::CacheBe {
        return Size::of(replicas, autoscaling, live);
    }
    let size = Size::of(replicas, None, live.or(Some(2)));
    let followers = spec.fe_spec.election_number();
    if section.role == Role::MetaService {
        return size;
    } else if !(1..=MOST_FOLLOWERS).contains(&followers) {
        let message = format!("{field}.electionNumber: it must be from 1 to {MOST_FOLLOWERS}");
        problems.block(Reason::InvalidSpec, message);
    } else if replicas.is_some_and(|replicas| replicas < followers) {
        let message = format!(
            "{field}.replicas: it is less than {field}.electionNumber, so there are {followers} pods"
        );
        problems.warn(Reason::FESpecSetError, message);
    }
    Size::Replicas(size.target(0).max(followers.unsigned_abs()))
}

/// All that comes from the spec alone. The meta service has no Kerberos.
fn inputs(
    spec: &DisaggregatedSpec,
    section: &Section,
    base: &BaseSpec,
    conf: Settings,
) -> PodInputs {
    let mut common = Inputs::new(base, conf);
    if section.role != Role::MetaService {
        common.kerberos.clone_from(&spec.kerberos_info);
    }
    if section.role == Role::Fe {
        common.election_number = spec.fe_spec.election_number();
    }
    if let Some(group) = section.compute {
        common.skip_system_init = group.skip_default_system_init;
        common.pass_cpu_limit = group.auto_resolve_limit_cpu;
        common.workload_group = group.enable_workload_group;
    }
    PodInputs {
        common,
        ..PodInputs::default()
    }
}

/// Sets the claims and emptyDirs of `inputs`, and gives the claim templates that are wanted and
/// exist, or will. `recorded` are the inputs in the StatefulSet's record.
fn place_volumes(
    section: &Section,
    paths: Paths,
    wanted: Vec<Volume>,
    (set, recorded): (Option<&LiveSet>, Option<&Inputs>),
    inputs: &mut PodInputs,
    problems: &mut Problems,
) -> Vec<Volume> {
    let (spec, field) = (section.common, &section.field);
    let asks_for_claims = spec.persistent_volume.is_some() || !spec.persistent_volumes.is_empty();
    // Claims that cannot be added leave the emptyDirs as they are.
    let has_empty_dirs = !asks_for_claims || !wanted.is_empty();
    let volumes;
    (volumes, inputs.common.data) = pod::fit(field, wanted, set, recorded, &[], problems);
    let claimed = &inputs.common.data;
    let has_only_defaults = !asks_for_claims
        && claimed
            .iter()
            .all(|it| pod::default_claims::is_default(&it.name));
    if (claimed.is_empty() && has_empty_dirs) || has_only_defaults {
        inputs.empty_dirs = claims::fixed_mounts(section.role, paths.log, paths.data);
        (inputs.empty_dirs).retain(|dir| !claimed.iter().any(|it| it.holds(&dir.path)));
    }
    volumes
}

/// Apache's operator put the user's labels into the selector, which cannot change.
fn keep_selected_labels(
    group: &Group,
    set: &LiveSet,
    spec: &mut BaseSpec,
    problems: &mut Problems,
) {
    for (key, value) in set
        .selector
        .iter()
        .filter(|(key, _)| !group.selector.contains_key(*key))
    {
        if spec.pod_labels.insert(key.clone(), value.clone()).as_ref() != Some(value) {
            let field = &group.field;
            problems.warn(
                Reason::ImmutableField,
                format!(
                    "{field}.labels: {key} stays {value:?}, as it is in the StatefulSet's selector"
                ),
            );
        }
    }
}
