//! DorisUser's life. `doris_real` has its roles, grants and properties.

use e2e::doris::{object, secret_texts};
use e2e::fe::rig::Rig;
use e2e::fe::wire::hash;
use e2e::harness::{condition, wait_until};
use serde_json::json;

const KIND: &str = "DorisUser";

#[test]
fn a_user_lives_as_long_as_its_object_and_no_other_is_touched() {
    let rig = Rig::start(1, 1, json!({}));
    rig.doris
        .set(|settings| drop(settings.users.insert("old".into(), "theirs".into())));
    let password_of = |user: &str| {
        let mut found = None;
        rig.doris
            .set(|settings| found = settings.users.get(user).map(|it| hash(it)));
        found
    };
    for (name, reason) in [
        ("app", "Applied"),
        ("old", "UserExists"),
        ("root", "InvalidSpec"),
    ] {
        rig.ns.create(object(KIND, name, json!({})));
        rig.ns.wait(KIND, name, reason, |it| {
            condition(it, "Ready")["reason"] == reason
        });
    }
    let login = secret_texts(&rig.ns, "app-doris-user");
    assert_eq!(password_of("app"), Some(hash(&login["password"])));
    assert_eq!(
        login["jdbc-url"],
        format!("jdbc:mysql://db-fe-service.{}:9030/", rig.ns.name)
    );
    let shown = format!(
        "{:?} {:?} {}",
        rig.doris.statements(),
        rig.ns.list("Event", ""),
        rig.operator.logs()
    );
    assert!(!shown.contains(&login["password"]));

    rig.doris.set(|settings| drop(settings.users.remove("app")));
    rig.operator.restart();
    wait_until("the same login", || {
        password_of("app") == Some(hash(&login["password"]))
    });

    for name in ["app", "old", "root"] {
        rig.ns.delete(KIND, name);
        rig.ns.wait_until_gone(KIND, name);
    }
    assert_eq!(
        ["app", "old", "root"].map(password_of),
        [None, Some(hash("theirs")), Some(hash(""))]
    );
}
