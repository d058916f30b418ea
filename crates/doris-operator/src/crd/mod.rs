//! The `DorisCluster` resource. Field names are those of Apache's operator.

mod component;
mod fields;
mod schema;
mod spec;
mod status;

pub(crate) use component::Component;
pub(crate) use fields::*;
pub use schema::definition;
pub(crate) use spec::*;
pub(crate) use status::*;
