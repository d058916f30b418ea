//! The inputs in `$REFERENCE_DIR/cases/secret-merger`, each with its right result.

use std::path::Path;

use crate::preview::{Run, preview};

/// Previews a case, with one piece of its text replaced.
fn case(name: &str, (old, new): (&str, &str)) -> Run {
    let folder = Path::new(&std::env::var("REFERENCE_DIR").unwrap()).join("cases/secret-merger");
    let text = std::fs::read_to_string(folder.join(format!("{name}.yaml"))).unwrap();
    assert!(text.contains(old));
    preview(&["--decode", "-"], &text.replacen(old, new, 1))
}

const AS_IT_IS: (&str, &str) = ("", "");

#[test]
#[ignore = "needs $REFERENCE_DIR"]
fn reference_cases_give_the_right_value() {
    let keep = (
        "kmerge.io/type:",
        "kmerge.io/documents: keep\n    kmerge.io/type:",
    );
    let replace = (
        "kmerge.io/keys:",
        "kmerge.io/type: replace\n    kmerge.io/keys:",
    );
    let profile = |name, port| {
        format!("---\nspring.config.activate.on-profile: {name}\nserver:\n  port: {port}\n")
    };
    let profiles = format!(
        "server:\n  port: 8080\n{}{}",
        profile("dev", 8081),
        profile("prod", 80)
    );
    let logins = ["a", "b", "c"].map(|host| format!(r#""{host}.example":{{"auth":"dTpw"}}"#));
    let logins = format!(r#"{{"auths":{{{}}}}}"#, logins.join(","));
    let receivers =
        "receivers:\n  - name: pager\n    send_resolved: true\n    url: https://pager.example\n";
    for (name, change, key, expected) in [
        (
            "empty-source-wipes-list",
            AS_IT_IS,
            "scrape.yaml",
            "- job_name: shop\n- job_name: billing\n",
        ),
        (
            "env-reference",
            AS_IT_IS,
            ".env",
            "LOG=info\nDB_HOST=db.example\nDB_URL=postgres://${DB_HOST}/app\n",
        ),
        ("spring-profiles", keep, "application.yaml", &profiles),
        ("same-key-twice", replace, "password", "new-example"),
        (
            "properties",
            AS_IT_IS,
            "app.properties",
            "db.user=billing\n",
        ),
        ("docker-config-json", AS_IT_IS, ".dockerconfigjson", &logins),
        (
            "list-items-by-name",
            ("unique", "merge"),
            "alertmanager.yaml",
            receivers,
        ),
    ] {
        let run = case(name, change);
        assert_eq!((run.code, &*run.messages), (0, ""), "{name}");
        assert_eq!(run.primaries[0]["stringData"][key], expected, "{name}");
    }
    assert_eq!(
        case("misspelt-consent", AS_IT_IS).primaries[0]["stringData"]["token"],
        ""
    );
}

#[test]
#[ignore = "needs $REFERENCE_DIR"]
fn reference_cases_warn_or_fail() {
    for (name, change, code, message) in [
        ("spring-profiles", AS_IT_IS, 0, "kmerge.io/documents"),
        ("same-key-twice", AS_IT_IS, 0, "password=replace"),
        (
            "misspelt-consent",
            AS_IT_IS,
            0,
            "did you mean namespace.kmerge.io/to?",
        ),
        (
            "damaged-certificate",
            AS_IT_IS,
            0,
            "not a valid certificate",
        ),
        (
            "damaged-certificate",
            ("\"pem\"", "certificates"),
            1,
            "source default/a, key ca.crt, line 1",
        ),
    ] {
        let run = case(name, change);
        assert!(
            run.code == code && run.messages.contains(message),
            "{name}: {}",
            run.messages
        );
    }
}
