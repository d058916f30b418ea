//! `cargo xtask release`, down to `helm install oci://…`.

use std::fs;
use std::process::Command;

use e2e::CONTROLLERS;
use e2e::harness::{Cluster, scratch, wait_for};
use e2e::images::Registry;
use e2e::tools::{binary, output, try_output};

use crate::support::{AMD64, ARM64, Pulled, VERSION, fake_program};

#[test]
fn each_published_chart_installs_with_its_image_for_both_processors() {
    let (registry, cluster, folder) = (Registry::start(), Cluster::start(), scratch("published"));
    let mut release = cluster.command(binary("pack"));
    let logins = scratch("docker");
    fs::write(logins.join("config.json"), "{}").unwrap();
    release
        .env("DOCKER_CONFIG", logins)
        .args(["release", &registry.prefix(), "--output"])
        .arg(&folder);
    let built = [("amd64", AMD64), ("arm64", ARM64)].map(|(arch, machine)| {
        let programs = scratch(arch);
        for controller in CONTROLLERS {
            fs::copy(fake_program(machine, controller), programs.join(controller)).unwrap();
        }
        release.arg("--binaries").arg(&programs);
        (arch, programs)
    });
    let mut early = Command::new(binary("pack"));
    let refusal = try_output(early.args(["release", &registry.prefix(), "--for-tag=v0.0.0"]));
    assert!(refusal.unwrap_err().contains("but the version is"));
    output(&mut release);
    let checked = output(
        Command::new("sha256sum")
            .current_dir(&folder)
            .args(["--check", "SHA256SUMS"]),
    );
    assert_eq!(
        checked.lines().count() + 1,
        fs::read_dir(&folder).unwrap().count()
    );

    for controller in CONTROLLERS {
        let (ns, mut helm) = (cluster.namespace(controller), cluster.helm());
        let chart = format!("oci://{}/charts/{controller}", registry.prefix());
        output(helm.args([
            "install",
            controller,
            &chart,
            "--plain-http",
            "--version",
            VERSION,
            "-n",
            &ns.name,
        ]));
        let pod = wait_for("the pod", || ns.list("Pod", "").pop());
        let image = format!(
            "docker://{}",
            pod["spec"]["containers"][0]["image"].as_str().unwrap()
        );
        for (arch, programs) in &built {
            let program = fs::read(programs.join(controller)).unwrap();
            let packed = Pulled::from(&image, Some(arch))
                .unpack()
                .join("usr/local/bin")
                .join(controller);
            assert_eq!(fs::read(packed).unwrap(), program);
            let archive = folder.join(format!("{controller}-{VERSION}-linux-{arch}.tar.gz"));
            let unpacked = Command::new("tar")
                .arg("-xOf")
                .arg(archive)
                .arg(controller)
                .output();
            assert_eq!(unpacked.unwrap().stdout, program);
        }
    }
}
