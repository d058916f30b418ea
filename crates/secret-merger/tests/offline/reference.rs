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
    let login = |auth| format!(r#"{{"auths":{{"images.example":{{"auth":"{auth}"}}}}}}"#);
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
        ("spring-profiles", AS_IT_IS, "application.yaml", &profiles),
        (
            "commented-out-section",
            AS_IT_IS,
            "app.yaml",
            "cache:\n  host: cache.example\n  size: 64\n",
        ),
        (
            "indexed-list",
            AS_IT_IS,
            "application.properties",
            "hosts[0]=b.example\n",
        ),
        (
            "first-match-wins",
            AS_IT_IS,
            ".pgpass",
            "pg.example:5432:*:shop:new-example\n",
        ),
        (
            "repeated-lines",
            AS_IT_IS,
            "ssh_config",
            "Host a.example\n  User git\nHost b.example\n  User git\n",
        ),
        ("empty-login", AS_IT_IS, ".dockerconfigjson", &login("dTpw")),
        (
            "laptop-helper",
            AS_IT_IS,
            ".dockerconfigjson",
            &login("dTpw"),
        ),
        (
            "one-registry-two-spellings",
            AS_IT_IS,
            ".dockerconfigjson",
            &login("dTpuZXc="),
        ),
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
    for (name, code, message) in [
        ("other-namespace", 0, "no source feeds"),
        (
            "misspelt-consent",
            0,
            "did you mean namespace.kmerge.io/to?",
        ),
        ("default-hides-missing", 0, "the key token is missing"),
        ("same-key-twice", 1, "password=replace"),
        ("two-teams-receivers", 1, "Set kmerge.io/arrays"),
        ("missing-space", 1, "source default/b, key app.yaml: text"),
        ("key-twice-in-one-file", 1, "key app.yaml, line 4"),
        ("dotted-and-nested", 1, "spell both"),
        (
            "mixed-indentation",
            1,
            "source default/a, key config, line 3",
        ),
        (
            "damaged-certificate",
            1,
            "source default/a, key ca.crt, line 1",
        ),
    ] {
        let run = case(name, AS_IT_IS);
        assert!(
            run.code == code && run.messages.contains(message),
            "{name}: {}",
            run.messages
        );
        assert!(!run.output.contains("example\n"), "{name}: {}", run.output);
    }
}
