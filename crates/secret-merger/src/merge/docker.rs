//! Registry credentials, as in `~/.docker/config.json` or the older `.dockercfg`.
//!
//! A recursive merge could pair one login's `username` with another's `auth`, so each entry of
//! `auths` is replaced whole. The other fields merge as JSON does.

use std::collections::{BTreeMap, HashMap};
use std::rc::Rc;

use serde::Deserialize;
use serde::de::IgnoredAny;

use super::job::Job;
use super::tree::{Map, Node, Scalar};
use super::{Arrays, Error, Problem, fold, json, text};

/// The fields of which a login needs one.
const CREDENTIALS: [&str; 5] = [
    "auth",
    "username",
    "password",
    "identitytoken",
    "registrytoken",
];

/// The merged config. It always has `auths`.
fn merged(job: &mut Job, inputs: &[&[u8]]) -> Result<Node, Error> {
    // The spellings of each registry in the last input that has a login for it.
    let mut spellings = HashMap::<String, Vec<Scalar>>::new();
    let read = |text: &str| {
        let config = read(text)?;
        let mut own = HashMap::<_, Vec<_>>::new();
        if let Some(Node::Map(logins)) = config.as_ref().and_then(|it| it.get(&auths())) {
            for name in logins.keys() {
                own.entry(registry(name)).or_default().push(name.clone());
            }
        }
        spellings.extend(own);
        Ok(config)
    };
    let mut config = Map::from([(auths(), Node::map(Map::new()))]);
    if let Node::Map(merged) = fold::merge(job, Arrays::Replace, inputs, read)? {
        config.extend(Rc::unwrap_or_clone(merged));
    }
    if let Some(Node::Map(logins)) = config.get_mut(&auths()) {
        let is_last = |name: &Scalar| {
            spellings
                .get(&registry(name))
                .is_some_and(|it| it.contains(name))
        };
        Rc::make_mut(logins).retain(|name, _| is_last(name));
    }
    // A client that is told of a helper ignores the logins that the helper stands for.
    config.shift_remove(&Scalar::string("", "credsStore"));
    if let Some(Node::Map(helpers)) = config.get_mut(&Scalar::string("", "credHelpers")) {
        Rc::make_mut(helpers).retain(|name, _| !spellings.contains_key(&registry(name)));
    }
    Ok(Node::map(config))
}

/// What clients take `name` for: `images.example` for `https://images.example/v2/`.
fn registry(name: &Scalar) -> String {
    let name = name.meaning().trim_matches('"').to_ascii_lowercase();
    let name = name
        .split_once("://")
        .map_or(&*name, |(_, rest)| rest)
        .trim_end_matches('/');
    match name.trim_end_matches("/v1").trim_end_matches("/v2") {
        "index.docker.io" | "registry-1.docker.io" => "docker.io".to_owned(),
        name => name.to_owned(),
    }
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
            let logins = Rc::make_mut(logins);
            logins.retain(|_, login| !matches!(login, Node::Map(_)) || is_login(login));
            for login in logins.values_mut() {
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

fn is_login(entry: &Node) -> bool {
    let mut values = CREDENTIALS
        .iter()
        .filter_map(|field| entry.get(&Scalar::string("", field)));
    // `Og==` is an empty name and an empty password.
    values.any(|it| !matches!(it, Node::Scalar(it) if ["\"\"", "\"Og==\"", "null"].contains(&it.meaning())))
}

/// Whether the logins stand at the top, with no `auths` around them.
fn is_legacy(config: &Map) -> bool {
    !config.contains_key(&auths()) && config.values().any(is_login)
}

fn misshapen(why: &'static str) -> Error {
    Error::without_line(Problem::Malformed(why))
}
