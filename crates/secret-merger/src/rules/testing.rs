//! Secrets for unit tests, all in the group `g`.

use common::Key;

use super::annotation::{ALL, NAME, PRIMARY};
use super::{Edit, Head, Secret};

type Pairs<'a> = &'a [(&'a str, &'a str)];

/// The source at `address`, which is `namespace/name`.
pub fn source(address: &str, annotations: Pairs, data: Pairs) -> Secret {
    let (namespace, name) = address.split_once('/').unwrap();
    let annotations = annotations.iter().copied().chain([(NAME, "g")]);
    Secret {
        head: Head::new(Key::new(namespace, name), annotations),
        type_: "Opaque".to_owned(),
        immutable: false,
        data: data
            .iter()
            .map(|&(key, value)| (key.into(), value.into()))
            .collect(),
    }
}

/// The primary `app/primary`.
pub fn primary(annotations: Pairs, data: Pairs) -> Secret {
    source(
        "app/primary",
        &[annotations, &[(PRIMARY, "")]].concat(),
        data,
    )
}

/// `primary` as the API server would hold it after `edit`.
pub fn edited(primary: &Secret, edit: &Edit) -> Secret {
    let annotations = ALL
        .iter()
        .filter_map(|&name| match edit.annotations.get(name) {
            Some(value) => Some((name, value.as_deref()?)),
            None => Some((name, primary.head.annotation(name)?)),
        });
    let data = edit.applied(primary).into_iter();
    Secret {
        head: Head::new(primary.head.key.clone(), annotations),
        data: data
            .map(|(key, value)| (key.into(), value.into()))
            .collect(),
        ..primary.clone()
    }
}
