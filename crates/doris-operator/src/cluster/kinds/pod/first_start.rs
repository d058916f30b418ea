//! What FE's container does before the image's script. FE takes these settings only from a conf
//! file, and the user's `fe.conf` is not ours to change, so they go to `fe_custom.conf`.

use serde_json::{Value, json};

use super::inputs::Inputs;
use crate::names;
use crate::passwords::model::{ROOT_HASH_KEY, record_name};

/// Gives FE its first password for root. With a read-only folder, FE starts all the same, and the
/// operator sets the password a moment later.
const ROOT_PASSWORD: &str = r#"printf '\ninitial_root_password = %s\n' "$INITIAL_ROOT_PASSWORD" >> /opt/apache-doris/fe/conf/fe_custom.conf; "#;

/// Keeps the keys of backups out of the audit log. A list in the user's own conf stands.
const NO_AUDIT: &str = concat!(
    "grep -qs ^skip_audit_user_list /etc/doris/fe.conf || ",
    "echo skip_audit_user_list = doris_operator_keys >> /opt/apache-doris/fe/conf/fe_custom.conf; ",
);

/// FE reads only PKCS #12, with the password `doris`. Java 8 needs the older ciphers.
const TLS: &str = concat!(
    "store=/opt/apache-doris/fe/conf/tls.p12; ",
    "openssl pkcs12 -export -in /etc/doris-tls/tls.crt -inkey /etc/doris-tls/tls.key -out $store ",
    "-passout pass:doris -keypbe PBE-SHA1-3DES -certpbe PBE-SHA1-3DES -macalg sha1 && ",
    r"printf '\nenable_ssl = true\nmysql_ssl_default_server_certificate = %s\nmysql_ssl_default_ca_certificate = %s\n' ",
    "$store $store >> /opt/apache-doris/fe/conf/fe_custom.conf || exit 1; ",
);

/// Root's first hash comes from a Secret, so it is not in the pod.
pub fn prepare(template: &mut Value, cluster: &str, inputs: &Inputs) {
    let mut script = String::new();
    if let Some(tls) = &inputs.tls {
        script += TLS;
        let annotations = &mut template["metadata"]["annotations"];
        annotations[names::TLS_CA] = json!(tls.ca);
        annotations["doris.selectdb.com/tls-digest"] = json!(tls.digest);
    }
    let container = &mut template["spec"]["containers"][0];
    if let (true, Some(env)) = (inputs.sets_root_password, container["env"].as_array_mut()) {
        script = script + ROOT_PASSWORD + NO_AUDIT;
        let source = json!({"name": record_name(cluster), "key": ROOT_HASH_KEY});
        env.push(json!({"name": "INITIAL_ROOT_PASSWORD", "valueFrom": {"secretKeyRef": source}}));
    }
    if !script.is_empty() {
        // `$0` is the image's script.
        script += r#"exec "$0" "$@""#;
        container["command"] = json!(["bash", "-c", script, container["command"][0]]);
    }
}
