//! `spec.tls`, with the `mysql` program as the client.

use std::process::Command;

use e2e::doris::pki::Pki;
use e2e::doris::{secret, secret_texts};
use e2e::fe::rig::RealRig;
use e2e::harness::condition;
use e2e::tools;
use serde_json::json;

fn issue(rig: &RealRig, name: &str) -> Pki {
    let pki = Pki::new(name);
    let files = json!({"ca.crt": pki.read("ca.crt"), "tls.crt": pki.read("server.crt"), "tls.key": pki.read("server.key")});
    rig.ns.apply(secret("tls", files));
    pki
}

/// Whether `mysql` logs in when it trusts only the authority of `pki`.
fn is_trusted_by(rig: &RealRig, pki: &Pki) -> bool {
    let mut mysql = Command::new(tools::program("mysql", "mysql"));
    mysql.args([
        "--no-defaults",
        "-h127.0.0.1",
        "-uroot",
        "--ssl-mode=VERIFY_CA",
        "-e",
        "SHOW FRONTENDS",
    ]);
    mysql.args([
        format!("-P{}", rig.doris.service().port()),
        format!("--ssl-ca={}", pki.path("ca.crt")),
    ]);
    mysql.env(
        "MYSQL_PWD",
        &secret_texts(&rig.ns, "db-generated-passwords")["root"],
    );
    mysql.output().unwrap().status.success()
}

#[test]
#[ignore = "needs DORIS_HOME"]
fn real_fe_serves_its_certificate_and_a_renewed_one() {
    let rig = crate::start_closed(1);
    issue(&rig, "another.svc");
    rig.edit(json!({"tls": {"secretName": "tls"}}));
    rig.wait("the refusal", |db| {
        condition(db, "Degraded")
            .to_string()
            .contains("lacks the name")
    });
    assert_eq!(rig.history(&["stop"]), [""; 0]);

    for _ in ["first", "renewed by another authority"] {
        rig.doris.clear_history();
        let pki = issue(&rig, &format!("db-fe-service.{}.svc", rig.ns.name));
        rig.wait("the certificate", |_| is_trusted_by(&rig, &pki));
        assert!(!is_trusted_by(&rig, &Pki::new("stranger")));
        // A new operator can list the members only through TLS.
        rig.operator.restart();
        rig.settle("fe 1/1, be 1/1");
        assert_eq!(rig.history(&["stop"]), ["stop fe-0"]);
    }
    rig.edit(json!({"beSpec": {"replicas": 2}}));
    rig.settle("fe 1/1, be 2/2");
}
