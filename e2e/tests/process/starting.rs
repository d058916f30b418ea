//! Starting and stopping, and what a binary says when it cannot start.

use std::process::Command;

use e2e::harness::{Cluster, Controller, http_get, scratch};
use e2e::{CONTROLLERS, tools};
use serde_json::{Value, json};

/// The line with which a controller gave up.
fn last_words(controller: &Controller) -> String {
    assert_eq!(controller.wait_for_exit().code(), Some(1));
    let logs = controller.logs();
    assert_eq!(logs.matches("ERROR").count(), 1, "{logs}");
    logs.lines().last().unwrap().to_owned()
}

#[test]
fn each_binary_tells_its_version_and_completes_in_a_shell() {
    for name in CONTROLLERS {
        let run =
            |arguments: &[&str]| tools::output(Command::new(tools::binary(name)).args(arguments));
        assert_eq!(
            run(&["--version"]),
            format!("{name} {}\n", env!("CARGO_PKG_VERSION"))
        );
        assert!(run(&["completions", "bash"]).contains("--leader-elect"));
    }
}

#[test]
fn a_missing_or_broken_kubeconfig_gets_one_line_that_does_not_quote_it() {
    let home = scratch("home");
    std::fs::write(home.join("broken"), "users: [{token: hunter2").unwrap();
    for name in CONTROLLERS {
        for kubeconfig in ["", "absent", "broken"] {
            let mut command = Command::new(tools::binary(name));
            command
                .env_clear()
                .current_dir(&home)
                .env("HOME", &home)
                .env("KUBECONFIG", kubeconfig);
            command.args(["--metrics-bind-address=0", "--health-probe-bind-address=0"]);
            let printed = tools::try_output(&mut command).unwrap_err();
            assert_eq!(printed.lines().count(), 1, "{name}: {printed}");
            assert!(
                printed.contains("set KUBECONFIG") && !printed.contains("hunter2"),
                "{name}: {printed}"
            );
        }
    }
}

#[test]
fn a_missing_permission_says_what_to_grant() {
    let cluster = Cluster::shared();
    let ns = cluster.namespace("powerless");
    ns.apply(json!({"apiVersion": "v1", "kind": "ServiceAccount", "metadata": {"name": "nobody"}}));
    for name in CONTROLLERS {
        cluster.install(name);
        let line = last_words(&cluster.controller(name).account(&ns.name, "nobody").spawn());
        assert!(
            line.contains("no permission to list") && line.contains("ClusterRole"),
            "{line}"
        );
    }
}

#[test]
fn a_missing_crd_says_how_to_install_it() {
    let cluster = Cluster::start();
    for name in ["doris-operator", "tad-controller"] {
        cluster.install_in(name, "bare", &["--set=crds.enabled=false"]);
        let line = last_words(&cluster.controller(name).account("bare", name).spawn());
        assert!(
            line.contains("is not installed: install this controller's chart"),
            "{line}"
        );
    }
}

#[test]
fn a_port_in_use_names_its_flag() {
    let taken = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let launch = Cluster::shared().controller("secret-merger");
    let line = last_words(
        &launch
            .env("METRICS_BIND_ADDRESS", taken.local_addr().unwrap())
            .spawn(),
    );
    assert!(
        line.contains("choose another --metrics-bind-address"),
        "{line}"
    );
}

#[test]
fn each_controller_serves_probes_and_metrics_logs_json_and_ends_on_sigterm() {
    let cluster = Cluster::shared();
    let ns = cluster.namespace("serving");
    for name in CONTROLLERS {
        let launch = cluster.controller(name).env("WATCH_NAMESPACES", &ns.name);
        let controller = launch.env("LOG_FORMAT", "json").start();
        assert_eq!(
            http_get(controller.probe_address, "/healthz").unwrap().0,
            200
        );
        assert_eq!(
            controller.metric(&format!("{}_leader", name.replace('-', "_"))),
            Some(1.0)
        );
        assert!(controller.terminate().success());

        let logs = controller.logs();
        let lines: Vec<Value> = logs
            .lines()
            .map(|line| serde_json::from_str(line).unwrap())
            .collect();
        assert!(
            lines.iter().any(|line| line["message"] == "shutting down"),
            "{logs}"
        );
        assert!(logs.contains(&ns.name), "{logs}");
        assert!(
            controller
                .requests()
                .iter()
                .all(|request| request.resource != "leases")
        );
    }
}
