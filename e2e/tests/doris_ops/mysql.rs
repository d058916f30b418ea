//! The client's login and TLS, against a server whose protocol we did not write.

use std::net::TcpStream;
use std::process::Command;

use e2e::harness::{Server, free_address, scratch};
use e2e::tools;

use crate::client::check_fe;
use e2e::doris::pki::Pki;

const PASSWORD: &str = "p@ss w/ö:rd";

#[test]
fn login_and_tls_work_against_a_real_mysql_server() {
    let (folder, address, pki) = (scratch("mysql"), free_address(), Pki::new("fe.example"));
    let users = format!(
        "SET NAMES utf8mb4;
        CREATE USER open IDENTIFIED WITH mysql_native_password;
        CREATE USER plain IDENTIFIED WITH mysql_native_password BY '{PASSWORD}';
        CREATE USER strict IDENTIFIED WITH mysql_native_password BY '{PASSWORD}' REQUIRE X509;\n"
    );
    std::fs::write(folder.join("users.sql"), users).unwrap();
    let mysqld = || {
        let mut command = Command::new(tools::program("mysql", "mysqld"));
        command.args([
            "--no-defaults",
            "--user=root",
            "--innodb-buffer-pool-size=16M",
            "--performance-schema=OFF",
        ]);
        command.args([
            "--innodb-flush-method=nosync",
            "--skip-log-bin",
            "--mysql-native-password=ON",
        ]);
        command.arg(format!("--datadir={}/data", folder.display()));
        command
    };
    tools::output(mysqld().arg("--initialize-insecure"));
    let mut command = mysqld();
    command.args([
        "--bind-address=127.0.0.1",
        "--mysqlx=OFF",
        "--socket=",
        "--skip-name-resolve",
    ]);
    command.args([
        "--authentication-policy=mysql_native_password",
        &format!("--port={}", address.port()),
    ]);
    command.arg(format!("--init-file={}/users.sql", folder.display()));
    for (flag, file) in [
        ("ca", "ca.crt"),
        ("cert", "server.crt"),
        ("key", "server.key"),
    ] {
        command.arg(format!("--ssl-{flag}={}", pki.path(file)));
    }
    let server = Server::start("mysqld", command);
    server.wait_until_ready(|| {
        server.logs().contains("ready for connections") && TcpStream::connect(address).is_ok()
    });

    // MySQL has no frontends, so its syntax error is what a good login gets.
    let (logged_in, refused) = (
        "Doris refuses SHOW FRONTENDS: You have an error in your SQL syntax",
        "refuses the login",
    );
    let (ca, cert, key) = (
        pki.path("ca.crt"),
        pki.path("client.crt"),
        pki.path("client.key"),
    );
    let stranger = Pki::new("fe.example").path("ca.crt");
    let mutual = [
        "--tls-ca",
        &ca,
        "--tls-name=fe.example",
        "--tls-cert",
        &cert,
        "--tls-key",
        &key,
    ];
    let cases: [(&str, &str, &[&str], &str); 9] = [
        ("open", "", &[], logged_in),
        ("plain", PASSWORD, &[], logged_in),
        ("plain", "wrong", &[], refused),
        ("plain", PASSWORD, &mutual[..3], logged_in),
        ("strict", PASSWORD, &mutual, logged_in),
        ("strict", PASSWORD, &mutual[..3], refused),
        ("strict", PASSWORD, &[], refused),
        (
            "plain",
            PASSWORD,
            &["--tls-ca", &ca, "--tls-name=other.example"],
            "not valid for name",
        ),
        (
            "plain",
            PASSWORD,
            &["--tls-ca", &stranger, "--tls-name=fe.example"],
            "invalid peer certificate",
        ),
    ];
    for (user, password, flags, expected) in cases {
        let mut check = check_fe(address);
        check
            .args(["--user", user])
            .args(flags)
            .env("DORIS_PASSWORD", password);
        let printed = tools::try_output(&mut check).unwrap_err();
        assert!(
            printed.contains(expected) && !printed.contains(PASSWORD),
            "{user} {flags:?}: {printed}"
        );
    }
}
