//! The recipes for other tools. Those tools do not run: each test creates the Secret that the
//! recipe asks the tool for.

use std::time::{Duration, SystemTime};

use e2e::harness::{Namespace, each, read_yaml};
use e2e::merger::{Secret, Secrets, value, values};
use e2e::root;
use rcgen::{CertificateParams, KeyPair, date_time_ymd};
use serde_json::{Value, json};

use crate::{assert_at_rest, start};

/// Applies the recipe's Secrets, and returns its first object, which is the other tool's.
fn apply(ns: &Namespace, recipe: &str) -> Value {
    let mut objects =
        read_yaml(root().join(format!("examples/secret-merger/recipes/{recipe}.yaml")));
    objects.drain(1..).for_each(|object| _ = ns.apply(object));
    objects.remove(0)
}

fn secret_from(name: &Value, metadata: &Value) -> Secret {
    let mut secret = Secret::plain(name.as_str().unwrap());
    secret.0["metadata"]["annotations"] = metadata["annotations"].clone();
    secret
}

/// A certificate that is valid for this long, and its key.
pub fn certificate(life: Duration) -> (String, String) {
    let (key, mut params) = (KeyPair::generate().unwrap(), CertificateParams::default());
    params.not_after = date_time_ymd(1970, 1, 1) + SystemTime::UNIX_EPOCH.elapsed().unwrap() + life;
    (params.self_signed(&key).unwrap().pem(), key.serialize_pem())
}

#[test]
fn cert_managers_certificate_reaches_the_bundle_without_its_key_and_an_old_one_expires() {
    let (ns, _controller) = start("cert-manager");
    let spec = &apply(&ns, "cert-manager")["spec"];
    ns.wait_for_error("trust", "waiting for");
    let (ca, key) = certificate(Duration::from_secs(86_400));
    let issued = secret_from(&spec["secretName"], &spec["secretTemplate"])
        .field("type", "kubernetes.io/tls");
    issued
        .with("tls.crt", &ca)
        .with("ca.crt", &ca)
        .with("tls.key", key)
        .apply(&ns);
    assert_eq!(
        json!(values(&ns.wait_for_value("trust", "bundle.crt", &ca))),
        json!({"bundle.crt": ca})
    );

    // Nothing changes after this, so only the controller's timer can take it out.
    let (old, _) = certificate(Duration::from_secs(4));
    Secret::source("old", "trust")
        .with("bundle.crt", old)
        .apply(&ns);
    ns.wait_for_event("old", "CertificateExpired");
    assert_eq!(value(&ns.get("Secret", "trust"), "bundle.crt").unwrap(), ca);
}

#[test]
fn the_default_password_is_never_written_while_the_external_one_is_missing() {
    let (ns, _controller) = start("external-secrets");
    let spec = &apply(&ns, "external-secrets")["spec"];
    assert!(ns.wait_for_error("shop-env", "/db-password to exist")["data"].is_null());
    let key = spec["data"][0]["secretKey"].as_str().unwrap();
    for password in ["first", "rotated"] {
        secret_from(
            &spec["target"]["name"],
            &spec["target"]["template"]["metadata"],
        )
        .with(key, password)
        .apply(&ns);
        assert_eq!(
            values(&ns.wait_for_value("shop-env", key, password))["DB_HOST"],
            "db.internal"
        );
    }
    ns.delete("Secret", "db-password");
    assert_eq!(
        values(&ns.wait_for_error("shop-env", "waiting for"))[key],
        "rotated"
    );
}

#[test]
fn the_data_that_reloader_watches_changes_only_with_the_result() {
    let (ns, controller) = start("reloader");
    ns.apply_file("examples/secret-merger/config.yaml");
    let deployment = ns.apply(apply(&ns, "reloader"));
    let name = deployment["metadata"]["annotations"]["secret.reloader.stakater.com/reload"]
        .as_str()
        .unwrap();
    let volume = &deployment["spec"]["template"]["spec"]["volumes"][0]["secret"];
    assert_eq!(volume["secretName"], name);
    let key = each(&volume["items"]).next().unwrap()["key"]
        .as_str()
        .unwrap();
    let has = |text| {
        ns.wait("Secret", name, text, |secret| {
            value(secret, key).is_some_and(|value| value.contains(text))
        })
    };
    let (before, watch) = (has("example-password"), ns.watch("Secret"));

    ns.set("config-override", key, "[");
    ns.wait_for_error(name, "not valid YAML");
    ns.set(
        "config-override",
        key,
        "# a comment\ndatabase: {password: example-password}",
    );
    assert_at_rest(&ns, &controller);
    ns.set("config-override", key, "database: {password: new}");
    let changed = watch.until("new data", |change| {
        change.object["metadata"]["name"] == name && change.object["data"] != before["data"]
    });
    assert_eq!(changed.object["data"], has("password: new")["data"]);
}
