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
        "{{ nope | tojson }}{{ (user | split(':'))[1] | default(443) }}",
        "{{ nope | trim | default('x') }}",
        "{% if nope %}{% endif %}",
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
    let template = "{% if nope is defined %}{{ nope }}{% endif %}{{ data['a.b'] | d(user) }}{{ [0, 1] | join }}";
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
}

#[test]
fn filters_and_conditions_mean_what_they_do_in_jinja() {
    for (template, expected) in [
        (
            "{{ {'u': user, 'a': [1, true]} | tojson }}",
            r#"{"a": [1, true], "u": "app"}"#,
        ),
        ("{{ data['tls.crt'] | tojson }}", r#""\u003c\"c\"\u003e""#),
        (
            "{{ (password | split('/'))[-2] | upper | replace('2', '') }}",
            "HUNTER",
        ),
        ("{{ 'a\nb\n' | indent(2) }}", "a\n  b"),
        (
            "{{ '' | default('x') }}{{ '' | default('y', true) }}{{ '' or 'z' }}",
            "yz",
        ),
        (
            "{% if 'p' not in user %}1{% elif user | length > 2 and user == 'app' %}2{% endif %}",
            "2",
        ),
        (
            "{{ 'a' if nope is defined and nope else user ~ 1 }}",
            "app1",
        ),
    ] {
        assert_eq!(
            shown(&merged(&primary(&[(URL, template)], &[]), &login())),
            format!("url={expected}")
        );
    }
}

#[test]
fn a_bad_template_is_refused_with_its_line_and_no_value() {
    let growing = format!(
        "{{{{ password{} }}}}",
        " | replace('', password)".repeat(12)
    );
    let encoding = format!("{{{{ password{} }}}}", " | b64encode".repeat(60));
    for (template, why) in [
        ("\n{{ password", "line 2: not a valid template"),
        ("{{ password | int }}", "cannot use its value"),
        ("{{ password | b64decode }}", "cannot use its value"),
        ("{% include password %}", "not a valid template"),
        (&growing, "cannot use its value"),
        (&encoding, "size limit"),
    ] {
        let fault = fault(&primary(&[(URL, template)], &[]), &login());
        assert!(
            fault.contains(why) && !fault.contains("hunter2"),
            "{template}: {fault}"
        );
    }
}

#[test]
fn what_has_no_bound_is_refused_even_where_it_would_not_run() {
    for inner in [
        "{{ [1] | tojson(indent=99999999999) }}",
        "{{ [1] | tojson(99999999999) }}",
        "{{ [1] * 99999999 == [1] * 99999999 }}",
        "{{ range(9999) }}",
        "{% for a in user %}{% endfor %}",
        "{% set a = user %}",
        "{{ data[password] }}",
        "{{ password | nope }}",
    ] {
        let template = format!("{{% if false %}}{inner}{{% endif %}}");
        assert!(
            fault(&primary(&[(URL, &template)], &[]), &[]).starts_with("InvalidTemplate"),
            "{inner}"
        );
    }
}

#[test]
fn the_deepest_template_that_fits_an_annotation_does_not_overflow_the_stack() {
    let brackets = format!(
        "{{{{ {}user{} | tojson }}}}",
        "[".repeat(61),
        "]".repeat(61)
    );
    let nested = |depth| "{%if 1%}".repeat(depth) + &brackets + &"{%endif%}".repeat(depth);
    for (template, is_valid) in [
        (format!("{{{{ user{} }}}}", "|trim".repeat(3000)), false),
        (format!("{{{{ {}1 }}}}", "-".repeat(16000)), false),
        (
            format!("{{%if 0%}}{}{{%endif%}}", "{%elif 0%}".repeat(1600)),
            false,
        ),
        (nested(900), false),
        (nested(20), true),
    ] {
        assert!(template.len() <= MAX_BYTES);
        assert_eq!(
            planned(&primary(&[(URL, &template)], &[]), &login())
                .fault
                .is_none(),
            is_valid
        );
    }
}
