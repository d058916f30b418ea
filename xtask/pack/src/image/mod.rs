//! `cargo xtask image`: an OCI image for each controller, with no daemon and no root.

mod base;
mod binary;
mod compile;
mod contents;
mod files;
mod labels;
mod layout;
mod platform;
mod registry;

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use clap::builder::PossibleValuesParser;
use xtask::{CONTROLLERS, root};

pub use self::binary::Binary;
pub use self::compile::Toolchain;
use self::contents::{SPARK_CONTROLLER, SPARK_IMAGE};
use self::layout::{Image, Layout};
pub use self::platform::Platform;
pub use self::registry::parse_prefix;

/// All crates and charts have one version.
pub const VERSION: &str = env!("CARGO_PKG_VERSION");

#[derive(clap::Args)]
pub struct Args {
    /// The controller whose image to build
    #[arg(value_parser = PossibleValuesParser::new(CONTROLLERS), required_unless_present = "all")]
    controller: Option<String>,

    /// Build every controller's image
    #[arg(long, conflicts_with_all = ["controller", "binary"])]
    all: bool,

    /// Also push to REGISTRY/PREFIX/<controller>, with the credentials of `docker login`
    #[arg(long, value_name = "REGISTRY/PREFIX", value_parser = parse_prefix)]
    push: Option<String>,

    /// What to build for; several make an index [default: this machine's processor]
    #[arg(long, value_delimiter = ',')]
    platform: Vec<Platform>,

    /// Also build tad-controller-spark, the Spark job's image, on this Spark image
    #[arg(long, value_name = "IMAGE")]
    base: Option<String>,

    /// The image's tag [default: the controller's version, which its chart expects]
    #[arg(long, value_parser = registry::parse_tag)]
    tag: Option<String>,

    /// Pack this program instead of compiling one; repeat it with one for each platform
    #[arg(long, value_name = "FILE", conflicts_with = "platform")]
    binary: Vec<PathBuf>,

    /// Where to write the archives [default: target/images]
    #[arg(long, value_name = "FOLDER")]
    output: Option<PathBuf>,
}

pub fn run(args: &Args) -> Result<()> {
    let controllers = match &args.controller {
        Some(controller) => vec![controller.as_str()],
        None => CONTROLLERS.to_vec(),
    };
    ensure!(
        args.base.is_none() || controllers.contains(&SPARK_CONTROLLER),
        "--base is for the Spark job, which belongs to {SPARK_CONTROLLER}"
    );
    // Before any build, so that nobody waits minutes to hear that the second compiler is missing.
    let toolchains = toolchains(args)?;
    let folder = (args.output.clone()).unwrap_or_else(|| root().join("target/images"));
    fs::create_dir_all(&folder).with_context(|| format!("cannot create {}", folder.display()))?;

    for controller in controllers {
        let built = (toolchains.iter()).map(|toolchain| toolchain.build(controller));
        let given = args.binary.iter().map(|path| Binary::inspect(path));
        let destination = Destination {
            folder: &folder,
            prefix: args.push.as_deref(),
            tag: args.tag.as_deref().unwrap_or(VERSION),
        };
        destination.images_of(
            controller,
            built.chain(given).collect::<Result<_>>()?,
            args.base.as_deref(),
        )?;
    }
    Ok(())
}

fn toolchains(args: &Args) -> Result<Vec<Toolchain>> {
    let mut platforms: BTreeSet<_> = args.platform.iter().copied().collect();
    if platforms.is_empty() && args.binary.is_empty() {
        platforms.insert(Platform::host()?);
    }
    platforms.into_iter().map(Toolchain::find).collect()
}

/// Sorted, so that the order of the arguments does not change an index's digest.
fn one_for_each_platform(mut binaries: Vec<Binary>) -> Result<Vec<Binary>> {
    binaries.sort_by_key(|binary| binary.platform);
    for [a, b] in binaries.array_windows() {
        ensure!(
            a.platform != b.platform,
            "{} and {} are both for {}",
            a.path.display(),
            b.path.display(),
            a.platform
        );
    }
    Ok(binaries)
}

pub struct Destination<'a> {
    pub folder: &'a Path,
    pub prefix: Option<&'a str>,
    pub tag: &'a str,
}

impl Destination<'_> {
    /// Delivers a controller's image, and with a `base` that of its Spark job.
    pub fn images_of(
        &self,
        controller: &str,
        binaries: Vec<Binary>,
        base: Option<&str>,
    ) -> Result<()> {
        let (binaries, labels) = (one_for_each_platform(binaries)?, labels::of(controller)?);
        self.deliver(controller, &binaries, |layout, binary| {
            contents::controller(layout, controller, binary, &labels)
        })?;
        if let (Some(base), SPARK_CONTROLLER) = (base, controller) {
            self.deliver(SPARK_IMAGE, &binaries, |layout, binary| {
                contents::spark_job(layout, base, binary, &labels)
            })?;
        }
        Ok(())
    }

    /// Writes the archive and pushes it. Standard output gets the image's full name, for scripts.
    fn deliver(
        &self,
        name: &str,
        binaries: &[Binary],
        image: impl Fn(&Layout, &Binary) -> Result<Image>,
    ) -> Result<()> {
        let layout = Layout::create_in(self.folder)?;
        let images = (binaries.iter())
            .map(|binary| image(&layout, binary))
            .collect::<Result<Vec<_>>>()?;
        let tag = self.tag;
        // The name that the charts use while image.repository is not set.
        let mut repository = format!("localhost/{name}");
        let digest = layout.finish(&images, &repository, tag)?;
        let archive = self.folder.join(format!("{name}.tar"));
        layout.archive(&archive)?;
        let megabytes = fs::metadata(&archive)?.len() as f64 / 1e6;
        eprintln!("Wrote {} ({megabytes:.1} MB)", archive.display());

        if let Some(prefix) = self.prefix {
            repository = format!("{prefix}/{name}");
            registry::push(layout.path(), &format!("{repository}:{tag}"))?;
        }
        println!("{repository}:{tag}@{digest}");
        Ok(())
    }
}
