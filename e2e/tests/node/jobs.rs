//! The main jobs of secret-merger and tad-controller.

use e2e::doris::secret;
use e2e::merger::Secret;
use e2e::tad::{self, flows};
use serde_json::{Value, json};

use crate::release::Release;
use crate::site::{Site, VISITOR};
use crate::steps::{wait, wait_on};

/// Merges `word` with a second source, and reads the result from a pod's file.
pub fn merge_into_a_file(site: &Site, word: &str) {
    Secret::source("a", "group")
        .with("key", word)
        .apply(&site.user);
    Secret::source("b", "group")
        .with("key", "!")
        .apply(&site.user);
    if site.user.find("Secret", "all").is_none() {
        Secret::primary("all", "group")
            .with("key", "")
            .apply(&site.user);
    }
    wait("the merge to reach the file", || {
        let file = site.exec(VISITOR, "cat /merged/key")?;
        (file == format!("{word}!")).then_some(()).ok_or(file)
    });
}

/// Loads flows with one spike, and gives the values that let tad-controller read them.
pub fn prepare_clickhouse(tad: &Release) -> Value {
    let db = &tad.site.db;
    db.insert(flows::spiky(&flows::connection(1)));
    let login = json!({"username": db.name, "password": db.password()});
    tad.ns.apply(secret("login", login));
    json!({"clickhouse": {"database": db.name, "credentials": {"secretName": "login"}}})
}

pub fn find_the_spike(tad: &Release, name: &str) {
    let site = tad.site;
    site.user
        .create(tad::job(name, json!({"jobType": "DBSCAN"})));
    wait_on(&site.user, tad::JOB, name, tad::has_ended);
    let rows = site.db.rows(tad::id_of(&tad::completed(&site.user, name)));
    let times: Vec<&Value> = rows.iter().map(|row| &row["flowEndSeconds"]).collect();
    assert_eq!(times, [flows::SPIKE_AT]);
    site.assert_looked_up(&tad.leader(), "clickhouse-clickhouse.flow-visibility");
}
