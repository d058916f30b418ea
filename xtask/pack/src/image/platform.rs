//! The platforms that an image can be for.

use std::fmt;

use anyhow::{Context, Result};
use oci_spec::image::Arch;

/// A processor that runs Linux.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, clap::ValueEnum)]
pub enum Platform {
    #[value(alias = "linux/amd64")]
    Amd64,
    #[value(alias = "linux/arm64")]
    Arm64,
}

impl Platform {
    /// The platform with this machine's processor.
    pub fn host() -> Result<Self> {
        [Self::Amd64, Self::Arm64]
            .into_iter()
            .find(|platform| platform.cpu() == std::env::consts::ARCH)
            .context("this machine is neither amd64 nor arm64: choose one with --platform")
    }

    /// The processor's name in a Rust or GCC target.
    pub fn cpu(self) -> &'static str {
        match self {
            Self::Amd64 => "x86_64",
            Self::Arm64 => "aarch64",
        }
    }

    pub fn arch(self) -> Arch {
        match self {
            Self::Amd64 => Arch::Amd64,
            Self::Arm64 => Arch::ARM64,
        }
    }
}

impl fmt::Display for Platform {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "linux/{}", self.arch())
    }
}
