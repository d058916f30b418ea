//! Registry credentials, as in `~/.docker/config.json` or the older `.dockercfg`.
//!
//! A recursive merge could pair one login's `username` with another's `auth`, so each entry of
//! `auths` is replaced whole. The other fields merge as JSON does.

use std::collections::BTreeMap;
use std::rc::Rc;

use serde::Deserialize;
use serde::de::IgnoredAny;

use super::job::Job;
use super::tree::{Map, Node, Scalar};
use super::{Arrays, Error, Problem, fold, json, text};

/// The merged config. It always has `auths`.
fn merged(job: &mut Job, inputs: &[&[u8]]) -> Result<Node, Error> {
    let mut config = Node::map(Map::from([(auths(), Node::map(Map::new()))]));
    config.merge(
        fold::merge(job, Arrays::Replace, inputs, read)?,
        Arrays::Replace,
    );
    Ok(config)
}

pub(super) fn merge(job: &mut Job, inputs: &[&[u8]]) -> Result<String, Error> {
    json::write(&merged(job, inputs)?)
}

/// Writes only the logins, as `.dockercfg` has them.
pub(super) fn merge_legacy(job: &mut Job, inputs: &[&[u8]]) -> Result<String, Error> {
    let config = merged(job, inputs)?;
    json::write(config.get(&auths()).unwrap_or(&config))
}

/// Whether a `config.json` is Docker's, and not some application's.
pub(crate) fn holds_logins(value: &[u8]) -> bool {
    #[derive(Deserialize)]
    struct Config {
        #[serde(rename = "auths")]
        _auths: BTreeMap<String, IgnoredAny>,
    }
    text::decode(value).is_ok_and(|text| {
        text.trim_start().starts_with('{') && serde_json::from_str::<Config>(&text).is_ok()
    })
}

fn auths() -> Scalar {
    Scalar::verbatim("\"auths\"")
}

/// Reads a config, and turns each login into one scalar so that no merge looks inside it.
fn read(text: &str) -> Result<Option<Node>, Error> {
    let mut config = match json::read(text)? {
        None => return Ok(None),
        Some(node) if node.is_null() => return Ok(None),
        Some(Node::Map(logins)) if is_legacy(&logins) => Map::from([(auths(), Node::Map(logins))]),
        Some(Node::Map(config)) => Rc::unwrap_or_clone(config),
        Some(_) => return Err(misshapen("not a registry config: expected a JSON object")),
    };
    match config.get_mut(&auths()) {
        None => {}
        Some(node) if node.is_null() => {
            config.shift_remove(&auths());
        }
        Some(Node::Map(logins)) => {
            for login in Rc::make_mut(logins).values_mut() {
                if !matches!(login, Node::Map(_)) {
                    return Err(misshapen(
                        "not a registry config: an entry of auths is no object",
                    ));
                }
                *login = Node::Scalar(Scalar::verbatim(&json::write(login)?));
            }
        }
        Some(_) => return Err(misshapen("not a registry config: auths is no object")),
    }
    Ok(Some(Node::map(config)))
}

/// Whether the logins stand at the top, with no `auths` around them.
fn is_legacy(config: &Map) -> bool {
    let fields = ["auth", "username", "identitytoken"].map(|name| Scalar::string("", name));
    let is_login = |node: &Node| fields.iter().any(|field| node.get(field).is_some());
    !config.contains_key(&auths()) && config.values().any(is_login)
}

fn misshapen(why: &'static str) -> Error {
    Error::without_line(Problem::Malformed(why))
}
