//! Merges byte strings of one format into one. Nothing here knows Kubernetes.
//!
//! ```
//! use secret_merger::merge::{Format, Options, merge};
//!
//! let inputs: [&[u8]; 2] = [br#"{"db":{"host":"a","port":1}}"#, br#"{"db":{"host":"b"}}"#];
//! let merged = merge(Format::Json, &Options::default(), &inputs)?;
//! assert_eq!(merged, br#"{"db":{"host":"b","port":1}}"#);
//! # Ok::<(), secret_merger::merge::Error>(())
//! ```

mod budget;
mod docker;
mod env;
mod error;
mod json;
mod pem;
mod text;
mod toml;
mod tree;
mod yaml;

pub use error::{Error, Problem};

/// The most bytes that a result may have, which is also the most that a Secret holds.
pub const MAX_BYTES: usize = 1 << 20;

/// The deepest that collections may nest.
pub const MAX_DEPTH: usize = 128;

/// How inputs are read and combined.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Format {
    /// Bytes, concatenated.
    Text,
    /// Objects merge recursively; anything else is replaced.
    Json,
    /// As JSON, with anchors and `<<` resolved.
    Yaml,
    /// As JSON, for tables.
    Toml,
    /// `KEY=value` lines; the last value of a key wins.
    Env,
    /// PEM blocks in order, without duplicates.
    Pem,
    /// Registry credentials; each registry's entry is replaced whole.
    DockerConfigJson,
}

impl Format {
    /// Every format.
    pub const ALL: &[Self] = &[
        Self::Text,
        Self::Json,
        Self::Yaml,
        Self::Toml,
        Self::Env,
        Self::Pem,
        Self::DockerConfigJson,
    ];

    /// The name that annotations use.
    pub fn name(self) -> &'static str {
        match self {
            Self::Text => "text",
            Self::Json => "json",
            Self::Yaml => "yaml",
            Self::Toml => "toml",
            Self::Env => "env",
            Self::Pem => "pem",
            Self::DockerConfigJson => "dockerconfigjson",
        }
    }

    /// The format that a file name's extension suggests, or text.
    pub fn of_file(name: &str) -> Self {
        let extension = name.rsplit_once('.').map_or("", |(_, extension)| extension);
        match extension.to_ascii_lowercase().as_str() {
            "json" => Self::Json,
            "yaml" | "yml" => Self::Yaml,
            "toml" => Self::Toml,
            "env" => Self::Env,
            "pem" | "crt" => Self::Pem,
            "dockerconfigjson" => Self::DockerConfigJson,
            _ => Self::Text,
        }
    }
}

/// What happens where two inputs have an array at the same place.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Arrays {
    /// The later array wins.
    #[default]
    Replace,
    /// The later array's items follow the earlier one's.
    Append,
    /// As `Append`, keeping only the first of equal items.
    Unique,
}

/// Choices that only some formats heed.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Options {
    /// Goes between text inputs.
    pub separator: String,
    /// Applies to JSON, YAML and TOML.
    pub arrays: Arrays,
}

/// Merges `inputs` in order, so that later ones win. No input at all gives the format's empty
/// document.
pub fn merge(format: Format, options: &Options, inputs: &[&[u8]]) -> Result<Vec<u8>, Error> {
    let merged = match format {
        Format::Text => return text::concatenate(inputs, options.separator.as_bytes()),
        Format::Json => json::write(&tree::fold(inputs, options.arrays, json::read)?),
        Format::Yaml => yaml::write(&tree::fold(inputs, options.arrays, yaml::read)?),
        Format::Toml => toml::write(&tree::fold(inputs, options.arrays, toml::read)?),
        Format::Env => env::merge(inputs),
        Format::Pem => pem::merge(inputs),
        Format::DockerConfigJson => docker::merge(inputs),
    };
    merged.map(String::into_bytes)
}

/// Whether `value` differs from the result `merged` only in how it is laid out.
pub(crate) fn same_meaning(format: Format, value: &[u8], merged: &[u8]) -> bool {
    match format {
        Format::Yaml => yaml::same_meaning(value, merged),
        Format::DockerConfigJson => docker::merge(&[value]).is_ok_and(|v| v.as_bytes() == merged),
        _ => value == merged,
    }
}
