//! Looks inside a base image's layers.

use std::collections::BTreeMap;
use std::fs::File;
use std::io;
use std::path::{Component, Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};

use super::files::Access;

/// The owner and mode of those of `wanted` that are folders in `layers`, given from the bottom up.
///
/// A layer must repeat them. Where it names a file but not its folder, some runtimes give the
/// folder to root, and Spark could then not write to its work folder.
pub fn folders(layers: &[PathBuf], wanted: &[PathBuf]) -> Result<BTreeMap<PathBuf, Access>> {
    let mut found = BTreeMap::new();
    for layer in layers {
        scan(layer, wanted, &mut found).context("cannot read a layer as tar or gzipped tar")?;
    }
    Ok(found)
}

fn scan(layer: &Path, wanted: &[PathBuf], found: &mut BTreeMap<PathBuf, Access>) -> Result<()> {
    // This program is built unoptimised, and would take minutes over a gigabyte of Spark.
    let mut gzip = Command::new("gzip")
        .args(["--decompress", "--stdout", "--force"])
        .stdin(File::open(layer)?)
        .stdout(Stdio::piped())
        .spawn()
        .context("cannot run gzip")?;
    let mut tar = tar::Archive::new(gzip.stdout.take().context("gzip has no output")?);
    for entry in tar.entries()? {
        let entry = entry?;
        let path: PathBuf = (entry.path()?.components())
            .filter(|part| matches!(part, Component::Normal(_)))
            .collect();
        let header = entry.header();
        if !header.entry_type().is_dir() {
            found.remove(&path);
        } else if wanted.contains(&path) {
            let (mode, user, group) = (header.mode()?, header.uid()?, header.gid()?);
            found.insert(path, Access { mode, user, group });
        }
    }
    io::copy(&mut tar.into_inner(), &mut io::sink())?;
    ensure!(gzip.wait()?.success(), "gzip failed");
    Ok(())
}
