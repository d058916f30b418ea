//! Where a primary wants copies of itself, and what they hold.

use std::collections::BTreeMap;

use kube::core::{Expression, Selector, SelectorExt};

use super::annotation::{COPY_AS, COPY_TO, COPY_TO_SELECTOR, HASH, TYPES};
use super::list::Namespaces;
use super::object::{Data, Head, Id, Kind, Object};
use super::settings::{Settings, is_paused};
use super::{Fault, ownership};
use crate::merge::{self, Format};

pub type Labels = BTreeMap<String, String>;

#[derive(Clone, Debug)]
pub struct Copying {
    primary: Id,
    names: String,
    selector: Selector,
    /// The kind of the copies.
    pub kind: Kind,
}

/// What each copy holds. It has no `Debug`, so that it cannot be logged.
#[derive(PartialEq)]
pub struct Content {
    pub original: Id,
    pub type_: String,
    pub data: Data,
}

/// Whether a primary has an annotation that asks for copies.
pub fn wants_copies(head: &Head) -> bool {
    head.is_primary()
        && [COPY_TO, COPY_TO_SELECTOR]
            .iter()
            .any(|name| head.option(name).is_some() || head.is_oversized(name))
}

impl Copying {
    pub(super) fn of(head: &Head) -> Result<Option<Self>, String> {
        let kind = match head.option(COPY_AS).map(str::to_ascii_lowercase).as_deref() {
            None => head.id.kind,
            Some("configmap") => Kind::ConfigMap,
            Some("secret") => Kind::Secret,
            Some(_) => return Err(format!("{COPY_AS} must be secret or configmap")),
        };
        let names = head.option(COPY_TO).unwrap_or("*").to_owned();
        if let Some(place) = Namespaces(&names).wrong_entry() {
            return Err(format!(
                "{COPY_TO}: entry {place} is not a namespace's name, such as shop or team-*"
            ));
        }
        let selector = head
            .option(COPY_TO_SELECTOR)
            .map_or(Some(Selector::default()), selector);
        let selector = selector.ok_or_else(|| {
            format!("{COPY_TO_SELECTOR} is not a label selector, such as env=prod")
        })?;
        Ok(wants_copies(head).then(|| Self {
            primary: head.id.clone(),
            names,
            selector,
            kind,
        }))
    }

    /// Where `primary` wants copies, and what they hold. They hold nothing new while its data is not
    /// that of a merge, as when a deployment tool has just put the placeholder back.
    pub fn with_content(primary: &Object) -> Result<Option<(Self, Option<Content>)>, Fault> {
        let settings = Settings::of(primary)?;
        let Some(copying) = settings.copying.clone() else {
            return Ok(None);
        };
        let is_by_hand = is_paused(&primary.head) && primary.head.annotation(HASH).is_some();
        if !(is_by_hand || ownership::hash_matches(primary)) {
            return Ok(Some((copying, None)));
        }
        let (type_, data) = match (primary.head.id.kind, copying.kind) {
            (Kind::Secret, Kind::ConfigMap) => (String::new(), public_part(primary, &settings)),
            (Kind::ConfigMap, Kind::ConfigMap) => (String::new(), primary.data.clone()),
            (Kind::ConfigMap, Kind::Secret) => ("Opaque".to_owned(), primary.data.clone()),
            (Kind::Secret, Kind::Secret) => (primary.type_.clone(), primary.data.clone()),
        };
        Ok(Some((
            copying,
            Some(Content {
                original: primary.head.id.clone(),
                type_,
                data,
            }),
        )))
    }

    /// The copy that it wants in a namespace, if any.
    pub fn target(&self, namespace: &str, labels: &Labels) -> Option<Id> {
        let is_wanted =
            Namespaces(&self.names).contains(namespace) && self.selector.matches(labels);
        let id = || Id {
            key: common::Key::new(namespace, &self.primary.key.name),
            kind: self.kind,
        };
        is_wanted.then(id).filter(|id| *id != self.primary)
    }

    /// A warning if the copies of `primary` would be empty by their kind.
    pub(super) fn doubt(&self, keys: &[&str], settings: &Settings) -> Option<String> {
        let is_public = |key: &&str| settings.format_of(key) == Format::Certificates;
        let is_empty = (self.primary.kind, self.kind) == (Kind::Secret, Kind::ConfigMap)
            && !keys.iter().any(is_public);
        is_empty.then(|| format!("{COPY_AS}: only keys of the type certificates go into a ConfigMap, and {TYPES} names none"))
    }
}

/// The bundles, written anew from their certificates, so that nothing else can come along.
fn public_part(primary: &Object, settings: &Settings) -> Data {
    let bundles = primary
        .data
        .iter()
        .filter(|(key, _)| settings.format_of(key) == Format::Certificates);
    let anew = |value| String::from_iter(merge::certificates(value).iter().map(|it| it.pem()));
    bundles
        .map(|(key, value)| (key.clone(), anew(value).into_bytes()))
        .collect()
}

/// A label selector as kubectl takes it.
fn selector(text: &str) -> Option<Selector> {
    let mut in_set = false;
    let terms = text.split(|c| {
        in_set = c == '(' || in_set && c != ')';
        matches!(c, ',' | '\n') && !in_set
    });
    let terms: Option<Vec<_>> = terms
        .map(str::trim)
        .filter(|it| !it.is_empty())
        .map(term)
        .collect();
    terms
        .filter(|terms| !terms.is_empty())
        .map(Selector::from_iter)
}

fn term(text: &str) -> Option<Expression> {
    let word = |text: &str| {
        let allowed = |b: u8| b.is_ascii_alphanumeric() || b"-_./".contains(&b);
        text.trim()
            .bytes()
            .all(allowed)
            .then(|| text.trim().to_owned())
    };
    let key = |text: &str| word(text).filter(|key| !key.is_empty());
    if let Some((start, set)) = text.strip_suffix(')').and_then(|it| it.split_once('(')) {
        let values = set.split(',').map(word).collect::<Option<_>>()?;
        return match start.trim_end().rsplit_once(' ')? {
            (name, "in") => Some(Expression::In(key(name)?, values)),
            (name, "notin") => Some(Expression::NotIn(key(name)?, values)),
            _ => None,
        };
    }
    Some(
        match (
            text.split_once("!="),
            text.split_once('='),
            text.strip_prefix('!'),
        ) {
            (Some((name, value)), ..) => Expression::NotEqual(key(name)?, word(value)?),
            (_, Some((name, value)), _) => {
                Expression::Equal(key(name)?, word(value.strip_prefix('=').unwrap_or(value))?)
            }
            (.., Some(name)) => Expression::DoesNotExist(key(name)?),
            _ => Expression::Exists(key(text)?),
        },
    )
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::rules::testing::primary;

    #[test]
    fn a_namespace_must_match_both_the_names_and_the_selector() {
        let labels = Labels::from([("env".into(), "prod".into())]);
        let wants = |annotations: &[_], namespace| {
            let copying = Copying::of(&primary(annotations, &[]).head)
                .unwrap()
                .unwrap();
            copying.target(namespace, &labels).is_some()
        };
        for (selector, matches) in [
            ("env=prod", true),
            ("env == prod, !tier", true),
            ("env in (dev, prod),tier notin (a)", true),
            ("env", true),
            ("env!=prod", false),
            ("env=prod,tier", false),
        ] {
            assert_eq!(
                wants(&[(COPY_TO_SELECTOR, selector)], "shop"),
                matches,
                "{selector}"
            );
            assert!(!wants(
                &[(COPY_TO_SELECTOR, selector), (COPY_TO, "team-*")],
                "shop"
            ));
        }
        assert!(
            !wants(&[(COPY_TO, "*")], "app")
                && wants(&[(COPY_TO, "*"), (COPY_AS, "ConfigMap")], "app")
        );
        for wrong in ["env: prod", ",", "=prod", "env in prod", "env=*"] {
            assert!(
                Copying::of(&primary(&[(COPY_TO_SELECTOR, wrong)], &[]).head).is_err(),
                "{wrong}"
            );
        }
    }

    #[test]
    fn only_certificates_reach_a_config_map_and_only_from_a_merge() {
        let issued = rcgen::generate_simple_self_signed([]).unwrap();
        let pasted = format!(
            "hunter2\n{}{}",
            issued.cert.pem(),
            issued.signing_key.serialize_pem()
        );
        let data = [("ca.crt", pasted.as_str()), ("password", "hunter2")];
        let content = |hash: &str| {
            let annotations = [
                (COPY_TO, "*"),
                (COPY_AS, "configmap"),
                (TYPES, "ca.crt=certificates"),
                (HASH, hash),
            ];
            Copying::with_content(&primary(&annotations, &data))
                .unwrap()
                .unwrap()
                .1
        };
        let hash = ownership::hash(data.iter().map(|(_, value)| value.as_bytes()));
        assert!(
            content(&hash).unwrap().data
                == Data::from([("ca.crt".into(), issued.cert.pem().into())])
        );
        assert!(content("other").is_none());
    }
}
