//! A primary's annotations, read and checked.

use std::collections::{BTreeSet, HashMap};

use super::annotation::{
    ARRAY_KEY, ARRAYS, DOCUMENTS, EXPIRED, FROM, KEEP_REMOVED, KEYS, MAX_GLOBS, NAME, OF_SOURCE,
    ON_INVALID, ONLY, OVERWRITE, PAUSED, PRIMARY, REQUIRE, SEPARATOR, TEMPLATE, TYPE, TYPES,
};
use super::copying::Copying;
use super::list::{Namespaces, entries, is_key, is_key_pattern, matches};
use super::mistakes::too_long;
use super::notice::Fault;
use super::object::{Head, Id, Object};
use super::spelling::Guess;
use crate::merge::{Arrays, Documents, Format, Options};

const BOOLEANS: &[(&str, bool)] = &[("true", true), ("false", false)];
const MAX_ARRAY_KEYS: usize = 8;
const MAX_TEMPLATES: usize = 64;

#[derive(Clone, Debug)]
pub struct Settings {
    /// Whether keys that the primary lacks are added.
    pub(super) all_keys: bool,
    pub(super) skips_invalid: bool,
    pub(super) overwrites: bool,
    pub(super) required: BTreeSet<Id>,
    /// The sources that `only` names.
    pub(super) named: BTreeSet<Id>,
    /// For how many seconds a bundle keeps a certificate that has left its source.
    pub(super) keep_removed: Option<i64>,
    pub(super) copying: Option<Copying>,
    options: Options,
    drops_expired: bool,
    type_: Option<Type>,
    types: Types,
    /// The key that the Secret's type reserves for registry logins, and their format.
    logins: Option<(&'static str, Format)>,
}

#[derive(Clone, Copy, Debug)]
pub(super) enum Type {
    Auto,
    Fixed(Format),
}

#[derive(Clone, Debug, Default)]
struct Types {
    exact: HashMap<String, Type>,
    globs: Vec<(String, Type)>,
}

/// A paused primary gets no write at all, whatever else is wrong with it.
pub fn is_paused(primary: &Head) -> bool {
    choice(primary, PAUSED, BOOLEANS) == Ok(Some(true))
}

impl Settings {
    pub fn of(primary: &Object) -> Result<Self, Fault> {
        if primary.is_token() {
            return Err(Fault::new(
                "ServiceAccountToken",
                "a service account token is never a primary",
            ));
        }
        Self::read(primary).map_err(Fault::annotation)
    }

    fn read(primary: &Object) -> Result<Self, String> {
        let head = &primary.head;
        if let Some(name) = head
            .oversized
            .iter()
            .find(|name| !OF_SOURCE.contains(&&***name))
        {
            return Err(too_long(name));
        }
        if head.group().is_none() {
            return Err(format!(
                "{NAME} is empty or missing, so this primary is in no group"
            ));
        }
        let is_no = |value: &str| {
            ["false", "no", "off", "0"]
                .iter()
                .any(|no| value.eq_ignore_ascii_case(no))
        };
        if head.option(PRIMARY).is_some_and(is_no) {
            return Err(format!(
                "{PRIMARY} cannot be \"false\": remove it to make a source, or set it to \"true\""
            ));
        }
        choice(head, PAUSED, BOOLEANS)?;
        check_from(head)?;
        if let Some(name) = head
            .misspelt
            .iter()
            .find(|name| Guess::of(name).is_close_to(ONLY))
        {
            return Err(format!("{ONLY} is misspelt as {name}"));
        }
        check_templates(head)?;
        let type_ = head.option(TYPE).map(|name| {
            Type::parse(name).ok_or_else(|| format!("{TYPE} must be {}", type_names()))
        });
        let arrays = [
            ("replace", Arrays::Replace),
            ("append", Arrays::Append),
            ("unique", Arrays::Unique),
            ("merge", Arrays::Merge),
        ];
        let flag = |name, off, on| {
            Ok::<_, String>(choice(head, name, &[(off, false), (on, true)])?.unwrap_or(false))
        };
        Ok(Self {
            all_keys: flag(KEYS, "existing", "all")?,
            skips_invalid: flag(ON_INVALID, "fail", "skip")?,
            drops_expired: flag(EXPIRED, "keep", "drop")?,
            overwrites: flag(OVERWRITE, "false", "true")?,
            required: sources(head, REQUIRE)?,
            named: sources(head, ONLY)?,
            keep_removed: keep_removed(head)?,
            copying: Copying::of(head)?,
            options: Options {
                separator: unescape(head.annotation(SEPARATOR).unwrap_or_default()),
                arrays: choice(head, ARRAYS, &arrays)?.unwrap_or_default(),
                array_keys: array_keys(head)?,
                documents: choice(
                    head,
                    DOCUMENTS,
                    &[("merge", Documents::Merge), ("keep", Documents::Keep)],
                )?,
                ..Options::default()
            },
            type_: type_.transpose()?,
            types: types(head.annotation(TYPES).unwrap_or_default())?,
            logins: match primary.type_.as_str() {
                "kubernetes.io/dockerconfigjson" => {
                    Some((".dockerconfigjson", Format::DockerConfigJson))
                }
                "kubernetes.io/dockercfg" => Some((".dockercfg", Format::DockerCfg)),
                _ => None,
            },
        })
    }

    pub(super) fn options(&self, key: &str, now: i64) -> Options {
        Options {
            is_chain: key == "tls.crt",
            drop_expired_at: self.drops_expired.then_some(now),
            ..self.options.clone()
        }
    }

    /// An exact entry of `types` wins, then its first glob that matches, then `type`.
    pub(super) fn type_of(&self, key: &str) -> Option<Type> {
        let Types { exact, globs } = &self.types;
        let by_glob = || {
            globs
                .iter()
                .find(|(glob, _)| matches(glob, key))
                .map(|(_, type_)| *type_)
        };
        exact.get(key).copied().or_else(by_glob).or(self.type_)
    }

    pub(super) fn format_of(&self, key: &str) -> Format {
        match (self.type_of(key), self.logins) {
            (Some(Type::Fixed(format)), _) => format,
            (Some(Type::Auto), _) => Format::of_file(key),
            (None, Some((reserved, format))) if key == reserved => format,
            (None, _) => Format::Text,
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

fn type_names() -> String {
    let names: Vec<&str> = Format::ALL.iter().map(|format| format.name()).collect();
    format!("{} or auto", names.join(", "))
}

fn choice<T: Copy>(head: &Head, name: &str, choices: &[(&str, T)]) -> Result<Option<T>, String> {
    let Some(value) = head.option(name) else {
        return Ok(None);
    };
    let chosen = choices
        .iter()
        .find(|(word, _)| value.eq_ignore_ascii_case(word));
    chosen.map(|(_, meaning)| Some(*meaning)).ok_or_else(|| {
        let words: Vec<&str> = choices.iter().map(|(word, _)| *word).collect();
        format!("{name} must be {}", words.join(" or "))
    })
}

fn check_from(head: &Head) -> Result<(), String> {
    let Some(from) = head.annotation(FROM) else {
        // Ignoring a misspelt `from` would revoke the sources that it lists.
        let misspelt = head
            .misspelt
            .iter()
            .find(|name| Guess::of(name).is_close_to(FROM));
        return misspelt.map_or(Ok(()), |name| Err(format!("{FROM} is misspelt as {name}")));
    };
    Namespaces(from).wrong_entry().map_or(Ok(()), |place| {
        Err(format!(
            "{FROM}: entry {place} is not a namespace's name; use lower-case letters, digits, \
             '-' and '*', with commas between entries"
        ))
    })
}

fn check_templates(head: &Head) -> Result<(), String> {
    if head.templates().nth(MAX_TEMPLATES).is_some() {
        return Err(format!("there are more than {MAX_TEMPLATES} templates"));
    }
    if head.templates().any(|(key, _)| !is_key(key)) {
        return Err(format!("{TEMPLATE} must be followed by the name of a key"));
    }
    Ok(())
}

fn sources(head: &Head, list: &str) -> Result<BTreeSet<Id>, String> {
    let parse = |(place, entry): (usize, &str)| {
        Id::parse_in(head.id.namespace(), entry).ok_or_else(|| {
            format!("{list}: entry {place} is not NAMESPACE/NAME or configmap/NAMESPACE/NAME")
        })
    };
    (1..)
        .zip(entries(head.annotation(list).unwrap_or_default()))
        .map(parse)
        .collect()
}

fn keep_removed(head: &Head) -> Result<Option<i64>, String> {
    let seconds = |text| common::timetable::duration::parse(text).map(|it| it.as_secs());
    let read = |text| {
        seconds(text).ok_or_else(|| format!("{KEEP_REMOVED} must be a duration, such as 72h or 7d"))
    };
    head.option(KEEP_REMOVED).map(read).transpose()
}

fn array_keys(head: &Head) -> Result<Vec<String>, String> {
    let fields = entries(head.annotation(ARRAY_KEY).unwrap_or_default());
    let fields: Vec<String> = fields.map(str::to_owned).collect();
    if fields.len() > MAX_ARRAY_KEYS || fields.iter().any(|field| field.len() > 253) {
        return Err(format!(
            "{ARRAY_KEY} may name {MAX_ARRAY_KEYS} fields, of 253 bytes each"
        ));
    }
    Ok(fields)
}

fn types(list: &str) -> Result<Types, String> {
    let mut types = Types::default();
    for (place, entry) in (1..).zip(entries(list)) {
        let wrong = |why: &str| format!("{TYPES}: entry {place} {why}");
        let (pattern, type_) = entry
            .split_once('=')
            .map(|(pattern, type_)| (pattern.trim().to_owned(), type_))
            .filter(|(pattern, _)| is_key_pattern(pattern))
            .ok_or_else(|| wrong("is not KEY=TYPE, such as config.json=json or *.crt=pem"))?;
        let type_ = Type::parse(type_)
            .ok_or_else(|| wrong(&format!("has an unknown type; use {}", type_names())))?;
        if pattern.contains('*') {
            types.globs.push((pattern, type_));
        } else {
            types.exact.entry(pattern).or_insert(type_);
        }
    }
    if types.globs.len() > MAX_GLOBS {
        return Err(format!(
            "{TYPES} has more than {MAX_GLOBS} entries with a *"
        ));
    }
    Ok(types)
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
        for name in [
            TYPE,
            TYPES,
            KEYS,
            ARRAYS,
            PAUSED,
            FROM,
            DOCUMENTS,
            EXPIRED,
            ON_INVALID,
            REQUIRE,
            ONLY,
            OVERWRITE,
            KEEP_REMOVED,
        ] {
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
