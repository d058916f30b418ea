//! The containers of a pod, as the official images expect them.

use std::borrow::Cow;

use common::quantity;
use serde_json::{Value, json};

use super::inputs::{CONF_PATH, Inputs};
use super::volumes::Attachment;
use crate::api::{BaseSpec, Resources, is_default};
use crate::cluster::conf::main_port;
use crate::cluster::model::Role;

pub const ROOT: &str = "/opt/apache-doris";
const INIT_IMAGE: &str = "selectdb/alpine:latest";

/// Doris's container in a DorisCluster.
pub fn main(role: Role, inputs: &Inputs, attached: &[Attachment]) -> Value {
    let program = if role == Role::Cn { "be" } else { role.name() };
    let scripts = ["entrypoint", "prestop"].map(|job| format!("{ROOT}/{program}_{job}.sh"));
    let mut container = skeleton(role, inputs, attached, scripts);
    container["env"] = env(role, inputs).into();
    let port = inputs.conf.port(main_port(role));
    let listens = json!({"tcpSocket": {"port": port}});
    let (alive, ready) = match role {
        Role::Broker => {
            let exec = json!({"exec": {"command": [format!("{ROOT}/broker_is_alive.sh"), port.to_string()]}});
            (exec.clone(), exec)
        }
        // Doris's health check would ask the probe for a login.
        _ if inputs.conf.http_auth => (listens.clone(), listens),
        _ => (listens, health_check(role, inputs)),
    };
    set_probes(&mut container, &inputs.spec, alive, ready);
    container
}

/// What every kind's Doris container has: all but its environment and probes.
pub fn skeleton(
    role: Role,
    inputs: &Inputs,
    attached: &[Attachment],
    [start, stop]: [String; 2],
) -> Value {
    let spec = &inputs.spec;
    let mut security = json!(spec.container_security_context);
    if inputs.workload_group {
        security["privileged"] = true.into();
    }
    let mut container = json!({
        "name": role.name(),
        "image": spec.image,
        "imagePullPolicy": "IfNotPresent",
        "command": [start],
        "args": ["$(ENV_FE_ADDR)"],
        "lifecycle": {"preStop": {"exec": {"command": [stop]}}},
        "resources": spec.resources,
        "securityContext": security,
    });
    let mount = |it: &Attachment| json!({"name": it.volume, "mountPath": it.path});
    container["volumeMounts"] = attached.iter().map(mount).collect();
    if role != Role::Cn {
        let port = |(name, number): &(String, u16)| json!({"name": name, "containerPort": number});
        container["ports"] = inputs.conf.ports.iter().map(port).collect();
    }
    container
}

pub fn init(role: Role, inputs: &Inputs) -> Vec<Value> {
    let custom = inputs.spec.system_initialization.as_ref();
    let image = match custom.map_or("", |custom| &custom.init_image) {
        "" | INIT_IMAGE if matches!(role, Role::Be | Role::CacheBe) => &inputs.spec.image,
        "" => INIT_IMAGE,
        image => image,
    };
    // A quota may require resources. Doris's own cost nothing more, as the two never run together.
    let mut usual = inputs.spec.resources.clone();
    usual.claims.clear();
    let container = |name: &str, command: Value, args: Value, own: &Resources| {
        let resources = if is_default(own) { &usual } else { own };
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

pub fn var(name: &str, value: &str) -> Value {
    json!({"name": name, "value": value})
}

/// The variables that every image's scripts read.
pub fn pod_env() -> Vec<Value> {
    let field = |name: &str, path: &str| json!({"name": name, "valueFrom": {"fieldRef": {"fieldPath": path}}});
    vec![
        field("POD_NAME", "metadata.name"),
        field("POD_IP", "status.podIP"),
        field("HOST_IP", "status.hostIP"),
        field("POD_NAMESPACE", "metadata.namespace"),
        var("CONFIGMAP_MOUNT_PATH", CONF_PATH),
        var("DNS_READY_TIMEOUT", "120"),
        var("DNS_READY_INTERVAL", "2"),
    ]
}

pub fn kerberos_env(role: Role, inputs: &Inputs) -> Vec<Value> {
    let Some(kerberos) = &inputs.kerberos else {
        return Vec::new();
    };
    let krb5 = if role == Role::Broker {
        ""
    } else {
        &inputs.conf.krb5_path
    };
    let keytab = Some(&*kerberos.keytab_path).filter(|path| !path.is_empty());
    vec![
        var("KRB5_MOUNT_PATH", "/etc/krb5"),
        var("KRB5_CONFIG", krb5),
        var("KEYTAB_MOUNT_PATH", "/etc/keytab"),
        var("KEYTAB_FINAL_USED_PATH", keytab.unwrap_or("/etc/keytab")),
    ]
}

/// What a backend is told of the limits that it runs under.
pub fn limit_env(inputs: &Inputs) -> impl Iterator<Item = Value> {
    let cpu = inputs.spec.resources.limits.get("cpu");
    let cores = cpu.and_then(|cpu| quantity::ceiling(&cpu.0));
    let cores = cores.filter(|&cores| inputs.pass_cpu_limit && cores > 0);
    let skip = (inputs.skip_system_init).then(|| var("SKIP_CHECK_ULIMIT", "true"));
    (skip.into_iter()).chain(cores.map(|cores| var("BE_CPU_LIMIT", &cores.to_string())))
}

fn env(role: Role, inputs: &Inputs) -> Vec<Value> {
    let mut defaults = pod_env();
    match &inputs.admin_user {
        Some(admin) if admin.password.is_empty() => defaults.push(var("USER", &admin.name)),
        Some(admin) => defaults.extend([var("USER", &admin.name), var("PASSWD", &admin.password)]),
        None => defaults.extend([var("USER", "root"), var("DORIS_ROOT", ROOT)]),
    }
    defaults.extend(kerberos_env(role, inputs));
    let own = &inputs.spec.env_vars;
    defaults.retain(|default| own.iter().all(|var| default["name"] != *var.name));

    // The last of two variables with one name wins, so users cannot override what follows.
    let mut env: Vec<Value> = own.iter().map(|var| json!(var)).chain(defaults).collect();
    env.extend(limit_env(inputs));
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

/// Gives `container` its three probes, from the handlers `alive` and `ready`.
pub fn set_probes(container: &mut Value, spec: &BaseSpec, alive: Value, ready: Value) {
    let or = |value: i32, default: i32| if value > 0 { value } else { default };
    let probe = |mut probe: Value, period: i32, failures: i32, timeout: i32| {
        probe["periodSeconds"] = period.into();
        probe["failureThreshold"] = failures.into();
        probe["timeoutSeconds"] = timeout.into();
        probe
    };
    let policy = spec.readiness_probe_policy.clone().unwrap_or_default();
    // A backend opens its port only after it has loaded all its tablets.
    let start_seconds = or(spec.start_timeout, 3600).max(360);
    container["startupProbe"] = probe(alive.clone(), 5, start_seconds / 5, 1);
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
