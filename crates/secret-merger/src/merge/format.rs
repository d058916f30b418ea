//! The formats, and the choices that change how they merge.

/// How inputs are read and combined.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Format {
    /// Bytes, concatenated.
    Text,
    /// Objects merge recursively; anything else is replaced.
    Json,
    /// Merges as JSON, with anchors and `<<` resolved.
    Yaml,
    /// Merges as JSON, for tables.
    Toml,
    /// `KEY=value` lines; the last value of a key wins.
    Env,
    /// PEM blocks in order, without duplicates.
    Pem,
    /// Registry credentials; each registry's entry is replaced whole.
    DockerConfigJson,
    /// The same, written in the older layout that has no `auths` around the entries.
    DockerCfg,
    /// The last input, unchanged.
    Replace,
    /// Java properties; the last value of a key wins.
    Properties,
    /// Sections merge; the last value of a key wins.
    Ini,
    /// Entries in order, without duplicates. A later login replaces an earlier one.
    Lines,
    /// Merges as PEM, but each block must be an X.509 certificate. They are sorted.
    Certificates,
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
        Self::DockerCfg,
        Self::Replace,
        Self::Properties,
        Self::Ini,
        Self::Lines,
        Self::Certificates,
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
            Self::DockerCfg => "dockercfg",
            Self::Replace => "replace",
            Self::Properties => "properties",
            Self::Ini => "ini",
            Self::Lines => "lines",
            Self::Certificates => "certificates",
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
            "dockercfg" => Self::DockerCfg,
            "properties" => Self::Properties,
            "ini" => Self::Ini,
            _ => Self::Text,
        }
    }
}

/// What happens where two inputs have an array at the same place.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Arrays {
    /// A later array replaces one of plain values. To replace one of mappings is an error.
    #[default]
    Unchosen,
    /// The later array wins.
    Replace,
    /// The later array's items follow the earlier one's.
    Append,
    /// As `Append`, keeping only the first of equal items.
    Unique,
    /// As `Unique`, and items with the same [name](Options::array_keys) merge into one.
    Merge,
}

/// What happens to the documents of a YAML or properties input.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Documents {
    /// All documents merge into one.
    Merge,
    /// All are written in order, and none is merged with another.
    Keep,
}

/// Choices that only some formats use.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Options {
    /// Goes between text inputs.
    pub separator: String,
    /// Applies to JSON, YAML and TOML.
    pub arrays: Arrays,
    /// The fields that name an item for [`Arrays::Merge`]. The first that the item has counts.
    /// Empty means `name`.
    pub array_keys: Vec<String>,
    /// With `None`, YAML documents merge unless an input has several documents.
    pub documents: Option<Documents>,
    /// The certificates are a chain, so they stay in order.
    pub is_chain: bool,
    /// Certificates that have expired at this Unix time are left out.
    pub drop_expired_at: Option<i64>,
}
