//! Where a primary wants copies of itself.

use std::collections::BTreeMap;

use kube::core::{Expression, Selector, SelectorExt};

use super::annotation::{COPY_AS, COPY_TO, COPY_TO_SELECTOR};
use super::list::Namespaces;
use super::object::{Head, Id, Kind};

pub type Labels = BTreeMap<String, String>;

#[derive(Clone, Debug)]
pub struct Copying {
    pub(super) primary: Id,
    names: String,
    selector: Selector,
    /// The kind of the copies.
    pub kind: Kind,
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

    /// The copy that the primary wants in a namespace, if any.
    pub fn target(&self, namespace: &str, labels: &Labels) -> Option<Id> {
        let is_wanted =
            Namespaces(&self.names).contains(namespace) && self.selector.matches(labels);
        let id = || Id {
            key: common::Key::new(namespace, &self.primary.key.name),
            kind: self.kind,
        };
        is_wanted.then(id).filter(|id| *id != self.primary)
    }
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
}
