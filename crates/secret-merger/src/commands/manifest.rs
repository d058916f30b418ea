//! Secret manifests, read as the API server would read them. No error quotes a value.

use anyhow::{Context, anyhow, bail, ensure};
use base64::Engine;
use base64::engine::{GeneralPurpose, GeneralPurposeConfig};
use common::Key;
use serde_json::{Map, Value, json};

use crate::rules::{Data, Edit, Head, Secret};

/// Go's decoder, which the API server uses, does not check the unused bits.
const BASE64: GeneralPurpose = GeneralPurpose::new(
    &base64::alphabet::STANDARD,
    GeneralPurposeConfig::new().with_decode_allow_trailing_bits(true),
);

pub fn is_secret(object: &Value) -> bool {
    object["kind"] == "Secret"
        && object["apiVersion"]
            .as_str()
            .is_none_or(|version| version == "v1")
}

pub fn read(manifest: &Value, default_namespace: &str) -> anyhow::Result<Secret> {
    let metadata = &manifest["metadata"];
    let text = |field| metadata[field].as_str().filter(|text| !text.is_empty());
    ensure!(
        metadata["namespace"].is_null() || metadata["namespace"].is_string(),
        "a Secret's metadata.namespace is not a string; put it in quotes"
    );
    let name =
        text("name").context("a Secret has no metadata.name, or one that is not a string")?;
    let key = Key::new(text("namespace").unwrap_or(default_namespace), name);
    decode(manifest, key.clone()).with_context(|| format!("Secret {key}"))
}

fn decode(manifest: &Value, key: Key) -> anyhow::Result<Secret> {
    // Sealed or encrypted values of Secrets in no group are none of our business.
    let annotations = &manifest["metadata"]["annotations"];
    let head = Head::new(key, strings(annotations, "metadata.annotations")?);
    let mut data = Data::new();
    if head.role.is_some() {
        for (key, value) in strings(&manifest["data"], "data")? {
            let value = BASE64.decode(value.replace(['\r', '\n'], ""));
            let advice = |_| anyhow!("data.{key} is not base64; plain text belongs in stringData");
            data.insert(key.to_owned(), value.map_err(advice)?);
        }
        let plain = strings(&manifest["stringData"], "stringData")?;
        data.extend(
            plain
                .into_iter()
                .map(|(key, value)| (key.into(), value.into())),
        );
    }
    let in_key = |b: u8| b.is_ascii_alphanumeric() || b"-_.".contains(&b);
    ensure!(
        data.keys()
            .all(|key| !key.is_empty() && key.bytes().all(in_key)),
        "a key may have only letters, digits, '-', '_' and '.'"
    );
    Ok(Secret {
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
        _ => bail!("{path}.{key} is not a string; put it in quotes"),
    };
    match map {
        Value::Null => Ok(Vec::new()),
        Value::Object(entries) => entries.iter().map(entry).collect(),
        _ => bail!("{path} is not a mapping"),
    }
}

/// `manifest` after `edit`. With `as_text`, values that are UTF-8 go to `stringData`.
pub fn write(manifest: &Value, primary: &Secret, edit: &Edit, as_text: bool) -> Value {
    let mut object = manifest.as_object().cloned().unwrap_or_default();
    let (mut data, mut string_data) = (Map::new(), Map::new());
    for (key, value) in edit.applied(primary) {
        match str::from_utf8(value) {
            Ok(text) if as_text => string_data.insert(key.to_owned(), json!(text)),
            _ => data.insert(key.to_owned(), json!(BASE64.encode(value))),
        };
    }
    for (field, values) in [("data", data), ("stringData", string_data)] {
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
    // It holds the data from before the merge.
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
