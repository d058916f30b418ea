//! Registry credentials, as in `~/.docker/config.json`.
//!
//! A recursive merge could pair one login's `username` with another's `auth`, so each entry of
//! `auths` is replaced whole. The other fields merge as JSON does.

use std::rc::Rc;

use super::tree::{self, Map, Node, Scalar};
use super::{Arrays, Error, Problem, json};

pub(super) fn merge(inputs: &[&[u8]]) -> Result<String, Error> {
    let mut config = Node::map(Map::from([(auths(), Node::map(Map::new()))]));
    config.merge(tree::fold(inputs, Arrays::Replace, read)?, Arrays::Replace);
    json::write(&config)
}

fn auths() -> Scalar {
    Scalar::verbatim("\"auths\"")
}

/// Reads a config with each login sealed into one scalar, which no merge looks into.
fn read(text: &str) -> Result<Option<Node>, Error> {
    let mut config = match json::read(text)? {
        None => return Ok(None),
        Some(Node::Map(config)) => Rc::unwrap_or_clone(config),
        Some(_) => return Err(misshapen("not a registry config: expected a JSON object")),
    };
    match config.get_mut(&auths()) {
        None => {}
        Some(Node::Scalar(scalar)) if scalar.meaning() == "null" => {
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

fn misshapen(why: &'static str) -> Error {
    Error::without_line(Problem::Malformed(why))
}
