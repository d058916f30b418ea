//! Certificates.

use super::*;

/// A certificate and its key.
fn issue() -> (String, String) {
    let issued = rcgen::generate_simple_self_signed([]).unwrap();
    (issued.cert.pem(), issued.signing_key.serialize_pem())
}

fn ca(annotations: &[(&str, &str)], pem: &str) -> Object {
    source("pki/root", annotations, &[("ca.crt", pem)])
}

#[test]
fn a_private_key_or_a_damaged_certificate_gets_into_no_bundle() {
    let (good, key) = issue();
    let damaged = "-----BEGIN CERTIFICATE-----\nYWJj\n-----END CERTIFICATE-----\n";
    for type_ in ["", "auto", "pem", "certificates"] {
        for value in [&key, damaged] {
            let bundle = primary(&[(TYPE, type_), (KEYS, "all")], &[]);
            assert!(
                fault(&bundle, &[ca(&[], &(good.clone() + value))])
                    .starts_with("InvalidSource: source pki/root")
            );
        }
    }
    for (type_, name) in [
        ("pem", "haproxy.pem"),
        ("auto", "ca-key.pem"),
        ("", "ca.key"),
    ] {
        let passed = merged(
            &primary(&[(TYPE, type_), (KEYS, "all")], &[]),
            &[source("a/a", &[], &[(name, &key)])],
        );
        assert_eq!(passed.data[name], key.as_bytes());
    }
}

#[test]
fn a_tls_key_must_fit_its_certificate() {
    let ((certificate, key), (_, other)) = (issue(), issue());
    let tls = primary(&[(KEYS, "all")], &[]);
    let pair = |key| {
        [
            source("a/a", &[], &[("tls.crt", &certificate)]),
            source("a/b", &[], &[("tls.key", key)]),
        ]
    };
    assert_eq!(merged(&tls, &pair(&key)).data.len(), 2);
    assert!(fault(&tls, &pair(&other)).starts_with("KeyMismatch"));
}

#[test]
fn a_bundle_is_not_written_only_to_sort_it_and_a_chain_keeps_its_order() {
    let (a, b) = (issue().0, issue().0);
    for both in [a.clone() + &b, b + &a] {
        let old = from_kmerge(
            &[
                (TYPE, "certificates"),
                (SOURCES, "pki/root"),
                (MERGED_KEYS, "ca.crt"),
            ],
            &[("ca.crt", &both)],
        );
        assert_eq!(merged(&old, &[ca(&[], &both)]).data, old.data);
        let chain = primary(&[(TYPE, "certificates"), (KEYS, "all")], &[]);
        assert_eq!(
            merged(&chain, &[source("a/a", &[], &[("tls.crt", &both)])]).data["tls.crt"],
            both.as_bytes()
        );
    }
}

#[test]
fn a_removed_certificate_stays_for_its_time_unless_consent_is_withdrawn() {
    let (old, new) = (issue().0, issue().0);
    let pass = |primary: &Object, inputs: Inputs| {
        let plan = plan(
            primary,
            &Settings::of(primary).unwrap(),
            &inputs,
            &mut Work::large(),
        );
        let after = edited(primary, &plan.edit);
        let bundle =
            String::from_utf8(after.data.get("ca.crt").cloned().unwrap_or_default()).unwrap();
        (
            after,
            [bundle.contains(&old), bundle.contains(&new)],
            plan.changes_at,
        )
    };
    let at = |now, sources| Inputs {
        now,
        ..inputs(sources)
    };
    let bundle = primary(
        &[(TYPE, "certificates"), (KEYS, "all"), (KEEP_REMOVED, "1h")],
        &[],
    );
    let (first, renewed) = (merged(&bundle, &[ca(&[], &old)]), ca(&[], &new));
    let (renewed, closed) = ([&renewed], ca(&[(SHARE_KEYS, "")], &new));

    let (both, held, until) = pass(&first, at(100, &renewed));
    assert_eq!((held, until), ([true, true], Some(3700)));
    assert_eq!(pass(&both, at(3699, &renewed)).1, [true, true]);
    assert_eq!(pass(&both, at(3700, &renewed)).1, [false, true]);
    assert_eq!(pass(&both, at(3700, &[])).1, [false, true]);
    assert_eq!(pass(&both, inputs(&[&closed])).1, [false, false]);
    assert_eq!(
        pass(
            &both,
            Inputs {
                refused: vec![&closed.head.id],
                ..at(200, &[])
            }
        )
        .1,
        [false, false]
    );
    assert_eq!(
        pass(
            &both,
            Inputs {
                consent: Consent::Required,
                ..at(200, &[])
            }
        )
        .1,
        [false, false]
    );
}
