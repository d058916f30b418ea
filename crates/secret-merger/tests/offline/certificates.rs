//! The type `certificates`.

use rcgen::{CertificateParams, KeyPair, date_time_ymd};
use secret_merger::merge::Format::Certificates;
use secret_merger::merge::{Arrays, Options, merge};

use crate::{merged, try_merge};

/// A certificate that expires as `year` starts, and its key.
fn certificate(year: i32) -> (String, String) {
    let (key, mut params) = (KeyPair::generate().unwrap(), CertificateParams::default());
    params.not_after = date_time_ymd(year, 1, 1);
    (params.self_signed(&key).unwrap().pem(), key.serialize_pem())
}

#[test]
fn anything_but_a_whole_certificate_is_refused() {
    let (good, key) = certificate(2100);
    assert_eq!(merged(Certificates, &[&good, &good]), good);
    let without_a_line = good.replacen(&format!("{}\n", good.lines().nth(3).unwrap()), "", 1);
    for (input, why) in [
        (good.clone() + &key, "this is a private key"),
        (
            without_a_line,
            "line 1: the block is not a valid X.509 certificate",
        ),
        (
            good.replace("CERTIFICATE", "X509 CRL"),
            "expected a CERTIFICATE block",
        ),
    ] {
        let error = try_merge(Certificates, Arrays::Replace, &[&good, &input]).unwrap_err();
        assert!(
            error.input == Some(1) && error.to_string().contains(why),
            "{error}"
        );
    }
}

#[test]
fn a_certificate_is_dropped_after_its_last_second_and_only_if_asked() {
    const START_OF_2020: i64 = 1_577_836_800;
    let (old, new) = (certificate(2020).0, certificate(2100).0);
    let at = |now| {
        let mut options = Options::default();
        options.drop_expired_at = now;
        String::from_utf8(merge(Certificates, &options, &[old.as_bytes(), new.as_bytes()]).unwrap())
            .unwrap()
    };
    assert!(at(None).contains(&old) && at(None).contains(&new));
    assert_eq!(at(Some(START_OF_2020)), at(None));
    assert_eq!(at(Some(START_OF_2020 + 1)), new);
}

#[test]
fn a_bundle_has_the_same_bytes_whatever_the_order_and_the_layout_of_its_inputs() {
    let [a, b, c] = [2100; 3].map(|year| certificate(year).0);
    let line = a.lines().nth(1).unwrap();
    let rewrapped = a.replace(line, &format!("{}\r\n{}", &line[..8], &line[8..]));
    assert_eq!(
        merged(Certificates, &[&a, &b, &c]),
        merged(Certificates, &[&(c + &rewrapped), &b, &a])
    );
}
