//! The two custom resources. Their doc comments become the descriptions in the CRDs.

mod incremental;
mod job;
mod schedule;
mod summary;

use k8s_openapi::apiextensions_apiserver::pkg::apis::apiextensions::v1::CustomResourceDefinition;
use kube::CustomResourceExt;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Deserializer};

pub use self::incremental::*;
pub use self::job::*;
pub use self::schedule::*;
pub use self::summary::*;

/// Both CRDs, as a YAML stream.
pub fn crds() -> anyhow::Result<String> {
    let document = |crd: CustomResourceDefinition| {
        serde_saphyr::to_string(&crd).map(|yaml| format!("---\n{yaml}"))
    };
    Ok(document(Job::crd())? + &document(Schedule::crd())?)
}

/// Reads a value that does not decode as an absent one. The API server accepts times that we
/// cannot read, and one such object would otherwise fail the list of all the others.
fn lenient<'de, D: Deserializer<'de>, T: DeserializeOwned + Default>(
    deserializer: D,
) -> Result<T, D::Error> {
    let value = serde_json::Value::deserialize(deserializer)?;
    Ok(serde_json::from_value(value).unwrap_or_default())
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn the_charts_crds_are_fresh() {
        let file = "/../../charts/tad-controller/files/crds.yaml";
        let committed = std::fs::read_to_string(env!("CARGO_MANIFEST_DIR").to_owned() + file);
        assert!(
            committed.unwrap() == crds().unwrap(),
            "run `cargo xtask crds`"
        );
    }

    #[test]
    fn a_status_that_we_cannot_read_does_not_spoil_the_job() {
        let job: Job = serde_json::from_value(json!({
            "metadata": {},
            "spec": {"jobType": "EWMA", "startInterval": null},
            "status": {"state": "RUNNING", "startTime": "2024-02-30T00:00:00Z", "endTime": null},
        }))
        .unwrap();
        assert_eq!(job.state(), State::Running);
    }
}
