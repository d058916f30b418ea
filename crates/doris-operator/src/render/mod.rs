//! The objects that a spec stands for. Pure: nothing here knows what is live.

mod affinity;
pub mod budget;
mod container;
mod inputs;
mod normalize;
pub mod objects;
mod pod;
pub mod volumes;

pub use inputs::{Inputs, Mount, conf_config_map, config_maps};
pub use normalize::normalize;
pub use pod::{Attachment, Source, attachments, template};
