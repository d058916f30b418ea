//! Generated passwords, and `spec.rootPasswordSecret`.

use std::sync::{Arc, Mutex};

use e2e::doris::{KIND, secret};
use e2e::fe::rig::{NAME, Rig, manifest};
use e2e::fe::wire::Reply;
use e2e::fe::{Privilege, serve_users};
use e2e::harness::{each, lock, scratch, wait_until};
use e2e::tools;
use serde_json::{Value, json};
use sha1::{Digest, Sha1};

fn hash(password: &str) -> String {
    format!(
        "*{}",
        hex::encode_upper(Sha1::digest(Sha1::digest(password)))
    )
}

/// Every statement that FE gets. While `limit` is reached, one that changes a user takes effect but
/// gets no answer.
#[derive(Default)]
struct Wire {
    statements: Vec<String>,
    changes: usize,
    limit: Option<usize>,
}

fn rig() -> (Rig, Arc<Mutex<Wire>>) {
    let (rig, wire) = (Rig::empty(), Arc::<Mutex<Wire>>::default());
    rig.doris.set(|settings| {
        settings.users.insert("admin".into(), String::new());
        settings
            .grants
            .insert("admin".into(), [Privilege::Admin].into());
    });
    let shared = Arc::clone(&wire);
    rig.doris.extend(move |request| {
        let mut wire = lock(&shared);
        wire.statements.push(request.statement.to_owned());
        let reply = serve_users(request)?;
        wire.changes += usize::from(matches!(reply, Reply::Done));
        Some(if wire.limit.is_some_and(|limit| wire.changes >= limit) {
            Reply::Hang
        } else {
            reply
        })
    });
    (rig, wire)
}

fn set_secrets(rig: &Rig, root: &str, ops: &str) {
    rig.ns
        .apply(secret("root", json!({"password": format!("{root}\n")})));
    rig.ns
        .apply(secret("ops", json!({"username": "ops", "password": ops})));
}

fn both() -> Value {
    json!({"rootPasswordSecret": "root", "authSecret": "ops"})
}

fn wait_for_passwords(rig: &Rig, wanted: &[(&str, &str)]) {
    wait_until(&format!("{wanted:?}"), || {
        let mut all = false;
        rig.doris.set(|settings| {
            all = wanted
                .iter()
                .all(|&(user, password)| settings.users.get(user) == Some(&hash(password)))
        });
        all
    });
}

/// Runs the command of FE's container with its folder moved, and an entrypoint that prints its
/// arguments. Gives the `fe_custom.conf` that it leaves.
fn first_start_conf(api: &e2e::harness::Api) -> String {
    use std::os::unix::fs::PermissionsExt;

    let set = api.wait("StatefulSet", "db-fe", "the StatefulSet", |_| true);
    let container = &set["spec"]["template"]["spec"]["containers"][0];
    let folder = scratch("image");
    std::fs::create_dir_all(folder.join("fe/conf")).unwrap();
    std::fs::write(folder.join("fe_entrypoint.sh"), "#!/bin/sh\necho \"$@\"").unwrap();
    std::fs::set_permissions(
        folder.join("fe_entrypoint.sh"),
        PermissionsExt::from_mode(0o755),
    )
    .unwrap();
    let words = each(&container["command"]).chain(each(&container["args"]));
    let words: Vec<_> = words
        .map(|word| {
            word.as_str()
                .unwrap()
                .replace("/opt/apache-doris", folder.to_str().unwrap())
        })
        .collect();
    let mut command = std::process::Command::new(&words[0]);
    for variable in
        each(&container["env"]).filter(|variable| variable["valueFrom"]["secretKeyRef"].is_object())
    {
        let source = &variable["valueFrom"]["secretKeyRef"];
        let mut texts = e2e::doris::secret_texts(api, source["name"].as_str().unwrap());
        command.env(
            variable["name"].as_str().unwrap(),
            texts.remove(source["key"].as_str().unwrap()).unwrap(),
        );
    }
    assert_eq!(tools::output(command.args(&words[1..])), "$(ENV_FE_ADDR)\n");
    std::fs::read_to_string(folder.join("fe/conf/fe_custom.conf")).unwrap()
}

#[test]
fn a_new_cluster_starts_with_its_passwords_and_only_hashes_are_sent() {
    let (rig, wire) = rig();
    set_secrets(&rig, "r00t's \"pass\"", "0ps-pass");
    rig.doris.set(|settings| {
        drop(
            settings
                .users
                .insert("root".into(), hash("r00t's \"pass\"")),
        )
    });
    rig.create(manifest(1, 1, both()));
    let conf = first_start_conf(&rig.ns);
    assert!(
        conf.contains("\ninitial_root_password = *") && !conf.contains(&hash("r00t's \"pass\"")),
        "{conf}"
    );
    wait_for_passwords(&rig, &[("admin", "r00t's \"pass\""), ("ops", "0ps-pass")]);
    rig.doris.set(|settings| {
        assert!(settings.allows("ops", Privilege::Node) && settings.allows("ops", Privilege::Admin))
    });
    rig.ns.wait_for_event(NAME, "PasswordsSet");
    rig.operator.assert_at_rest();

    let objects = [rig.ns.get(KIND, NAME), rig.ns.get("StatefulSet", "db-fe")];
    let shown = format!(
        "{objects:?} {:?} {}",
        rig.ns.events(NAME),
        rig.operator.logs()
    );
    let sent = lock(&wire).statements.join("\n");
    for password in ["r00t", "0ps-pass"] {
        assert!(
            !shown.contains(password) && !sent.contains(password),
            "{password}"
        );
    }
    assert!(!shown.contains(&hash("0ps-pass")) && !shown.contains(&hash("r00t's \"pass\"")));
}

#[test]
fn killed_after_any_statement_and_edited_meanwhile_nobody_is_locked_out() {
    let (rig, wire) = rig();
    set_secrets(&rig, "first", "first");
    rig.create(manifest(1, 1, both()));
    rig.ns.wait_for_event(NAME, "PasswordsSet");
    rig.doris.clear_history();
    for statements in 1..=3 {
        rig.operator.kill();
        set_secrets(
            &rig,
            &format!("lost-{statements}"),
            &format!("lost-{statements}"),
        );
        let limit = lock(&wire).changes + statements;
        lock(&wire).limit = Some(limit);
        rig.operator.restart();
        wait_until("the statement", || lock(&wire).changes >= limit);
        rig.operator.kill();
        lock(&wire).limit = None;

        set_secrets(&rig, "first", "second");
        rig.operator.restart();
        wait_for_passwords(
            &rig,
            &[("root", "first"), ("admin", "first"), ("ops", "second")],
        );
    }
    set_secrets(&rig, "third", "fourth");
    wait_for_passwords(
        &rig,
        &[("root", "third"), ("admin", "third"), ("ops", "fourth")],
    );
    rig.settle("fe 1/1, be 1/1");
    assert_eq!(rig.history(&["stop"]), [""; 0]);
}

#[test]
fn an_existing_cluster_is_warned_and_changes_only_when_asked() {
    let (rig, wire) = rig();
    rig.create(manifest(1, 1, json!({})));
    assert!(
        rig.ns
            .wait_for_event(NAME, "RootHasNoPassword")
            .contains("rootPasswordSecret")
    );
    assert_eq!(lock(&wire).changes, 0);
    assert!(rig.ns.find("Secret", "db-passwords").is_none());

    rig.ns
        .apply(secret("root", json!({"password": "windows\r\n"})));
    rig.edit(json!({"rootPasswordSecret": "root"}));
    rig.wait("the cause", |cluster| {
        cluster["status"]
            .to_string()
            .contains("Windows line ending")
    });
    assert_eq!(lock(&wire).changes, 0);

    rig.ns.apply(secret("root", json!({"password": "unix"})));
    wait_for_passwords(&rig, &[("root", "unix"), ("admin", "unix")]);
    rig.settle("fe 1/1, be 1/1");
    let volumes = &rig.ns.get("Pod", "db-be-0")["spec"]["volumes"];
    assert!(
        each(volumes).any(|volume| volume["secret"]["secretName"] == "root"),
        "{volumes}"
    );
}

#[test]
fn a_root_password_that_was_changed_by_hand_is_reported_and_can_be_handed_over() {
    let (rig, _) = rig();
    set_secrets(&rig, "first", "ops");
    rig.create(manifest(1, 1, both()));
    rig.ns.wait_for_event(NAME, "PasswordsSet");
    rig.doris
        .set(|settings| drop(settings.users.insert("root".into(), hash("by-hand"))));
    set_secrets(&rig, "second", "ops");
    rig.ns.wait_for_event(NAME, "RootPasswordUnknown");
    set_secrets(&rig, "by-hand", "ops");
    wait_for_passwords(&rig, &[("root", "by-hand"), ("admin", "by-hand")]);
}

#[test]
fn a_new_cluster_gets_passwords_that_outlive_it_as_its_claims_do() {
    let (rig, _) = rig();
    let usual = manifest(1, 1, json!({"generatePasswords": null}));
    rig.create(usual.clone());
    let generated = e2e::doris::secret_texts(&rig.ns, "db-generated-passwords");
    assert_eq!(
        Vec::from_iter(generated.keys()),
        ["admin", "doris_operator", "root"]
    );
    wait_for_passwords(
        &rig,
        &Vec::from_iter(
            generated
                .iter()
                .map(|(user, password)| (&**user, &**password)),
        ),
    );
    let shown = format!(
        "{:?} {:?} {}",
        rig.ns.list("Pod", ""),
        rig.ns.list("Event", ""),
        rig.operator.logs()
    );
    assert!(
        generated
            .values()
            .all(|password| password.len() >= 20 && !shown.contains(password))
    );

    rig.doris.stop_scoring();
    rig.ns.delete(KIND, NAME);
    rig.ns.wait_until_gone("StatefulSet", "db-fe");
    rig.ns.apply(usual);
    e2e::doris::wait_until_ready(&rig.ns, NAME);
    assert_eq!(
        e2e::doris::secret_texts(&rig.ns, "db-generated-passwords"),
        generated
    );
}

#[test]
fn a_cluster_that_exists_is_given_no_passwords_and_hears_of_each_open_account() {
    let (rig, wire) = rig();
    rig.create(manifest(1, 1, json!({})));
    rig.doris.clear_history();
    rig.edit(json!({"generatePasswords": null}));
    rig.ns.wait_for_event(NAME, "AdminHasNoPassword");
    rig.stays("nothing is generated", || {
        rig.ns.find("Secret", "db-generated-passwords").is_none()
    });
    assert_eq!((lock(&wire).changes, rig.history(&["stop"]).len()), (0, 0));
}

#[test]
fn a_management_password_that_was_changed_by_hand_is_put_back() {
    let (rig, _) = rig();
    set_secrets(&rig, "first", "ops");
    rig.create(manifest(1, 1, both()));
    rig.ns.wait_for_event(NAME, "PasswordsSet");
    rig.doris
        .set(|settings| drop(settings.users.insert("ops".into(), hash("by-hand"))));
    // An open connection outlives the change.
    rig.operator.restart();
    wait_for_passwords(&rig, &[("ops", "ops")]);
    rig.settle("fe 1/1, be 1/1");
}
