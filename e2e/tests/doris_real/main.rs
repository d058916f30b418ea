//! doris-operator's operations on real FEs: `cargo xtask test --doris-home DIR`.
//!
//! A cluster takes minutes to start, so each test takes its cluster through several steps.

mod decommission;
mod operations;
mod pools;
mod quorum;
mod readiness;
mod tls;
mod users;

use e2e::doris::secret;
use e2e::fe::real::PATIENCE;
use e2e::fe::rig::{RealRig, Rig, manifest};
use e2e::harness::wait_within;
use serde_json::json;

const TABLE: &str = "shop.orders";

/// A cluster that the operator reaches as the user that the images create, with `NODE_PRIV` alone.
/// It has a table of 8 tablets with 3 replicas.
fn start(frontends: u32, backends: u32) -> RealRig {
    let rig = Rig::real();
    let login = json!({"username": "node", "password": "made-up-password"});
    rig.ns.apply(secret("login", login));
    rig.ns.apply(manifest(
        frontends,
        backends,
        json!({"authSecret": "login"}),
    ));
    // The scripts of Doris 2.1 do not create it.
    for sql in [
        "CREATE USER IF NOT EXISTS node IDENTIFIED BY 'made-up-password'",
        "GRANT NODE_PRIV ON *.*.* TO node",
    ] {
        wait_within(PATIENCE, sql, || rig.doris.try_sql(sql));
    }
    rig.settle(&format!(
        "fe {frontends}/{frontends}, be {backends}/{backends}"
    ));
    rig.doris.load(TABLE, 8, 3);
    rig.wait("FE to give its own tables 3 replicas", |_| {
        let tablets = "SHOW TABLETS FROM __internal_schema.column_statistics";
        let replicas = rig.doris.try_sql(tablets).unwrap_or_default();
        let copies = replicas
            .iter()
            .filter(|row| row["TabletId"] == replicas[0]["TabletId"]);
        copies.count() == 3 && rig.doris.is_healthy()
    });
    rig
}

/// One FE and `backends` backends, with the passwords that a new cluster gets.
fn start_closed(backends: u32) -> RealRig {
    let rig = Rig::real();
    rig.create(manifest(1, backends, json!({"generatePasswords": null})));
    rig
}
