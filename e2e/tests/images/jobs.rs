//! Each image is pushed, pulled, and run as its chart's pod until it has done its job.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use e2e::fe::Doris;
use e2e::harness::{Cluster, Namespace, Nodes, http_get, scratch, values_file, wait_for};
use e2e::images::{Build, Registry};
use e2e::merger::{Secret, Secrets};
use e2e::tad::{self, ClickHouse, flows};
use e2e::tools::{binary, cargo, output};
use e2e::{CONTROLLERS, doris};
use serde_json::{Value, json};

use crate::pod::{Pod, can_chroot};
use crate::support::{Pulled, by_digest};

/// A pushed image, and the cluster on which to install it.
struct Trial<'a> {
    controller: &'a str,
    image: String,
    arch: Option<&'a str>,
    cluster: &'a Cluster,
    system: Namespace,
}

impl Trial<'_> {
    /// Installs the chart with `values` and the image, and runs the pod that its Deployment makes.
    fn start(&self, mut values: Value) -> Pod {
        let (tagged, digest) = self.image.split_once('@').unwrap();
        values["image"] =
            json!({"repository": tagged.rsplit_once(':').unwrap().0, "digest": digest});
        let flag = format!("--values={}", values_file(&values).display());
        (self.cluster).install_in(self.controller, &self.system.name, &[&flag]);

        let pod = wait_for("the pod", || self.system.list("Pod", "").pop());
        let image = pod["spec"]["containers"][0]["image"].as_str().unwrap();
        let image = Pulled::from(&by_digest(image), self.arch);
        Pod::start(self.cluster, &self.system, &pod, &image)
    }
}

fn merge_two_secrets(trial: &Trial, ns: &Namespace) -> Pod {
    let pod = trial.start(json!({}));
    Secret::source("a", "group").with("key", "1").apply(ns);
    Secret::source("b", "group").with("key", "2").apply(ns);
    Secret::primary("all", "group")
        .of_type("text")
        .with("key", "")
        .apply(ns);
    ns.wait_for_value("all", "key", "12");
    pod
}

fn run_a_doris_cluster(trial: &Trial, ns: &Namespace) -> Pod {
    let (_nodes, fe) = (Nodes::start(ns), Doris::start(ns, "demo"));
    // By name, which a static binary must be able to look up.
    let address = format!("--fe-address=localhost:{}", fe.address().port());
    let pod = trial.start(json!({"extraArgs": [address]}));
    ns.apply_file("examples/doris-operator/cluster.yaml");
    ns.wait(
        doris::KIND,
        "demo",
        "FE's word that all are alive",
        |cluster| {
            doris::is_ready(cluster) && cluster["status"]["doris"]["alive"] == "fe 3/3, be 3/3"
        },
    );
    pod
}

fn find_an_anomaly(trial: &Trial, ns: &Namespace) -> Pod {
    let db = ClickHouse::shared().database();
    db.insert(flows::spiky(&flows::connection(1)));
    let login = json!({"username": db.name, "password": db.password()});
    trial.system.apply(doris::secret("login", login));
    let pod = trial.start(json!({"allFlowsNamespaces": [ns.name], "clickhouse": {
        "url": format!("http://localhost:{}", db.address.port()),
        "database": db.name,
        "credentials": {"secretName": "login"},
    }}));
    ns.create(tad::job("spike", json!({"jobType": "DBSCAN"})));
    let rows = db.rows(tad::id_of(&tad::completed(ns, "spike")));
    let times: Vec<&Value> = rows.iter().map(|row| &row["flowEndSeconds"]).collect();
    assert_eq!(times, [flows::SPIKE_AT]);
    pod
}

/// What an image is made from.
enum Source {
    Program(PathBuf),
    Release,
    ReleaseFor(&'static str),
}

/// Proves the image of `source`, and gives it.
fn prove(cluster: &Cluster, controller: &str, source: Source) -> Pulled {
    let registry = Registry::start();
    let build = Build::of(controller).arg("--push", registry.prefix());
    let (mut build, arch) = match source {
        Source::Program(program) => (build.arg("--binary", program), None),
        Source::Release => (build, None),
        Source::ReleaseFor(arch) => (build.arg("--platform", arch), Some(arch)),
    };
    let trial = Trial {
        controller,
        image: build.run().remove(0),
        arch,
        cluster,
        system: cluster.namespace("system"),
    };
    let job = match controller {
        "secret-merger" => merge_two_secrets,
        "doris-operator" => run_a_doris_cluster,
        "tad-controller" => find_an_anomaly,
        other => panic!("{other} has no job to do"),
    };
    let pod = job(&trial, &cluster.namespace("user"));

    let status = fs::read_to_string(format!("/proc/{}/uid_map", pod.process.pid())).unwrap()
        + &fs::read_to_string(format!("/proc/{}/status", pod.process.pid())).unwrap();
    assert!(status.trim().starts_with("65532 ") || status.contains("Uid:\t65532\t65532"));
    assert_eq!(http_get(pod.metrics, "/metrics").unwrap().0, 200);
    let holder = || trial.system.list("Lease", "")[0]["spec"]["holderIdentity"].to_string();
    assert!(holder().contains(controller), "{}", holder());
    assert!(pod.process.terminate().success());
    assert!(!holder().contains(controller), "{}", holder());
    Pulled::from(&by_digest(&trial.image), arch)
}

/// Symbols are most of a debug binary, and packing them would be most of the test.
fn stripped(program: &Path) -> PathBuf {
    let copy = scratch("stripped").join("program");
    output(Command::new("strip").arg(program).arg("-o").arg(&copy));
    copy
}

fn prove_debug_build(controller: &str) {
    if !can_chroot() && std::env::var_os("CI").is_none() {
        // Written directly, since the test runner hides what a passing test prints.
        let line = format!("SKIPPED: running {controller}'s image needs root or user namespaces\n");
        return std::io::Write::write_all(&mut std::io::stderr(), line.as_bytes()).unwrap();
    }
    prove(
        Cluster::shared(),
        controller,
        Source::Program(stripped(&binary(controller))),
    );
}

#[test]
fn secret_mergers_image_merges_secrets() {
    prove_debug_build("secret-merger");
}

#[test]
fn doris_operators_image_runs_a_cluster() {
    prove_debug_build("doris-operator");
}

#[test]
fn tad_controllers_image_finds_an_anomaly() {
    prove_debug_build("tad-controller");
}

#[test]
#[ignore = "needs a release build"]
fn release_images_are_one_small_static_binary_that_does_its_job() {
    let cluster = Cluster::start();
    for controller in CONTROLLERS {
        let image = prove(&cluster, controller, Source::Release);
        let mut programs = image.files();
        programs.retain(|entry| entry.starts_with("-rwx"));
        assert_eq!(
            programs,
            [format!("-rwxr-xr-x 0/0 usr/local/bin/{controller}")]
        );
        let size = fs::metadata(&image.layers[0]).unwrap().len();
        println!("{controller}: {size} bytes compressed");
        // doris-operator also has an S3 client, and the types of six custom resources.
        let megabytes = if controller == "doris-operator" {
            13
        } else {
            10
        };
        assert!(size < megabytes * 1_000_000);
    }
}

#[test]
#[ignore = "needs a cross compiler and qemu-user-static"]
fn arm64_images_do_their_job_under_emulation() {
    let cluster = Cluster::start();
    for controller in CONTROLLERS {
        let image = prove(&cluster, controller, Source::ReleaseFor("arm64"));
        assert_eq!(image.config["architecture"], "arm64");
    }
}

#[test]
#[ignore = "compiles every dependency again"]
fn binaries_installed_from_git_do_their_job() {
    let (home, url) = (
        scratch("installed"),
        format!("file://{}", e2e::root().display()),
    );
    for controller in CONTROLLERS {
        let mut install = cargo();
        install
            .current_dir(&home)
            .args(["install", "--locked", "--debug", "--git", &url]);
        output(install.args([controller, "--root=.", "--target-dir=target"]));
    }
    let cluster = Cluster::start();
    for controller in CONTROLLERS {
        let program = home.join("bin").join(controller);
        let completions = output(Command::new(&program).args(["completions", "bash"]));
        assert!(completions.contains("--leader-elect"));
        prove(&cluster, controller, Source::Program(stripped(&program)));
    }
}
