//! FoundationDB's connection string.

use crate::api::disaggregated::Fdb;
use crate::cluster::observe::References;
use crate::problem::Problems;

const FIELD: &str = "spec.metaService.fdb";
const KEY: &str = "cluster-file";
/// As Apache's operator spells it.
const REASON: &str = "FDBAddressNotConfiged";

/// The ConfigMap that must be read, as [`References`] names it.
pub fn config_map(fdb: &Fdb) -> Option<String> {
    let map = &fdb.config_map_namespace_name;
    let name = match &*map.namespace {
        "" => map.name.clone(),
        namespace => format!("{namespace}/{}", map.name),
    };
    (fdb.address.is_empty() && !map.name.is_empty()).then_some(name)
}

/// If there is none, the meta service is blocked.
pub fn endpoint(fdb: &Fdb, references: &References, problems: &mut Problems) -> String {
    let found = match config_map(fdb) {
        None => connection_string(&fdb.address)
            .ok_or(format!("{FIELD}: set address, or configMapNamespaceName")),
        Some(name) => {
            let origin = format!("{FIELD}.configMapNamespaceName: ConfigMap {name}");
            (references.config_maps.get(&name))
                .ok_or(format!("{origin} does not exist"))
                .and_then(|files| files.get(KEY).ok_or(format!("{origin} has no key {KEY}")))
                .and_then(|text| {
                    connection_string(text).ok_or(format!("{origin} has an empty {KEY}"))
                })
        }
    };
    let endpoint = found.unwrap_or_else(|why| {
        problems.block(REASON, why);
        ""
    });
    if !endpoint.is_empty() && !endpoint.contains('@') {
        let form = "description:id@host:port";
        problems.warn(
            REASON,
            format!("{FIELD}: a connection string has the form {form}"),
        );
    }
    endpoint.to_owned()
}

/// FoundationDB puts comments before the one line that counts.
fn connection_string(file: &str) -> Option<&str> {
    let mut lines = file
        .trim_start_matches('\u{feff}')
        .split(['\n', '\r'])
        .map(str::trim);
    lines.find(|line| !line.is_empty() && !line.starts_with('#'))
}
