//! What the copies of a primary hold.

use super::annotation::{COPY_AS, HASH, TYPES};
use super::copying::Copying;
use super::object::{Data, Id, Kind, Object};
use super::settings::{Settings, is_paused};
use super::{Fault, ownership};
use crate::merge::{self, Format};

/// What each copy holds. It has no `Debug`, so that it cannot be logged.
#[derive(PartialEq)]
pub struct Content {
    pub original: Id,
    pub type_: String,
    pub data: Data,
}

impl Copying {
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

#[cfg(test)]
mod tests {
    use super::*;
    use crate::rules::annotation::COPY_TO;
    use crate::rules::testing::primary;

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
