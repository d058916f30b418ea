//! FoundationDB's connection string.

use crate::api::disaggregated::Fdb;
use crate::cluster::observe::{ALLOWED_NAMESPACES, Files, LiveSet, References};
use crate::problem::Problems;
use crate::reason::Reason;

const FIELD: &str = "spec.metaService.fdb";
const KEY: &str = "cluster-file";
/// The reason is spelt as Apache's operator spells it.
const REASON: Reason = Reason::FDBAddressNotConfiged;

/// The ConfigMap that must be read, as [`References`] names it.
pub fn config_map(fdb: &Fdb) -> Option<String> {
    let map = &fdb.config_map_namespace_name;
    let name = match &*map.namespace {
        "" => map.name.clone(),
        namespace => format!("{namespace}/{}", map.name),
    };
    (fdb.address.is_empty() && !map.name.is_empty()).then_some(name)
}

/// FoundationDB's address. If there is none, the meta service is blocked.
pub fn endpoint(
    fdb: &Fdb,
    namespace: &str,
    set: Option<&LiveSet>,
    references: &References,
    problems: &mut Problems,
) -> String {
    let found = match config_map(fdb) {
        None => connection_string(&fdb.address)
            .ok_or(format!("{FIELD}: set address, or configMapNamespaceName")),
        Some(name) => {
            let origin = format!("{FIELD}.configMapNamespaceName: ConfigMap {name}");
            let (mut files, owner) = (
                references.config_maps.get(&name),
                &fdb.config_map_namespace_name.namespace,
            );
            let mut missing = format!("{origin} does not exist");
            if !owner.is_empty()
                && owner != namespace
                && !files.is_some_and(|it| allows(it, namespace))
            {
                // One message for both cases, so that it tells nothing of the other namespace.
                missing +=
                    &format!(", or its annotation {ALLOWED_NAMESPACES} does not list {namespace}");
                files = files.filter(|files| set.is_some_and(|set| already_has(set, files)));
                if files.is_some() {
                    problems.warn(
                        REASON,
                        format!("{missing}, so a new connection string will not be read"),
                    );
                }
            }
            files
                .ok_or(missing)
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

fn allows(files: &Files, namespace: &str) -> bool {
    let mut listed = files
        .get(ALLOWED_NAMESPACES)
        .into_iter()
        .flat_map(|list| list.split(','));
    listed.any(|name| ["*", namespace].contains(&name.trim()))
}

fn already_has(set: &LiveSet, files: &Files) -> bool {
    let text = files.get(KEY).and_then(|text| connection_string(text));
    text.is_some_and(|text| set.template.contains(&serde_json::json!(text).to_string()))
}

/// FoundationDB puts comments before the one line that counts.
fn connection_string(file: &str) -> Option<&str> {
    let mut lines = file
        .trim_start_matches('\u{feff}')
        .split(['\n', '\r'])
        .map(str::trim);
    lines.find(|line| !line.is_empty() && !line.starts_with('#'))
}
