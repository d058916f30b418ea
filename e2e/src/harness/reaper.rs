//! Makes sure that no child process or scratch folder outlives the program.

use std::io::Write;
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};
use std::sync::{LazyLock, Mutex};

use super::lock;

/// A process that cleans up after this one. Statics are never dropped and a signal skips every
/// destructor, so `Drop` alone would leave servers behind.
struct Reaper {
    folder: PathBuf,
    process: Mutex<Child>,
}

static REAPER: LazyLock<Reaper> = LazyLock::new(|| {
    let folder = tempfile::TempDir::with_prefix("e2e-").unwrap().keep();
    let process = Command::new("sh")
        .args(["-c", include_str!("reaper.sh"), "reaper"])
        .arg(&folder)
        .stdin(Stdio::piped())
        .stdout(Stdio::null())
        .stderr(Stdio::null())
        .process_group(0)
        .spawn();
    let process = Mutex::new(process.expect("starting sh"));
    Reaper { folder, process }
});

/// `change` is `+` when a process group starts, and `-` when it has ended.
pub(super) fn tell_reaper(change: char, group: u32) {
    if let Some(input) = &mut lock(&REAPER.process).stdin {
        let _ = input.write_all(format!("{change} {group}\n").as_bytes());
    }
}

/// A new, empty folder that goes when the program ends.
pub fn scratch(name: &str) -> PathBuf {
    let folder = tempfile::TempDir::with_prefix_in(format!("{name}-"), &REAPER.folder);
    folder.unwrap().keep()
}
