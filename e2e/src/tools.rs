//! Finds the programs that tests run: ours, built by Cargo, and others, installed into a cache.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::process::Command;
use std::sync::Mutex;

pub use xtask::cargo;

use crate::harness::lock;

/// The program `name` of a group in `e2e/tools`, which is installed first if the cache lacks it.
pub fn program(group: &str, name: &str) -> PathBuf {
    static GROUPS: Mutex<BTreeMap<String, PathBuf>> = Mutex::new(BTreeMap::new());
    let install = || {
        xtask::install(group).unwrap_or_else(|error| panic!("cannot install {group}: {error:#}"))
    };
    let mut groups = lock(&GROUPS);
    let folder = groups.entry(group.to_owned()).or_insert_with(install);
    folder.join(name)
}

/// One of the workspace's binaries, freshly built in the profile of the running program. So a benchmark
/// gets a controller just as it is released.
pub fn binary(name: &str) -> PathBuf {
    build("--bin", name)
}

/// The same for an example.
pub fn example(name: &str) -> PathBuf {
    build("--example", name)
}

fn build(kind: &str, name: &str) -> PathBuf {
    static BUILT: Mutex<BTreeMap<String, PathBuf>> = Mutex::new(BTreeMap::new());
    let build = || {
        let is_release = !cfg!(debug_assertions);
        let built = match is_release && xtask::CONTROLLERS.contains(&name) {
            true => xtask::shipped(name, |cargo| _ = cargo.arg("--quiet")),
            false => {
                xtask::executable(xtask::cargo_build(is_release).args(["--quiet", kind, name]))
            }
        };
        built.unwrap_or_else(|error| panic!("cannot build {name}: {error:#}"))
    };
    let mut built = lock(&BUILT);
    built.entry(name.to_owned()).or_insert_with(build).clone()
}

/// Runs `command` to its end. Gives its standard output, or else all that it printed.
pub fn try_output(command: &mut Command) -> Result<String, String> {
    let done = command.output().map_err(|error| error.to_string())?;
    let stdout = String::from_utf8_lossy(&done.stdout).into_owned();
    if done.status.success() {
        return Ok(stdout);
    }
    Err(stdout + &String::from_utf8_lossy(&done.stderr))
}

/// The standard output of a command that must succeed.
#[track_caller]
pub fn output(command: &mut Command) -> String {
    match try_output(command) {
        Ok(stdout) => stdout,
        Err(printed) => panic!("{command:?} failed:\n{printed}"),
    }
}
