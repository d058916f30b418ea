//! `cargo xtask test`.

use std::path::{PathBuf, absolute};

use anyhow::Result;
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
}

/// End-to-end tests mostly wait, so even a small machine can run this many at once.
const THREADS: &str = "4";

pub fn run(options: &Options) -> Result<()> {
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
