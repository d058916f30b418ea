//! The custom resources. Where Apache's operator has a field, it has the same name here.
//!
//! The operator never writes a cluster's spec. Only the parts that a StatefulSet's record holds
//! leave out their empty fields.

mod definition;
pub mod disaggregated;
mod fields;
pub(crate) mod monitoring;
mod rules;
pub(crate) mod schema;
mod spec;
mod status;

pub use definition::definition;
pub(crate) use fields::*;
pub(crate) use rules::Findings;
pub(crate) use spec::*;
pub(crate) use status::*;

/// The kinds that a cluster's key can name.
pub fn cluster_kinds(_: &common::Key) -> Vec<kube::api::ApiResource> {
    use common::process::kind;
    vec![
        kind::<DorisCluster>(),
        kind::<disaggregated::DorisDisaggregatedCluster>(),
    ]
}
