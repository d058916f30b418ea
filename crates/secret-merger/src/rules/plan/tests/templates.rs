//! `template.kmerge.io/KEY`.

use super::*;

const URL: &str = "template.kmerge.io/url";

fn login() -> [Object; 1] {
    [source(
        "a/a",
        &[],
        &[
            ("user", "app"),
            ("password", "hunter2/@ é"),
            ("tls.crt", "<\"c\">"),
        ],
    )]
}

#[test]
fn a_template_reads_keys_that_the_primary_does_not_take_and_its_own() {
    let template =
        "postgres://{{ user }}:{{ password | urlencode }}@{{ host }}/{{ db | default('x') }}\n";
    let after = merged(&primary(&[(URL, template)], &[("host", "db")]), &login());
    assert_eq!(
        shown(&after),
        "host=db url=postgres://app:hunter2%2F%40%20%C3%A9@db/x\n"
    );

    let template = "{{ data['tls.crt'] }} {{ user | b64encode }} {{ 'YQ==' | b64decode | tojson }}";
    assert_eq!(
        shown(&merged(&primary(&[(URL, template)], &[]), &login())),
        "url=<\"c\"> YXBw \"a\""
    );
}

#[test]
fn what_was_built_from_a_revoked_key_is_revoked_too() {
    let declared = [("password", ""), ("url", "")];
    for (data, left) in [(&declared[..], "password= url="), (&[], "")] {
        let fed = merged(&primary(&[(URL, "x:{{ password }}")], data), &login());
        assert_eq!(fed.data["url"], "x:hunter2/@ é".as_bytes());
        let revoked = merged(&fed, &[]);
        assert_eq!(shown(&revoked), left);
        assert!(
            revoked
                .head
                .annotation(WARNINGS)
                .unwrap()
                .contains("url is not built")
        );
    }
}

#[test]
fn a_missing_key_never_becomes_empty_text() {
    for template in [
        "{{ nope }}",
        "{{ nope | urlencode }}",
        "{{ nope | b64encode }}",
        "{{ 'a' ~ nope }}",
        "{{ data['no.pe'] | trim }}",
        "{{ nope | tojson }}",
        "{{ {'a': nope} | tojson }}",
        "{{ [user, nope] | join }}",
        "{{ nope | default(nope) }}",
        "{{ data[password] }}",
    ] {
        assert_eq!(
            shown(&merged(&primary(&[(URL, template)], &[]), &login())),
            "",
            "{template}"
        );
    }
}

#[test]
fn a_template_can_allow_for_a_missing_key_and_its_warning_shows_no_value() {
    let template = "{% if nope is defined %}{{ nope }}{% endif %}{{ data['a.b'] | d(user) }}{{ range(2) | join }}";
    assert_eq!(
        shown(&merged(&primary(&[(URL, template)], &[]), &login())),
        "url=app01"
    );
    let warning = |template| {
        planned(&primary(&[(URL, template)], &[]), &login())
            .warnings
            .remove(0)
            .message
    };
    assert!(warning("{{ nope }}").contains("the key nope is missing"));
    assert!(warning("{{ data[user] }}").contains("a key that it uses is missing"));
}

#[test]
fn a_bad_template_is_refused_with_its_line_and_no_value() {
    let doubling = "{% set a = password %}".to_owned() + &"{% set a = a ~ a %}".repeat(40);
    for (template, why) in [
        ("\n{{ password", "line 2: not a valid template"),
        ("{{ password | nope }}", "no such filter"),
        ("{{ password | int }}", "cannot use its value"),
        ("{{ password | b64decode }}", "cannot use its value"),
        ("{% include password %}", "not a valid template"),
        ("{{ password * 5000000 }}", "too many steps"),
        ("{{ 'a' * 99999999 }}", "too many steps"),
        ("{{ (1,) * 99999999 }}", "too many steps"),
        (
            "{% for a in range(9999) %}{% for b in range(9999) %}{% endfor %}{% endfor %}",
            "too many steps",
        ),
        (&doubling, "too many steps"),
        ("{{ password * 100000 }}", "size limit"),
    ] {
        let fault = fault(&primary(&[(URL, template)], &[]), &login());
        assert!(
            fault.contains(why) && !fault.contains("hunter2"),
            "{template}: {fault}"
        );
    }
}

#[test]
fn the_deepest_template_that_fits_an_annotation_does_not_overflow_the_stack() {
    let nest = format!("{{% set a = {}a{} %}}", "[".repeat(40), "]".repeat(40));
    for template in [
        format!("{{{{ user{} }}}}", "|e".repeat(8000)),
        format!("{{{{ user{} }}}}", ".a".repeat(8000)),
        format!("{{{{ {}1 }}}}", "-".repeat(16000)),
        format!("{{% set a = 1 %}}{}{{{{ a }}}}", nest.repeat(160)),
    ] {
        assert!(template.len() <= MAX_BYTES);
        let plan = planned(&primary(&[(URL, &template)], &[]), &login());
        assert!(
            plan.fault.is_some() || !plan.warnings.is_empty() || plan.edit.data.contains_key("url")
        );
    }
}
