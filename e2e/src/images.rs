//! Building an image with `cargo xtask image`, and a registry on loopback to push it to.

use std::fs;
use std::net::SocketAddr;
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::harness::{Server, free_address, http_get, scratch};
use crate::tools::{binary, program, try_output};

/// One run of `cargo xtask image`.
pub struct Build {
    pub command: Command,
    pub folder: PathBuf,
}

impl Build {
    pub fn of(controller: &str) -> Self {
        let (mut command, folder) = (Command::new(binary("pack")), scratch("images"));
        command.args(["image", controller, "--output"]).arg(&folder);
        // Keeps the user's own logins and credential helpers out of the tests.
        let logins = scratch("docker");
        fs::write(logins.join("config.json"), "{}").unwrap();
        command.env("DOCKER_CONFIG", logins);
        Self { command, folder }
    }

    pub fn arg(mut self, name: &str, value: impl AsRef<Path>) -> Self {
        self.command.arg(name).arg(value.as_ref());
        self
    }

    /// The full names of the images, or else the complaint.
    pub fn try_run(&mut self) -> Result<Vec<String>, String> {
        try_output(&mut self.command).map(|names| names.lines().map(str::to_owned).collect())
    }

    #[track_caller]
    pub fn run(&mut self) -> Vec<String> {
        self.try_run().unwrap()
    }

    pub fn archive(&self, name: &str) -> PathBuf {
        self.folder.join(format!("{name}.tar"))
    }
}

pub struct Registry {
    pub address: SocketAddr,
    _server: Server,
}

impl Registry {
    pub fn start() -> Self {
        let (mut crane, address) = (Command::new(program("crane", "crane")), free_address());
        crane.args(["registry", "serve", &format!("--address={address}")]);
        let server = Server::start("registry", crane);
        server.wait_until_ready(|| http_get(address, "/v2/").is_some());
        Self {
            address,
            _server: server,
        }
    }

    pub fn prefix(&self) -> String {
        format!("{}/team", self.address)
    }
}
