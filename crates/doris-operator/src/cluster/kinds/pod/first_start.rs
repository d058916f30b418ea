//! Gives root a password from FE's first start. FE takes it only from a conf file, and the user's
//! `fe.conf` is not ours to change, so the container writes it to `fe_custom.conf` before it starts.

use serde_json::{Value, json};

use crate::passwords::model::{ROOT_HASH_KEY, record_name};

/// `$0` is the image's entrypoint. With a read-only folder, FE starts all the same, and the
/// operator sets the password a moment later.
const SCRIPT: &str = r#"printf '\ninitial_root_password = %s\n' "$INITIAL_ROOT_PASSWORD" >> /opt/apache-doris/fe/conf/fe_custom.conf; exec "$0" "$@""#;

/// The hash comes from a Secret, so a new password does not change the pod.
pub fn set_root_password(container: &mut Value, cluster: &str) {
    container["command"] = json!(["bash", "-c", SCRIPT, container["command"][0]]);
    let source = json!({"name": record_name(cluster), "key": ROOT_HASH_KEY});
    if let Some(env) = container["env"].as_array_mut() {
        env.push(json!({"name": "INITIAL_ROOT_PASSWORD", "valueFrom": {"secretKeyRef": source}}));
    }
}
