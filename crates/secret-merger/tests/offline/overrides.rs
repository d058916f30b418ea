//! An override gives what the file's own reader would make of it, or an error.

use secret_merger::merge::Arrays;
use secret_merger::merge::Format::*;

use crate::try_merge;

#[test]
fn what_is_right_is_merged() {
    let login = |name: &str, auth: &str| format!(r#"{{"auths":{{"{name}":{{"auth":"{auth}"}}}}}}"#);
    let (old, new) = (
        login("https://index.docker.io/v1/", "old"),
        login("docker.io", "new"),
    );
    let helpers = r#"{"auths":{"docker.io":{}},"credsStore":"x","credHelpers":{"docker.io":"x"}}"#;
    for (format, inputs, expected) in [
        (Yaml, ["a: {b: 1}", "a:\n  # b: 2"], "a:\n  b: 1\n"),
        (Yaml, ["a: {b: 1}", "a: ~"], "a: ~\n"),
        (Yaml, ["a: [x, y]", "a: [z]"], "a:\n  - z\n"),
        (Yaml, ["a: [{b: 1}]", "a: [{b: 1}]"], "a:\n  - b: 1\n"),
        (
            Yaml,
            ["a: 1\n---\na: 2", "b: 3"],
            "a: 1\n---\na: 2\n---\nb: 3\n",
        ),
        (
            Yaml,
            ["a: &a {b: 1}\nc: {<<: *a, b: 2}", "a.d: 1"],
            "a:\n  b: 1\nc:\n  b: 2\na.d: 1\n",
        ),
        (
            Properties,
            ["h[0]=a\nh[1]=b\nx=1", "h[0]=c"],
            "h[0]=c\nx=1\n",
        ),
        (Properties, ["h[0]=a", "h=b,c"], "h=b,c\n"),
        (
            Ini,
            [
                "[p]\naws_access_key_id=1\naws_session_token=t",
                "[p]\naws_access_key_id=2",
            ],
            "[p]\naws_access_key_id=2\n",
        ),
        (
            Lines,
            ["db:5432:*:a:old\ndb:5432:*:b:b", "db:5432:*:a:new"],
            "db:5432:*:a:new\ndb:5432:*:b:b\n",
        ),
        (Lines, ["a:$apr1$old", "a:{SHA}new"], "a:{SHA}new\n"),
        (
            Lines,
            [
                "machine m\nlogin a\npassword old",
                "machine m login a password new",
            ],
            "machine m login a password new\n",
        ),
        (
            Lines,
            ["https://a:old@git.example", "https://a:new@git.example"],
            "https://a:new@git.example\n",
        ),
        (
            Lines,
            ["Host a\nUser git", "Host b\nUser git"],
            "Host a\nUser git\nHost b\nUser git\n",
        ),
        (
            Lines,
            ["db:5432\n2001:1500:0:1::1", "db:5433\n2001:1500:0:1::2"],
            "db:5432\n2001:1500:0:1::1\ndb:5433\n2001:1500:0:1::2\n",
        ),
        (DockerConfigJson, [&old, &new], &new),
        (
            DockerConfigJson,
            [&new, helpers],
            &new.replace("}}}", r#"}},"credHelpers":{}}"#),
        ),
    ] {
        assert_eq!(
            try_merge(format, Arrays::Unchosen, &inputs).unwrap(),
            expected
        );
    }
}

#[test]
fn what_would_be_lost_is_an_error_of_the_later_input() {
    for (format, inputs, why) in [
        (
            Yaml,
            ["a: [{name: x}]", "a: [{name: y}]"],
            "a list of mappings",
        ),
        (Json, [r#"[{"name":1}]"#, "[]"], "a list of mappings"),
        (Toml, ["[[a]]\nx = 1", "[[a]]\nx = 2"], "a list of mappings"),
        (
            Properties,
            ["r[0].id=a\nr[0].uri=u", "r[0].id=b"],
            "a list of mappings",
        ),
        (Yaml, ["a: {b: 1}", "a:\n  b:2"], "would replace a mapping"),
        (Yaml, ["a: 1", "oops"], "of another kind"),
        (Yaml, ["", "a: 1\nb: 2\na: 3"], "line 3: a key comes twice"),
        (
            Json,
            ["", "{\"a\": 1,\n\"a\": 2}"],
            "line 2: a key comes twice",
        ),
        (Yaml, ["a.b: 1", "a: {b: 2}"], "spell both the same way"),
        (
            Ini,
            ["[c]\ne = 1", "[c]\n\te = 2\n  p = 3"],
            "line 3: a line that looks like a key",
        ),
        (
            Lines,
            ["*:*:*:a:old", "db:5432:shop:a:new"],
            "libpq would take",
        ),
        (
            Lines,
            ["Host a\n Port 1", "Host a\n Port 2"],
            "ssh would take",
        ),
    ] {
        let error = try_merge(format, Arrays::Unchosen, &inputs).unwrap_err();
        assert!(
            error.input == Some(1) && error.to_string().contains(why),
            "{inputs:?}: {error}"
        );
    }
}

#[test]
fn a_kubeconfigs_new_server_inherits_nothing() {
    let inputs = [
        "[{name: a, cluster: {server: old, insecure-skip-tls-verify: true}}]",
        "[{name: a, cluster: {server: new}}]",
    ];
    let merged = try_merge(Yaml, Arrays::Merge, &inputs).unwrap();
    assert_eq!(merged, "- name: a\n  cluster:\n    server: new\n");
}
