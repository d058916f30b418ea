//! The tasks that `cargo xtask` hands over to make a release: `image`, `dist` and `release`.
//! They are a program of their own, so that no other task waits for their dependencies to compile.

mod dist;
mod image;
mod release;

use clap::Parser;

#[derive(Parser)]
#[command(bin_name = "cargo xtask")]
enum Task {
    /// Build a controller's OCI image, and push it, with no Docker daemon
    Image(image::Args),
    /// Package the charts, and write a plain manifest for each controller
    Dist(dist::Args),
    /// Push the images and the charts, and write the commands' archives with their checksums
    Release(release::Args),
}

fn main() -> anyhow::Result<()> {
    match Task::parse() {
        Task::Image(args) => image::run(&args),
        Task::Dist(args) => dist::run(&args),
        Task::Release(args) => release::run(&args),
    }
}
