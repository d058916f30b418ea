//! Runs the shell blocks of the manual's pages.

use std::env;

use crate::harness::Cluster;
use crate::{CONTROLLERS, root, tools};

/// An `sh` block.
pub struct Block {
    pub script: String,
    /// How its output must end: the `text` block that follows it, if there is one.
    output: String,
}

/// The blocks of a page of `docs`, such as `secret-merger/README.md`.
pub fn blocks(page: &str) -> Vec<Block> {
    let text = std::fs::read_to_string(root().join("docs").join(page)).unwrap();
    let mut blocks: Vec<Block> = Vec::new();
    for block in text.split("```").skip(1).step_by(2) {
        match block.split_once('\n').unwrap() {
            ("sh", script) => blocks.push(Block {
                script: script.to_owned(),
                output: String::new(),
            }),
            ("text", output) => blocks.last_mut().unwrap().output = output.to_owned(),
            _ => {}
        }
    }
    assert!(!blocks.is_empty());
    blocks
}

impl Block {
    /// Runs it as the cluster's administrator, and gives what it printed. `cargo` does nothing,
    /// because the binaries are built already and the images have their own tests.
    pub fn try_run(&self, cluster: &Cluster) -> Result<String, String> {
        let programs = [
            tools::program("kubernetes", "kubectl"),
            tools::program("jq", "jq"),
        ];
        let programs = programs.into_iter().chain(CONTROLLERS.map(tools::binary));
        let folders = programs.map(|program| program.parent().unwrap().to_owned());
        let system = env::var_os("PATH").unwrap();
        let mut bash = cluster.command("bash".into());
        bash.env("REGISTRY", "registry.example.com/platform").env(
            "PATH",
            env::join_paths(folders.chain(env::split_paths(&system))).unwrap(),
        );
        let script = format!("cargo() {{ :; }}\n{}", self.script);
        let printed = tools::try_output(bash.args(["-euo", "pipefail", "-c", &script]))?;
        match printed.trim_end().ends_with(self.output.trim_end()) {
            true => Ok(printed),
            false => Err(printed),
        }
    }

    #[track_caller]
    pub fn run(&self, cluster: &Cluster) -> String {
        let printed = self.try_run(cluster);
        printed.unwrap_or_else(|printed| panic!("{}\nfailed:\n{printed}", self.script))
    }
}
