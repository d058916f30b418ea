//! The containers of a pod, as the official images expect them.

use std::borrow::Cow;

use common::quantity;
use serde_json::{Value, json};

use super::inputs::{CONF_PATH, Inputs};
use super::volumes::Attachment;
use crate::api::Resources;
use crate::conf::main_port;
use crate::model::Role;

const ROOT: &str = "/opt/apache-doris";
const INIT_IMAGE: &str = "selectdb/alpine:latest";

pub fn main(role: Role, inputs: &Inputs, attached: &[Attachment]) -> Value {
    let spec = &inputs.spec;
    let program = if role == Role::Cn { "be" } else { role.name() };
    let mut security = json!(spec.container_security_context);
    if inputs.workload_group {
        security["privileged"] = true.into();
    }
    let mut container = json!({
        "name": role.name(),
        "image": spec.image,
        "imagePullPolicy": "IfNotPresent",
        "command": [format!("{ROOT}/{program}_entrypoint.sh")],
        "args": ["$(ENV_FE_ADDR)"],
        "lifecycle": {"preStop": {"exec": {"command": [format!("{ROOT}/{program}_prestop.sh")]}}},
        "resources": spec.resources,
        "securityContext": security,
    });
    container["env"] = env(role, inputs).into();
    container["volumeMounts"] = attached
        .iter()
        .map(|a| json!({"name": a.volume, "mountPath": a.path}))
        .collect();
    if role != Role::Cn {
        let port = |(name, number): &(String, u16)| json!({"name": name, "containerPort": number});
        container["ports"] = inputs.conf.ports.iter().map(port).collect();
    }
    add_probes(&mut container, role, inputs);
    container
}

pub fn init(role: Role, inputs: &Inputs) -> Vec<Value> {
    let custom = inputs.spec.system_initialization.as_ref();
    let image = match custom.map_or("", |custom| &custom.init_image) {
        "" | INIT_IMAGE if role == Role::Be => &inputs.spec.image,
        "" => INIT_IMAGE,
        image => image,
    };
    let container = |name: &str, command: Value, args: Value, resources: &Resources| {
        json!({
            "name": name,
            "image": image,
            "imagePullPolicy": "IfNotPresent",
            "command": command,
            "args": args,
            "resources": resources,
            "securityContext": {"privileged": true},
        })
    };
    let default = (role.is_backend() && !inputs.skip_system_init).then(|| {
        let args = json!(["-c", "sysctl -w vm.max_map_count=2000000 && swapoff -a"]);
        container(
            "default-init",
            json!(["/bin/sh"]),
            args,
            &Resources::default(),
        )
    });
    let custom = custom.map(|c| container("init", json!(c.command), json!(c.args), &c.resources));
    default.into_iter().chain(custom).collect()
}

fn env(role: Role, inputs: &Inputs) -> Vec<Value> {
    let var = |name: &str, value: &str| json!({"name": name, "value": value});
    let field = |name: &str, path: &str| json!({"name": name, "valueFrom": {"fieldRef": {"fieldPath": path}}});
    let mut defaults = vec![
        field("POD_NAME", "metadata.name"),
        field("POD_IP", "status.podIP"),
        field("HOST_IP", "status.hostIP"),
        field("POD_NAMESPACE", "metadata.namespace"),
        var("CONFIGMAP_MOUNT_PATH", CONF_PATH),
        var("DNS_READY_TIMEOUT", "120"),
        var("DNS_READY_INTERVAL", "2"),
    ];
    match &inputs.admin_user {
        Some(admin) if admin.password.is_empty() => defaults.push(var("USER", &admin.name)),
        Some(admin) => defaults.extend([var("USER", &admin.name), var("PASSWD", &admin.password)]),
        None => defaults.extend([var("USER", "root"), var("DORIS_ROOT", ROOT)]),
    }
    if let Some(kerberos) = &inputs.kerberos {
        let krb5 = if role == Role::Broker {
            ""
        } else {
            &inputs.conf.krb5_path
        };
        let keytab = Some(&*kerberos.keytab_path).filter(|path| !path.is_empty());
        defaults.extend([
            var("KRB5_MOUNT_PATH", "/etc/krb5"),
            var("KRB5_CONFIG", krb5),
            var("KEYTAB_MOUNT_PATH", "/etc/keytab"),
            var("KEYTAB_FINAL_USED_PATH", keytab.unwrap_or("/etc/keytab")),
        ]);
    }
    let own = &inputs.spec.env_vars;
    defaults.retain(|default| own.iter().all(|var| default["name"] != *var.name));

    // The last of two variables with one name wins, so users cannot override what follows.
    let mut env: Vec<Value> = own.iter().map(|var| json!(var)).chain(defaults).collect();
    if inputs.skip_system_init {
        env.push(var("SKIP_CHECK_ULIMIT", "true"));
    }
    let cores = inputs
        .spec
        .resources
        .limits
        .get("cpu")
        .and_then(|cpu| quantity::ceiling(&cpu.0));
    if let Some(cores) = cores.filter(|&cores| inputs.pass_cpu_limit && cores > 0) {
        env.push(var("BE_CPU_LIMIT", &cores.to_string()));
    }
    env.push(var("ENV_FE_ADDR", &inputs.fe_address));
    env.push(var("FE_QUERY_PORT", &inputs.fe_port.to_string()));
    match role {
        Role::Fe => env.push(var("ELECT_NUMBER", &inputs.election_number.to_string())),
        Role::Be if inputs.workload_group => env.push(var("ENABLE_WORKLOAD_GROUP", "true")),
        Role::Cn => env.push(var("COMPONENT_TYPE", "COMPUTE")),
        _ => {}
    }
    env
}

fn add_probes(container: &mut Value, role: Role, inputs: &Inputs) {
    let spec = &inputs.spec;
    let port = inputs.conf.port(main_port(role));
    let (alive, ready) = match role {
        Role::Broker => {
            let exec = json!({"exec": {"command": [format!("{ROOT}/broker_is_alive.sh"), port.to_string()]}});
            (exec.clone(), exec)
        }
        _ => (
            json!({"tcpSocket": {"port": port}}),
            health_check(role, inputs),
        ),
    };
    let or = |value: i32, default: i32| if value > 0 { value } else { default };
    let probe = |mut probe: Value, period: i32, failures: i32, timeout: i32| {
        probe["periodSeconds"] = period.into();
        probe["failureThreshold"] = failures.into();
        probe["timeoutSeconds"] = timeout.into();
        probe
    };
    let policy = spec.readiness_probe_policy.clone().unwrap_or_default();
    container["startupProbe"] = probe(alive.clone(), 5, spec.start_timeout.max(360) / 5, 1);
    container["livenessProbe"] = probe(alive, 5, 3, or(spec.live_timeout, 180));
    container["livenessProbe"]["initialDelaySeconds"] = 80.into();
    container["readinessProbe"] = probe(
        ready,
        or(policy.period_seconds, 5),
        or(policy.failure_threshold, 3),
        or(policy.timeout_seconds, 1),
    );
}

/// Where Doris knows nodes by name, a pod is not ready until its name resolves.
fn health_check(role: Role, inputs: &Inputs) -> Value {
    const RESOLVE: &str = r#"host=$(hostname -f); (getent hosts "$host" >/dev/null 2>&1 || nslookup "$host" >/dev/null 2>&1) && "#;
    let conf = &inputs.conf;
    let port = conf.port(if role == Role::Fe {
        "http-port"
    } else {
        "webserver-port"
    });
    if !conf.fqdn && conf.tls.is_none() {
        return json!({"httpGet": {"path": "/api/health", "port": port}});
    }
    let (resolve, host) = if conf.fqdn {
        (RESOLVE, "$host")
    } else {
        ("", "localhost")
    };
    let scheme = conf.tls.as_ref().map_or("http".to_owned(), |tls| {
        let [ca, certificate, key] = [&tls.ca, &tls.certificate, &tls.key].map(|p| shell_word(p));
        format!("--cacert {ca} --cert {certificate} --key {key} https")
    });
    let script = format!(
        "{resolve}curl --fail --silent --output /dev/null {scheme}://{host}:{port}/api/health"
    );
    json!({"exec": {"command": ["bash", "-c", script]}})
}

fn shell_word(text: &str) -> Cow<'_, str> {
    let is_plain = |c: char| c.is_ascii_alphanumeric() || "/._-+:@".contains(c);
    if !text.is_empty() && text.chars().all(is_plain) {
        return text.into();
    }
    format!("'{}'", text.replace('\'', r"'\''")).into()
}
