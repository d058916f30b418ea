//! The folders that a conf file has Doris write to.

use serde::Deserialize;

use super::file::File;
use crate::cluster::model::Role;

/// A backend has a few disks, and each may become a claim template.
const MOST_DATA_PATHS: usize = 128;

/// Where `role` keeps its data unless its conf says otherwise.
pub fn default_data_path(role: Role) -> Option<&'static str> {
    match role {
        Role::Fe => Some("/opt/apache-doris/fe/doris-meta"),
        Role::Be | Role::Cn => Some("/opt/apache-doris/be/storage"),
        Role::CacheBe => Some("/opt/apache-doris/be/file_cache"),
        Role::Broker | Role::MetaService => None,
    }
}

/// An entry of `file_cache_path`.
#[derive(Deserialize)]
struct Cache {
    path: String,
    #[serde(default)]
    storage: String,
}

pub(super) fn data(role: Role, file: &File) -> Result<Vec<String>, String> {
    let key = match role {
        Role::Fe => "meta_dir",
        Role::CacheBe => "file_cache_path",
        _ => "storage_root_path",
    };
    let Some(default) = default_data_path(role) else {
        return Ok(Vec::new());
    };
    let Some(value) = file.get(key).transpose()? else {
        return Ok(vec![default.to_owned()]);
    };
    let fault = |fault: &str| format!("{}: {key} {fault}", file.place(key));
    let caches: Vec<Cache> = match role {
        Role::CacheBe => serde_json::from_str(&value).map_err(|_| {
            fault(
                r#"must be JSON on one line, such as [{"path":"/cache","total_size":1073741824}]"#,
            )
        })?,
        _ => Vec::new(),
    };
    let listed: Vec<&str> = match role {
        Role::Fe => vec![&value],
        Role::CacheBe => (caches.iter().filter(|cache| cache.storage != "memory"))
            .map(|cache| &*cache.path)
            .collect(),
        // Options such as `medium:ssd` follow a comma. A `.SSD` ending is part of the path.
        _ => (value.split(';').filter_map(|entry| entry.split(',').next())).collect(),
    };
    if listed.len() > MOST_DATA_PATHS {
        return Err(fault(&format!("may name at most {MOST_DATA_PATHS} paths")));
    }
    let mut paths = Vec::new();
    for path in (listed.into_iter().map(str::trim)).filter(|path| !path.is_empty()) {
        let path = path.trim_end_matches('/').to_owned();
        if !path.starts_with('/') || paths.contains(&path) {
            return Err(fault("must hold distinct absolute paths, with no quotes"));
        }
        paths.push(path);
    }
    if paths.is_empty() && caches.iter().all(|cache| cache.storage != "memory") {
        return Err(fault("names no path"));
    }
    Ok(paths)
}

/// Unless the conf says otherwise, a backend keeps its write-ahead logs in `storage_root_path`, even in
/// a compute group.
pub(super) fn write_ahead_logs(role: Role, file: &File) -> Vec<String> {
    let own = file
        .get("group_commit_wal_path")
        .and_then(Result::ok)
        .unwrap_or_default();
    let paths = own.split(';').map(|path| path.trim().trim_end_matches('/'));
    let paths = paths.filter(|path| path.starts_with('/') && role.is_backend());
    let paths: Vec<_> = paths.take(MOST_DATA_PATHS).map(str::to_owned).collect();
    match role {
        Role::CacheBe if paths.is_empty() => data(Role::Be, file).unwrap_or_default(),
        _ => paths,
    }
}

/// A shell reads `LOG_DIR`, so it may have quotes, and `$DORIS_HOME` with no braces. `log_dir` is
/// the meta service's.
pub(super) fn log(role: Role, file: &File) -> String {
    let path = |key| {
        let path = file.get(key)?.ok()?.replace("$DORIS_HOME", role.home());
        let path = path.trim_matches('"').trim_end_matches('/');
        path.starts_with('/').then(|| path.to_owned())
    };
    let set = ["sys_log_dir", "LOG_DIR", "log_dir"]
        .into_iter()
        .find_map(path);
    set.unwrap_or_else(|| format!("{}/log", role.home()))
}
