//! The stand-in's part in backups, held to what a real FE answered.

use e2e::backup::{Catalog, S3};
use e2e::fe::wire::Reply;
use e2e::harness::each;
use serde_json::{Value, json};

/// Forms that the operator never sends, and errors in the words of Amazon's Java library.
const LEFT_OUT: [&str; 9] = [
    "SHOW CREATE",
    "ALTER ",
    "`ro`",
    "`bad`",
    "`a.b`",
    " ON (",
    "timeout",
    "nope",
    "SHOW TABLES",
];

#[test]
#[ignore = "needs REFERENCE_DIR"]
fn the_stand_in_gives_the_reference_columns_and_errors() {
    let (s3, mut catalog, mut replayed) = (S3::shared(), Catalog::default(), 0);
    catalog.databases = serde_json::from_value(
        json!({"shop": {"orders": ""}, "copy": {}, "few": {}, "other": {}, "late": {}}),
    )
    .unwrap();
    for file in ["repository", "backup", "restore"] {
        let path = format!(
            "{}/doris/recordings/{file}.json",
            std::env::var("REFERENCE_DIR").unwrap()
        );
        let entries: Value = serde_json::from_slice(&std::fs::read(path).unwrap()).unwrap();
        for entry in each(&entries) {
            let Some(statement) = entry["statement"].as_str() else {
                continue;
            };
            let is_unprivileged_show =
                entry["as"] == "node" && statement.starts_with("SHOW BACKUP");
            if is_unprivileged_show || LEFT_OUT.iter().any(|text| statement.contains(text)) {
                continue;
            }
            let statement = (statement.replace("http://127.0.0.1:19000", &s3.endpoint()))
                .replace("the-access-key", &s3.keys.access)
                .replace("the-secret-key", &s3.keys.secret);
            let last = each(&entry["rows"]).last();
            catalog.hold = !last.is_some_and(|row| each(row).any(|cell| cell == "FINISHED"));
            let without_ids = |text: &str| text.replace(char::is_numeric, "");
            match catalog.answer(&statement, entry["as"] != "node").unwrap() {
                Reply::Done => assert_eq!(entry["ok"], true, "{entry}"),
                Reply::Error(text) => assert_eq!(
                    Some(without_ids(&format!("errCode = 2, detailMessage = {text}"))),
                    entry["error"]["message"].as_str().map(without_ids),
                    "{entry}"
                ),
                Reply::Table { columns, .. } => {
                    assert_eq!(json!(columns), entry["columns"], "{entry}")
                }
                _ => panic!("no answer to {entry}"),
            }
            replayed += 1;
        }
    }
    assert!(replayed > 60, "{replayed}");
}
