//! A primary's annotations, read. No message quotes one: people paste secrets in odd places.

use wildmatch::WildMatch;

use super::annotation::{ARRAYS, FROM, KEYS, NAME, PAUSED, SEPARATOR, TYPE, TYPES};
use super::namespaces::{Namespaces, entries};
use super::{Fault, Head, Secret};
use crate::merge::{Arrays, Format, Options};

const TYPE_NAMES: &str = "text, json, yaml, toml, env, pem, dockerconfigjson or auto";
const BOOLEANS: &[(&str, bool)] = &[("true", true), ("false", false)];

#[derive(Clone, Debug)]
pub struct Settings {
    pub group: String,
    pub(super) from: Option<Namespaces>,
    /// Whether keys that the primary lacks are added.
    pub(super) all_keys: bool,
    pub(super) options: Options,
    type_: Option<Type>,
    types: Vec<(String, WildMatch, Type)>,
    holds_registry_logins: bool,
}

#[derive(Clone, Copy, Debug)]
enum Type {
    Auto,
    Fixed(Format),
}

/// A paused primary gets no write at all, whatever else is wrong with it.
pub fn is_paused(primary: &Head) -> bool {
    choice(primary, PAUSED, BOOLEANS) == Ok(Some(true))
}

impl Settings {
    pub fn of(primary: &Secret) -> Result<Self, Fault> {
        let head = &primary.head;
        let group = head.group().ok_or_else(|| {
            Fault::annotation(format!(
                "{NAME} is empty or missing, so this primary is in no group"
            ))
        })?;
        choice(head, PAUSED, BOOLEANS)?;
        let from = head.annotation(FROM).map(Namespaces::parse);
        if let Some(place) = from.as_ref().and_then(|from| from.wrong_entry) {
            return Err(Fault::annotation(format!(
                "{FROM}: entry {place} is not a namespace's name; use lower-case letters, digits, \
                 '-' and '*', with commas between entries"
            )));
        }
        let type_ = option(head, TYPE).map(|name| {
            Type::parse(name)
                .ok_or_else(|| Fault::annotation(format!("{TYPE} must be {TYPE_NAMES}")))
        });
        let arrays = [
            ("replace", Arrays::Replace),
            ("append", Arrays::Append),
            ("unique", Arrays::Unique),
        ];
        Ok(Self {
            group: group.to_owned(),
            from,
            all_keys: choice(head, KEYS, &[("existing", false), ("all", true)])?.unwrap_or(false),
            options: Options {
                separator: unescape(head.annotation(SEPARATOR).unwrap_or_default()),
                arrays: choice(head, ARRAYS, &arrays)?.unwrap_or_default(),
            },
            type_: type_.transpose()?,
            types: types(head.annotation(TYPES).unwrap_or_default())?,
            holds_registry_logins: primary.type_ == "kubernetes.io/dockerconfigjson",
        })
    }

    /// An exact entry of `types` wins, then its first glob that matches, then `type`.
    pub fn format_of(&self, key: &str) -> Format {
        let exact = self.types.iter().find(|(name, ..)| name == key);
        let entry = exact.or_else(|| self.types.iter().find(|(_, glob, _)| glob.matches(key)));
        match entry.map(|(.., type_)| *type_).or(self.type_) {
            Some(Type::Fixed(format)) => format,
            Some(Type::Auto) => Format::of_file(key),
            None if self.holds_registry_logins && key == ".dockerconfigjson" => {
                Format::DockerConfigJson
            }
            None => Format::Text,
        }
    }
}

impl Type {
    fn parse(name: &str) -> Option<Self> {
        let is = |known: &str| name.trim().eq_ignore_ascii_case(known);
        let format = Format::ALL.iter().find(|format| is(format.name()));
        format
            .copied()
            .map(Self::Fixed)
            .or(is("auto").then_some(Self::Auto))
    }
}

/// An annotation's trimmed value. An empty one, as a template leaves it, counts as absent.
pub(super) fn option<'a>(head: &'a Head, name: &str) -> Option<&'a str> {
    head.annotation(name)
        .map(str::trim)
        .filter(|value| !value.is_empty())
}

fn choice<T: Copy>(head: &Head, name: &str, choices: &[(&str, T)]) -> Result<Option<T>, Fault> {
    let Some(value) = option(head, name) else {
        return Ok(None);
    };
    let chosen = choices
        .iter()
        .find(|(word, _)| value.eq_ignore_ascii_case(word));
    chosen.map(|(_, meaning)| Some(*meaning)).ok_or_else(|| {
        let words: Vec<&str> = choices.iter().map(|(word, _)| *word).collect();
        Fault::annotation(format!("{name} must be {}", words.join(" or ")))
    })
}

/// Entries end at a comma or, as in a YAML block, at a line's end.
fn types(list: &str) -> Result<Vec<(String, WildMatch, Type)>, Fault> {
    let in_pattern = |b: u8| b.is_ascii_alphanumeric() || b"-_.*".contains(&b);
    let parse = |(place, entry): (usize, &str)| {
        let wrong = |why: &str| Fault::annotation(format!("{TYPES}: entry {place} {why}"));
        let (pattern, type_) = entry
            .split_once('=')
            .map(|(pattern, type_)| (pattern.trim(), type_))
            .filter(|(pattern, _)| !pattern.is_empty() && pattern.bytes().all(in_pattern))
            .ok_or_else(|| wrong("is not KEY=TYPE, such as config.json=json or *.crt=pem"))?;
        let type_ = Type::parse(type_)
            .ok_or_else(|| wrong(&format!("has an unknown type; use {TYPE_NAMES}")))?;
        Ok((pattern.to_owned(), WildMatch::new(pattern), type_))
    };
    (1..)
        .zip(list.lines().flat_map(entries))
        .map(parse)
        .collect()
}

/// Understands `\n`, `\r`, `\t` and `\\`. Any other backslash is itself.
fn unescape(text: &str) -> String {
    let part = |part: &str| {
        part.replace("\\n", "\n")
            .replace("\\r", "\r")
            .replace("\\t", "\t")
    };
    text.split("\\\\").map(part).collect::<Vec<_>>().join("\\")
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::rules::testing::primary;

    fn settings(annotations: &[(&str, &str)]) -> Result<Settings, Fault> {
        Settings::of(&primary(annotations, &[]))
    }

    #[test]
    fn an_exact_entry_beats_a_glob_which_beats_the_type() {
        let types = "*.crt = PEM, old.crt=text,\n*.d*=auto\n*.crt=env";
        let settings = settings(&[(TYPE, " Json "), (TYPES, types)]).unwrap();
        let formats = ["ca.crt", "old.crt", "a.d.YML", "a.dat", "other"]
            .map(|key| settings.format_of(key).name());
        assert_eq!(formats, ["pem", "text", "yaml", "text", "json"]);
    }

    #[test]
    fn registry_logins_are_the_default_only_for_their_key_and_secret_type() {
        let format = |type_: &str, annotations, key| {
            let mut secret = primary(annotations, &[]);
            secret.type_ = type_.to_owned();
            Settings::of(&secret).unwrap().format_of(key).name()
        };
        let (docker, key) = ("kubernetes.io/dockerconfigjson", ".dockerconfigjson");
        assert_eq!(format(docker, &[], key), "dockerconfigjson");
        assert_eq!(format(docker, &[(TYPE, "json")], key), "json");
        assert_eq!(format(docker, &[], "other"), "text");
        assert_eq!(format("Opaque", &[], key), "text");
    }

    #[test]
    fn a_wrong_annotation_is_named_but_not_quoted() {
        for name in [TYPE, TYPES, KEYS, ARRAYS, PAUSED, FROM] {
            for value in ["HUNTER2", "a=HUNTER2", "HUNTER2?=json"] {
                let fault = settings(&[(name, value)]).unwrap_err();
                assert!(
                    fault.message.starts_with(name) && !fault.message.contains("HUNTER2"),
                    "{fault}"
                );
            }
        }
    }

    #[test]
    fn options_ignore_case_and_spaces_and_an_empty_one_is_the_default() {
        let set = settings(&[(KEYS, " ALL\n"), (ARRAYS, "Unique "), (TYPE, "")]).unwrap();
        assert!(set.all_keys && set.options.arrays == Arrays::Unique);
        assert_eq!(set.format_of("a.json"), Format::Text);
        assert!(is_paused(&primary(&[(PAUSED, " True")], &[]).head));
        assert!(!is_paused(&primary(&[(PAUSED, "false")], &[]).head));
    }

    #[test]
    fn a_separator_keeps_its_spaces_and_understands_escapes() {
        assert_eq!(unescape(r" \n---\r\n\t\\n\x\"), " \n---\r\n\t\\n\\x\\");
    }
}
