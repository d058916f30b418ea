//! What an archive holds, and what the command refuses.

use std::fs;
use std::process::Command;

use e2e::images::Build;
use e2e::tools::output;
use rustls::pki_types::CertificateDer;
use rustls::pki_types::pem::PemObject;
use serde_json::json;

use crate::support::{AMD64, Pulled, VERSION, fake_program};

fn pack(body: &str) -> Build {
    Build::of("secret-merger").arg("--binary", fake_program(AMD64, body))
}

#[test]
fn an_archive_holds_the_binary_and_ca_roots_in_both_ocis_and_dockers_format() {
    let mut build = pack("");
    build.run();
    let archive = build.archive("secret-merger").display().to_string();
    for source in [
        format!("oci-archive:{archive}:{VERSION}"),
        format!("docker-archive:{archive}:localhost/secret-merger:{VERSION}"),
    ] {
        let image = Pulled::from(&source, None);
        let expected = [
            "-rw-r--r-- 0/0 etc/nsswitch.conf",
            "-rw-r--r-- 0/0 etc/ssl/certs/ca-certificates.crt",
            "-rwxr-xr-x 0/0 usr/local/bin/secret-merger",
        ];
        assert_eq!(image.files(), expected);
        let process = &image.config["config"];
        assert_eq!(process["User"], "65532:65532");
        assert_eq!(
            process["Entrypoint"],
            json!(["/usr/local/bin/secret-merger"])
        );
        let label = |name| &process["Labels"][format!("org.opencontainers.image.{name}")];
        assert_eq!(label("title"), "secret-merger");
        assert_eq!(label("version"), VERSION);
        assert_eq!(label("licenses"), "Apache-2.0");
        assert_eq!(label("created"), &image.config["created"]);

        let file = image.unpack().join("etc/ssl/certs/ca-certificates.crt");
        let roots = CertificateDer::pem_file_iter(file)
            .unwrap()
            .map(Result::unwrap);
        let (usable, broken) = rustls::RootCertStore::empty().add_parsable_certificates(roots);
        assert!(
            usable > 50 && broken == 0,
            "{usable} usable, {broken} broken"
        );
    }
}

#[test]
fn the_same_binary_gives_the_same_archive_whenever_and_wherever_it_is_packed() {
    let (mut first, other_file) = (pack("same"), fake_program(AMD64, "same"));
    output(
        Command::new("touch")
            .args(["-t", "200102030405"])
            .arg(&other_file),
    );
    let mut second = Build::of("secret-merger").arg("--binary", other_file);
    second.command.env("TZ", "Asia/Tokyo");
    let image = first.run();
    assert_eq!(second.run(), image);
    let bytes = |build: &Build| fs::read(build.archive("secret-merger")).unwrap();
    assert!(bytes(&first) == bytes(&second));
    assert_ne!(pack("other").run(), image);
}

#[test]
fn a_platform_with_no_compiler_says_what_to_install() {
    let (arch, cpu) = match std::env::consts::ARCH {
        "x86_64" => ("arm64", "AARCH64"),
        _ => ("amd64", "X86_64"),
    };
    let mut build = Build::of("secret-merger").arg("--platform", "amd64,arm64");
    let linker = format!("CARGO_TARGET_{cpu}_UNKNOWN_LINUX_GNU_LINKER");
    build.command.env(linker, "no-such-compiler");
    let refusal = build.try_run().unwrap_err();
    assert!(
        refusal.contains(&format!("apt install crossbuild-essential-{arch}")),
        "{refusal}"
    );
    assert!(!refusal.contains("Building"), "{refusal}");
}

#[test]
fn a_mistake_is_named_and_writes_no_archive() {
    let licence = e2e::root().join("LICENSE");
    for (mut build, cause) in [
        (
            Build::of("secret-merger").arg("--binary", licence),
            "not a 64-bit Linux program",
        ),
        (
            pack("").arg("--binary", fake_program(AMD64, "")),
            "both for linux/amd64",
        ),
        (
            pack("").arg("--base", "127.0.0.1:1/spark"),
            "belongs to tad-controller",
        ),
        (
            Build::of("merger"),
            "secret-merger, doris-operator, tad-controller",
        ),
    ] {
        let refusal = build.try_run().unwrap_err();
        assert!(refusal.contains(cause), "{refusal}");
        assert_eq!(fs::read_dir(&build.folder).unwrap().count(), 0);
    }
}
