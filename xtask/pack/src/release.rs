//! `cargo xtask release`: all that a user needs to install without a compiler.

use std::fs::{self, File};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use flate2::Compression;
use flate2::write::GzEncoder;
use sha2::{Digest, Sha256};
use xtask::{CONTROLLERS, output, root, tool};

use crate::dist;
use crate::image::{Binary, Destination, Platform, Toolchain, VERSION, parse_prefix};

#[derive(clap::Args)]
pub struct Args {
    /// The images go to REGISTRY/PREFIX/<controller>, and the charts to REGISTRY/PREFIX/charts
    #[arg(value_name = "REGISTRY/PREFIX", value_parser = parse_prefix)]
    registry: String,

    /// What to build for
    #[arg(long, value_delimiter = ',', default_value = "amd64,arm64")]
    platform: Vec<Platform>,

    /// Also push tad-controller-spark, the Spark job's image, on this Spark image
    #[arg(long, value_name = "IMAGE")]
    base: Option<String>,

    /// Pack the controllers in this folder instead of compiling; repeat it for each platform
    #[arg(long, value_name = "FOLDER", conflicts_with = "platform")]
    binaries: Vec<PathBuf>,

    /// Refuse to go on unless this Git tag is the version, as in v1.2.3
    #[arg(long, value_name = "TAG")]
    for_tag: Option<String>,

    /// Where to write the files, which must be empty [default: target/release-<version>]
    #[arg(long, value_name = "FOLDER")]
    output: Option<PathBuf>,
}

pub fn run(args: &Args) -> Result<()> {
    if let Some(tag) = &args.for_tag {
        ensure!(
            *tag == format!("v{VERSION}"),
            "the tag is {tag}, but the version is {VERSION}"
        );
    }
    let folder =
        (args.output.clone()).unwrap_or_else(|| root().join(format!("target/release-{VERSION}")));
    fs::create_dir_all(&folder).with_context(|| format!("cannot create {}", folder.display()))?;
    ensure!(
        fs::read_dir(&folder)?.next().is_none(),
        "{} is not empty",
        folder.display()
    );
    let platforms = args.platform.iter().filter(|_| args.binaries.is_empty());
    let toolchains: Vec<_> = platforms
        .map(|it| Toolchain::find(*it))
        .collect::<Result<_>>()?;

    // All is built before anything is pushed, so that a failed build publishes nothing.
    let mut built = Vec::new();
    for controller in CONTROLLERS {
        let compiled = toolchains
            .iter()
            .map(|toolchain| toolchain.build(controller));
        let given = args
            .binaries
            .iter()
            .map(|folder| Binary::inspect(&folder.join(controller)));
        let binaries: Vec<_> = compiled.chain(given).collect::<Result<_>>()?;
        binaries
            .iter()
            .try_for_each(|binary| archive(controller, binary, &folder))?;
        built.push((
            controller,
            binaries,
            dist::pack(controller, Some(&args.registry), None, &folder)?,
        ));
    }
    checksums(&folder)?;

    let layouts = tempfile::tempdir()?;
    let destination = Destination {
        folder: layouts.path(),
        prefix: Some(&args.registry),
        tag: VERSION,
    };
    for (controller, binaries, chart) in built {
        destination.images_of(controller, binaries, args.base.as_deref())?;
        let mut helm = tool("kubernetes", "helm")?;
        helm.arg("push")
            .arg(chart)
            .arg(format!("oci://{}/charts", args.registry));
        // As crane does for the images.
        let is_local = ["localhost:", "127.0.0.1:"]
            .iter()
            .any(|it| args.registry.starts_with(it));
        output(helm.args(is_local.then_some("--plain-http")))?;
    }
    eprintln!(
        "Wrote the archives, charts and manifests to {}",
        folder.display()
    );
    Ok(())
}

fn archive(controller: &str, binary: &Binary, folder: &Path) -> Result<()> {
    let name = format!(
        "{controller}-{VERSION}-linux-{}.tar.gz",
        binary.platform.arch()
    );
    let mut tar = tar::Builder::new(GzEncoder::new(
        File::create(folder.join(name))?,
        Compression::default(),
    ));
    tar.mode(tar::HeaderMode::Deterministic);
    tar.append_path_with_name(&binary.path, controller)?;
    tar.append_path_with_name(root().join("LICENSE"), "LICENSE")?;
    tar.into_inner()?.finish()?;
    Ok(())
}

/// Writes `SHA256SUMS`, as `sha256sum --check` reads it.
fn checksums(folder: &Path) -> Result<()> {
    let mut files: Vec<_> = fs::read_dir(folder)?.collect::<Result<_, _>>()?;
    files.sort_by_key(fs::DirEntry::file_name);
    let mut sums = String::new();
    for file in files {
        let sum = hex::encode(Sha256::digest(fs::read(file.path())?));
        sums += &format!("{sum}  {}\n", file.file_name().display());
    }
    Ok(fs::write(folder.join("SHA256SUMS"), sums)?)
}
