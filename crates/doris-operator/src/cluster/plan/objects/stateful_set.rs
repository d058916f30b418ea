//! When a pod template changes: only when an edit concerns the pods, or a restart is asked for.

use std::sync::Arc;

use common::status::merge_patch;
use jiff::{SignedDuration, Timestamp};
use serde_json::{Value, json};

use super::edit::{Edit, differences};
use super::{conf_in_use, manifests};
use crate::cluster::model::{Cluster, InputsChange, Workload};
use crate::cluster::observe::{LiveSet, SetRecord};
use crate::cluster::plan::state::GroupState;
use crate::cluster::plan::write::{ObjectKind, Write};
use crate::names;
use crate::problem::Problems;
use crate::reason::Reason;

const KIND: ObjectKind = ObjectKind::StatefulSet;
/// `kubectl rollout restart` sets this annotation. It is a request, not an edit to undo.
const KUBECTL_RESTART: &str = "kubectl.kubernetes.io/restartedAt";
const RESTART_WINDOW: SignedDuration = SignedDuration::from_mins(10);

pub fn create(cluster: &Cluster, state: &GroupState, workload: &Workload) -> Write {
    // Pods that the new StatefulSet takes in may leave only by a scale-in.
    let taken_in = (state.live.pods.iter()).map(|pod| pod.ordinal.saturating_add(1));
    let replicas = taken_in.fold(state.wanted_replicas(), u32::max);
    let template = workload.template.render();
    let mut record = baseline(cluster, workload, template.to_string().into(), None);
    record.conf_in_use = conf_in_use::next(&record.conf_in_use, state, workload);
    let mut set =
        manifests::stateful_set(cluster, state.group, replicas, &workload.volumes, template);
    set["metadata"]["annotations"] = json!({names::APPLIED: record.encode()});
    Write::create(KIND, set)
}

/// A record by which `template` already answers everything that the cluster now asks for.
fn baseline(
    cluster: &Cluster,
    workload: &Workload,
    template: Arc<str>,
    apache_hash: Option<String>,
) -> SetRecord {
    SetRecord {
        inputs: match &workload.template.inputs {
            InputsChange::Unrecorded(inputs) => inputs.clone(),
            _ => Box::default(),
        },
        template,
        restarted_at: restart_request(cluster, workload).map(|(_, at)| at.to_owned()),
        conf_digest: conf_digest(workload),
        apache_hash,
        ..SetRecord::default()
    }
}

fn conf_digest(workload: &Workload) -> Option<String> {
    workload.restarts.as_ref()?.conf_digest.clone()
}

fn restart_request<'a>(
    cluster: &'a Cluster,
    workload: &Workload,
) -> Option<(&'static str, &'a str)> {
    let key = workload.restarts.as_ref()?.annotation;
    let at = cluster.meta.annotations.as_ref()?.get(key)?;
    (!at.is_empty()).then_some((key, at))
}

fn parse(template: &str) -> Value {
    serde_json::from_str(template).unwrap_or_default()
}

/// The patch of an existing StatefulSet, if it needs one. With `hold`, a new template waits.
/// The number of replicas is not touched: that takes Doris's consent.
pub fn update(
    cluster: &Cluster,
    state: &mut GroupState,
    (workload, set): (&Workload, &LiveSet),
    now: Timestamp,
    hold: bool,
) -> Option<Write> {
    let mut edit = Edit::new(cluster, &set.meta, &state.group.labels);
    let (mut record, cause) = match set
        .record
        .as_ref()
        .filter(|_| workload.template.is_recorded())
    {
        Some(old) => {
            let (record, cause) =
                next_record(cluster, workload, (set, old), now, &mut state.problems);
            state.held = hold && cause.is_some();
            if state.held {
                (old.clone(), None)
            } else {
                (record, cause)
            }
        }
        None => {
            let (template, hash) = (Arc::clone(&set.template), set.apache_hash.clone());
            let why = "adopt it with its pod template as it is".to_owned();
            (
                baseline(cluster, workload, template, hash),
                Some((Reason::Adopted, why)),
            )
        }
    };
    record.conf_in_use = conf_in_use::next(&record.conf_in_use, state, workload);
    if set.record.as_ref() != Some(&record) {
        edit.patch["metadata"]["annotations"] = json!({names::APPLIED: record.encode()});
        if cause.is_none() {
            edit.note("update its record");
        }
    }
    let (mut event, mut restarts) = (None, false);
    if let Some((reason, why)) = cause {
        event = Some(reason);
        edit.note(why);
    }
    if record.template != set.template {
        let (live, wanted) = (parse(&set.template), parse(&record.template));
        if let Some(patch) = merge_patch(&live, &wanted) {
            edit.patch["spec"]["template"] = patch;
            let fields = differences(&live, &wanted);
            restarts = event.is_some();
            edit.note(match restarts {
                true => format!("the pod template changes in {fields}"),
                false => format!("undo a manual edit of the pod template in {fields}"),
            });
            event = event.or(Some(Reason::TemplateRestored));
        }
    }
    if set.graceful_action.is_some() && state.half_drained_pod().is_none() {
        edit.patch["metadata"]["annotations"][names::disaggregated::GRACEFUL_ACTION] = Value::Null;
        edit.note("remove the state of the rollout that Apache's operator left");
    }
    if !set.on_delete {
        edit.patch["spec"]["updateStrategy"] = json!({"type": "OnDelete", "rollingUpdate": null});
        edit.note("set updateStrategy to OnDelete");
    }
    state.restarts = restarts;
    if restarts || state.held {
        state.image.clone_from(&workload.image);
    }
    if !state.held {
        warn_if_outdated(state, workload, &record);
    }
    conf_in_use::warn(&record.conf_in_use, state);
    Some(Write {
        event,
        ..edit.finish(KIND)?
    })
}

/// The record that follows `old`, with an event's reason and words if its template is new.
fn next_record(
    cluster: &Cluster,
    workload: &Workload,
    (set, old): (&LiveSet, &SetRecord),
    now: Timestamp,
    problems: &mut Problems,
) -> (SetRecord, Option<(Reason, String)>) {
    let mut record = SetRecord {
        conf_digest: conf_digest(workload),
        ..old.clone()
    };
    let (mut why, mut restart_at) = (None, None);

    if let InputsChange::Edited {
        inputs,
        concerns_pods,
    } = &workload.template.inputs
    {
        record.inputs = inputs.clone();
        why = concerns_pods.then(|| "apply the spec".to_owned());
    }
    if old.conf_digest.is_some()
        && record.conf_digest.is_some()
        && old.conf_digest != record.conf_digest
    {
        why = Some("restart for a changed conf file".to_owned());
        restart_at = Some(now.to_string());
    }
    if let Some((key, at)) = restart_request(cluster, workload)
        && old.restarted_at.as_deref() != Some(at)
    {
        let mut refuse = |fault| {
            problems.warn(
                Reason::RestartTimeInvalid,
                format!("metadata.annotations[{key}]: {fault}, so nothing restarts"),
            );
        };
        match at.parse::<Timestamp>() {
            Err(_) => refuse("it is not an RFC 3339 time such as 2026-01-31T12:00:00Z"),
            Ok(time) if now.duration_since(time) > RESTART_WINDOW => {
                refuse("it is over 10 minutes old")
            }
            Ok(_) => {
                why = Some(format!("restart as {key} asks"));
                restart_at = restart_at.or(Some(at.to_owned()));
                record.restarted_at = Some(at.to_owned());
            }
        }
    }
    if why.is_none() && old.template == set.template {
        return (record, None);
    }

    let (before, live) = (parse(&old.template), parse(&set.template));
    let mut template = if why.is_some() {
        workload.template.render()
    } else {
        before.clone()
    };
    let annotation =
        |template: &Value, key: &str| template["metadata"]["annotations"].get(key).cloned();
    let own_key = (workload.restarts.as_ref()).map_or(KUBECTL_RESTART, |it| it.annotation);
    let own = restart_at
        .map(Value::from)
        .or(annotation(&template, own_key))
        .or(annotation(&before, own_key));
    let kubectls = annotation(&live, KUBECTL_RESTART).or(annotation(&before, KUBECTL_RESTART));
    for (key, value) in [(own_key, own), (KUBECTL_RESTART, kubectls)] {
        if let Some(value) = value {
            template["metadata"]["annotations"][key] = value;
        }
    }
    record.template = template.to_string().into();
    (record, why.map(|why| (Reason::TemplateChanged, why)))
}

/// Adoption changes no template, not even one that lacks what matters. Say so.
fn warn_if_outdated(state: &mut GroupState, workload: &Workload, record: &SetRecord) {
    // Most templates are ours, and this spares parsing them.
    let has = |key: &str, value: &str| {
        record
            .template
            .contains(&format!("\"{key}\":{}", json!(value)))
    };
    if has("image", &workload.image)
        && workload
            .mounts
            .iter()
            .all(|mount| has("mountPath", &mount.path))
    {
        return;
    }
    let (field, mounted) = (&state.group.field, LiveSet::mounts_in(&record.template));
    let fault = match workload
        .mounts
        .iter()
        .find(|mount| !mounted.contains(mount))
    {
        Some(mount) => format!(
            "{field}.persistentVolumes: the pods have no claim at {}",
            mount.path
        ),
        None => format!("{field}.image: the pods have another image"),
    };
    state.problems.warn(
        Reason::TemplateOutdated,
        format!("{fault}; the next restart, or edit that concerns the pods, applies the spec"),
    );
}

/// After our own write: if the API server or a webhook stored another template than we sent,
/// that one is the baseline, or it would pass for a manual edit for ever.
pub fn accept_stored(set: &LiveSet) -> Option<Write> {
    let record = set
        .record
        .as_ref()
        .filter(|record| record.template != set.template)?;
    let record = SetRecord {
        template: Arc::clone(&set.template),
        ..record.clone()
    };
    let patch = json!({"metadata": {"annotations": {names::APPLIED: record.encode()}}});
    Some(Write::patch(KIND, &set.meta, patch, "update its record"))
}
