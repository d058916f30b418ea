//! The login that a DorisCluster's spec gives.

use std::sync::Arc;

use serde_json::{Value, json};

use super::*;
use crate::doris::Login;

/// With the Secret `s`, and the ConfigMap `c` whose fe.conf ends with `conf`.
fn login(spec: Value, conf: &str, secret: &[(&str, &str)]) -> Result<Login, String> {
    let meta = serde_json::from_value(json!({"name": "db", "namespace": "n"})).unwrap();
    let data = secret
        .iter()
        .map(|&(key, value)| (key.into(), value.into()));
    let files = [("fe.conf".to_owned(), format!("query_port = 3306\n{conf}"))];
    let mut snapshot = Snapshot::default();
    snapshot.references.secrets = [("s".into(), Arc::new(data.collect()))].into();
    snapshot.references.config_maps = [("c".into(), Arc::new(files.into()))].into();
    DorisCluster::model(&meta, &serde_json::from_value(spec).unwrap(), &snapshot).login
}

#[test]
fn the_secret_comes_first_and_its_user_defaults_to_root() {
    let spec = |secret| json!({"feSpec": {"image": "i", "configMapInfo": {"configMapName": "c"}}, "authSecret": secret, "adminUser": {"name": "a", "password": "b"}});
    let shown = |login: Login| {
        format!(
            "{}:{}@{}:{}",
            login.user, login.password, login.host, login.port
        )
    };
    let with = |secret| login(spec(secret), "", &[("password", "p\n")]).map(shown);
    assert_eq!(with("s").unwrap(), "root:p@db-fe-service.n:3306");
    assert_eq!(with("").unwrap(), "a:b@db-fe-service.n:3306");
    assert_eq!(
        with("gone").unwrap_err(),
        "spec.authSecret: Secret gone does not exist"
    );
}

#[test]
fn without_its_own_frontends_a_cluster_logs_in_to_the_external_one() {
    let endpoints = json!({":address": ["fe.example", "other"], "port": 1});
    let login = login(
        json!({"beSpec": {"image": "i", "feAddress": {"endpoints": endpoints}}, "authSecret": "s"}),
        "",
        &[("password", "p")],
    )
    .unwrap();
    assert_eq!(
        (&*login.host, login.port, &*login.user),
        ("fe.example", 1, "root")
    );
}

#[test]
fn tls_files_come_from_the_secret_at_their_folder_and_are_never_done_without() {
    let spec = || json!({"feSpec": {"image": "i", "configMapInfo": {"configMapName": "c"}, "secrets": [{"secretName": "s", "mountPath": "/tls/"}]}});
    let conf = "enable_tls=true\ntls_ca_certificate_path=/tls/ca\ntls_certificate_path=/tls/crt\ntls_private_key_path=/tls/key";
    let tls = login(spec(), conf, &[("ca", "1"), ("crt", "2"), ("key", "3")])
        .unwrap()
        .tls
        .unwrap();
    assert_eq!([tls.ca, tls.certificate, tls.key].concat(), b"123");
    assert!(
        login(spec(), conf, &[("ca", "1")])
            .unwrap_err()
            .ends_with("Secret s has no key crt")
    );
}
