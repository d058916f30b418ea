//! When a pod template changes: only when an edit concerns the pods, or a restart is asked for.

use std::sync::Arc;

use common::status::merge_patch;
use jiff::{SignedDuration, Timestamp};
use serde_json::{Value, json};

use super::Verdict;
use super::change::{Change, Edit, Kind, differences};
use super::desired::{Desired, mounts};
use crate::crd::{Component, DorisCluster};
use crate::live::{LiveSet, Record};
use crate::names;
use crate::problem::Problems;
use crate::render::{self, Inputs, objects};

/// `kubectl rollout restart` sets it. It is a request, not an edit to undo.
const KUBECTL_RESTART: &str = "kubectl.kubernetes.io/restartedAt";
const RESTART_WINDOW: SignedDuration = SignedDuration::from_mins(10);

pub fn create(cluster: &DorisCluster, desired: &Desired, replicas: i32) -> Change {
    let component = desired.component;
    let template = render::template(cluster.name(), component, &desired.inputs);
    let record = baseline(cluster, desired, template.to_string().into(), None);
    let mut set = objects::stateful_set(cluster, component, replicas, &desired.volumes, template);
    set["metadata"]["annotations"] = json!({names::APPLIED: record.encode()});
    Change::create(component, Kind::StatefulSet, set)
}

/// A record by which `template` already answers everything that the cluster now asks for.
fn baseline(
    cluster: &DorisCluster,
    desired: &Desired,
    template: Arc<str>,
    apache_hash: Option<String>,
) -> Record {
    Record {
        inputs: encode(&desired.inputs),
        template,
        restarted_at: restart_request(cluster, desired.component).map(|(_, at)| at.to_owned()),
        conf_digest: conf_digest(cluster, desired),
        apache_hash,
    }
}

fn conf_digest(cluster: &DorisCluster, desired: &Desired) -> Option<String> {
    desired.component.restart_annotation()?;
    cluster
        .spec
        .enable_restart_when_config_change
        .then(|| desired.conf.digest.clone())
}

fn restart_request(cluster: &DorisCluster, component: Component) -> Option<(&'static str, &str)> {
    let key = component.restart_annotation()?;
    let at = cluster.metadata.annotations.as_ref()?.get(key)?;
    (!at.is_empty()).then_some((key, at))
}

fn encode(inputs: &Inputs) -> Box<str> {
    serde_json::to_string(inputs).unwrap_or_default().into()
}

fn parse(template: &str) -> Value {
    serde_json::from_str(template).unwrap_or_default()
}

/// The patch of an existing StatefulSet, if it needs one. With `hold`, a new template waits.
/// The number of replicas is not touched: that takes Doris's consent.
pub fn update(
    cluster: &DorisCluster,
    desired: &Desired,
    set: &LiveSet,
    (now, hold): (Timestamp, bool),
    verdict: &mut Verdict,
) -> Option<Change> {
    let problems = &mut verdict.problems;
    let component = desired.component;
    let mut edit = Edit::new(
        cluster,
        &set.meta,
        &names::labels(cluster.name(), component.name()),
    );
    let (record, cause) = match set.record.as_ref().filter(|_| desired.recorded.is_some()) {
        Some(old) => {
            let (record, cause) = next_record(cluster, desired, (set, old), now, problems);
            verdict.held = hold && cause.is_some();
            if verdict.held {
                (old.clone(), None)
            } else {
                (record, cause)
            }
        }
        None => {
            let record = baseline(
                cluster,
                desired,
                Arc::clone(&set.template),
                set.apache_hash.clone(),
            );
            (
                record,
                Some((
                    "Adopted",
                    "adopt it with its pod template as it is".to_owned(),
                )),
            )
        }
    };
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
            event = event.or(Some("TemplateRestored"));
        }
    }
    if !set.on_delete {
        edit.patch["spec"]["updateStrategy"] = json!({"type": "OnDelete", "rollingUpdate": null});
        edit.note("set updateStrategy to OnDelete");
    }
    if !verdict.held {
        warn_if_outdated(desired, &record, problems);
    }
    verdict.restarts = restarts;
    if restarts || verdict.held {
        verdict.image.clone_from(&desired.spec.image);
    }
    let change = edit.finish(component, Kind::StatefulSet)?;
    Some(Change { event, ..change })
}

/// The record that follows `old`, with an event's reason and words if its template is new.
fn next_record(
    cluster: &DorisCluster,
    desired: &Desired,
    (set, old): (&LiveSet, &Record),
    now: Timestamp,
    problems: &mut Problems,
) -> (Record, Option<(&'static str, String)>) {
    let component = desired.component;
    let render = |inputs| render::template(cluster.name(), component, inputs);
    let mut record = Record {
        conf_digest: conf_digest(cluster, desired),
        ..old.clone()
    };
    let (mut why, mut restart_at) = (None, None);

    if let Some(recorded) = desired
        .recorded
        .as_ref()
        .filter(|&inputs| *inputs != desired.inputs)
    {
        record.inputs = encode(&desired.inputs);
        if render(recorded) != render(&desired.inputs) {
            why = Some("apply the spec".to_owned());
        }
    }
    if old.conf_digest.is_some()
        && record.conf_digest.is_some()
        && old.conf_digest != record.conf_digest
    {
        why = Some("restart for a changed conf file".to_owned());
        restart_at = Some(now.to_string());
    }
    if let Some((key, at)) = restart_request(cluster, component)
        && old.restarted_at.as_deref() != Some(at)
    {
        let mut refuse = |fault| {
            problems.warn(
                "RestartTimeInvalid",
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
        render(&desired.inputs)
    } else {
        before.clone()
    };
    let annotation =
        |template: &Value, key: &str| template["metadata"]["annotations"].get(key).cloned();
    let own_key = component.restart_annotation().unwrap_or(KUBECTL_RESTART);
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
    (record, why.map(|why| ("TemplateChanged", why)))
}

/// Adoption changes no template, not even one that lacks what matters. Say so.
fn warn_if_outdated(desired: &Desired, record: &Record, problems: &mut Problems) {
    let inputs = &desired.inputs;
    // Most templates are ours, and this spares parsing them.
    let has = |key: &str, value: &str| {
        record
            .template
            .contains(&format!("\"{key}\":{}", json!(value)))
    };
    if has("image", &inputs.spec.image)
        && inputs
            .data
            .iter()
            .all(|mount| has("mountPath", &mount.path))
    {
        return;
    }
    let (field, mounted) = (desired.component.field(), mounts(&parse(&record.template)));
    let fault = match inputs.data.iter().find(|mount| !mounted.contains(mount)) {
        Some(mount) => format!(
            "{field}.persistentVolumes: the pods have no claim at {}",
            mount.path
        ),
        None => format!("{field}.image: the pods have another image"),
    };
    problems.warn(
        "TemplateOutdated",
        format!("{fault}; the next restart, or edit that concerns the pods, applies the spec"),
    );
}

/// After our own write: if the API server or a webhook stored another template than we sent,
/// that one is the baseline, or it would pass for a manual edit for ever.
pub fn accept_stored(component: Component, set: &LiveSet) -> Option<Change> {
    let record = set
        .record
        .as_ref()
        .filter(|record| record.template != set.template)?;
    let record = Record {
        template: Arc::clone(&set.template),
        ..record.clone()
    };
    let patch = json!({"metadata": {"annotations": {names::APPLIED: record.encode()}}});
    Some(Change::patch(
        component,
        Kind::StatefulSet,
        &set.meta,
        patch,
        "update its record",
    ))
}
