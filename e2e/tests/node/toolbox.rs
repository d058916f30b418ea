//! One small image with a shell. It is the pods' sandbox, Doris's stand-in, and the test's hands.

use std::fs;
use std::os::unix::fs::symlink;
use std::path::Path;
use std::process::Command;

use e2e::harness::scratch;
use e2e::images::Registry;
use e2e::tools::{output, program};

use crate::machine::{self, HOST_IP};

/// Pushes it as `toolbox:latest` and with each of `tags`. Left to itself, it sleeps.
pub fn push(registry: &Registry, tags: &[&str]) {
    let (root, folder) = (machine::debian("toolbox"), scratch("layer"));
    add_scripts(&root.join("opt/apache-doris"));
    symlink("bash", root.join("bin/sh")).unwrap();
    for name in "cat grep hostname sleep swapoff sysctl".split(' ') {
        symlink("busybox", root.join("bin").join(name)).unwrap();
    }
    fs::write(root.join("etc/fstab"), "").unwrap();
    let mut tar = Command::new("tar");
    tar.args(["--exclude=./dev", "--exclude=./usr/share", "-cf"]);
    output(
        tar.arg(folder.join("layer.tar"))
            .arg("-C")
            .arg(root)
            .arg("."),
    );

    let crane = |arguments: String| {
        let mut crane = Command::new(program("crane", "crane"));
        crane.current_dir(&folder).env("DOCKER_CONFIG", &folder);
        output(crane.args(arguments.split(' ')));
    };
    let image = image(registry, "latest");
    crane(format!(
        "append --oci-empty-base --new_layer=layer.tar --new_tag={image}"
    ));
    crane(format!(
        "mutate {image} --set-platform=linux/amd64 --entrypoint=/bin/sleep,inf \
         --env=PATH=/usr/bin:/bin --env=STAND_IN={HOST_IP}"
    ));
    for tag in tags {
        crane(format!("tag {image} {tag}"));
    }
}

pub fn image(registry: &Registry, tag: &str) -> String {
    format!("{}/toolbox:{tag}", registry.prefix())
}

fn add_scripts(folder: &Path) {
    fs::create_dir_all(folder).unwrap();
    for (script, name) in [
        ("entrypoint.sh", "fe_entrypoint.sh"),
        ("entrypoint.sh", "be_entrypoint.sh"),
        ("prestop.sh", "fe_prestop.sh"),
        ("prestop.sh", "be_prestop.sh"),
        ("http.sh", "http.sh"),
    ] {
        let source = e2e::root().join("e2e/tests/node/toolbox").join(script);
        fs::copy(source, folder.join(name)).unwrap();
    }
}
