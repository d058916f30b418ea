//! What `cargo xtask` and the `e2e` crate share: where things are in the workspace, and how to run
//! Cargo and other programs in it.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};

/// The controllers, by the name that each one's crate, binary and chart share.
pub const CONTROLLERS: [&str; 3] = ["secret-merger", "doris-operator", "tad-controller"];

/// The workspace's folder.
pub fn root() -> &'static Path {
    let xtask = Path::new(env!("CARGO_MANIFEST_DIR"));
    xtask.parent().unwrap_or(xtask)
}

/// The folder of a controller's chart.
pub fn chart(controller: &str) -> PathBuf {
    root().join("charts").join(controller)
}

/// Cargo, in the workspace. It lacks the variables that describe the running package: build
/// scripts watch them, and would run again.
pub fn cargo() -> Command {
    let mut cargo = Command::new(std::env::var_os("CARGO").unwrap_or("cargo".into()));
    for (name, _) in std::env::vars_os() {
        let text = name.to_string_lossy();
        if text.starts_with("CARGO_PKG_") || text.starts_with("CARGO_MANIFEST_") {
            cargo.env_remove(name);
        }
    }
    cargo.current_dir(root());
    cargo
}

/// `cargo build`, with no target named yet. `--workspace` selects the features that the tests use,
/// so no dependency compiles twice.
pub fn cargo_build(release: bool) -> Command {
    let mut build = cargo();
    build.args(["build", "--locked", "--workspace"]);
    build.args(release.then_some("--release"));
    build
}

/// One of the workspace's binaries, freshly built and ready for its arguments.
pub fn binary(name: &str, release: bool) -> Result<Command> {
    executable(cargo_build(release).args(["--bin", name])).map(Command::new)
}

/// Builds a controller as it is released, and gives its path. `adjust` can choose another processor.
pub fn shipped(controller: &str, adjust: impl FnOnce(&mut Command)) -> Result<PathBuf> {
    let mut build = cargo();
    build.args(["rustc", "--release", "--locked", MESSAGES]);
    adjust(build.args(["--package", controller, "--bin", controller]));
    // Given here, unlike in RUSTFLAGS, the flag does not rebuild the dependencies.
    built_by(build.args(["--", "-C", "target-feature=+crt-static"]))
}

/// Runs a Cargo command that builds one binary, and gives its path.
pub fn executable(build: &mut Command) -> Result<PathBuf> {
    built_by(build.arg(MESSAGES))
}

const MESSAGES: &str = "--message-format=json-render-diagnostics";

fn built_by(build: &mut Command) -> Result<PathBuf> {
    output(build)?
        .lines()
        .filter_map(|line| serde_json::from_str::<serde_json::Value>(line).ok())
        .find_map(|message| message["executable"].as_str().map(PathBuf::from))
        .context("Cargo built no binary")
}

/// The `bin` folder of a group in `e2e/tools`, which is installed first if the cache lacks it.
pub fn install(group: &str) -> Result<PathBuf> {
    let mut python = Command::new("python3");
    python.arg(root().join("e2e/tools/install.py")).arg(group);
    Ok(output(&mut python)?.trim().into())
}

/// The program `name` of such a group, ready for its arguments.
pub fn tool(group: &str, name: &str) -> Result<Command> {
    Ok(Command::new(install(group)?.join(name)))
}

/// Runs `command` on our terminal.
pub fn run(command: &mut Command) -> Result<()> {
    output(command.stdout(Stdio::inherit())).map(drop)
}

/// Runs `command` for its standard output.
pub fn output(command: &mut Command) -> Result<String> {
    let program = command.get_program().display().to_string();
    let done = command.stderr(Stdio::inherit()).output();
    let done = done.with_context(|| format!("cannot run {program}"))?;
    ensure!(
        done.status.success(),
        "{program} ended with {}",
        done.status
    );
    Ok(String::from_utf8(done.stdout)?)
}
