//! A pod's state, and why it is stuck if it is.

use k8s_openapi::api::core::v1::{ContainerStatus, PodStatus};

use super::wire::WirePod;
use crate::cluster::model::{Mount, Role};
use crate::names;

/// These label selectors select Doris pods, so that the API server sends no others.
pub const POD_SELECTORS: [&str; 2] = [
    "app.doris.ownerreference/name,app.kubernetes.io/component in (fe,be,cn,broker)",
    "app.doris.disaggregated.cluster,app.doris.disaggregated.type",
];

#[derive(Clone, Debug, Default, PartialEq)]
pub enum PodState {
    Ready,
    /// Starting or stopping.
    #[default]
    Busy,
    /// No node takes the pod. The text is the scheduler's message.
    Unschedulable(String),
    /// A container cannot start or keeps ending. The texts are Kubernetes' reason and message.
    Failing(String, String),
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct LivePod {
    pub name: String,
    pub ordinal: u32,
    pub uid: String,
    pub role: Role,
    /// When the pod was created, in seconds since 1970.
    pub created: i64,
    /// Likewise, if Kubernetes says that it is not ready.
    pub unready_since: Option<i64>,
    pub revision: String,
    /// The tag of Doris's image.
    pub tag: String,
    pub ip: Option<String>,
    /// `Busy` while the pod terminates.
    pub state: PodState,
    pub terminating: bool,
    /// Whether Doris has ever run in it, and how often its container has restarted.
    pub ran: bool,
    pub restarts: i32,
    /// The pod outlived its StatefulSet, and the next one of that name takes it in.
    pub orphan: bool,
    /// The pod's volumes that are claims.
    pub claims: Vec<Mount>,
    /// The authority of the pod's certificate, if the pod serves TLS.
    pub tls_ca: Option<String>,
}

impl LivePod {
    pub fn of(wire: WirePod) -> Option<Self> {
        let (meta, spec, status) = (wire.metadata, wire.spec?, wire.status.unwrap_or_default());
        let (name, mut labels) = (meta.name?, meta.labels?);
        let (set, ordinal) = name.rsplit_once('-')?;
        // A copy of a pod, as `kubectl debug` makes, may have its labels under another name.
        if labels.get(names::OWNER).is_some_and(|owner| owner != set) {
            return None;
        }
        let role = spec.role().unwrap_or_default();
        let mut containers = status.container_statuses.iter().flatten();
        let main = containers.find(|container| container.name == role.name());
        let restarts = main.map_or(0, |main| main.restart_count);
        let has_started = (main.and_then(|main| main.state.as_ref()))
            .is_some_and(|state| state.running.is_some() || state.terminated.is_some());
        let (terminating, ip) = (meta.deletion_timestamp.is_some(), status.pod_ip.clone());
        let unready_since = (status.conditions.iter().flatten())
            .find(|condition| condition.type_ == "Ready" && condition.status != "True")
            .and_then(|condition| Some(condition.last_transition_time.as_ref()?.0.as_second()));
        let state = state(status);
        Some(Self {
            ordinal: ordinal.parse().ok()?,
            uid: meta.uid.unwrap_or_default(),
            role,
            created: meta.creation_timestamp.map_or(0, |time| time.0.as_second()),
            unready_since,
            revision: (labels.remove("controller-revision-hash")).unwrap_or_default(),
            tag: names::image_tag(spec.image()).to_owned(),
            ip,
            ran: has_started || restarts > 0 || state == PodState::Ready,
            restarts,
            state: if terminating { PodState::Busy } else { state },
            terminating,
            orphan: !terminating && meta.owner_references.is_none_or(|all| all.is_empty()),
            claims: spec.claims(),
            tls_ca: (meta.annotations).and_then(|mut all| all.remove(names::TLS_CA)),
            name,
        })
    }

    /// The name of the pod's StatefulSet.
    pub fn set(&self) -> &str {
        self.name.rsplit_once('-').map_or("", |(set, _)| set)
    }

    pub fn is_ready(&self) -> bool {
        self.state == PodState::Ready
    }

    /// Why the pod will not start by waiting, in one word.
    pub fn trouble(&self) -> Option<&str> {
        match &self.state {
            PodState::Ready | PodState::Busy => None,
            PodState::Unschedulable(_) => Some("Unschedulable"),
            PodState::Failing(reason, _) => Some(reason),
        }
    }

    pub(super) fn starts_first(&self) -> bool {
        matches!(self.role, Role::Fe | Role::MetaService)
    }
}

fn state(status: PodStatus) -> PodState {
    let condition = |type_: &str| {
        status
            .conditions
            .iter()
            .flatten()
            .find(|c| c.type_ == type_)
    };
    if let Some(phase @ ("Failed" | "Succeeded" | "Unknown")) = status.phase.as_deref() {
        let reason = status.reason.unwrap_or_else(|| format!("Pod{phase}"));
        return PodState::Failing(reason, status.message.unwrap_or_default());
    }
    // When a node is lost, only the condition changes.
    let containers = status.container_statuses.as_deref().unwrap_or_default();
    let all_ready = !containers.is_empty() && containers.iter().all(|container| container.ready);
    if condition("Ready").map_or(all_ready, |ready| ready.status == "True") {
        return PodState::Ready;
    }
    if let Some(scheduled) = condition("PodScheduled").filter(|c| c.status == "False") {
        return PodState::Unschedulable(scheduled.message.clone().unwrap_or_default());
    }
    let mut containers = status
        .init_container_statuses
        .iter()
        .flatten()
        .chain(containers);
    containers.find_map(failure).unwrap_or(PodState::Busy)
}

fn failure(container: &ContainerStatus) -> Option<PodState> {
    let waiting = container.state.as_ref()?.waiting.as_ref()?;
    let (reason, message) = match waiting.reason.as_deref()? {
        "ContainerCreating" | "PodInitializing" => return None,
        // The kubelet alternates between these two reasons, and its messages hold a growing delay.
        "ErrImagePull" | "ImagePullBackOff" => (
            "ImagePullBackOff",
            format!("cannot pull the image {}", container.image),
        ),
        "CrashLoopBackOff" => {
            let last = container
                .last_state
                .as_ref()
                .and_then(|state| state.terminated.as_ref());
            let how = last.map(|end| {
                format!(
                    " ({}, exit code {})",
                    end.reason.as_deref().unwrap_or("Error"),
                    end.exit_code
                )
            });
            let (name, how) = (&container.name, how.unwrap_or_default());
            (
                "CrashLoopBackOff",
                format!("container {name} keeps stopping{how}; see its log"),
            )
        }
        other => (other, waiting.message.clone().unwrap_or_default()),
    };
    Some(PodState::Failing(reason.to_owned(), message))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn pod(doris: serde_json::Value) -> LivePod {
        let container = |name, state| json!({"name": name, "state": state, "image": "", "imageID": "", "ready": false, "restartCount": 0});
        let pod = json!({
            "metadata": {"name": "db-be-1", "labels": {names::OWNER: "db-be"}},
            "spec": {
                "containers": [
                    {"name": "proxy", "image": "mesh:1.0", "volumeMounts": [{"name": "log", "mountPath": "/log"}]},
                    {"name": "be", "image": "doris:2.1.8", "volumeMounts": [{"name": "data", "mountPath": "/data"}]},
                ],
                "volumes": [{"name": "data", "persistentVolumeClaim": {}}, {"name": "log", "persistentVolumeClaim": {}}],
            },
            "status": {"podIP": "192.0.2.1", "containerStatuses": [container("proxy", json!({"running": {}})), container("be", doris)]},
        });
        LivePod::of(serde_json::from_value(pod).unwrap()).unwrap()
    }

    #[test]
    fn a_running_sidecar_is_no_proof_that_doris_ran() {
        assert!(!pod(json!({"waiting": {"reason": "ErrImagePull"}})).ran);
        assert!(pod(json!({"running": {}})).ran);
    }

    #[test]
    fn the_image_and_the_mounts_are_those_of_doris() {
        let pod = pod(json!({}));
        assert_eq!((pod.ordinal, &*pod.tag), (1, "2.1.8"));
        assert_eq!(pod.ip.as_deref(), Some("192.0.2.1"));
        let paths: Vec<_> = pod.claims.iter().map(|claim| &*claim.path).collect();
        assert_eq!(paths, ["/data", ""]);
    }
}
