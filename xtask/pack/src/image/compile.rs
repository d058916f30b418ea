//! Builds a controller as one static binary, which runs alone in an image and on any Spark base.

use std::env;
use std::path::Path;
use std::process::Command;

use anyhow::{Result, ensure};
use xtask::{output, shipped};

use super::binary::Binary;
use super::platform::Platform;

/// Before this version, a static glibc loads shared libraries to look up a host name.
const OLDEST_GLIBC: (u32, u32) = (2, 34);

/// A compiler that is known to be installed for a platform.
pub struct Toolchain {
    platform: Platform,
    /// `None` for this machine's own target, whose build shares `target/release`.
    cross: Option<Cross>,
}

struct Cross {
    target: String,
    linker_variable: String,
    linker: String,
}

impl Toolchain {
    /// Fails, saying all that there is to install, if this machine cannot build for `platform`.
    pub fn find(platform: Platform) -> Result<Self> {
        let host = rustc(&["--print", "host-tuple"])?;
        let cross = if host.starts_with(platform.cpu()) && host.contains("-linux-") {
            if host.ends_with("-gnu") {
                let version = output(Command::new("getconf").arg("GNU_LIBC_VERSION"))?;
                check_glibc(version.trim())?;
            }
            None
        } else {
            Some(Cross::find(platform)?)
        };
        Ok(Self { platform, cross })
    }

    pub fn build(&self, controller: &str) -> Result<Binary> {
        eprintln!("Building {controller} for {}", self.platform);
        Binary::inspect(&shipped(controller, |command| {
            if let Some(cross) = &self.cross {
                command.args(["--target", &cross.target]);
                command.env(&cross.linker_variable, &cross.linker);
            }
        })?)
    }
}

impl Cross {
    fn find(platform: Platform) -> Result<Self> {
        let target = format!("{}-unknown-linux-gnu", platform.cpu());
        let gcc = format!("{}-linux-gnu-gcc", platform.cpu());
        let linker_variable = format!("CARGO_TARGET_{target}_LINKER")
            .to_uppercase()
            .replace('-', "_");
        let linker = env::var(&linker_variable).unwrap_or(gcc);

        let mut missing = Vec::new();
        if !Path::new(&rustc(&["--print", "target-libdir", "--target", &target])?).is_dir() {
            missing.push(format!("the Rust target: rustup target add {target}"));
        }
        if Command::new(&linker).arg("--version").output().is_err() {
            let debian = format!("crossbuild-essential-{}", platform.arch());
            missing.push(format!(
                "the C compiler {linker}: on Debian or Ubuntu, apt install {debian}"
            ));
        }
        ensure!(
            missing.is_empty(),
            "to build for {platform}, install\n  - {}",
            missing.join("\n  - ")
        );
        Ok(Self {
            target,
            linker_variable,
            linker,
        })
    }
}

fn rustc(args: &[&str]) -> Result<String> {
    let program = env::var_os("RUSTC").unwrap_or_else(|| "rustc".into());
    Ok(output(Command::new(program).args(args))?.trim().into())
}

/// Takes what `getconf GNU_LIBC_VERSION` prints, such as `glibc 2.36`.
fn check_glibc(version: &str) -> Result<()> {
    let mut numbers = version.split([' ', '.']).filter_map(|n| n.parse().ok());
    let (major, minor) = OLDEST_GLIBC;
    ensure!(
        numbers.next().zip(numbers.next()) >= Some(OLDEST_GLIBC),
        "a static binary built with {version} could not look up host names: \
         build on a system with glibc {major}.{minor} or later, or use the crate's Dockerfile"
    );
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_glibc_that_cannot_resolve_names_when_static_is_refused() {
        for old in ["glibc 2.9", "glibc 2.33", "glibc"] {
            assert!(check_glibc(old).is_err(), "{old}");
        }
        for new in ["glibc 2.34", "glibc 2.41.9000", "glibc 3.0"] {
            assert!(check_glibc(new).is_ok(), "{new}");
        }
    }
}
