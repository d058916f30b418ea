//! `cargo xtask test`.

use std::path::{Path, PathBuf, absolute};

use anyhow::{Result, ensure};
use xtask::cargo;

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
}

/// End-to-end tests mostly wait, so even a small machine can run this many at once.
const THREADS: &str = "4";

pub fn run(options: &Options) -> Result<()> {
    if let Some(home) = &options.doris_home {
        return on_real_frontends(home, options.filter.as_deref());
    }
    let mut test = cargo();
    test.args(["test", "--locked", "--workspace", "--no-fail-fast", "--"]);
    if std::env::var_os("RUST_TEST_THREADS").is_none() {
        test.env("RUST_TEST_THREADS", THREADS);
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
    test.args(["test", "--locked", "--package=e2e", "--no-fail-fast", "--"]);
    test.args(["--ignored", "--test-threads=1", "--skip=reference"]);
    xtask::run(test.arg(filter.unwrap_or("real_fe")))
}
