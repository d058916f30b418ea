//! Each kind of custom resource: how it becomes a [`Cluster`], and how a pass becomes its status.

pub mod cluster;
pub mod disaggregated;
pub mod pod;
mod stored;

use k8s_openapi::NamespaceResourceScope;
use kube::Resource;
use kube::api::ObjectMeta;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

pub use self::stored::{Raw, Stored};
use crate::api::CommonStatus;
use crate::cluster::model::Cluster;
use crate::cluster::observe::{Needs, Snapshot};
use crate::cluster::report::Report;

/// A custom resource that describes a Doris cluster. Every function is pure.
pub trait ClusterKind:
    Resource<DynamicType = (), Scope = NamespaceResourceScope>
    + Clone
    + std::fmt::Debug
    + Send
    + Sync
    + 'static
{
    type Spec: DeserializeOwned + Default + Send + Sync;
    type Status: Serialize + DeserializeOwned + Clone + Default + PartialEq + Send + Sync;

    /// The CustomResourceDefinition.
    fn definition() -> Value;

    fn spec_schema() -> Value {
        let mut crd = Self::definition();
        crd["spec"]["versions"][0]["schema"]["openAPIV3Schema"]["properties"]["spec"].take()
    }

    /// The ConfigMaps, Secrets and claims that the cluster `name` reads or mounts.
    fn needs(name: &str, spec: &Self::Spec) -> Needs;

    /// What the cluster should be. It reads the live StatefulSets, as their claim templates and
    /// selectors cannot change.
    fn model(meta: &ObjectMeta, spec: &Self::Spec, snapshot: &Snapshot) -> Cluster;

    /// The status that follows `old`. [`Report::common`] has the fields that every kind shares.
    fn status(spec: &Self::Spec, report: &Report, old: &Self::Status) -> Self::Status;

    fn common(status: &mut Self::Status) -> &mut CommonStatus;

    /// What is left of `status` under the CRD of Apache's operator.
    fn pruned(status: &Self::Status) -> Self::Status;

    /// The password that the spec holds in plain text, if any. It is kept out of messages.
    fn password(spec: &Self::Spec) -> &str;
}
