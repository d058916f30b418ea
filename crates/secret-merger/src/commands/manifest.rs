//! Manifests of Secrets and ConfigMaps, read as the API server would read them. No error quotes a value.

use std::collections::BTreeMap;
use std::io::Write;

use anyhow::{Context, anyhow, bail, ensure};
use base64::Engine;
use base64::engine::{GeneralPurpose, GeneralPurposeConfig};
use common::{Key, printable};
use serde_json::{Map, Value, json};

use crate::rules::{Data, Edit, Head, Id, Kind, Labels, Object};

/// Go's decoder, which the API server uses, does not check the unused bits.
const BASE64: GeneralPurpose = GeneralPurpose::new(
    &base64::alphabet::STANDARD,
    GeneralPurposeConfig::new().with_decode_allow_trailing_bits(true),
);

/// The objects of these kinds, each with its manifest.
pub fn read_all<'a>(
    manifests: &'a [Value],
    namespace: &str,
    kinds: &[Kind],
) -> anyhow::Result<BTreeMap<Id, (Object, &'a Value)>> {
    let mut objects = BTreeMap::new();
    for manifest in manifests {
        let Some(kind) = kind(manifest).filter(|kind| kinds.contains(kind)) else {
            continue;
        };
        let object = read(manifest, kind, namespace)?;
        if let Some((earlier, _)) = objects.insert(object.head.id.clone(), (object, manifest)) {
            note(format!(
                "warning: {} is given twice; the last one counts",
                earlier.head.id
            ));
        }
    }
    Ok(objects)
}

/// The namespaces that the manifests declare or are in, with their labels.
pub fn namespaces(manifests: &[Value]) -> BTreeMap<String, Labels> {
    let mut namespaces = BTreeMap::<String, Labels>::new();
    for manifest in manifests {
        let (metadata, is_declared) = (&manifest["metadata"], manifest["kind"] == "Namespace");
        if let Some(name) = metadata[if is_declared { "name" } else { "namespace" }].as_str() {
            let own = strings(&metadata["labels"], "")
                .ok()
                .filter(|_| is_declared);
            let all = own
                .into_iter()
                .flatten()
                .chain([("kubernetes.io/metadata.name", name)]);
            let labels = namespaces.entry(name.to_owned()).or_default();
            labels.extend(all.map(|(name, value)| (name.to_owned(), value.to_owned())));
        }
    }
    namespaces
}

pub fn note(line: String) {
    // With standard error closed there is nobody to tell.
    let _ = writeln!(std::io::stderr(), "{}", printable(&line));
}

fn kind(manifest: &Value) -> Option<Kind> {
    match (
        manifest["apiVersion"].as_str().unwrap_or("v1"),
        manifest["kind"].as_str()?,
    ) {
        ("v1", "Secret") => Some(Kind::Secret),
        ("v1", "ConfigMap") => Some(Kind::ConfigMap),
        _ => None,
    }
}

/// The field for values in base64, and the one for plain text.
fn fields(kind: Kind) -> (&'static str, &'static str) {
    match kind {
        Kind::Secret => ("data", "stringData"),
        Kind::ConfigMap => ("binaryData", "data"),
    }
}

fn read(manifest: &Value, kind: Kind, default_namespace: &str) -> anyhow::Result<Object> {
    let metadata = &manifest["metadata"];
    let text = |field| metadata[field].as_str().filter(|text| !text.is_empty());
    ensure!(
        metadata["namespace"].is_null() || metadata["namespace"].is_string(),
        "a {kind:?}'s metadata.namespace is not a string; put it in quotes"
    );
    let name = text("name")
        .with_context(|| format!("a {kind:?} has no metadata.name, or one that is not a string"))?;
    let key = Key::new(text("namespace").unwrap_or(default_namespace), name);
    let context = format!("{kind:?} {}", printable(&key.to_string()));
    decode(manifest, Id { key, kind }).context(context)
}

fn decode(manifest: &Value, id: Id) -> anyhow::Result<Object> {
    let (encoded, plain) = fields(id.kind);
    let mut annotations = strings(&manifest["metadata"]["annotations"], "metadata.annotations")?;
    // A deleted object has left its group, even while a finalizer keeps it.
    annotations.retain(|_| manifest["metadata"]["deletionTimestamp"].is_null());
    let head = Head::new(id, annotations);
    let mut data = Data::new();
    // An object that is in no group is not read, because its values may be sealed or encrypted.
    if head.is_primary() || head.is_source() {
        for (key, value) in strings(&manifest[encoded], encoded)? {
            let value = BASE64.decode(value.replace(['\r', '\n'], ""));
            let advice = |_| {
                anyhow!(
                    "{encoded}.{} is not base64; plain text belongs in {plain}",
                    printable(key)
                )
            };
            data.insert(key.to_owned(), value.map_err(advice)?);
        }
        let texts = strings(&manifest[plain], plain)?.into_iter();
        data.extend(texts.map(|(key, value)| (key.into(), value.into())));
    }
    let in_key = |b: u8| b.is_ascii_alphanumeric() || b"-_.".contains(&b);
    ensure!(
        data.keys()
            .all(|key| !key.is_empty() && key.bytes().all(in_key)),
        "a key may have only letters, digits, '-', '_' and '.'"
    );
    Ok(Object {
        head,
        type_: manifest["type"].as_str().unwrap_or("Opaque").to_owned(),
        immutable: manifest["immutable"] == true,
        data,
    })
}

fn strings<'a>(map: &'a Value, path: &str) -> anyhow::Result<Vec<(&'a str, &'a str)>> {
    let entry = |(key, value): (&'a String, &'a Value)| match value {
        Value::String(text) => Ok((key.as_str(), text.as_str())),
        Value::Null => Ok((key.as_str(), "")),
        _ => bail!(
            "{path}.{} is not a string; put it in quotes",
            printable(key)
        ),
    };
    match map {
        Value::Null => Ok(Vec::new()),
        Value::Object(entries) => entries.iter().map(entry).collect(),
        _ => bail!("{path} is not a mapping"),
    }
}

/// `manifest` after `edit`. With `as_text`, a Secret's values that are UTF-8 go to `stringData`.
pub fn write(manifest: &Value, primary: &Object, edit: &Edit, as_text: bool) -> Value {
    let mut object = manifest.as_object().cloned().unwrap_or_default();
    let (encoded, plain) = fields(primary.head.id.kind);
    let as_text = as_text || primary.head.id.kind == Kind::ConfigMap;
    let (mut data, mut string_data) = (Map::new(), Map::new());
    for (key, value) in edit.applied(primary) {
        match str::from_utf8(value) {
            Ok(text) if as_text => string_data.insert(key.to_owned(), json!(text)),
            _ => data.insert(key.to_owned(), json!(BASE64.encode(value))),
        };
    }
    for (field, values) in [(encoded, data), (plain, string_data)] {
        object.remove(field);
        object.extend((!values.is_empty()).then(|| (field.to_owned(), values.into())));
    }

    let mut metadata = manifest["metadata"]
        .as_object()
        .cloned()
        .unwrap_or_default();
    let mut annotations = manifest["metadata"]["annotations"]
        .as_object()
        .cloned()
        .unwrap_or_default();
    // This annotation holds the data from before the merge.
    annotations.remove(common::manifest::LAST_APPLIED);
    for (&name, value) in &edit.annotations {
        annotations.remove(name);
        annotations.extend(value.as_ref().map(|value| (name.to_owned(), json!(value))));
    }
    metadata.remove("managedFields");
    metadata.insert("annotations".to_owned(), annotations.into());
    object.insert("metadata".to_owned(), metadata.into());
    object.into()
}
