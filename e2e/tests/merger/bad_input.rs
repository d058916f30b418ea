//! Bad input leaves a primary's data whole, is named on it, clears when fixed, and is never quoted.

use base64::prelude::{BASE64_STANDARD, Engine};
use e2e::harness::{Cluster, Controller, Namespace, wait_until};
use e2e::merger::{ERROR, FROM, Secret, Secrets, annotation, values};
use serde_json::json;

use crate::{assert_at_rest, merger};

const MARKER: &str = "S3CR3TMARKER";

struct Case {
    ns: Namespace,
    controller: Controller,
}

impl Case {
    /// The primary `all`, fed by `a` and `b`, with a controller that logs all it can.
    fn start(hint: &str) -> Self {
        let ns = Cluster::shared().namespace(hint);
        Secret::source("a", "g").with("good", "0").apply(&ns);
        Secret::source("b", "g").apply(&ns);
        let primary = Secret::primary("all", "g").annotated("kmerge.io/keys", "all");
        primary.annotated("kmerge.io/types", "*.*=auto").apply(&ns);
        let controller = merger(&[&ns])
            .arg("--log-level=trace")
            .env("RUST_LOG", "trace")
            .start();
        ns.wait_for_value("all", "good", "0");
        Self { ns, controller }
    }

    /// Expects a fault until `fix` is called. Meanwhile the good source is followed if the fault is
    /// the other's, and else nothing changes.
    #[track_caller]
    fn refuses(&self, reason: &str, message: &str, fix: impl FnOnce()) {
        let ns = &self.ns;
        let refused = ns.wait_for_error("all", &message.replace("NS", &ns.name));
        let error = annotation(&refused, ERROR).unwrap();
        assert!(!error.contains(MARKER), "{error}");
        wait_until("a Warning with the same words", || {
            let events = ns.events("all");
            events.iter().any(|event| {
                event["type"] == "Warning" && event["reason"] == reason && event["message"] == error
            })
        });

        let series = format!("secret_merger_reconcile_failures_total{{reason=\"{reason}\"}}");
        wait_until("the failure to be counted", || {
            self.controller.metric(&series).is_some()
        });
        let failures = self.controller.metric(&series);
        let next = format!("{}1", values(&refused)["good"]);
        ns.set("a", "good", &next);
        wait_until("another attempt", || {
            self.controller.metric(&series) > failures
        });
        let mut expected = values(&refused);
        if error.starts_with("source ") {
            expected.insert("good".into(), next.clone());
        }
        assert_eq!(values(&ns.get("Secret", "all")), expected);
        assert_eq!(
            self.controller.metric("secret_merger_failing_primaries"),
            Some(1.0)
        );

        fix();
        ns.wait_for_value("all", "good", &next);
    }

    #[track_caller]
    fn refuses_value(&self, key: &str, value: impl AsRef<[u8]>, reason: &str, message: &str) {
        let before = self.ns.get("Secret", "all")["data"][key].take();
        self.ns.set("b", key, value);
        self.refuses(reason, message, || {
            assert_eq!(self.ns.get("Secret", "all")["data"][key], before);
            self.ns.patch("Secret", "b", json!({"data": {key: null}}));
        });
    }

    fn assert_nothing_leaked(&self) {
        wait_until("no primary to be failing", || {
            self.controller.metric("secret_merger_failing_primaries") == Some(0.0)
        });
        let (logs, metrics) = (self.controller.logs(), self.controller.metrics());
        assert!(logs.contains(&format!("{}/all", self.ns.name)), "{logs}");
        assert!(!metrics.contains(&self.ns.name), "{metrics}");
        let primary = self.ns.get("Secret", "all");
        let said = json!([
            logs,
            metrics,
            self.ns.list("Event", ""),
            primary["metadata"]
        ])
        .to_string();
        assert!(
            !said.contains(MARKER) && !said.contains(&BASE64_STANDARD.encode(MARKER)),
            "{said}"
        );
    }
}

#[test]
fn a_malformed_source_of_any_type_is_named_by_source_key_and_line() {
    let case = Case::start("malformed");
    for (key, value, why) in [
        ("k.json", format!("{{\n{MARKER}}}"), "not valid JSON"),
        ("k.yaml", format!("a: 1\nb: *{MARKER}\n"), "not valid YAML"),
        ("k.toml", format!("a = 1\nb = {MARKER}\n"), "not valid TOML"),
        ("k.env", format!("A=1\n{MARKER}\n"), "expected KEY=value"),
        (
            "k.pem",
            format!("\n-----BEGIN {MARKER}-----\n{MARKER}\n"),
            "a PEM block has no END line",
        ),
        (
            ".dockerconfigjson",
            format!("{{\"auths\":\n{MARKER}}}"),
            "not valid JSON",
        ),
    ] {
        case.refuses_value(
            key,
            value,
            "InvalidSource",
            &format!("source NS/b, key {key}, line 2: {why}"),
        );
    }
    case.assert_nothing_leaked();
}

#[test]
fn bombs_deep_nesting_and_oversized_results_are_refused() {
    let case = Case::start("bombs");
    let level = |n: usize| {
        format!(
            "l{n}: &l{n} [{}]\n",
            vec![format!("*l{}", n - 1); 10].join(",")
        )
    };
    let bomb = format!("l0: &l0 {MARKER}\n") + &(1..30).map(level).collect::<String>();
    case.refuses_value(
        "k.yaml",
        bomb,
        "InvalidSource",
        "aliases expand past the size limit",
    );
    let deep = format!("{}\"{MARKER}\"{}", "[".repeat(100_000), "]".repeat(100_000));
    case.refuses_value(
        "k.json",
        &deep,
        "InvalidSource",
        "key k.json, line 1: the nesting is too deep",
    );
    case.refuses_value(
        "k.yaml",
        &deep,
        "InvalidSource",
        "key k.yaml, line 1: the nesting is too deep",
    );

    let large = MARKER.repeat(50_000);
    case.ns.set("a", "large", &large);
    case.ns.wait_for_value("all", "large", &large);
    case.refuses_value(
        "large",
        &large,
        "TooLarge",
        "key large: the result is too large",
    );
    case.refuses_value(
        "another",
        &large,
        "TooLarge",
        "its keys together pass the size limit",
    );
    case.assert_nothing_leaked();
}

#[test]
fn a_wrong_annotation_is_named_on_the_primary() {
    let case = Case::start("annotations");
    for (secret, name, message) in [
        ("all", "kmerge.io/type", "kmerge.io/type must be"),
        ("all", "kmerge.io/arrays", "kmerge.io/arrays must be"),
        ("all", "kmerge.io/paused", "kmerge.io/paused must be"),
        ("all", FROM, "entry 1 is not a namespace's name"),
        (
            "b",
            "kmerge.io/order",
            "source NS/b: kmerge.io/order must be an integer",
        ),
    ] {
        case.ns.annotate(secret, name, Some(MARKER));
        case.refuses("InvalidAnnotation", message, || {
            case.ns.annotate(secret, name, None)
        });
    }
    case.assert_nothing_leaked();
}

#[test]
fn an_immutable_primary_says_so_until_it_is_created_again() {
    let case = Case::start("immutable");
    case.ns.patch("Secret", "all", json!({"immutable": true}));
    case.ns.set("b", "k", MARKER);
    case.refuses("Immutable", "the primary is immutable", || {
        assert_at_rest(&case.ns, &case.controller);
        case.ns.delete("Secret", "all");
        Secret::primary("all", "g").with("good", "").apply(&case.ns);
    });
    case.assert_nothing_leaked();
}

#[test]
fn a_rejected_write_is_shown_and_retried_until_the_policy_goes() {
    let (cluster, case) = (Cluster::shared(), Case::start("rejected"));
    let (version, name) = ("admissionregistration.k8s.io/v1", &case.ns.name);
    cluster.apply(json!({
        "apiVersion": version, "kind": "ValidatingAdmissionPolicy", "metadata": {"name": name},
        "spec": {
            "matchConstraints": {
                "namespaceSelector": {"matchLabels": {"kubernetes.io/metadata.name": name}},
                "resourceRules": [{"apiGroups": [""], "apiVersions": ["v1"], "resources": ["secrets"], "operations": ["UPDATE"]}],
            },
            "validations": [{
                "expression": "object.metadata.name != 'all' || !('k' in object.data)",
                "messageExpression": "'it holds ' + string(object.data.k)",
            }],
        },
    }));
    cluster.apply(json!({
        "apiVersion": version, "kind": "ValidatingAdmissionPolicyBinding", "metadata": {"name": name},
        "spec": {"policyName": name, "validationActions": ["Deny"]},
    }));
    let probe = Secret::plain("all").with("k", MARKER).0;
    let path = format!("{}/all?dryRun=All", case.ns.path("Secret"));
    wait_until("the policy to deny, quoting the value", || {
        let reply = case.ns.request(
            "PATCH",
            &path,
            Some(("application/merge-patch+json", &probe)),
        );
        reply.is_err_and(|error| error.message.contains(&BASE64_STANDARD.encode(MARKER)))
    });

    case.ns.set("b", "k", MARKER);
    case.refuses("Rejected", "ValidatingAdmissionPolicy NS denied it", || {
        cluster.delete("ValidatingAdmissionPolicyBinding", name);
    });
    case.assert_nothing_leaked();
}

#[test]
fn a_value_that_the_api_server_finds_invalid_holds_up_no_other_primary() {
    let (case, key) = (Case::start("invalid"), ".dockerconfigjson");
    let ns = &case.ns;
    Secret::source("login", "pull").with(key, MARKER).apply(ns);
    let pull = Secret::primary("pull", "pull").field("type", "kubernetes.io/dockerconfigjson");
    pull.annotated("kmerge.io/type", "text")
        .with(key, "{}")
        .apply(ns);
    let refused = ns.wait_for_error("pull", "data[.dockerconfigjson] would not be valid");
    assert_eq!(values(&refused)[key], "{}");

    ns.set("a", "good", "1");
    ns.wait_for_value("all", "good", "1");
    ns.set("login", key, "{ }");
    ns.wait_for_value("pull", key, "{ }");
    case.assert_nothing_leaked();
}
