//! The SparkApplication of a job, and what its status means for the job.

use std::borrow::Cow;

use common::Key;
use k8s_openapi::NamespaceResourceScope;
use kube::Resource;
use kube::api::{ObjectMeta, TypeMeta};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use super::arguments;
use crate::api::{Job, JobId};
use crate::plan::Plan;

/// The size of the driver and of each executor, as Theia's CLI fills it in.
pub const DEFAULT_CORES: &str = "200m";
pub const DEFAULT_MEMORY: &str = "512M";

#[derive(clap::Args, Clone)]
#[command(next_help_heading = "Spark")]
pub struct SparkArgs {
    /// The image of a job on Spark: ours or Theia's
    #[arg(long, env = "SPARK_IMAGE", value_name = "IMAGE")]
    #[arg(default_value = concat!("localhost/tad-controller-spark:", env!("CARGO_PKG_VERSION")))]
    spark_image: String,

    /// The version of Spark in that image
    #[arg(
        long,
        env = "SPARK_VERSION",
        value_name = "VERSION",
        default_value = "3.1.1"
    )]
    spark_version: String,

    /// The driver's ServiceAccount, in the job's namespace
    #[arg(
        long,
        env = "SPARK_SERVICE_ACCOUNT",
        value_name = "NAME",
        default_value = "theia-spark"
    )]
    spark_service_account: String,

    /// The Secret with ClickHouse's `username` and `password`, in the job's namespace
    #[arg(
        long,
        env = "SPARK_SECRET_NAME",
        value_name = "NAME",
        default_value = "clickhouse-secret"
    )]
    spark_secret_name: String,
}

/// The Spark operator's resource. It is not ours, so only its metadata is typed.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Application {
    #[serde(flatten)]
    types: Option<TypeMeta>,
    pub metadata: ObjectMeta,
    #[serde(default)]
    spec: Value,
    #[serde(default, skip_serializing)]
    status: Value,
}

impl Resource for Application {
    type DynamicType = ();
    type Scope = NamespaceResourceScope;

    fn kind(_: &()) -> Cow<'_, str> {
        "SparkApplication".into()
    }

    fn group(_: &()) -> Cow<'_, str> {
        "sparkoperator.k8s.io".into()
    }

    fn version(_: &()) -> Cow<'_, str> {
        "v1beta2".into()
    }

    fn plural(_: &()) -> Cow<'_, str> {
        "sparkapplications".into()
    }

    fn meta(&self) -> &ObjectMeta {
        &self.metadata
    }

    fn meta_mut(&mut self) -> &mut ObjectMeta {
        &mut self.metadata
    }
}

/// How far an application is.
#[derive(Debug, PartialEq)]
pub enum Phase {
    /// Nothing that changes the job's state.
    Other,
    Running,
    Completed,
    Failed(String),
}

impl Application {
    pub fn key(namespace: &str, id: &JobId) -> Key {
        Key::new(namespace, format!("tad-{id}"))
    }

    pub fn job_id(key: &Key) -> Option<JobId> {
        JobId::parse(key.name.strip_prefix("tad-")?)
    }

    /// `environment` leads to ClickHouse.
    pub fn new(
        job: &Job,
        id: &JobId,
        plan: &Plan,
        settings: &SparkArgs,
        environment: &[(&str, String)],
    ) -> Self {
        let secret = |key| json!({"name": settings.spark_secret_name, "key": key});
        let variables: Map<_, _> = (environment.iter())
            .map(|(name, value)| (name.to_string(), json!(literal(value))))
            .collect();
        // `env` would need the operator's webhook, and these two do not.
        let pod = |cores: &str, memory: &str| {
            json!({
                "coreRequest": if cores.is_empty() { DEFAULT_CORES } else { cores },
                "memory": spark_memory(memory),
                "labels": {"version": settings.spark_version},
                "envSecretKeyRefs": {"CH_USERNAME": secret("username"), "CH_PASSWORD": secret("password")},
                "envVars": variables,
            })
        };
        let spec = &job.spec;
        let mut driver = pod(&spec.driver_core_request, &spec.driver_memory);
        driver["serviceAccount"] = json!(settings.spark_service_account);
        let mut executor = pod(&spec.executor_core_request, &spec.executor_memory);
        executor["instances"] = json!(spec.executor_instances.unwrap_or(1).max(1));
        let arguments = arguments::of(id, spec, plan);

        let key = Self::key(job.metadata.namespace.as_deref().unwrap_or_default(), id);
        Self {
            types: Some(TypeMeta::resource::<Self>()),
            metadata: ObjectMeta {
                name: Some(key.name),
                namespace: Some(key.namespace),
                labels: Some([("app".to_owned(), "theia-tad".to_owned())].into()),
                owner_references: job.controller_owner_ref(&()).map(|owner| vec![owner]),
                ..ObjectMeta::default()
            },
            spec: json!({
                "type": "Python",
                "mode": "cluster",
                "sparkVersion": settings.spark_version,
                "image": settings.spark_image,
                "imagePullPolicy": "IfNotPresent",
                "mainApplicationFile": "local:///opt/spark/work-dir/anomaly_detection.py",
                "arguments": arguments.iter().map(|text| literal(text)).collect::<Vec<_>>(),
                "driver": driver,
                "executor": executor,
            }),
            status: Value::Null,
        }
    }

    pub fn phase(&self) -> Phase {
        let text = |field: &str| {
            self.status["applicationState"][field]
                .as_str()
                .map(str::trim)
        };
        match text("state").unwrap_or_default() {
            "RUNNING" => Phase::Running,
            "COMPLETED" => Phase::Completed,
            state @ ("FAILED" | "SUBMISSION_FAILED" | "FAILING" | "INVALIDATING") => {
                let cause = text("errorMessage").unwrap_or("it gives no cause");
                Phase::Failed(format!("the SparkApplication is {state}: {cause}"))
            }
            _ => Phase::Other,
        }
    }

    /// The pod that the application waits for: its driver, or an executor while none runs.
    pub fn awaited_pod(&self) -> Option<&str> {
        if self.phase() != Phase::Running {
            return self.status["driverInfo"]["podName"].as_str();
        }
        let executors = self.status["executorState"].as_object()?;
        let are_all_pending = executors.values().all(|state| state == "PENDING");
        executors
            .keys()
            .next()
            .filter(|_| are_all_pending)
            .map(String::as_str)
    }

    pub fn state(&self) -> &str {
        let state = self.status["applicationState"]["state"].as_str();
        state.unwrap_or_default().trim()
    }

    pub fn ui_address(&self) -> Option<&str> {
        self.status["driverInfo"]["webUIAddress"].as_str()
    }

    /// Whether the application was made for another job of the same id. Theia's have no owner, and are
    /// adopted.
    pub fn is_foreign_to(&self, job: &Job) -> bool {
        let mut owners = self.metadata.owner_references.iter().flatten();
        owners.any(|owner| {
            owner.kind == Job::kind(&()) && Some(&owner.uid) != job.metadata.uid.as_ref()
        })
    }
}

/// A quantity as Spark reads sizes: a whole number and a letter, with `M` for `Mi`.
fn spark_memory(quantity: &str) -> String {
    const MIB: u128 = 1 << 20;
    if quantity.is_empty() {
        return DEFAULT_MEMORY.to_owned();
    }
    let unit = quantity.trim_start_matches(|c: char| c.is_ascii_digit());
    let is_sparks = ["k", "K", "m", "M", "G", "T"].contains(&unit.trim_end_matches('i'));
    match common::quantity::ceiling(quantity).map(i128::unsigned_abs) {
        Some(bytes) if !is_sparks => format!("{}M", bytes.div_ceil(MIB)),
        _ => quantity.trim_end_matches('i').to_owned(),
    }
}

/// Keeps the kubelet from expanding `$(CH_PASSWORD)` in a container's arguments and variables.
fn literal(text: &str) -> String {
    text.replace('$', "$$")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn memory_is_given_in_a_form_that_spark_reads() {
        for (given, sent) in [
            ("512M", "512M"),
            ("512m", "512m"),
            ("2Gi", "2G"),
            ("1.5Gi", "1536M"),
            ("1e9", "954M"),
            ("1073741824", "1024M"),
        ] {
            assert_eq!(spark_memory(given), sent);
        }
    }

    #[test]
    fn only_some_states_change_the_job() {
        let phase = |state: &str| {
            let status = json!({"applicationState": {"state": state, "errorMessage": "why"}});
            let object = json!({"metadata": {}, "status": status});
            serde_json::from_value::<Application>(object)
                .unwrap()
                .phase()
        };
        for state in ["FAILED", "SUBMISSION_FAILED", "FAILING", "INVALIDATING"] {
            let message = format!("the SparkApplication is {state}: why");
            assert_eq!(phase(state), Phase::Failed(message));
        }
        for state in [
            "",
            "SUBMITTED",
            "SUCCEEDING",
            "PENDING_RERUN",
            "SUSPENDED",
            "UNKNOWN",
        ] {
            assert_eq!(phase(state), Phase::Other);
        }
    }
}
