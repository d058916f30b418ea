//! `cargo xtask test`.

use std::path::{Path, PathBuf, absolute};
use std::process::Command;

use anyhow::{Result, ensure};
use xtask::{CONTROLLERS, cargo, root};

#[derive(clap::Args)]
pub struct Options {
    /// Run only the tests whose name contains this
    filter: Option<String>,

    /// Instead, run the tests that compare with the reference data in this folder
    #[arg(long, value_name = "DIR", conflicts_with = "filter")]
    reference: Option<PathBuf>,

    /// Instead, run the tests that compare with this binary of Apache's Doris operator
    #[arg(long, value_name = "PATH", requires = "reference")]
    peer: Option<PathBuf>,

    /// Instead, run doris-operator's tests on real FEs from the Doris unpacked in this folder
    #[arg(long, value_name = "DIR", conflicts_with = "reference")]
    doris_home: Option<PathBuf>,

    /// Instead, build this commit, and test an upgrade from it to the working tree
    #[arg(long, value_name = "COMMIT", conflicts_with_all = ["reference", "doris_home", "filter"])]
    upgrade_from: Option<String>,

    /// Instead, run the images as pods on a real kubelet, in a virtual machine
    #[arg(long, conflicts_with_all = ["reference", "doris_home", "upgrade_from", "filter"])]
    node: bool,

    /// Pack the controllers that are in this folder, instead of making a release build
    #[arg(long, value_name = "DIR", requires = "node")]
    binaries: Option<PathBuf>,

    /// Enforce NetworkPolicies on the node with this static build of kube-network-policies
    #[arg(long, value_name = "PATH", requires = "node")]
    policy_plugin: Option<PathBuf>,
}

/// End-to-end tests mostly wait, so even a small machine can run this many at once.
const THREADS: &str = "4";

pub fn run(options: &Options) -> Result<()> {
    if let Some(home) = &options.doris_home {
        return on_real_frontends(home, options.filter.as_deref());
    }
    if options.node {
        return on_a_node(options);
    }
    let mut test = cargo();
    test.args(["test", "--locked", "--workspace", "--no-fail-fast"]);
    test.args(options.upgrade_from.as_ref().map(|_| "--test=upgrade"))
        .arg("--");
    if std::env::var_os("RUST_TEST_THREADS").is_none() {
        test.env("RUST_TEST_THREADS", THREADS);
    }
    if let Some(commit) = &options.upgrade_from {
        test.env("UPGRADE_FROM", build_commit(commit)?);
        test.args(["--ignored", "upgrade_from_a_commit"]);
    }
    if let Some(folder) = &options.reference {
        test.env("REFERENCE_DIR", absolute(folder)?)
            .arg("--ignored");
        match &options.peer {
            Some(peer) => test.env("PEER", absolute(peer)?).arg("peer"),
            None => test.args(["reference", "--skip", "peer"]),
        };
    }
    xtask::run(test.args(&options.filter))
}

/// Unpacks `commit` under `target`, builds its controllers there, and gives the folder.
fn build_commit(commit: &str) -> Result<PathBuf> {
    let git = || {
        let mut git = Command::new("git");
        git.current_dir(root());
        git
    };
    let verify = ["rev-parse", "--verify", "--end-of-options"];
    let id = xtask::output(git().args(verify).arg(format!("{commit}^{{commit}}")))?;
    let folder = root().join("target/commits").join(id.trim());
    let programs = folder.join("bin");
    if CONTROLLERS.iter().all(|name| programs.join(name).exists()) {
        return Ok(folder);
    }
    std::fs::create_dir_all(&programs)?;
    let archive = folder.with_extension("tar");
    xtask::run(git().args(["archive", id.trim(), "--output"]).arg(&archive))?;
    // All commits share their compiled dependencies. New dates make Cargo compile the rest again.
    let mut tar = Command::new("tar");
    xtask::run(
        tar.args(["--touch", "-xf"])
            .arg(archive)
            .current_dir(&folder),
    )?;
    let mut build = xtask::cargo_build(false);
    build
        .current_dir(&folder)
        .args(["--target-dir", "../target"]);
    xtask::run(build.args(CONTROLLERS.map(|name| format!("--bin={name}"))))?;
    for name in CONTROLLERS {
        std::fs::copy(
            folder.join("../target/debug").join(name),
            programs.join(name),
        )?;
    }
    Ok(folder)
}

/// The test reports each step as it ends, so its output is not captured.
fn on_a_node(options: &Options) -> Result<()> {
    let mut test = cargo();
    for (variable, path) in [
        ("NODE_BINARIES", &options.binaries),
        ("POLICY_PLUGIN", &options.policy_plugin),
    ] {
        if let Some(path) = path {
            ensure!(path.exists(), "there is no {}", path.display());
            test.env(variable, absolute(path)?);
        }
    }
    test.args(["test", "--locked", "--workspace", "--test=node"]);
    xtask::run(test.args(["--", "--ignored", "--nocapture"]))
}

/// One cluster at a time: each is up to five JVMs.
fn on_real_frontends(home: &Path, filter: Option<&str>) -> Result<()> {
    let jar = home.join("fe/lib/doris-fe.jar");
    ensure!(
        jar.is_file(),
        "--doris-home is not an unpacked Doris: there is no {}",
        jar.display()
    );
    let mut test = cargo();
    test.env("DORIS_HOME", absolute(home)?);
    test.args(["test", "--locked", "--workspace", "--no-fail-fast", "--"]);
    test.args(["--ignored", "--test-threads=1", "--skip=reference"]);
    xtask::run(test.arg(filter.unwrap_or("real_fe")))
}
