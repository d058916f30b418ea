//! The pod templates. The order of every list is that of Apache's operator, so that going back to
//! it changes as little as possible.

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::section;
use crate::api::is_default;
use crate::cluster::kinds::pod::container::{self, ROOT, var};
use crate::cluster::kinds::pod::volumes::{self, Attachment, Source};
use crate::cluster::kinds::pod::{self, Identity, Inputs, affinity, overlay};
use crate::cluster::model::{Mount, Role};
use crate::names::disaggregated::{CLUSTER, UNIQUE_ID};
use crate::names::image_tag;

/// The start script of newer images looks here for a file that tells it not to start.
const RUNTIME_VOLUME: &str = "doris-graceful-runtime";

/// Stored on the StatefulSet, under the rules of [`Inputs`].
#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize)]
#[serde(rename_all = "camelCase", default)]
pub struct PodInputs {
    #[serde(flatten)]
    pub common: Inputs,
    #[serde(skip_serializing_if = "is_default")]
    pub empty_dirs: Vec<Mount>,
    /// FoundationDB's connection string.
    #[serde(skip_serializing_if = "is_default")]
    pub fdb: String,
    #[serde(skip_serializing_if = "is_default")]
    pub meta_service_port: u16,
}

/// The role's program, as the images' scripts and folders call it.
pub fn program(role: Role) -> &'static str {
    match role {
        Role::MetaService => "ms",
        Role::Fe => "fe",
        _ => "be",
    }
}

/// The Doris container's volumes, in the order of its mounts.
pub fn attachments(role: Role, inputs: &PodInputs) -> Vec<Attachment<'_>> {
    let mut all = volumes::attachments(role, &inputs.common);
    all.retain(|attachment| attachment.source != Source::Scratch);
    all.extend(
        (inputs.empty_dirs.iter()).map(|mount| Attachment::scratch(&mount.name, &mount.path)),
    );
    if role == Role::CacheBe {
        all.push(Attachment::scratch(
            RUNTIME_VOLUME,
            "/var/run/doris-operator",
        ));
    }
    all.sort_by_key(|attachment| place(attachment, false));
    all
}

fn place(attachment: &Attachment, config_maps_first: bool) -> u8 {
    match attachment.source {
        Source::PodInfo => 0,
        Source::ConfigMap if config_maps_first => 1,
        Source::Scratch if attachment.volume == RUNTIME_VOLUME => 4,
        Source::Scratch | Source::Data | Source::Shared => 2,
        Source::ConfigMap => 3,
        Source::Auth => 5,
        Source::Secret => 6,
        Source::Krb5 | Source::Keytab => 7,
    }
}

/// The template, normalized.
pub fn render(identity: &Identity, inputs: &PodInputs) -> Value {
    let (role, common) = (identity.role, &inputs.common);
    let mut attached = attachments(role, inputs);
    let mut template = pod::skeleton(role, program(role), identity.selector.clone(), common);
    let (key, value) = match role {
        Role::CacheBe => (UNIQUE_ID, &identity.name),
        _ => (CLUSTER, &identity.cluster),
    };
    template["spec"]["affinity"] = affinity::apart_from(common, vec![affinity::is(key, value)]);
    template["spec"]["containers"] = json!([main_container(identity, inputs, &attached)]);
    attached.sort_by_key(|attachment| place(attachment, role == Role::CacheBe));
    template["spec"]["volumes"] = attached.iter().map(Attachment::volume).collect();
    pod::first_start::prepare(&mut template, &identity.cluster, common);
    overlay::pod(template, common.spec.pod_template.as_ref())
}

fn main_container(identity: &Identity, inputs: &PodInputs, attached: &[Attachment]) -> Value {
    let (role, common) = (identity.role, &inputs.common);
    let script = |job: &str| format!("{ROOT}/{}_disaggregated_{job}.sh", program(role));
    let mut main = container::skeleton(
        role,
        common,
        attached,
        [script("entrypoint"), script("prestop")],
    );
    // Apache's operator leaves the policy to the API server, which pulls these at every start.
    if matches!(image_tag(&common.spec.image), "" | "latest") {
        main["imagePullPolicy"] = Value::Null;
    }
    if role == Role::MetaService {
        main["args"] = Value::Null;
    }
    main["env"] = env(identity, inputs).into();
    let probe = |what| json!({"exec": {"command": [script("probe"), what]}});
    container::set_probes(&mut main, &common.spec, probe("alive"), probe("ready"));
    main
}

/// The last of two variables with one name wins, so the user's come first.
fn env(identity: &Identity, inputs: &PodInputs) -> Vec<Value> {
    let (role, common) = (identity.role, &inputs.common);
    let (cluster, namespace) = (&identity.cluster, &identity.namespace);
    let mut env: Vec<Value> = common.spec.env_vars.iter().map(|var| json!(var)).collect();
    env.extend(container::pod_env());
    let set_name = var("STATEFULSET_NAME", &identity.set_name);
    let fe_address = var("ENV_FE_ADDR", &section::fe_host(namespace, cluster));
    match role {
        Role::MetaService => env.push(var("FDB_ENDPOINT", &inputs.fdb)),
        Role::Fe => env.extend([
            var(
                "MS_ENDPOINT",
                &section::meta_service_endpoint(namespace, cluster, inputs.meta_service_port),
            ),
            var(
                "CLUSTER_ID",
                &section::cluster_id(namespace, cluster).to_string(),
            ),
            set_name,
            var("DNS_READY_TIMEOUT", "120"),
            var("DNS_READY_INTERVAL", "2"),
            fe_address,
            var("ELECT_NUMBER", &common.election_number.to_string()),
        ]),
        _ => env.extend([
            set_name,
            var("COMPUTE_GROUP_NAME", &identity.name.replace('-', "_")),
            var("HOST_TYPE", "FQDN"),
            fe_address,
            var("FE_QUERY_PORT", &common.fe_port.to_string()),
        ]),
    }
    if let Some(admin) = &common.admin_user {
        env.extend([var("USER", &admin.name), var("PASSWD", &admin.password)]);
    }
    env.extend((common.workload_group).then(|| var("ENABLE_WORKLOAD_GROUP", "true")));
    env.extend(container::limit_env(common));
    env.extend(container::kerberos_env(role, common));
    env
}
