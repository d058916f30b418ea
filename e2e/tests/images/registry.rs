//! Pushing to a registry.

use std::fs;
use std::io::{self, BufRead, BufReader, Write};
use std::net::{Shutdown, SocketAddr, TcpListener, TcpStream};
use std::thread;

use base64::prelude::{BASE64_STANDARD, Engine};
use e2e::harness::{http_get, scratch};
use e2e::images::{Build, Registry};
use serde_json::json;

use crate::support::{AMD64, ARM64, Pulled, VERSION, by_digest, fake_program};

/// Another address for a registry, which lets in only connections that start with this login.
fn behind_login(registry: SocketAddr, login: String) -> SocketAddr {
    let door = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = door.local_addr().unwrap();
    thread::spawn(move || {
        for client in door.incoming().flatten() {
            let login = login.clone();
            thread::spawn(move || admit(client, &login, registry));
        }
    });
    address
}

fn admit(mut client: TcpStream, login: &str, registry: SocketAddr) -> io::Result<()> {
    let (mut request, mut head) = (BufReader::new(client.try_clone()?), String::new());
    // Clients try TLS first.
    if !request
        .fill_buf()?
        .first()
        .is_some_and(u8::is_ascii_uppercase)
    {
        return Ok(());
    }
    while request.read_line(&mut head)? > 2 {}
    if !head.contains(&format!("Basic {login}\r\n")) {
        return client.write_all(
            b"HTTP/1.1 401 Unauthorized\r\nWWW-Authenticate: Basic realm=\"test\"\r\n\
              Connection: close\r\nContent-Length: 0\r\n\r\n",
        );
    }
    let mut server = TcpStream::connect(registry)?;
    server.write_all(head.as_bytes())?;
    let mut replies = server.try_clone()?;
    thread::spawn(move || io::copy(&mut replies, &mut client));
    io::copy(&mut request, &mut server)?;
    server.shutdown(Shutdown::Both)
}

#[test]
fn a_push_uses_the_credentials_of_docker_login() {
    let (registry, login) = (Registry::start(), BASE64_STANDARD.encode("tester:made-up"));
    let door = behind_login(registry.address, login.clone()).to_string();
    let mut build = Build::of("secret-merger").arg("--binary", fake_program(AMD64, ""));
    build = build.arg("--push", &door).arg("--tag", "v7");
    let refusal = build.try_run().unwrap_err();
    assert!(
        refusal.contains("401") && refusal.contains("cannot push"),
        "{refusal}"
    );

    let docker = scratch("docker");
    let logins = json!({"auths": {&door: {"auth": login}}});
    fs::write(docker.join("config.json"), logins.to_string()).unwrap();
    build.command.env("DOCKER_CONFIG", docker);
    build.run();
    let pushed = http_get(registry.address, "/v2/secret-merger/manifests/v7");
    assert_eq!(pushed.unwrap().0, 200);
}

#[test]
fn two_platforms_make_an_index_from_which_each_gets_its_own_binary() {
    let registry = Registry::start();
    let programs = [
        ("arm64", fake_program(ARM64, "arm")),
        ("amd64", fake_program(AMD64, "amd")),
    ];
    let mut build = Build::of("doris-operator").arg("--push", registry.prefix());
    for (_, program) in &programs {
        build = build.arg("--binary", program);
    }
    let image = build.run().remove(0);
    assert!(image.starts_with(&format!("{}/doris-operator:{VERSION}@", registry.prefix())));

    let archive = format!("oci-archive:{}", build.archive("doris-operator").display());
    for source in [by_digest(&image), archive] {
        for (arch, program) in &programs {
            let pulled = Pulled::from(&source, Some(arch));
            assert_eq!(pulled.config["architecture"], *arch);
            let packed = pulled.unpack().join("usr/local/bin/doris-operator");
            assert_eq!(fs::read(packed).unwrap(), fs::read(program).unwrap());
        }
    }
}
