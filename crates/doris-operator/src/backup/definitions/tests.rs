use super::compare::Terms;
use super::*;
use crate::doris::Node;
use crate::doris::grants::{Grant, Principal, Scope};

fn terms(now: &str) -> Terms<'static> {
    Terms {
        tables: &[],
        renamed: BTreeMap::new(),
        placement: None,
        chose_placement: false,
        is_whole: true,
        is_scratch: false,
        now: now.parse().unwrap(),
    }
}

/// A table with a partition for each of the first three days of 2027, which keeps one day.
fn daily(properties: &[(&str, &str)]) -> Object {
    let usual = [
        ("time_unit", "DAY"),
        ("start", "-1"),
        ("time_zone", "UTC"),
        ("reserved_history_periods", "NULL"),
    ];
    let lines = (usual.iter().chain(properties))
        .map(|(key, value)| format!("\"dynamic_partition.{key}\" = \"{value}\""));
    let partition = |day: u8| {
        let range = [day, day + 1].map(|day| format!("2027-01-0{day}")).into();
        (
            format!("p{day}"),
            Partition {
                range,
                allocation: "tag.location.east: 2, tag.location.west: 1".into(),
            },
        )
    };
    Object {
        kind: Kind::Table,
        create: format!(
            "CREATE TABLE `t` ()\nPROPERTIES (\n{}\n);",
            Vec::from_iter(lines).join(",\n")
        ),
        partitions: (1..=3).map(partition).collect(),
    }
}

fn database(table: Object) -> Definitions {
    Definitions {
        database: "web".into(),
        objects: [("t".into(), table)].into(),
        ..Definitions::default()
    }
}

#[test]
fn only_a_name_that_stands_for_the_database_is_renamed() {
    let renamed = [("web", "copy"), ("crm", "a`b")].into();
    // `@` stands where `web` must change.
    for text in [
        "SELECT `internal`.@.`clicks`.`web_id` FROM `internal`.@.`clicks` WHERE channel = 'web'",
        "SELECT web.a, @.t.b, web FROM @.t web JOIN @ . u ON f(web.a, web.b) = 1, @.v WHERE web.c IN (web.a, web.b)",
        "SELECT 'it''s web.t', \"\\\" FROM web.t\" /* FROM web.t */ FROM (SELECT web.a, web.b FROM @.t web) x, hive.web.t",
        "SELECT 1 FROM (@.a JOIN @.b) ORDER BY web.a, web.b -- FROM web.t",
    ] {
        for spelt in ["web", "`web`"] {
            assert_eq!(
                view_text::rename(&text.replace('@', spelt), &renamed),
                text.replace('@', "`copy`")
            );
        }
    }
    assert_eq!(
        view_text::rename("FROM crm.销售 '", &renamed),
        "FROM `a``b`.销售 '"
    );
}

#[test]
fn a_view_cannot_carry_a_second_statement_or_a_login() {
    assert!(view_text::is_one_statement(
        " AS SELECT split(a, ';') FROM t"
    ));
    for text in [
        " AS SELECT 1; DROP DATABASE a",
        r" AS SELECT r'\'; DROP DATABASE a; '",
        " AS SELECT 1 -- '\n; DROP DATABASE a; '",
    ] {
        assert!(!view_text::is_one_statement(text), "{text}");
    }
    assert_eq!(
        view_text::escape_comment(" COMMENT 'web's' AS SELECT 'a' AS b"),
        r" COMMENT 'web\'s' AS SELECT 'a' AS b"
    );
    assert!(read::may_hold_a_login("FROM s3('S3.secret_key' = 'x')"));
    assert!(!read::may_hold_a_login(
        "SELECT `password` FROM t WHERE `password` = 'x'"
    ));
}

#[test]
fn dynamic_partitions_come_back_on_and_drop_nothing_that_was_restored() {
    let statement = |now: &str, more: &[(&str, &str)]| {
        let with = |enable| database(daily(&[&[("enable", enable)], more].concat()));
        let mends = compare::tables(&with("true"), &with("false"), &terms(now));
        assert!(mends.len() == 1 && mends[0].automatic, "{mends:?}");
        let reserved = mends[0].statements[0].split_once("periods\" = ");
        reserved.map(|(_, periods)| periods.trim_matches(['"', ')']).to_owned())
    };
    let late = "2027-01-04T00:00:00Z";
    assert_eq!(statement("2027-01-02T23:59:00Z", &[]), None);
    assert_eq!(statement(late, &[]).unwrap(), "[2027-01-01,2027-01-02]");
    assert_eq!(
        statement("2027-01-02T16:00:00Z", &[("time_zone", "Asia/Shanghai")]).unwrap(),
        "[2027-01-01,2027-01-01]"
    );
    assert_eq!(statement(late, &[("start", "-2147483648")]), None);
    assert_eq!(
        statement(
            late,
            &[("reserved_history_periods", "[2020-01-01,2027-01-01]")]
        )
        .unwrap(),
        "[2020-01-01,2027-01-01],[2027-01-02,2027-01-02]"
    );
}

#[test]
fn replicas_keep_their_locations_where_those_exist() {
    let placed = |locations: &str| {
        let node = |location: &str| Node {
            location: location.into(),
            ..Node::default()
        };
        let backends: Vec<_> = locations.split(' ').map(node).collect();
        placement(&database(daily(&[])), &backends).map(|it| crate::doris::allocation_text(&it))
    };
    assert_eq!(placed("east east west default"), None);
    assert_eq!(
        placed("default default default default a").unwrap(),
        "tag.location.default: 3"
    );
    assert_eq!(
        placed("a a a default").unwrap(),
        "tag.location.a: 2, tag.location.default: 1"
    );
    assert_eq!(placed("default").unwrap(), "tag.location.default: 1");
}

#[test]
fn a_lost_partition_is_named() {
    let mut short = daily(&[]);
    short.partitions.remove("p2");
    let mends = compare::tables(
        &database(daily(&[])),
        &database(short),
        &terms("2027-01-01T00:00:00Z"),
    );
    assert_eq!(
        mends,
        [Mend::beyond_sql(
            "web.t: the partition p2 and 0 more are not in Doris's snapshot".into()
        )]
    );
}

#[test]
fn a_revoked_grant_is_given_again_only_in_another_doris() {
    let grant = Grant {
        privilege: "SELECT_PRIV".into(),
        on: Scope::Data(vec!["internal".into(), "web".into()]),
    };
    let (mut saved, mut live) = (database(daily(&[])), database(daily(&[])));
    saved.access.roles.insert(
        "reader".into(),
        Principal {
            grants: [grant].into(),
            ..Principal::default()
        },
    );
    live.access
        .roles
        .insert("reader".into(), Principal::default());
    for (cluster_id, automatic) in [("", false), ("2", true)] {
        live.cluster_id = cluster_id.into();
        let statement = r#"GRANT SELECT_PRIV ON `internal`.`web`.* TO ROLE "reader""#;
        assert_eq!(
            access::compare(&saved, &live, &terms("2027-01-01T00:00:00Z")),
            [Mend::new(
                "the role reader lacks a privilege".into(),
                statement.into(),
                automatic
            )]
        );
    }
}

#[test]
fn a_group_that_a_live_table_lost_in_the_restore_is_a_difference() {
    let plain = database(daily(&[]));
    let mut grouped = plain.clone();
    grouped.objects.get_mut("t").unwrap().create =
        "CREATE TABLE `t` ()\nPROPERTIES (\n\"colocate_with\" = \"g\"\n);".into();
    let refused = [("t".into(), "g".into())].into();
    let lost = |saved, live| colocation::lost_groups(saved, live, &refused);
    let [mend] = &lost(&plain, &plain)[..] else {
        panic!("one difference was expected");
    };
    assert_eq!(
        mend.what,
        "web.t: before the restore it was in the colocation group g"
    );
    assert_eq!(
        mend.statements,
        [r#"ALTER TABLE `web`.`t` SET ("colocate_with" = "g")"#]
    );
    assert!(lost(&plain, &grouped).is_empty() && lost(&grouped, &plain).is_empty());
}
