//! The text that `SHOW CREATE` gives. Doris 2.1 does not escape the comments in it, so it is taken
//! apart by lines and not by its grammar.

use std::collections::BTreeMap;

use super::identifier;

const OPENING: &str = "\nPROPERTIES (\n";

/// The name of something in `database`, in SQL.
pub fn qualified(database: &str, name: &str) -> String {
    format!("{}.{}", identifier(database), identifier(name))
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Definition<'a> {
    /// All before the properties.
    pub head: &'a str,
    pub properties: BTreeMap<&'a str, &'a str>,
    /// All that follows the properties, such as a materialized view's query.
    pub tail: &'a str,
}

impl<'a> Definition<'a> {
    pub fn parse(text: &'a str) -> Self {
        let parts = text
            .rsplit_once(OPENING)
            .and_then(|(head, rest)| Some((head, rest.split_once("\n)")?)));
        let (head, (list, tail)) = parts.unwrap_or((text, ("", "")));
        let property = |line: &'a str| {
            let line = line.trim().trim_end_matches(',');
            line.strip_prefix('"')?
                .strip_suffix('"')?
                .split_once("\" = \"")
        };
        Self {
            head,
            properties: list.lines().filter_map(property).collect(),
            tail,
        }
    }

    /// Empty if the property is not set.
    pub fn get(&self, key: &str) -> &'a str {
        self.properties.get(key).copied().unwrap_or_default()
    }

    /// Whether Doris adds and drops the table's partitions by date.
    pub fn is_dynamic(&self) -> bool {
        self.get("dynamic_partition.enable") == "true"
    }
}

impl std::fmt::Display for Definition<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let lines = self
            .properties
            .iter()
            .map(|(key, value)| format!("\"{key}\" = \"{value}\""));
        match Vec::from_iter(lines).join(",\n") {
            list if list.is_empty() => write!(f, "{}{}", self.head, self.tail),
            list => write!(f, "{}{OPENING}{list}\n){}", self.head, self.tail),
        }
    }
}
