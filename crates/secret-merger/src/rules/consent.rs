//! Which sources of its group a primary may read.

use super::annotation::{FROM, ONLY, TO};
use super::list::{Namespaces, entries};
use super::object::{Head, Id, Kind};

/// What a missing `from` or `to` means.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Consent {
    /// Every namespace.
    Assumed,
    /// No other namespace.
    Required,
}

/// Why a source of the group is left out.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, thiserror::Error)]
pub enum Exclusion {
    /// Neither side asked for this merge, so nobody is told.
    #[error("the primary's {FROM} does not list the source's namespace")]
    OutOfScope,
    /// The primary has chosen others, so nobody is told.
    #[error("the primary's {ONLY} does not name the source")]
    NotInOnly,
    #[error("the primary's {FROM} does not list the source's namespace")]
    NotInFrom,
    #[error("the source's {TO} does not list the primary's namespace")]
    NotInTo,
    #[error(
        "the source's {TO} does not list the primary's namespace, and its entry {0} is not a \
         namespace's name"
    )]
    WrongTo(usize),
    #[error("the source has no {TO}, so it stays in its own namespace")]
    NoTo,
    #[error("a service account token is never a source")]
    Token,
    #[error("the source has a misspelt annotation, so it stays in its own namespace")]
    Misspelt,
    #[error("the source's {TO} is longer than the limit of 16 KiB, so it lists no namespace")]
    LongTo,
    #[error("a Secret never feeds a ConfigMap")]
    SecretToConfigMap,
}

impl Exclusion {
    /// Whether anybody has asked for the merge, and so is to hear that it does not happen.
    pub fn is_told(self) -> bool {
        !matches!(self, Self::OutOfScope | Self::NotInOnly)
    }
}

impl Consent {
    /// Judges by metadata alone, so that a refused source is never even read.
    pub fn admit(self, primary: &Head, source: &Head) -> Result<(), Exclusion> {
        let (here, there) = (primary.id.namespace(), source.id.namespace());
        let to = source.annotation(TO).map(Namespaces);
        match self.asks_for(primary, &source.id) {
            Err(Exclusion::OutOfScope) if to.is_some_and(|to| to.contains(here)) => {
                return Err(Exclusion::NotInFrom);
            }
            asked => asked?,
        }
        match to {
            _ if (source.id.kind, primary.id.kind) == (Kind::Secret, Kind::ConfigMap) => {
                Err(Exclusion::SecretToConfigMap)
            }
            _ if here == there => Ok(()),
            _ if source.stays_home => Err(Exclusion::Misspelt),
            Some(to) if !to.contains(here) => Err(to
                .wrong_entry()
                .map_or(Exclusion::NotInTo, Exclusion::WrongTo)),
            None if source.is_oversized(TO) => Err(Exclusion::LongTo),
            None if self == Self::Required => Err(Exclusion::NoTo),
            _ => Ok(()),
        }
    }

    /// The primary's side of consent.
    pub(super) fn asks_for(self, primary: &Head, source: &Id) -> Result<(), Exclusion> {
        let (has_only, there) = (primary.annotation(ONLY).is_some(), source.namespace());
        if has_only && !only(primary).any(|named| named == *source) {
            return Err(Exclusion::NotInOnly);
        }
        let is_open = match primary.annotation(FROM) {
            Some(from) => Namespaces(from).contains(there),
            None => has_only || self == Self::Assumed,
        };
        (is_open || there == primary.id.namespace())
            .then_some(())
            .ok_or(Exclusion::OutOfScope)
    }

    /// The other namespaces with which an object asks to merge. `None` means that it may be any.
    pub(super) fn reach(self, head: &Head) -> Option<Vec<String>> {
        if head.is_primary() && head.annotation(ONLY).is_some() {
            return Some(only(head).map(|source| source.key.namespace).collect());
        }
        match head.annotation(if head.is_primary() { FROM } else { TO }) {
            Some(list) => (!list.contains('*')).then(|| entries(list).map(str::to_owned).collect()),
            None => (self == Self::Required || !head.is_primary()).then(Vec::new),
        }
    }
}

/// The sources that a primary's `only` names.
pub(super) fn only(primary: &Head) -> impl Iterator<Item = Id> {
    let list = entries(primary.annotation(ONLY).unwrap_or_default());
    list.filter_map(|entry| Id::parse_in(primary.id.namespace(), entry))
}

/// The namespaces that a primary names in full, without a glob.
pub fn named_namespaces(primary: &Head) -> impl Iterator<Item = String> {
    let named = |entry: &&str| !entry.contains('*') && Namespaces(entry).wrong_entry().is_none();
    let from = entries(primary.annotation(FROM).unwrap_or_default()).filter(named);
    from.map(str::to_owned)
        .chain(only(primary).map(|source| source.key.namespace))
}

#[cfg(test)]
mod tests {
    use super::Consent::{Assumed, Required};
    use super::Exclusion::*;
    use super::*;
    use crate::rules::testing::{primary, source};

    /// Judges a source in `namespace` for a primary in `app`.
    fn judge(
        consent: Consent,
        from: Option<&str>,
        namespace: &str,
        to: Option<&str>,
    ) -> Option<Exclusion> {
        let primary = primary(from.map(|from| (FROM, from)).as_slice(), &[]);
        let source = source(
            &format!("{namespace}/s"),
            to.map(|to| (TO, to)).as_slice(),
            &[],
        );
        consent.admit(&primary.head, &source.head).err()
    }

    #[test]
    fn with_consent_off_a_missing_list_means_all_but_a_present_one_is_honoured() {
        assert_eq!(judge(Assumed, None, "team", None), None);
        assert_eq!(judge(Assumed, Some(" x , te*,"), "team", Some("*")), None);
        assert_eq!(judge(Assumed, None, "team", Some("apps")), Some(NotInTo));
        assert_eq!(judge(Assumed, Some("x"), "team", None), Some(OutOfScope));
        assert_eq!(
            judge(Assumed, Some("x"), "team", Some("app")),
            Some(NotInFrom)
        );
    }

    #[test]
    fn required_consent_needs_both_sides_across_namespaces_only() {
        assert_eq!(judge(Required, Some("team"), "team", Some("app")), None);
        assert_eq!(judge(Required, Some("*"), "team", None), Some(NoTo));
        assert_eq!(judge(Required, None, "team", Some("*")), Some(NotInFrom));
        assert_eq!(judge(Required, Some("x"), "team", None), Some(OutOfScope));
        assert_eq!(judge(Required, None, "team", None), Some(OutOfScope));
        assert_eq!(judge(Required, None, "app", None), None);
    }

    #[test]
    fn only_names_the_sources_and_stands_for_from() {
        let primary = primary(&[(ONLY, "pki/root, db")], &[]);
        let judge = |name, to| {
            Required
                .admit(&primary.head, &source(name, &[(TO, to)], &[]).head)
                .err()
        };
        assert_eq!(
            [judge("pki/root", "app"), judge("app/db", "")],
            [None, None]
        );
        assert_eq!(judge("pki/root", "shop"), Some(NotInTo));
        for other in ["pki/other", "app/root", "configmap/app/db"] {
            assert_eq!(judge(other, "*"), Some(NotInOnly));
        }
    }

    #[test]
    fn both_lists_imply_the_own_namespace() {
        assert_eq!(judge(Required, Some("team"), "app", None), None);
        assert_eq!(judge(Required, None, "app", Some("team")), None);
    }

    #[test]
    fn an_empty_list_means_no_other_namespace() {
        for empty in ["", " ", ","] {
            assert_eq!(judge(Assumed, Some(empty), "app", Some(empty)), None);
            assert_eq!(judge(Assumed, Some(empty), "team", None), Some(OutOfScope));
            assert_eq!(judge(Assumed, None, "team", Some(empty)), Some(NotInTo));
        }
    }

    #[test]
    fn a_typo_that_may_have_limited_sharing_keeps_a_source_at_home() {
        let verdict = |address, annotations: &[_]| {
            Assumed
                .admit(
                    &primary(&[], &[]).head,
                    &source(address, annotations, &[]).head,
                )
                .err()
        };
        for typo in [
            "namespace.kmerge.io/too",
            "kmerge.io/to",
            "kmerge.io/share-key",
            "kmerge.io/allowed-namespaces",
        ] {
            assert_eq!(verdict("team/s", &[(typo, "x")]), Some(Misspelt), "{typo}");
            assert_eq!(verdict("app/s", &[(typo, "x")]), None);
        }
        assert_eq!(verdict("team/s", &[("kmerge.io/oder", "1")]), None);
        assert_eq!(
            verdict("team/s", &[("kmerge.io/comment", "x"), (TO, "*")]),
            None
        );
        assert_eq!(
            verdict("team/s", &[("kmerge.io/share-key", "x"), (TO, "*")]),
            Some(Misspelt)
        );
    }

    #[test]
    fn a_list_past_the_limit_grants_nothing() {
        let list = "app,".repeat(4096);
        assert_eq!(judge(Assumed, None, "team", Some(&list)), None);
        assert_eq!(
            judge(Assumed, None, "team", Some(&(list + "a"))),
            Some(LongTo)
        );
    }

    #[test]
    fn a_wrong_entry_in_to_grants_nothing() {
        assert_eq!(
            judge(Assumed, None, "team", Some("x, ap?")),
            Some(WrongTo(2))
        );
        assert_eq!(
            judge(Assumed, None, "team", Some("app;x")),
            Some(WrongTo(1))
        );
        assert_eq!(judge(Assumed, None, "team", Some("A, app")), None);
    }
}
