//! A role's conf files as one table of settings.

use std::collections::BTreeMap;

use k8s_openapi::api::core::v1::EnvVar;
use sha2::{Digest, Sha256};

use super::syntax::{self, BadEscape, Entry};
use crate::cluster::model::Role;
use crate::cluster::observe::Files;
use crate::problem::Problems;
use crate::reason::Reason;

const BYTE_ORDER_MARK: char = '\u{feff}';
/// Variables may refer to each other, in a circle too.
const MAX_EXPANSIONS: usize = 64;
/// The files that Doris ships have about 4 KiB.
const MAX_FILE_BYTES: usize = 256 << 10;

/// Messages give a setting's place and never its value, since conf files hold passwords.
pub struct File<'a> {
    role: Role,
    env: &'a [EnvVar],
    origin: &'a str,
    settings: BTreeMap<String, Setting>,
}

struct Setting {
    value: String,
    file: &'static str,
    line: usize,
}

impl<'a> File<'a> {
    pub fn load(
        role: Role,
        files: &Files,
        env: &'a [EnvVar],
        origin: &'a str,
        problems: &mut Problems,
    ) -> Self {
        let mut settings = BTreeMap::new();
        for &file in role.conf_files() {
            let Some(text) = files.get(file) else {
                continue;
            };
            if text.len() > MAX_FILE_BYTES {
                let message = format!(
                    "{origin}: {file} is larger than {} KiB",
                    MAX_FILE_BYTES >> 10
                );
                problems.block(Reason::ConfInvalid, message);
                continue;
            }
            let entries = match is_read_by_cpp(role) {
                true => Ok(syntax::backend(text)),
                false => syntax::properties(text),
            };
            let entries = entries.unwrap_or_else(|BadEscape(line)| {
                let message = format!("{origin}: {file} line {line}: \\u needs four hex digits");
                problems.block(Reason::ConfInvalid, message);
                Vec::new()
            });
            if let Some(misreading) = misreading(role, text, &entries) {
                problems.warn(
                    Reason::ConfSuspect,
                    format!("{origin}: {file} {misreading}"),
                );
            }
            for Entry { key, value, line } in entries {
                if !key.starts_with(BYTE_ORDER_MARK) {
                    settings.insert(key, Setting { value, file, line });
                }
            }
        }
        Self {
            role,
            env,
            origin,
            settings,
        }
    }

    /// The value of `key` as written.
    pub fn raw(&self, key: &str) -> Option<&str> {
        let value = self.settings.get(key)?.value.as_str();
        // In Java's syntax a setting's empty value means the default.
        (is_read_by_cpp(self.role) || !value.is_empty()).then_some(value)
    }

    /// The value of `key` with its variables expanded, if it is set.
    pub fn get(&self, key: &str) -> Option<Result<String, String>> {
        let expanded = self.expand(self.raw(key)?).ok_or_else(|| {
            format!(
                "{}: {key} uses a variable whose value is neither in envVars nor in the file",
                self.place(key)
            )
        });
        Some(expanded)
    }

    pub fn expand(&self, text: &str) -> Option<String> {
        let mut text = text.to_owned();
        for _ in 0..MAX_EXPANSIONS {
            let reference = text
                .split_once("${")
                .and_then(|(before, rest)| Some((before, rest.split_once('}')?)));
            let Some((before, (name, after))) = reference else {
                return Some(text);
            };
            text = format!("{before}{}{after}", self.variable(name)?);
            if text.len() > 1 << 16 {
                break;
            }
        }
        None
    }

    /// The start scripts set `DORIS_HOME`, and export the file's upper-case keys.
    fn variable(&self, name: &str) -> Option<&str> {
        if name == "DORIS_HOME" {
            return Some(self.role.home());
        }
        let exported = self
            .raw(name)
            .filter(|_| is_exported(name))
            .map(|v| v.trim_matches('"'));
        exported.or_else(|| {
            self.env
                .iter()
                .rfind(|var| var.name == name)?
                .value
                .as_deref()
        })
    }

    pub fn place(&self, key: &str) -> String {
        match self.settings.get(key) {
            Some(Setting { file, line, .. }) => format!("{}: {file} line {line}", self.origin),
            None => self.origin.to_owned(),
        }
    }

    /// A change of this digest restarts pods, so its recipe must never change.
    pub fn digest(&self) -> String {
        let mut hash = Sha256::new();
        for (key, setting) in &self.settings {
            for text in [key, &setting.value] {
                hash.update((text.len() as u64).to_be_bytes());
                hash.update(text);
            }
        }
        hex::encode(hash.finalize())
    }
}

/// The others are written in Java, and read the syntax of Java's properties.
fn is_read_by_cpp(role: Role) -> bool {
    role.is_backend() || role == Role::MetaService
}

fn is_exported(key: &str) -> bool {
    key.starts_with(|c: char| c.is_ascii_uppercase())
        && key
            .bytes()
            .all(|b| matches!(b, b'A'..=b'Z' | b'0'..=b'9' | b'_'))
}

/// How Doris would read `text` other than its author meant.
fn misreading(role: Role, text: &str, entries: &[Entry]) -> Option<String> {
    let first_line = text
        .strip_prefix(BYTE_ORDER_MARK)
        .and_then(|text| text.lines().next());
    if first_line
        .is_some_and(|line| !line.trim().is_empty() && !line.trim().starts_with(['#', '!']))
    {
        return Some(
            "starts with a byte-order mark, so Doris ignores the setting on line 1; save it as \
             UTF-8 without the mark"
                .to_owned(),
        );
    }
    if is_read_by_cpp(role) && !text.contains('\n') && text.trim_end().contains('\r') {
        return Some(
            "has CR line ends, so Doris reads it as one line; save it with LF line ends".to_owned(),
        );
    }
    // No setting's name holds these characters, so the line was not split where its author meant.
    let is_garbled = |entry: &&Entry| {
        !entry.key.starts_with(BYTE_ORDER_MARK) && entry.key.contains([':', ' ', '\t', '\u{a0}'])
    };
    if let Some(Entry { line, .. }) = entries.iter().find(is_garbled) {
        return Some(format!(
            "line {line} is ignored by Doris: write it as name = value, with plain spaces"
        ));
    }
    let exported = entries.iter().find(|entry| is_exported(&entry.key))?;
    text.contains("\r\n").then(|| {
        format!(
            "has CRLF line ends, and Doris's start script keeps the carriage return in {} (line \
             {}); save it with LF line ends",
            exported.key, exported.line
        )
    })
}
