//! The parsers against the replies of real FEs of Doris 4 and 2.1, in `$REFERENCE_DIR/doris`.

use serde_json::Value;

use super::*;

fn folder() -> std::path::PathBuf {
    std::path::Path::new(&std::env::var("REFERENCE_DIR").unwrap()).join("doris/recordings")
}

fn recording(name: &str) -> Vec<Value> {
    let text = std::fs::read(folder().join(name).with_extension("json")).unwrap();
    serde_json::from_slice(&text).unwrap()
}

fn rows(entry: &Value) -> Vec<Row> {
    let texts = |cells: &Value| -> Vec<String> {
        let cells = cells.as_array().unwrap().iter();
        cells
            .map(|cell| cell.as_str().unwrap_or("").into())
            .collect()
    };
    let row = |cells| {
        Row(texts(&entry["columns"])
            .into_iter()
            .zip(texts(cells))
            .collect())
    };
    entry["rows"].as_array().unwrap().iter().map(row).collect()
}

/// Each statement in the recording `name` that gave rows, with those rows.
fn answered(name: &str) -> impl Iterator<Item = (String, Vec<Row>)> {
    recording(name).into_iter().filter_map(|entry| {
        let sql = entry["statement"].as_str()?.to_owned();
        entry["rows"].is_array().then(|| (sql, rows(&entry)))
    })
}

/// The recorded replies that start with `prefix`.
pub fn recorded(name: &str, prefix: &str) -> Vec<(String, Vec<Row>)> {
    answered(name)
        .filter(|(sql, _)| sql.starts_with(prefix))
        .collect()
}

/// Each reply to a statement that holds `words`.
fn replies(name: &str, words: &str) -> Vec<Vec<Row>> {
    let matching = answered(name).filter(|(sql, _)| sql.contains(words));
    matching.map(|(_, rows)| rows).collect()
}

fn nodes(rows: &[Row], node: fn(&Row) -> Result<Node, String>) -> Vec<Node> {
    rows.iter().map(|row| node(row).unwrap()).collect()
}

/// Reads an entry as the client would. Gives false if the client never sends its statement.
fn read(entry: &Value) -> bool {
    if let Some(path) = entry["request"]
        .as_str()
        .filter(|path| path.contains("/config/fe?"))
    {
        let key = path.rsplit('=').next().unwrap();
        match http::data(path, entry["body"].to_string().as_bytes()) {
            Ok(data) => assert!(http::setting(&data, key).and_then(boolean).is_some()),
            Err(error) => assert!(error.is_denied() && entry["body"]["code"] == 401),
        }
        return true;
    }
    let sql = entry["statement"].as_str().unwrap_or_default();
    if let Some(message) = entry["error"]["message"]
        .as_str()
        .filter(|_| !sql.is_empty())
    {
        let cause = Statement::new(sql).cause(message);
        assert!(!cause.is_empty() && message.trim_end().ends_with(&cause));
        assert!(!cause.contains("errCode"), "{cause}");
        return true;
    }
    if !entry["rows"].is_array() {
        return false;
    }
    let rows = rows(entry);
    match sql.trim_start_matches("ADMIN ") {
        "SHOW FRONTENDS" => drop(nodes(&rows, node::frontend)),
        "SHOW BACKENDS" => drop(nodes(&rows, node::backend)),
        "SHOW BROKER" => drop(nodes(&rows, node::broker)),
        "SHOW PROC '/cluster_health/tablet_health'" => _ = tablets::health(&rows).unwrap(),
        "SHOW PROC '/statistic'" => drop(replication::databases(&rows).unwrap()),
        sql if sql.starts_with("SHOW PARTITIONS") => drop(replication::allocations(&rows).unwrap()),
        "SHOW ALL GRANTS" => {
            assert!(grants::principals(&rows, "UserIdentity").contains_key("'root'@'%'"))
        }
        sql if sql.starts_with("SHOW CREATE TABLE") && !rows[0].text("Create Table").is_empty() => {
            let table = definition::Definition::parse(rows[0].text("Create Table"));
            assert!(
                allocation(table.get("replication_allocation")).is_some(),
                "{sql}"
            );
        }
        sql if sql.starts_with("SHOW FRONTEND CONFIG") => {
            assert_eq!(switch::value(&rows).is_ok(), !sql.contains("no_such_key"));
        }
        _ => return false,
    }
    true
}

#[test]
#[ignore = "needs REFERENCE_DIR"]
fn every_reference_reply_to_our_statements_is_read() {
    for (set, least) in [("recordings", 300), ("recordings-2.1", 30)] {
        let files = std::fs::read_dir(folder().with_file_name(set)).unwrap();
        let entries = files.flat_map(|file| recording(file.unwrap().path().to_str().unwrap()));
        let count = entries.filter(read).count();
        assert!(count >= least, "{set}: {count}");
    }
}

#[test]
#[ignore = "needs REFERENCE_DIR"]
fn the_reference_health_and_replication_have_the_right_values() {
    for (name, unhealthy, redundant, unrecoverable) in [
        ("healthy", 0, 0, 0),
        ("be-dead", 18, 0, 3),
        ("decommission", 18, 0, 0),
        ("scheduler-off", 9, 1, 0),
        ("recycle-bin", 0, 0, 0),
        ("decommission-dead", 2, 0, 2),
    ] {
        let expected = Health {
            unhealthy,
            redundant,
            unrecoverable,
        };
        let rows = &replies(name, "tablet_health")[0];
        assert_eq!(tablets::health(rows), Ok(expected), "{name}");
    }
    let databases = replication::databases(&replies("healthy", "/statistic")[0]).unwrap();
    let names: Vec<_> = databases.iter().map(|(_, name)| name).collect();
    assert_eq!(names, ["__internal_schema", "shop"]);
    let audit_log = replication::allocations(&replies("first-start", "SHOW PARTITIONS")[0]);
    assert_eq!(audit_log, Ok(vec![[("default".into(), 1)].into()]));
}

#[test]
#[ignore = "needs REFERENCE_DIR"]
fn the_reference_backends_have_the_right_values() {
    let first =
        |name, index: usize| node::backend(&replies(name, "SHOW BACKENDS")[index][0]).unwrap();
    let be = first("healthy", 0);
    assert_eq!(be.address.to_string(), "be-0.doris.test:9050");
    assert_eq!(
        (be.tablets, be.data_bytes, be.total_bytes),
        (19, 19 << 20, 100 << 30)
    );
    assert!(be.alive && be.has_reported() && be.location == "default");
    let never_started = first("first-start", 1);
    assert!(!never_started.alive && !never_started.has_reported());
    let with_logs = nodes(&replies("wal", "SHOW BACKENDS")[0], node::backend);
    assert!(
        with_logs
            .iter()
            .any(|be| be.decommissioning && be.tablets == 0)
    );
    let all = nodes(
        &replies("decommission-dead", "SHOW BACKENDS")[0],
        node::backend,
    );
    assert_eq!(all.iter().filter(|be| be.compute_only).count(), 1);
}

#[test]
#[ignore = "needs REFERENCE_DIR"]
fn no_reference_master_is_trusted_without_its_followers() {
    let master = |rows: &[Row]| {
        let frontends = nodes(rows, node::frontend);
        node::working_master(&frontends).map(|master| master.address.host.clone())
    };
    let left_alone = replies("no-master", "SHOW FRONTENDS").pop().unwrap();
    let (alive, followers) = (1, 3);
    assert_eq!(
        master(&left_alone),
        Err(Error::NoMajority { alive, followers })
    );
    // Followers that were added and never joined have no vote, and changes went through.
    for rows in replies("first-start", "SHOW FRONTENDS") {
        assert_eq!(master(&rows).unwrap(), "fe-0.doris.test");
    }
    let errors = recording("no-master").into_iter().filter_map(|entry| {
        let cause = Statement::new("").cause(entry["error"]["message"].as_str()?);
        Some(Error::of_reply("", cause))
    });
    assert_eq!(errors.collect::<Vec<_>>(), vec![Error::NoMaster; 13]);
}
