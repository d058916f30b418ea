//! doris-operator's operations on real FEs: `cargo xtask test --doris-home DIR`.
//!
//! A cluster takes minutes to start, so each test takes its cluster through several steps.

mod decommission;
mod operations;
mod pools;
mod quorum;

use e2e::doris::secret;
use e2e::fe::rig::{RealRig, Rig, manifest};
use serde_json::json;

const TABLE: &str = "shop.orders";

/// A cluster that the operator reaches as the user that the images create, with `NODE_PRIV` alone.
/// It has a table of 8 tablets with 3 replicas.
fn start(frontends: u32, backends: u32) -> RealRig {
    let rig = Rig::real();
    let login = json!({"username": "node", "password": "made-up-password"});
    rig.ns.apply(secret("login", login));
    rig.create(manifest(
        frontends,
        backends,
        json!({"authSecret": "login"}),
    ));
    rig.doris.load(TABLE, 8, 3);
    rig.wait("FE to give its own tables 3 replicas", |_| {
        let tablets = "SHOW TABLETS FROM __internal_schema.partition_statistics";
        let replicas = rig.doris.try_sql(tablets).unwrap_or_default();
        let copies = replicas
            .iter()
            .filter(|row| row["TabletId"] == replicas[0]["TabletId"]);
        copies.count() == 3 && rig.doris.is_healthy()
    });
    rig
}
