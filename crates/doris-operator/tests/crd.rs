//! The CRD: fresh in the chart, and no stricter than Apache's.
#![allow(clippy::unwrap_used)]

use common::manifest;
use doris_operator::api::{definition, definitions};
use serde_json::Value;

#[test]
fn the_charts_crd_is_fresh() {
    let file = concat!(
        env!("CARGO_MANIFEST_DIR"),
        "/../../charts/doris-operator/files/crds.yaml"
    );
    assert!(
        manifest::read(&[file]).unwrap() == definitions(),
        "run `cargo xtask crds`"
    );
}

#[test]
fn the_crd_is_small_enough_for_kubectl_apply() {
    assert!(definition().to_string().len() < 200 << 10);
}

/// Notes each path at which `ours` would prune or refuse what `theirs` takes.
fn compare(path: &str, theirs: &Value, ours: &Value, faults: &mut Vec<String>) -> usize {
    if ours.is_null() {
        faults.push(format!("{path} is pruned"));
        return 1;
    }
    let limits = [
        "type",
        "enum",
        "minimum",
        "maximum",
        "maxLength",
        "maxItems",
        "x-kubernetes-list-map-keys",
    ];
    for key in limits.into_iter().filter(|key| !ours[key].is_null()) {
        if ours[key] != theirs[key]
            && ours[key]
                .as_f64()
                .is_none_or(|n| Some(n) != theirs[key].as_f64())
        {
            faults.push(format!("{path} has {key} {}", ours[key]));
        }
    }
    if ours["format"] == "int32" && theirs["format"] != "int32" {
        faults.push(format!("{path} is narrower"));
    }
    let flag = "x-kubernetes-int-or-string";
    if ours[flag] != theirs[flag]
        || ours.get("pattern").is_some() && theirs.get("pattern").is_none()
    {
        faults.push(format!("{path} takes other values"));
    }
    let required = |schema: &Value| schema["required"].as_array().cloned().unwrap_or_default();
    for name in required(ours)
        .iter()
        .filter(|name| !required(theirs).contains(name))
    {
        faults.push(format!("{path} requires {name}"));
    }
    let mut paths = 1;
    for (name, field) in theirs["properties"].as_object().into_iter().flatten() {
        paths += compare(
            &format!("{path}.{name}"),
            field,
            &ours["properties"][name],
            faults,
        );
    }
    for key in ["items", "additionalProperties"]
        .into_iter()
        .filter(|key| theirs[key].is_object())
    {
        paths += compare(&format!("{path}[]"), &theirs[key], &ours[key], faults);
    }
    paths
}

#[test]
#[ignore = "needs REFERENCE_DIR"]
fn no_path_of_the_reference_crd_is_pruned_or_refused() {
    let folder = std::env::var("REFERENCE_DIR").unwrap();
    let file = format!("{folder}/upstream/doris-operator/doris.selectdb.com_dorisclusters.yaml");
    let (theirs, ours) = (manifest::read(&[file]).unwrap().remove(0), definition());
    for name in ["kind", "plural", "singular", "shortNames"] {
        assert_eq!(ours["spec"]["names"][name], theirs["spec"]["names"][name]);
    }
    let mut faults = Vec::new();
    for part in ["spec", "status"] {
        let at = format!("/spec/versions/0/schema/openAPIV3Schema/properties/{part}");
        assert!(
            compare(
                part,
                theirs.pointer(&at).unwrap(),
                ours.pointer(&at).unwrap(),
                &mut faults
            ) > 50
        );
    }
    assert_eq!(faults, [""; 0]);
}
