//! The CRD: fresh in the chart, and no stricter than Apache's.
#![allow(clippy::unwrap_used)]

use common::manifest;
use doris_operator::crds::definitions;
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
fn each_crd_is_small_enough_for_kubectl_apply() {
    for crd in definitions() {
        assert!(crd.to_string().len() < 200 << 10);
    }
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

/// The paths of the reference CRD in `file` that ours would prune or refuse. Its status has
/// more than `status_paths`.
fn faults_against(file: &str, status_paths: usize) -> Vec<String> {
    let folder = std::env::var("REFERENCE_DIR").unwrap();
    let file = format!("{folder}/upstream/doris-operator/{file}");
    let theirs = manifest::read(&[file]).unwrap().remove(0);
    let is_namesake = |ours: &Value| ours["metadata"]["name"] == theirs["metadata"]["name"];
    let ours = definitions().into_iter().find(is_namesake).unwrap();
    for name in ["kind", "plural", "singular", "shortNames"] {
        assert_eq!(ours["spec"]["names"][name], theirs["spec"]["names"][name]);
    }
    let [theirs, ours] = [&theirs, &ours].map(|crd| &crd["spec"]["versions"][0]);
    let columns = theirs["additionalPrinterColumns"].as_array().unwrap();
    for (index, column) in columns.iter().enumerate() {
        for key in ["name", "type", "jsonPath"] {
            assert_eq!(ours["additionalPrinterColumns"][index][key], column[key]);
        }
    }
    let mut faults = Vec::new();
    for (part, fewest_paths) in [("spec", 50), ("status", status_paths)] {
        let [theirs, ours] =
            [theirs, ours].map(|it| &it["schema"]["openAPIV3Schema"]["properties"][part]);
        assert!(compare(part, theirs, ours, &mut faults) > fewest_paths);
    }
    faults
}

#[test]
#[ignore = "needs REFERENCE_DIR"]
fn no_path_of_the_reference_crd_is_pruned_or_refused() {
    assert_eq!(
        faults_against("doris.selectdb.com_dorisclusters.yaml", 50),
        [""; 0]
    );
}

#[test]
#[ignore = "needs REFERENCE_DIR"]
fn the_disaggregated_reference_crd_differs_only_by_a_limit_and_a_path_that_nothing_sets() {
    let file = "disaggregated/disaggregated.cluster.doris.com_dorisdisaggregatedclusters.yaml";
    assert_eq!(
        faults_against(file, 25),
        [
            "spec.computeGroups has maxItems 100",
            "status.computeGroupStatuses[].gracefulAction is pruned"
        ]
    );
}
