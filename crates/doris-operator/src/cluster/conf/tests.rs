use super::syntax::{BadEscape, backend, properties};
use super::*;

fn conf(role: Role, text: &str) -> (Conf, Vec<String>) {
    let files = Files::from([(role.conf_files()[0].to_owned(), text.to_owned())]);
    let env = [EnvVar {
        name: "PORT".into(),
        value: Some("7000".into()),
        value_from: None,
    }];
    let mut problems = Problems::default();
    let conf = read(role, &files, &env, "here", &mut problems);
    let shown = problems
        .iter()
        .map(|problem| format!("{}: {}", problem.reason, problem.message));
    (
        conf,
        shown
            .filter(|text| !text.contains("enable_fqdn_mode"))
            .collect(),
    )
}

fn query_port(text: &str) -> u16 {
    let (conf, problems) = conf(Role::Fe, text);
    assert_eq!(problems, [""; 0], "{text:?}");
    conf.settings.port("query-port")
}

#[test]
fn fe_conf_is_java_properties() {
    for text in [
        "query_port=7000",
        " \tquery_port \t=  7000  \r\n",
        "query_port: 7000",
        "query_port 7000",
        "# comment\rquery_port=7000\r",
        "query_\\\n   port = 70\\\r\n 00",
        "query\\u005fport = \\7000",
        "query_port=1\nquery_port=7000",
        "! query_port=1 \\\nquery_port=7000",
        "a=b\\\\\nquery_port=7000",
        "query_port=${PORT}",
        "MINE = \"7000\"\nquery_port=${MINE}",
        "\u{feff}# Licence\nquery_port=7000",
    ] {
        assert_eq!(query_port(text), 7000, "{text:?}");
    }
    for text in [
        "",
        "query_port=",
        "Query_Port=7000",
        "#query_port=7000",
        "a=b\\\nquery_port=7000",
    ] {
        assert_eq!(query_port(text), 9030, "{text:?}");
    }
    assert_eq!(properties("a=1\nb=C:\\users"), Err(BadEscape(2)));
    assert_eq!(properties("k=\\ud83d\\ude00").unwrap()[0].value, "😀");
}

#[test]
fn be_conf_splits_only_at_an_equals_sign_and_has_no_continuation() {
    let port = |text| conf(Role::Be, text).0.settings.port("be-port");
    assert_eq!(port("  be_port = 7000 \r\n"), 7000);
    assert_eq!(port("a=b\\\nbe_port=7000"), 7000);
    assert_eq!(port("be_port: 7000"), 9060);
    assert_eq!(backend("a = b=c # d")[0].value, "b=c # d");
}

#[test]
fn the_custom_file_overrides_the_main_one() {
    let files = [
        ("be.conf", "be_port=1\nbrpc_port=2"),
        ("be_custom.conf", "be_port=3"),
    ];
    let files = files
        .map(|(name, text)| (name.to_owned(), text.to_owned()))
        .into();
    let settings = read(Role::Cn, &files, &[], "here", &mut Problems::default()).settings;
    assert_eq!(
        [settings.port("be-port"), settings.port("brpc-port")],
        [3, 2]
    );
}

#[test]
fn a_port_that_doris_could_not_use_names_its_line_and_not_its_value() {
    for value in [
        "hunter2",
        "0",
        "65536",
        "-1",
        "9030 # hunter2",
        "\"9030\"",
        "${hunter2}",
    ] {
        let (_, problems) = conf(Role::Fe, &format!("\nquery_port = {value}"));
        assert!(
            problems[0].starts_with("ConfInvalid: here: fe.conf line 2: query_port "),
            "{problems:?}"
        );
        assert!(!problems[0].contains("hunter2"));
    }
    assert!(conf(Role::Be, "be_port =\u{a0}1").1[0].contains("no-break space"));
    assert_eq!(
        conf(Role::Fe, "http_port = 9030").1,
        ["PortClash: here: fe.conf line 1: http_port and query_port are both 9030"]
    );
    assert_eq!(
        conf(Role::Be, "A=${B}${B}\nB=${A}${A}\nbe_port=${A}")
            .1
            .len(),
        1
    );
}

#[test]
fn what_doris_would_misread_is_read_the_same_way_with_a_warning() {
    let (read, problems) = conf(Role::Fe, "\u{feff}query_port=7000");
    assert_eq!(read.settings.port("query-port"), 9030);
    assert!(problems[0].contains("byte-order mark"), "{problems:?}");

    let (read, problems) = conf(Role::Be, "be_port=7000\r\nJAVA_OPTS=\"-Xmx1g\"\r\n");
    assert_eq!(read.settings.port("be-port"), 7000);
    assert!(
        problems[0].contains("CRLF") && problems[0].contains("JAVA_OPTS"),
        "{problems:?}"
    );

    for text in [
        "be_port\u{a0}= 7000",
        "# old Mac\rbe_port=7000\r",
        "be_port: 7000",
    ] {
        let (read, problems) = conf(Role::Be, text);
        assert_eq!(read.settings.port("be-port"), 9060);
        assert!(
            problems
                .iter()
                .any(|problem| problem.starts_with("ConfSuspect")),
            "{text:?}"
        );
    }
}

#[test]
fn storage_paths_lose_their_options_and_keep_their_dots() {
    let paths = |text| conf(Role::Be, text).0.data_paths;
    let listed = paths("storage_root_path = /d/disk1.SSD,50; /d/b/,medium:hdd;${DORIS_HOME}/c;");
    assert_eq!(
        listed.unwrap(),
        ["/d/disk1.SSD", "/d/b", "/opt/apache-doris/be/c"]
    );
    for bad in [
        "storage_root_path=",
        "storage_root_path=\"/a\"",
        "storage_root_path=/a;/a/",
    ] {
        assert!(paths(bad).unwrap_err().contains("line 1"), "{bad}");
    }
}

#[test]
fn the_krb5_path_comes_from_the_java_options_of_jdk_17_first() {
    let text = "JAVA_OPTS=\"-Djava.security.krb5.conf=/a\"\nJAVA_OPTS_FOR_JDK_17=\"-Xss4m -Djava.security.krb5.conf=/b\"";
    assert_eq!(conf(Role::Fe, text).0.settings.krb5_path, "/b");
}

/// A new digest for an old file would restart every cluster that has opted into restarts.
#[test]
fn the_digest_counts_only_settings_and_never_changes() {
    let digest = |text| conf(Role::Fe, text).0.digest;
    assert_eq!(digest("a=1\nb=2"), digest("# note\r\nb : 2\r\n\r\na = 1"));
    assert_ne!(digest("a=1\nb=2"), digest("a=1\nb=3"));
    assert_eq!(
        digest("a=1"),
        "0e9c3156ac694b081269e7631db910df955a4df29e20086134d7aa57f4e54795"
    );
}

#[test]
fn fuzzed_conf_files_never_panic_and_what_passes_is_sound() {
    let samples = [
        "# c\nJAVA_OPTS=\"-Djava.security.krb5.conf=/k\"\nquery_port : 90\\\n 31\nmeta_dir=${DORIS_HOME}/m\nenable_tls=true\n",
        "A=1\nbe_port = ${PORT}\nbrpc_port=${A}\nstorage_root_path=/a.SSD,50;/b/c;/d/c\ngrace_shutdown_wait_seconds=9\n",
    ];
    fuzz::text(&samples, |text| {
        for role in [Role::Fe, Role::Be, Role::Broker] {
            let (read, problems) = conf(role, text);
            let mut ports: Vec<u16> = read.settings.ports.iter().map(|port| port.1).collect();
            ports.sort_unstable();
            let is_sound =
                ports.is_sorted_by(|a, b| a < b) && read.settings.port(main_port(role)) != 0;
            assert!(is_sound || !problems.is_empty());
            let mut paths = read.data_paths.iter().flatten();
            assert!(paths.all(|path| path.starts_with('/')));
            let commented = conf(role, &format!("{text}\n\n# a comment")).0;
            assert_eq!(commented.digest, read.digest);
        }
    });
}

/// A setting that decoded as `None` from an older record would look edited, and restart the pods.
#[test]
fn a_record_that_lacks_any_setting_does_not_decode_as_it_stands() {
    let whole = serde_json::to_value(Settings::default()).unwrap();
    assert!(Settings::deserialize(&whole).is_ok());
    for name in whole.as_object().unwrap().keys() {
        let mut older = whole.clone();
        older.as_object_mut().unwrap().remove(name);
        assert!(Settings::deserialize(&older).is_err(), "{name}");
    }
}
