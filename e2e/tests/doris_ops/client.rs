//! The SQL client, through the operator and through `check-fe`.

use std::net::SocketAddr;
use std::process::Command;

use e2e::doris::{OPERATOR, config_map, secret};
use e2e::fe::Doris;
use e2e::fe::rig::{NAME, Rig, manifest, settled};
use e2e::fe::wire::{self, Reply, Session};
use e2e::harness::{Cluster, Listener, Nodes, condition, wait_until};
use e2e::tools;
use serde_json::json;
use sqlx::ConnectOptions;
use sqlx::mysql::MySqlConnectOptions;

use crate::rollout::image;
use e2e::doris::pki::Pki;

pub fn check_fe(address: SocketAddr) -> Command {
    let mut command = Command::new(tools::binary(OPERATOR));
    command.env_clear().arg("check-fe").arg(address.to_string());
    command
}

#[test]
fn check_fe_understands_every_release_and_changes_nothing() {
    let rig = Rig::start(1, 1, json!({"feSpec": image("fe", "2.0.15")}));
    rig.doris.load(1, 3, 1);
    for version in ["2.0.15", "2.1.8", "3.0.3", "3.1.0", "4.0.0"] {
        rig.edit(json!({"feSpec": image("fe", version)}));
        rig.wait(version, |db| {
            db["status"]["doris"]["version"] == version && e2e::doris::is_ready(db)
        });
        let printed = tools::output(&mut check_fe(rig.doris.address()));
        assert_eq!(printed.matches("ok    ").count(), 7, "{printed}");
        assert!(printed.contains("warn  login: not tested"), "{printed}");
        assert!(printed.contains("1 in default: shop.orders"), "{printed}");
        assert!(
            printed.contains("backend, alive, 3 tablets in 3072 MiB"),
            "{printed}"
        );
    }
    assert_eq!(rig.doris.statements(), [""; 0]);

    rig.doris
        .set(|settings| settings.refuse = Some(("SHOW PROC", "Access denied")));
    let printed = tools::try_output(&mut check_fe(rig.doris.address())).unwrap_err();
    assert!(
        printed.contains("FAIL  tablets: Doris refuses SHOW PROC"),
        "{printed}"
    );
    assert!(printed.contains("warn  replication"), "{printed}");
}

#[test]
fn check_fe_reads_by_http_what_the_images_user_may_not_read_by_sql() {
    let rig = crate::decommission::with_node_user(1);
    let check = || {
        let mut command = check_fe(rig.doris.address());
        command
            .args(["--user", "node"])
            .env("DORIS_PASSWORD", "node-pw");
        command
    };
    let printed = tools::output(&mut check());
    for line in [
        "ok    login",
        "warn  drained backends",
        "--http-address",
        "warn  balancing",
    ] {
        assert!(printed.contains(line), "{printed}");
    }
    let printed =
        tools::output(check().arg(format!("--http-address={}", rig.doris.http_address())));
    assert!(
        printed.contains("ok    drained backends: dropped by Doris"),
        "{printed}"
    );
}

/// A follower that is cut off from the others.
struct CutOff;

impl Session for CutOff {
    fn password_of(&self, _: &str) -> Option<String> {
        Some(String::new())
    }

    fn query(&mut self, _: &str) -> Reply {
        Reply::BareError("Exception, msg: Failed to get master client.".to_owned())
    }
}

#[test]
fn the_operator_does_not_stay_with_a_follower_that_is_cut_off() {
    let ns = Cluster::shared().namespace("cut-off");
    let (doris, _nodes) = (Doris::start(&ns, NAME), Nodes::start(&ns));
    let cut_off = Listener::start(|stream| wire::serve(stream, None, CutOff));
    let addresses = format!("--fe-address={},{}", cut_off.address, doris.address());
    let launch = Cluster::shared().controller(OPERATOR).watching(&ns);
    let _operator = launch.arg(addresses).start();

    ns.apply(manifest(1, 1, json!({})));
    wait_until("Doris to be heard", || {
        settled(&ns, "fe 1/1, be 1/1").is_ok()
    });
}

#[test]
fn the_stand_in_refuses_what_sqlx_does_by_default() {
    let rig = Rig::start(1, 1, json!({}));
    let options = MySqlConnectOptions::new()
        .host("127.0.0.1")
        .port(rig.doris.address().port());
    e2e::runtime().block_on(async {
        let error = options.connect().await.unwrap_err();
        assert!(error.to_string().contains("non-constant expr"), "{error}");
        let quiet = options.pipes_as_concat(false).no_engine_substitution(false);
        let mut connection = quiet.connect().await.unwrap();
        let error = sqlx::query("SHOW FRONTENDS")
            .execute(&mut connection)
            .await
            .unwrap_err();
        assert!(error.to_string().contains("COM_STMT_PREPARE"), "{error}");
    });
}

#[test]
fn the_operator_uses_the_certificates_that_fe_conf_names() {
    let ns = Cluster::shared().namespace("tls");
    let pki = Pki::new(&format!("db-fe-service.{}", ns.name));
    let doris = Doris::with_tls(&ns, NAME, Some(pki.server()));
    let rig = Rig::around(ns, doris);
    let conf = "enable_fqdn_mode = true\nenable_tls = true\ntls_ca_certificate_path = /etc/tls/ca.crt\n\
        tls_certificate_path = /etc/tls/client.crt\ntls_private_key_path = /etc/tls/client.key\n";
    rig.ns.apply(config_map("fe", "fe.conf", conf));
    let store = |ca: &Pki| {
        let files = json!({"ca.crt": ca.read("ca.crt"), "client.crt": pki.read("client.crt"), "client.key": pki.read("client.key")});
        rig.ns.apply(secret("tls", files));
    };
    store(&pki);
    let fe = json!({"configMapInfo": {"configMapName": "fe"}, "secrets": [{"secretName": "tls", "mountPath": "/etc/tls"}]});
    rig.create(manifest(1, 2, json!({"feSpec": fe})));
    // This drop needs a count of logs, which comes by HTTPS.
    rig.doris
        .set(|settings| settings.drop_backend_after_decommission = false);
    rig.edit(json!({"beSpec": {"replicas": 1}}));
    rig.settle("fe 1/1, be 1/1");

    store(&Pki::new("other"));
    rig.wait("the server to be distrusted", |db| {
        condition(db, "Connected")["message"]
            .as_str()
            .unwrap()
            .contains("invalid peer certificate")
    });
}

/// An FE that lists one master, on loopback at this query port, and has nothing else to say.
struct Listing {
    master_port: u16,
    is_master: bool,
}

impl Session for Listing {
    fn password_of(&self, _: &str) -> Option<String> {
        Some(String::new())
    }

    fn query(&mut self, statement: &str) -> Reply {
        if statement != "SHOW FRONTENDS" {
            return Reply::Error(format!(
                "said the {}",
                if self.is_master { "master" } else { "follower" }
            ));
        }
        let (port, connected) = (
            self.master_port.to_string(),
            if self.is_master { "Yes" } else { "No" },
        );
        let row = [
            "127.0.0.1",
            "9010",
            &port,
            "FOLLOWER",
            "true",
            "true",
            connected,
        ];
        Reply::Table {
            columns: vec![
                "Host",
                "EditLogPort",
                "QueryPort",
                "Role",
                "IsMaster",
                "Alive",
                "CurrentConnected",
            ],
            rows: vec![row.map(|cell| Some(cell.to_owned())).into()],
        }
    }
}

#[test]
fn the_client_goes_on_from_a_follower_to_the_master() {
    let serve = |master_port, is_master| {
        Listener::start(move |stream| {
            wire::serve(
                stream,
                None,
                Listing {
                    master_port,
                    is_master,
                },
            )
        })
    };
    let master = serve(0, true);
    let follower = serve(master.address.port(), false);

    let printed = tools::try_output(check_fe(follower.address).arg("--to-master")).unwrap_err();
    assert!(
        printed.contains("SHOW BACKENDS: said the master"),
        "{printed}"
    );
    let printed = tools::try_output(&mut check_fe(follower.address)).unwrap_err();
    assert!(
        printed.contains("SHOW BACKENDS: said the follower"),
        "{printed}"
    );
}
