//! What a group's objects should hold.

use std::collections::BTreeMap;

use k8s_openapi::api::core::v1::{PersistentVolumeClaimSpec, ServicePort, ServiceSpec};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::api::AutoScalingPolicy;
use crate::names::Labels;

#[derive(Default)]
pub struct Workload {
    pub image: String,
    /// Whether `image` is new since the StatefulSet's record. An adopted StatefulSet may run
    /// another image than the spec's, and keeps it until an edit.
    pub image_is_edited: bool,
    pub template: Template,
    pub restarts: Option<Restarts>,
    /// The claim templates that are wanted and exist, or will.
    pub volumes: Vec<Volume>,
    /// Where the pods mount their own claims, those that have left the spec included.
    pub mounts: Vec<Mount>,
    /// The folders whose loss would lose data. `None` if the conf does not tell.
    pub data_paths: Option<Vec<String>>,
    /// The other folders that hold write-ahead logs, or their folder `wal`.
    pub wal_paths: Vec<String>,
    /// A digest of the conf's settings, if the conf comes from a ConfigMap.
    pub conf_digest: Option<String>,
    pub services: Vec<Service>,
    pub autoscaling: Option<AutoScalingPolicy>,
}

/// A pod template, and how its inputs compare with those recorded on the StatefulSet.
///
/// An edit concerns the pods if the recorded inputs and the new ones render differently *in the
/// same release*. That is why a new release restarts nothing.
#[derive(Default)]
pub struct Template {
    pub inputs: InputsChange,
    render: Option<Box<dyn Fn() -> Value + Send + Sync>>,
}

/// Each text is the new inputs, as JSON for the record.
#[derive(Default)]
pub enum InputsChange {
    /// There is no StatefulSet, or it is not adopted yet.
    Unrecorded(Box<str>),
    #[default]
    Same,
    Edited {
        inputs: Box<str>,
        concerns_pods: bool,
    },
}

impl Template {
    /// `render` must give [normalized](super::normalize) JSON. It is called only when needed.
    pub fn new<I: Serialize + PartialEq + Send + Sync + 'static>(
        inputs: I,
        recorded: Option<&I>,
        render: impl Fn(&I) -> Value + Send + Sync + 'static,
    ) -> Self {
        let encoded = || serde_json::to_string(&inputs).unwrap_or_default().into();
        let change = match recorded {
            None => InputsChange::Unrecorded(encoded()),
            Some(recorded) if *recorded == inputs => InputsChange::Same,
            Some(recorded) => InputsChange::Edited {
                inputs: encoded(),
                concerns_pods: render(recorded) != render(&inputs),
            },
        };
        Self {
            inputs: change,
            render: Some(Box::new(move || render(&inputs))),
        }
    }

    pub fn render(&self) -> Value {
        self.render.as_ref().map_or(Value::Null, |render| render())
    }

    pub fn is_recorded(&self) -> bool {
        !matches!(self.inputs, InputsChange::Unrecorded(_))
    }
}

/// The ways to restart a group with no edit of its spec.
pub struct Restarts {
    /// The annotation that asks for a restart, on the cluster and then on the pod template.
    pub annotation: &'static str,
    /// The conf's digest, if a change of it restarts the pods.
    pub conf_digest: Option<String>,
}

/// A volume and where the Doris container has it.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize)]
pub struct Mount {
    pub name: String,
    pub path: String,
}

impl Mount {
    /// Whether the mount holds the write-ahead logs of one of [`Workload::wal_paths`].
    pub fn holds_logs(&self, path: &str) -> bool {
        self.holds(&format!("{path}/wal"))
    }

    /// Whether `path` is the mount's folder or lies in it.
    pub fn holds(&self, path: &str) -> bool {
        let rest = path.strip_prefix(self.path.trim_end_matches('/'));
        !self.path.is_empty() && rest.is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
    }
}

/// One claim template.
#[derive(Clone, Debug, Default)]
pub struct Volume {
    pub mount: Mount,
    /// The path of this claim's entry in the spec.
    pub field: String,
    pub spec: PersistentVolumeClaimSpec,
    pub annotations: Labels,
    /// The operator creates the claims, in place of the StatefulSet controller.
    pub created_by_operator: bool,
    /// The claim's path comes from the conf file, and not from the spec.
    pub follows_conf: bool,
}

impl Volume {
    pub fn size(&self) -> Option<&str> {
        let requests = self.spec.resources.as_ref()?.requests.as_ref()?;
        Some(&requests.get("storage")?.0)
    }
}

#[derive(Default)]
pub struct Service {
    pub name: String,
    pub labels: Labels,
    pub annotations: Labels,
    pub headless: bool,
    pub shape: ServiceShape,
    /// Further fields of the Service's spec, from `service.spec`.
    pub extra: BTreeMap<String, Value>,
}

/// The fields of a Service's spec that are always ours. Others, such as `externalTrafficPolicy`,
/// may be set by hand.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize)]
#[serde(rename_all = "camelCase", default)]
pub struct ServiceShape {
    #[serde(rename = "type")]
    pub type_: String,
    pub ports: Vec<ServicePort>,
    pub selector: Labels,
    pub session_affinity: String,
    #[serde(rename = "loadBalancerIP")]
    pub load_balancer_ip: Option<String>,
    pub publish_not_ready_addresses: Option<bool>,
}

impl ServiceShape {
    /// Moves these fields out of `spec`.
    pub fn take_from(spec: &mut ServiceSpec) -> Self {
        Self {
            type_: spec.type_.take().unwrap_or_default(),
            ports: spec.ports.take().unwrap_or_default(),
            selector: spec.selector.take().unwrap_or_default(),
            session_affinity: spec.session_affinity.take().unwrap_or_default(),
            load_balancer_ip: spec.load_balancer_ip.take(),
            publish_not_ready_addresses: spec.publish_not_ready_addresses.take(),
        }
    }
}
