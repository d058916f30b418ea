//! A program to package: the platform that it is for, and the libraries that it loads.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, anyhow, bail, ensure};
use object::elf::{EM_AARCH64, EM_X86_64, FileHeader64, PT_INTERP};
use object::read::elf::{FileHeader, ProgramHeader};
use xtask::output;

use super::platform::Platform;

pub struct Binary {
    pub path: PathBuf,
    pub platform: Platform,
    /// Whether it needs a loader and shared libraries, as an ordinary `cargo build` does.
    pub dynamic: bool,
}

impl Binary {
    pub fn inspect(path: &Path) -> Result<Self> {
        let bytes = fs::read(path).with_context(|| format!("cannot read {}", path.display()))?;
        let not_linux = |_| anyhow!("{} is not a 64-bit Linux program", path.display());
        let header = FileHeader64::<object::LittleEndian>::parse(&*bytes).map_err(not_linux)?;
        let endian = header.endian().map_err(not_linux)?;
        let platform = match header.e_machine(endian) {
            EM_X86_64 => Platform::Amd64,
            EM_AARCH64 => Platform::Arm64,
            _ => bail!("{} is for neither amd64 nor arm64", path.display()),
        };
        let segments = header.program_headers(endian, &*bytes).map_err(not_linux)?;
        Ok(Self {
            path: path.to_owned(),
            platform,
            dynamic: segments.iter().any(|s| s.p_type(endian) == PT_INTERP),
        })
    }

    /// The loader and libraries that it uses on this machine, by the paths that it looks for.
    pub fn libraries(&self) -> Result<Vec<String>> {
        if !self.dynamic {
            return Ok(Vec::new());
        }
        ensure!(
            cfg!(target_os = "linux") && self.platform == Platform::host()?,
            "{} is linked dynamically for {}, so its libraries are not on this machine: \
             link it with `-C target-feature=+crt-static`",
            self.path.display(),
            self.platform,
        );
        // Cargo points LD_LIBRARY_PATH at its own folders, where the image's loader will not look.
        let listing = output(
            Command::new("ldd")
                .arg(std::path::absolute(&self.path)?)
                .env_remove("LD_LIBRARY_PATH")
                .env_remove("LD_PRELOAD"),
        )?;
        parse_ldd(&listing).with_context(|| format!("cannot package {}", self.path.display()))
    }
}

fn parse_ldd(listing: &str) -> Result<Vec<String>> {
    let mut paths = Vec::new();
    for line in listing.lines().map(str::trim) {
        let (name, target) = line.split_once(" => ").unwrap_or((line, line));
        ensure!(target != "not found", "it needs {name}, which is missing");
        // Where the loader is a link, both names are shown, and the binary asks for the first.
        let wanted = if name.starts_with('/') { name } else { target };
        if wanted.starts_with('/') {
            let path = wanted.rsplit_once(" (0x").map_or(wanted, |(path, _)| path);
            paths.push(path.to_owned());
        }
    }
    Ok(paths)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn libraries_and_the_loader_are_listed_but_not_the_kernels_own() {
        let listing = "\tlinux-vdso.so.1 (0x00007ffc)\n\
            \tlibc.so.6 => /my lib/libc.so.6 (0x00007f01)\n\
            \t/lib64/ld-linux-x86-64.so.2 => /usr/lib64/ld-linux-x86-64.so.2 (0x00007f02)\n\
            \t/lib/ld-linux-aarch64.so.1 (0x00007f03)\n";
        let expected = [
            "/my lib/libc.so.6",
            "/lib64/ld-linux-x86-64.so.2",
            "/lib/ld-linux-aarch64.so.1",
        ];
        assert_eq!(parse_ldd(listing).unwrap(), expected);
    }

    #[test]
    fn a_missing_library_is_named() {
        let error = parse_ldd("\tlibssl.so.3 => not found\n").unwrap_err();
        assert_eq!(error.to_string(), "it needs libssl.so.3, which is missing");
    }
}
