//! secret-merger's part of `cargo xtask demo`.

use std::any::Any;

use super::{CONTROLLER, ERROR, Secrets, annotation, value, values};
use crate::harness::{Api, Cluster};

pub fn demo(cluster: &Cluster) -> Vec<Box<dyn Any>> {
    let controller = cluster.controller(CONTROLLER).start();
    let default = cluster.within("default");

    println!("\nApplying examples/secret-merger/config.yaml: a base and an override.");
    default.apply_file("examples/secret-merger/config.yaml");
    show(&default, "config", 2);

    println!("\nBreaking the override. Its last good value stays, and the primary says why:");
    let good = value(&default.get("Secret", "config-override"), "config.yaml").unwrap();
    default.set(
        "config-override",
        "config.yaml",
        "database:\n  password: \"unclosed\n",
    );
    let refused = default.wait_for_error("config", "config-override");
    println!("  {ERROR}: {}", annotation(&refused, ERROR).unwrap());
    default.set("config-override", "config.yaml", good);
    default.wait("Secret", "config", "the error to clear", |secret| {
        annotation(secret, ERROR).is_none()
    });
    println!("Mended it, and the error has gone.");

    println!("\nApplying examples/secret-merger/pull-secret.yaml: logins for two registries.");
    default.apply_file("examples/secret-merger/pull-secret.yaml");
    show(&default, "pull-secret", 2);
    println!("\nDeleting login-tools, which revokes its login after five seconds.");
    default.delete("Secret", "login-tools");
    show(&default, "pull-secret", 1);

    println!("\nApplying examples/secret-merger/ca-bundle.yaml: CAs from two namespaces.");
    cluster.apply_file("examples/secret-merger/ca-bundle.yaml");
    show(&cluster.within("example-shop"), "ca-bundle", 2);
    vec![Box::new(controller)]
}

/// Prints a primary once it is merged from `count` sources.
fn show(namespace: &Api, name: &str, count: usize) {
    const SOURCES: &str = "kmerge.io/sources";
    let primary = namespace.wait("Secret", name, "the merge", |secret| {
        annotation(secret, SOURCES).is_some_and(|list| list.matches('/').count() == count)
    });
    println!(
        "Secret {name}, merged from {}:",
        annotation(&primary, SOURCES).unwrap()
    );
    for (key, value) in values(&primary) {
        println!("  {key}:");
        value.lines().for_each(|line| println!("    {line}"));
    }
}
