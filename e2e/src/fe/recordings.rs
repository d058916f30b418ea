//! The stand-in against the replies of a real FE, which are in `$REFERENCE_DIR/doris/recordings`.

use serde_json::{Value, json};

use super::model::{Kind, Model, Process};
use super::settings::Privilege;
use super::wire::{self, Reply};

fn recording(name: &str) -> Vec<Value> {
    let folder = std::env::var("REFERENCE_DIR").unwrap();
    let text = std::fs::read(format!("{folder}/doris/recordings/{name}.json")).unwrap();
    serde_json::from_slice(&text).unwrap()
}

fn process(pod: &str, kind: Kind) -> Process {
    Process {
        kind,
        host: format!("{pod}.doris.test"),
        pod_uid: fastrand::u64(..).to_string(),
        restarts: 0,
        disk: pod.to_owned(),
        version: "4.0.0".to_owned(),
        compute_only: false,
    }
}

fn wait(model: &mut Model) {
    (0..20).for_each(|_| model.advance());
}

fn start(model: &mut Model, pod: &str, kind: Kind) {
    model.set_process(pod, Some(process(pod, kind)));
    wait(model);
}

fn stop(model: &mut Model, pod: &str) {
    model.set_process(pod, None);
    wait(model);
}

fn run(model: &mut Model, statement: &str) {
    assert!(matches!(model.execute(statement, "root", 0), Reply::Done));
}

/// The cluster that was recorded.
fn cluster() -> Model {
    let mut model = Model::default();
    for (pods, kind) in [
        ("fe-0 fe-1 fe-2", Kind::Follower),
        ("fe-3", Kind::Observer),
        ("be-0 be-1 be-2 be-3", Kind::Backend),
        ("broker-0", Kind::Broker),
    ] {
        pods.split(' ').for_each(|pod| start(&mut model, pod, kind));
    }
    model.create_table(
        "__internal_schema.partition_statistics",
        7,
        &[("default", 3)],
    );
    model.create_table("shop.orders", 8, &[("default", 3)]);
    model.settings.users.insert("node".into(), "node-pw".into());
    model.settings.pace = 0;
    model
}

/// The columns, the error or the success of a reply, in the form of a recording.
fn outline(reply: Reply) -> Value {
    let error =
        |message: String| json!({"error": {"code": 1105, "sqlstate": "HY000", "message": message}});
    match reply {
        Reply::Done => json!({"ok": true}),
        Reply::Table { columns, .. } => json!({"columns": columns}),
        Reply::Error(text) => error(format!("errCode = 2, detailMessage = {text}")),
        Reply::BareError(text) => error(text),
        Reply::Hang | Reply::Later | Reply::Close => json!({"no_answer": "timeout"}),
    }
}

#[track_caller]
fn compare(model: &mut Model, entry: &Value) {
    let (statement, user) = (entry["statement"].as_str(), entry["as"].as_str());
    let ours = outline(model.execute(statement.unwrap(), user.unwrap(), 0));
    let (key, value) = ours.as_object().unwrap().iter().next().unwrap();
    assert_eq!(entry[key], *value, "{entry}");
}

/// The entries with a statement that operations send. Backups and users have their own stand-in.
fn statements(name: &str) -> Vec<Value> {
    let ours = "SHOW FRONTEND,SHOW BACKENDS,SHOW BROKER,SHOW CATALOG,SHOW NOTHING,ADMIN ,\
        SHOW PROC '/cluster_health,SHOW PROC '/statistic,\
        ALTER SYSTEM D,CANCEL DECOMMISSION,SET sql_mode";
    let mut entries = recording(name);
    entries.retain(|entry| {
        let statement = entry["statement"].as_str().unwrap_or_default();
        ours.split(',').any(|start| statement.starts_with(start))
    });
    assert!(!entries.is_empty());
    entries
}

#[test]
#[ignore = "needs REFERENCE_DIR"]
fn the_stand_in_has_the_reference_columns_and_errors() {
    for name in [
        "healthy",
        "first-start",
        "config",
        "errors",
        "wal",
        "recycle-bin",
        "scheduler-off",
    ] {
        let mut model = cluster();
        match name {
            "wal" | "scheduler-off" => start(&mut model, "be-4", Kind::Backend),
            "recycle-bin" => start(&mut model, "be-5", Kind::Backend),
            _ => {}
        }
        statements(name)
            .iter()
            .for_each(|entry| compare(&mut model, entry));
    }
    let mut model = cluster();
    stop(&mut model, "be-3");
    statements("be-dead")
        .iter()
        .for_each(|entry| compare(&mut model, entry));

    let mut model = cluster();
    run(
        &mut model,
        r#"ALTER SYSTEM DECOMMISSION BACKEND "be-3.doris.test:9050""#,
    );
    for entry in statements("decommission") {
        if entry["note"] == "Too late." {
            model.settings.pace = 5;
            wait(&mut model);
        }
        compare(&mut model, &entry);
    }
}

#[test]
#[ignore = "needs REFERENCE_DIR"]
fn the_stand_in_takes_the_reference_changes() {
    let mut model = cluster();
    for mut entry in statements("changes") {
        // The stand-in's brokers all have the default port.
        let statement = entry["statement"]
            .as_str()
            .unwrap()
            .replace("broker-0.doris.test:8001", "broker-1.doris.test:8000");
        let added = [
            ("be-8", "DROPP", Kind::Backend),
            ("fe-4", "FOLLOWER", Kind::Follower),
            ("fe-4", "OBSERVER", Kind::Observer),
            ("broker-1", "BROKER", Kind::Broker),
        ];
        for (pod, word, kind) in added {
            if statement.contains(word) && entry["note"] != "A second time." {
                model.add(pod, process(pod, kind));
            }
        }
        entry["statement"] = json!(statement);
        compare(&mut model, &entry);
    }

    let mut model = cluster();
    model.settings.favourite = Some("fe-2".into());
    model.depose();
    stop(&mut model, "fe-1");
    statements("drop-frontend")
        .iter()
        .for_each(|entry| compare(&mut model, entry));
}

#[test]
#[ignore = "needs REFERENCE_DIR"]
fn the_stand_in_has_the_reference_privileges_and_logins() {
    let mut model = cluster();
    model.settings.grants.insert("ops".into(), [].into());
    for entry in statements("users") {
        if entry["note"] == "ADMIN_PRIV alone." {
            model
                .settings
                .grants
                .insert("ops".into(), [Privilege::Admin].into());
        }
        compare(&mut model, &entry);
    }
    let mut refusals = recording("errors");
    refusals.retain(|entry| entry["error"]["code"] == 1045);
    assert_eq!(refusals.len(), 5);
    for entry in refusals {
        let with_password = entry["note"] != "Login with no password.";
        let denial = wire::denial(entry["as"].as_str().unwrap(), with_password);
        assert_eq!(entry["error"]["message"], denial);
    }
}

#[test]
#[ignore = "needs REFERENCE_DIR"]
fn the_stand_in_has_the_reference_settings_over_http() {
    let (mut model, mut compared) = (cluster(), 0);
    for entry in recording("config") {
        if entry["statement"].is_string() {
            compare(&mut model, &entry);
        }
        let request = entry["request"].as_str().unwrap_or_default();
        if request.contains("conf_item") && entry["on"] == "master" {
            let login = entry["as"].as_str().map(|user| match user {
                _ if entry["note"] == "Wrong password." => (user, "wrong"),
                _ => (user, model.settings.users[user].as_str()),
            });
            let ours = model
                .get(request.trim_start_matches("GET "), login)
                .unwrap();
            assert_eq!(
                ours.to_string().replace("127.0.0.99", "127.0.0.1"),
                entry["body"].to_string()
            );
            compared += 1;
        }
    }
    assert_eq!(compared, 5);
}

#[test]
#[ignore = "needs REFERENCE_DIR"]
fn the_stand_in_is_like_the_reference_without_a_majority() {
    let entries = statements("no-master");
    let mut model = cluster();
    ["fe-1", "fe-0"]
        .into_iter()
        .for_each(|pod| stop(&mut model, pod));
    // The other two wordings last only for a moment.
    let lasting = |entry: &&Value| {
        entry["error"]["message"]
            .as_str()
            .is_some_and(|text| text.contains("master client"))
    };
    entries
        .iter()
        .filter(lasting)
        .for_each(|entry| compare(&mut model, entry));

    let mut model = cluster();
    ["fe-1", "fe-2"]
        .into_iter()
        .for_each(|pod| stop(&mut model, pod));
    let [.., listing, change, _, _] = &entries[..] else {
        panic!("the recording is too short");
    };
    compare(&mut model, listing);
    compare(&mut model, change);
}

#[test]
#[ignore = "needs REFERENCE_DIR"]
fn the_stand_in_has_the_reference_elections() {
    let mut model = cluster();
    let entries = recording("elections");
    // In the last, two followers started at once, which leaves the result to chance.
    for entry in &entries[1..entries.len() - 1] {
        let (killed, winner) = (entry["killed"].as_str().unwrap(), &entry["winner"]);
        let note = entry["note"].as_str().unwrap_or_default();
        if note.is_empty() {
            stop(&mut model, killed);
        } else {
            stop(&mut model, "fe-2");
            stop(&mut model, "fe-1");
            start(&mut model, "fe-2", Kind::Follower);
        }
        let master = model.member(model.master.unwrap()).unwrap().pod.clone();
        assert_eq!(*winner, master, "{entry}");
        for pod in ["fe-0", "fe-1", "fe-2"] {
            if !model.running.contains_key(pod) {
                start(&mut model, pod, Kind::Follower);
            }
        }
    }
}
