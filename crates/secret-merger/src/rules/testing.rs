//! Secrets for unit tests, all in the group `g`.

use super::annotation::{NAME, PRIMARY};
use super::{Consent, Edit, Head, Id, Inputs, Object};

type Pairs<'a> = &'a [(&'a str, &'a str)];

/// The source at `address`, which is `namespace/name`.
pub fn source(address: &str, annotations: Pairs, data: Pairs) -> Object {
    let annotations = annotations.iter().copied().chain([(NAME, "g")]);
    Object {
        head: Head::new(Id::parse(address).unwrap(), annotations),
        type_: "Opaque".to_owned(),
        immutable: false,
        data: data
            .iter()
            .map(|&(key, value)| (key.into(), value.into()))
            .collect(),
    }
}

/// The primary `app/primary`.
pub fn primary(annotations: Pairs, data: Pairs) -> Object {
    source(
        "app/primary",
        &[annotations, &[(PRIMARY, "")]].concat(),
        data,
    )
}

/// These sources, at the time 0, and nothing else known.
pub fn inputs<'a>(sources: &[&'a Object]) -> Inputs<'a> {
    Inputs {
        sources: sources.to_vec(),
        refused: Vec::new(),
        last_good: Vec::new(),
        consent: Consent::Assumed,
        may_copy: true,
        now: 0,
    }
}

/// `primary` as the API server would hold it after `edit`.
pub fn edited(primary: &Object, edit: &Edit) -> Object {
    let kept = primary
        .head
        .annotations()
        .filter(|(name, _)| !edit.annotations.contains_key(name));
    let set = edit
        .annotations
        .iter()
        .filter_map(|(name, value)| Some((*name, value.as_deref()?)));
    let annotations = kept
        .chain(set)
        .chain(primary.head.misspelt.iter().map(|name| (&**name, "")));
    let data = edit.applied(primary).into_iter();
    Object {
        head: Head::new(primary.head.id.clone(), annotations),
        data: data
            .map(|(key, value)| (key.into(), value.into()))
            .collect(),
        ..primary.clone()
    }
}
