//! A container's command, with the image's own script from `$DORIS_HOME/scripts`, in a folder that
//! stands for the container's root. It ends where the script would start Doris.

use std::collections::BTreeMap;
use std::fs;
use std::net::SocketAddr;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};
use std::process::Command;

use super::container::Container;
use super::frontend::META;
use crate::harness::{Server, scratch};
use crate::tools;

/// A first FE looks for a master for this long, which would only slow the tests.
const FIRST_WAIT: &str = "PROBE_MASTER_POD0_TIMEOUT=";

pub struct Script {
    root: PathBuf,
    program: &'static str,
    server: Server,
}

/// What a script starts Doris with.
pub struct Start {
    pub arguments: Vec<String>,
    /// The files in its `conf` folder, by name.
    pub conf: BTreeMap<String, Vec<u8>>,
}

impl Script {
    /// `meta` is an FE's disk, and a backend has none. Every `mysql` of the script goes to `service`.
    pub fn run(
        container: &Container,
        host: &str,
        service: SocketAddr,
        meta: Option<&Path>,
    ) -> Self {
        let (root, program) = (
            scratch("container"),
            if meta.is_some() { "fe" } else { "be" },
        );
        let moved = |text: &str| {
            let folders = ["/opt/apache-doris", "/etc/"].into_iter();
            folders.fold(text.to_owned(), |text, folder| {
                text.replace(folder, &format!("{}{folder}", root.display()))
            })
        };
        let write = |path: &str, text: &str| {
            let file = root.join(path.trim_start_matches('/'));
            fs::create_dir_all(file.parent().unwrap()).unwrap();
            fs::write(&file, text).unwrap();
            fs::set_permissions(file, PermissionsExt::from_mode(0o755)).unwrap();
        };
        let shim = |path: &str, line: String| write(path, &format!("#!/bin/sh\n{line}\n"));

        let (home, name) = (
            format!("/opt/apache-doris/{program}"),
            format!("{program}_entrypoint.sh"),
        );
        let source = Path::new(&std::env::var_os("DORIS_HOME").unwrap())
            .join("scripts")
            .join(&name);
        let text = fs::read_to_string(&source)
            .unwrap_or_else(|error| panic!("cannot read {}: {error}", source.display()));
        write(
            &format!("/opt/apache-doris/{name}"),
            &moved(&text).replace(FIRST_WAIT, &format!("{FIRST_WAIT}0 #")),
        );
        write(&format!("{home}/conf/{program}.conf"), "");
        container
            .files
            .iter()
            .for_each(|(path, text)| write(path, text));
        shim(
            &format!("{home}/bin/start_{program}.sh"),
            format!(r#"echo "$@" > {}/started"#, root.display()),
        );
        shim("/bin/hostname", format!("echo {host}"));
        let mysql = tools::program("mysql", "mysql");
        shim(
            "/bin/mysql",
            format!(
                r#"exec {} --no-defaults "$@" -h {} -P {}"#,
                mysql.display(),
                service.ip(),
                service.port()
            ),
        );
        if let Some(meta) = meta {
            fs::create_dir_all(meta).unwrap();
            symlink(meta, moved(META)).unwrap();
        }

        let mut command = Command::new(moved(&container.command[0]));
        command.args(container.command[1..].iter().map(|word| moved(word)));
        command.env_clear().current_dir(&root);
        command.envs(
            container
                .environment
                .iter()
                .map(|(name, value)| (name, moved(value))),
        );
        command.env("PATH", format!("{}/bin:/usr/bin:/bin", root.display()));
        Self {
            server: Server::start(host, command),
            root,
            program,
        }
    }

    pub fn has_ended(&self) -> bool {
        self.server.exit_status().is_some()
    }

    /// `None` if it ended without starting Doris.
    pub fn start(&self) -> Option<Start> {
        let arguments = fs::read_to_string(self.root.join("started")).ok()?;
        let folder = self
            .root
            .join(format!("opt/apache-doris/{}/conf", self.program));
        let file = |entry: std::io::Result<fs::DirEntry>| {
            let entry = entry.unwrap();
            (
                entry.file_name().into_string().unwrap(),
                fs::read(entry.path()).unwrap(),
            )
        };
        Some(Start {
            arguments: arguments.split_whitespace().map(str::to_owned).collect(),
            conf: fs::read_dir(folder).unwrap().map(file).collect(),
        })
    }
}
