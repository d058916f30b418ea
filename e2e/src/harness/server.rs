//! A server as a child process, and a port for it.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::net::{Ipv4Addr, SocketAddr, TcpListener};
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::Mutex;
use std::time::Duration;

pub use rustix::process::Signal;
use rustix::process::{Pid, kill_process, kill_process_group};

use super::reaper::tell_reaper;
use super::{lock, scratch, wait_for};

/// A loopback address that nothing listens on. Its port is below those that the kernel gives to
/// outgoing connections, so it stays free while a server restarts.
pub fn free_address() -> SocketAddr {
    static GIVEN: Mutex<BTreeSet<u16>> = Mutex::new(BTreeSet::new());
    std::iter::repeat_with(|| {
        SocketAddr::from((Ipv4Addr::LOCALHOST, fastrand::u16(10_000..30_000)))
    })
    .find(|address| lock(&GIVEN).insert(address.port()) && TcpListener::bind(address).is_ok())
    .unwrap()
}

/// A child process with its output in a log. Dropping it kills it and all that it started, and
/// prints the end of the log if a test is failing.
pub struct Server {
    name: String,
    log: PathBuf,
    command: Mutex<Command>,
    child: Mutex<Option<Child>>,
}

impl Server {
    pub fn start(name: &str, mut command: Command) -> Self {
        let log = scratch(name).join("log");
        let file = File::options()
            .create(true)
            .append(true)
            .open(&log)
            .unwrap();
        command.stdin(Stdio::null()).process_group(0);
        command.stdout(file.try_clone().unwrap()).stderr(file);
        let server = Self {
            name: name.to_owned(),
            log,
            command: Mutex::new(command),
            child: Mutex::new(None),
        };
        server.restart();
        server
    }

    /// Kills the process if it runs, and starts it again. The log goes on.
    pub fn restart(&self) {
        self.kill();
        let child = lock(&self.command).spawn();
        let child = child.unwrap_or_else(|error| panic!("cannot start {}: {error}", self.name));
        tell_reaper('+', child.id());
        *lock(&self.child) = Some(child);
    }

    /// SIGKILL, with no chance to clean up.
    pub fn kill(&self) {
        if let Some(mut child) = lock(&self.child).take() {
            let _ = kill_process_group(Pid::from_child(&child), Signal::KILL);
            let _ = child.wait();
            tell_reaper('-', child.id());
        }
    }

    pub fn signal(&self, signal: Signal) {
        if let Some(child) = &mut *lock(&self.child)
            && child.try_wait().unwrap().is_none()
        {
            kill_process(Pid::from_child(child), signal).unwrap();
        }
    }

    /// Sends SIGTERM and waits for the end.
    #[track_caller]
    pub fn terminate(&self) -> ExitStatus {
        self.signal(Signal::TERM);
        self.wait_for_exit()
    }

    #[track_caller]
    pub fn wait_for_exit(&self) -> ExitStatus {
        wait_for(&format!("{} to exit", self.name), || self.exit_status())
    }

    /// How the process ended, if it has ended other than by [`Self::kill`].
    pub fn exit_status(&self) -> Option<ExitStatus> {
        lock(&self.child).as_mut()?.try_wait().unwrap()
    }

    /// Waits until `ready`, and fails at once if the process ends first.
    #[track_caller]
    pub fn wait_until_ready(&self, mut ready: impl FnMut() -> bool) {
        wait_for(&format!("{} to be ready", self.name), || {
            if let Some(status) = self.exit_status() {
                panic!("{} ended with {status}", self.name);
            }
            ready().then_some(())
        });
    }

    /// All that the process has printed, over all of its runs.
    pub fn logs(&self) -> String {
        String::from_utf8_lossy(&fs::read(&self.log).unwrap_or_default()).into_owned()
    }

    pub fn pid(&self) -> u32 {
        lock(&self.child).as_ref().expect("a live process").id()
    }

    /// The most memory that has been resident, in MiB.
    pub fn peak_rss(&self) -> f64 {
        self.memory("VmHWM:")
    }

    /// The memory that is resident now, in MiB.
    pub fn rss(&self) -> f64 {
        self.memory("VmRSS:")
    }

    fn memory(&self, field: &str) -> f64 {
        let status = fs::read_to_string(format!("/proc/{}/status", self.pid())).unwrap();
        let line = status.lines().find_map(|line| line.strip_prefix(field));
        let kib = line.expect("a live process").trim_end_matches("kB").trim();
        kib.parse::<f64>().unwrap() / 1024.0
    }

    /// User and system time so far, to the kernel's tick of 10 ms.
    pub fn cpu_time(&self) -> Duration {
        let stat = fs::read_to_string(format!("/proc/{}/stat", self.pid())).unwrap();
        let after_name = stat.rsplit_once(") ").unwrap().1.split(' ');
        let ticks = after_name
            .skip(11)
            .take(2)
            .map(|n| n.parse::<u64>().unwrap());
        Duration::from_millis(10 * ticks.sum::<u64>())
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.kill();
        if std::thread::panicking() {
            let logs = self.logs();
            let lines: Vec<&str> = logs.lines().collect();
            let tail = lines[lines.len().saturating_sub(25)..].join("\n");
            eprintln!("---- the end of {}'s log ----\n{tail}", self.name);
        }
    }
}
