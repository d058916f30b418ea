//! DorisDisaggregatedCluster, against a real API server and a stand-in for Doris.

mod adopt;
mod bad_input;
mod create;
mod peer;
mod reference;
mod rig;
mod rollout;
mod scale;
mod status;
mod storage;
