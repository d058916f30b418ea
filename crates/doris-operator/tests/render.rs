//! `doris-operator render`, and through it what a spec becomes and what is refused.
#![allow(clippy::unwrap_used)]

use std::io::Write;
use std::process::{Command, Stdio};

use common::manifest;
use serde_json::{Value, json};

const CLAIM: &str = "persistentVolumeClaimSpec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}";

struct Rendered {
    objects: Vec<Value>,
    errors: String,
}

fn run(text: &str) -> Rendered {
    let mut command = Command::new(env!("CARGO_BIN_EXE_doris-operator"));
    command
        .args(["render", "-"])
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped());
    let mut child = command.spawn().unwrap();
    child
        .stdin
        .take()
        .unwrap()
        .write_all(text.as_bytes())
        .unwrap();
    let output = child.wait_with_output().unwrap();
    let objects = manifest::parse("output", &String::from_utf8(output.stdout).unwrap()).unwrap();
    assert_eq!(output.status.success(), !objects.is_empty());
    Rendered {
        objects,
        errors: String::from_utf8(output.stderr).unwrap(),
    }
}

/// Cluster `db`, with more fields for BE and for the spec, and a ConfigMap `conf` with `be_conf`.
fn render_with(be: &str, top: &str, be_conf: &str) -> Rendered {
    let map = json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "conf"}, "data": {"be.conf": be_conf}});
    run(&format!(
        "{{kind: DorisCluster, metadata: {{name: db}}, spec: {{feSpec: {{image: fe}}, beSpec: {{image: be, {be}}}, {top}}}}}\n---\n{map}"
    ))
}

/// The same, with more fields only for BE.
fn render(be: &str) -> Rendered {
    render_with(be, "", "")
}

impl Rendered {
    fn get(&self, kind: &str, name: &str) -> &Value {
        let found = self
            .objects
            .iter()
            .find(|o| o["kind"] == kind && o["metadata"]["name"] == name);
        found.ok_or(&self.errors).unwrap()
    }

    #[track_caller]
    fn assert_says(&self, words: &str) {
        assert!(self.errors.contains(words), "{words}: {}", self.errors);
    }

    #[track_caller]
    fn assert_refused(&self, words: &str) {
        assert!(self.objects.is_empty(), "{words}");
        self.assert_says(words);
    }

    fn be(&self) -> &Value {
        &self.get("StatefulSet", "db-be")["spec"]["template"]["spec"]["containers"][0]
    }

    fn env(&self, name: &str) -> Option<&str> {
        self.be()["env"]
            .as_array()?
            .iter()
            .rfind(|var| var["name"] == name)?["value"]
            .as_str()
    }

    fn mounts(&self) -> Vec<String> {
        let shown = |m: &Value| {
            format!(
                "{} {}",
                m["name"].as_str().unwrap(),
                m["mountPath"].as_str().unwrap()
            )
        };
        self.be()["volumeMounts"].as_array().unwrap()[1..]
            .iter()
            .map(shown)
            .collect()
    }
}

const CONF: &str = "configMapInfo: {configMapName: conf}";

#[test]
fn ports_follow_the_conf_into_the_container_the_probes_and_the_services() {
    let out = render_with(
        CONF,
        "",
        "heartbeat_service_port=1\nwebserver_port=2\narrow_flight_sql_port=3",
    );
    assert_eq!(out.be()["livenessProbe"]["tcpSocket"]["port"], 1);
    assert_eq!(out.be()["readinessProbe"]["httpGet"]["port"], 2);
    assert_eq!(
        out.be()["ports"][4],
        json!({"name": "arrow-flight", "containerPort": 3})
    );
    assert_eq!(
        out.get("Service", "db-be-internal")["spec"]["ports"][0]["port"],
        1
    );
    assert_eq!(
        out.get("Service", "db-be-service")["spec"]["ports"][4]["targetPort"],
        3
    );
}

#[test]
fn a_manifest_makes_stateful_sets_services_and_budgets_that_need_no_cluster_to_apply() {
    let out = render("");
    assert_eq!(out.objects.len(), 8);
    assert_eq!(
        out.get("PodDisruptionBudget", "db-be")["spec"]["maxUnavailable"],
        1
    );
    assert!(
        out.objects
            .iter()
            .all(|object| object["metadata"]["ownerReferences"].is_null())
    );
}

#[test]
fn conf_is_read_only_from_the_config_map_that_doris_reads() {
    let elsewhere = "configMapInfo: {configMaps: [{configMapName: conf, mountPath: /other}]}";
    let port =
        |be: &str| render_with(be, "", "be_port=1").be()["ports"][0]["containerPort"].clone();
    assert_eq!(port(elsewhere), 9060);
    assert_eq!(
        port(&format!(
            "{elsewhere}, envVars: [{{name: CONFIGMAP_MOUNT_PATH, value: /other}}]"
        )),
        1
    );
}

#[test]
fn the_cpu_limit_is_whole_cores_and_absent_without_a_limit() {
    for (limits, cores) in [
        ("{cpu: 500m}", Some("1")),
        ("{cpu: 8}", Some("8")),
        ("{memory: 1Gi}", None),
    ] {
        let out = render(&format!("autoResolveLimitCPU: true, limits: {limits}"));
        assert_eq!(out.env("BE_CPU_LIMIT"), cores);
    }
}

#[test]
fn each_storage_path_gets_a_claim_at_its_full_path() {
    let be = format!("{CONF}, persistentVolumes: [{{name: d, {CLAIM}}}]");
    let out = render_with(
        &be,
        "",
        "storage_root_path=/a/x_y;/b/x_y,medium:ssd;/d/disk1.SSD",
    );
    assert_eq!(
        out.mounts()[..3],
        ["d-x-y /a/x_y", "d-b-x-y /b/x_y", "d-disk1-ssd /d/disk1.SSD"]
    );
    assert_eq!(out.errors, "");
}

#[test]
fn a_shared_claim_expands_both_forms_of_doris_home_and_displaces_a_volume() {
    let shared = r#"sharedPersistentVolumeClaims: [
        {persistentVolumeClaimName: a, mountPath: "${DORIS_HOME}/storage/"},
        {persistentVolumeClaimName: b, mountPath: "$DORIS_HOME/lib"},
        {persistentVolumeClaimName: c, mountPath: /c, supportComponents: [fe]}]"#;
    let out = render_with(
        &format!("persistentVolumes: [{{name: d, {CLAIM}}}]"),
        shared,
        "",
    );
    assert_eq!(
        out.mounts(),
        [
            "basic-auth /etc/basic_auth",
            "a /opt/apache-doris/be/storage",
            "b /opt/apache-doris/be/lib"
        ]
    );
}

#[test]
fn a_tls_path_stays_one_word_in_the_probes_shell() {
    let conf = "enable_tls=true\ntls_ca_certificate_path=/a b';x\ntls_certificate_path=/c\ntls_private_key_path=/k";
    let out = render_with(CONF, "", conf);
    let script = out.be()["readinessProbe"]["exec"]["command"][2]
        .as_str()
        .unwrap();
    assert!(
        script.ends_with(
            r"--cacert '/a b'\'';x' --cert /c --key /k https://localhost:8040/api/health"
        ),
        "{script}"
    );
}

#[test]
fn a_spec_whose_pods_could_not_start_is_refused_with_its_field() {
    let cases = [
        (
            "configMapInfo: {configMapName: absent}",
            "configMapInfo: ConfigMap absent does not exist",
        ),
        (
            "configMapInfo: {configMaps: [{configMapName: a.b, mountPath: /x}]}",
            "configMapInfo: ConfigMap a.b needs a name",
        ),
        (
            "secrets: [{secretName: podinfo, mountPath: /x}]",
            "secrets: Secret podinfo and the built-in volume",
        ),
        (
            "secrets: [{secretName: a}, {secretName: b}]",
            "secrets: Secret b and Secret a are both mounted at /etc/doris",
        ),
        (
            "podLabels: {app.kubernetes.io/component: x}",
            "podLabels: app.kubernetes.io/component selects",
        ),
        (
            "persistentVolumes: [{name: d}]",
            "persistentVolumes[0].persistentVolumeClaimSpec: set resources",
        ),
        (
            "replicas: many",
            "replicas: it is missing, of the wrong type",
        ),
        (
            "service: {type: NodePort, servicePorts: [{targetPort: 9060, nodePort: 30001}, {targetPort: 8040, nodePort: 30001}]}",
            "service.servicePorts[1]: node port 30001 is given twice",
        ),
    ];
    for (be, expected) in cases {
        render(be).assert_refused(&format!("spec.beSpec.{expected}"));
    }
    run("{kind: DorisCluster, metadata: {name: db}, spec: {beSpec: {image: be}}}")
        .assert_says("spec.feSpec: it is missing");
    run("{kind: DorisCluster, metadata: {name: db}}").assert_says("names no component");
    run("kind: Secret").assert_says("no DorisCluster");
}

#[test]
fn a_misspelt_field_gets_a_warning() {
    let out = render("secrets: [{secretName: a, mountpath: /a}], podLabels: {any: key}");
    assert_eq!(
        out.errors,
        "warning: db: spec.beSpec.secrets[0].mountpath: there is no such field\n"
    );
}

#[test]
fn a_log_volume_alone_does_not_leave_the_data_without_one() {
    let out = render(&format!(
        "persistentVolumes: [{{name: log, mountPath: /log, {CLAIM}}}]"
    ));
    assert_eq!(
        out.mounts(),
        [
            "log /log",
            "doris-data /opt/apache-doris/be/storage",
            "basic-auth /etc/basic_auth"
        ]
    );
}

#[test]
fn an_external_frontend_is_joined_under_either_spelling() {
    for key in ["address", "':address'"] {
        let out = render(&format!("feAddress: {{endpoints: {{{key}: [a, b]}}}}"));
        assert_eq!(
            [out.env("ENV_FE_ADDR"), out.env("FE_QUERY_PORT")],
            [Some("a,b"), Some("9030")]
        );
    }
}

#[test]
fn a_pod_template_is_merged_by_name_and_changes_nothing_else() {
    let overlay = "podTemplate: {metadata: {labels: {team: a}}, spec: {priorityClassName: high, \
        containers: [{name: be, imagePullPolicy: Always, env: [{name: TZ, value: UTC}]}, {name: logs, image: shipper}], \
        volumes: [{name: extra, emptyDir: {}}]}}";
    let template = |be| render(be).get("StatefulSet", "db-be")["spec"]["template"].clone();
    let mut expected = template("");
    expected["metadata"]["labels"]["team"] = "a".into();
    let pod = &mut expected["spec"];
    pod["priorityClassName"] = "high".into();
    pod["containers"][0]["imagePullPolicy"] = "Always".into();
    let push = |list: &mut Value, item| list.as_array_mut().unwrap().push(item);
    push(
        &mut pod["containers"][0]["env"],
        json!({"name": "TZ", "value": "UTC"}),
    );
    push(
        &mut pod["containers"],
        json!({"name": "logs", "image": "shipper"}),
    );
    push(
        &mut pod["volumes"],
        json!({"name": "extra", "emptyDir": {}}),
    );
    assert_eq!(template(overlay), expected);
    assert_eq!(template("podTemplate: {}"), template(""));
}

#[test]
fn a_service_spec_adds_fields_and_ports() {
    let rendered = render(
        "service: {type: NodePort, spec: {externalTrafficPolicy: Local, sessionAffinity: None, ports: [{name: logs, port: 2020}, {port: 8040, appProtocol: http}]}}",
    );
    let spec = &rendered.get("Service", "db-be-service")["spec"];
    assert_eq!(spec["externalTrafficPolicy"], "Local");
    assert_eq!(spec["sessionAffinity"], "None");
    assert_eq!(
        spec["ports"][0],
        json!({"name": "webserver-port", "port": 8040, "targetPort": 8040, "appProtocol": "http"})
    );
    assert_eq!(
        spec["ports"][1],
        json!({"name": "logs", "port": 2020, "targetPort": 2020})
    );
}

#[test]
fn an_overlay_that_would_break_the_cluster_is_refused_by_name() {
    let data = format!("persistentVolumes: [{{name: data, {CLAIM}}}]");
    for (overlay, field) in [
        (
            "podTemplate: {metadata: {labels: {app.kubernetes.io/component: x}}}",
            "podTemplate.metadata.labels",
        ),
        (
            "podTemplate: {spec: {subdomain: x}}",
            "podTemplate.spec.subdomain",
        ),
        (
            "podTemplate: {spec: {priorityClass: x}}",
            "podTemplate.spec.priorityClass",
        ),
        (
            "podTemplate: {spec: {hostNetwork: hunter2}}",
            "podTemplate.spec.hostNetwork",
        ),
        (
            "podTemplate: {spec: {containers: [{name: be, image: x}]}}",
            "podTemplate.spec.containers[0].image",
        ),
        (
            "podTemplate: {spec: {containers: [{name: doris, tty: true}]}}",
            "podTemplate.spec.containers[0].name",
        ),
        (
            "podTemplate: {spec: {containers: [{name: a, image: x, ports: [{containerPort: 8040}]}]}}",
            "podTemplate.spec.containers[0].ports",
        ),
        (
            "podTemplate: {spec: {containers: [{name: be, ports: [{name: be-port, containerPort: 1}]}]}}",
            "podTemplate.spec.containers[0].ports",
        ),
        (
            "podTemplate: {spec: {containers: [{name: be, volumeMounts: [{name: x, mountPath: /opt/apache-doris/be/storage}]}]}}",
            "podTemplate.spec.containers[0].volumeMounts",
        ),
        (
            "podTemplate: {spec: {containers: [{name: be, volumeMounts: [{name: data, subPath: x, mountPath: /opt/apache-doris/be/storage}]}]}}",
            "podTemplate.spec.containers[0].volumeMounts",
        ),
        (
            "podTemplate: {spec: {hostNetwork: true}}",
            "podTemplate.spec.hostNetwork",
        ),
        (
            "podTemplate: {spec: {volumes: [{name: data, emptyDir: {}}]}}",
            "podTemplate.spec.volumes",
        ),
        (
            "service: {spec: {selector: {a: b}}}",
            "service.spec.selector",
        ),
        (
            "service: {spec: {ports: [{port: 9060, targetPort: 1}]}}",
            "service.spec.ports",
        ),
    ] {
        let out = render(&format!("{data}, {overlay}"));
        out.assert_refused(&format!("spec.beSpec.{field}: "));
        assert!(!out.errors.contains("hunter2"));
    }
}

#[test]
fn what_the_api_server_refuses_is_refused() {
    for (be, top, field) in [
        ("requests: {cpu: 0.5}", "", "spec.beSpec.requests.cpu"),
        ("limits: {memory: 4GB}", "", "spec.beSpec.limits.memory"),
        ("replicas: -1", "", "spec.beSpec.replicas"),
        ("service: {type: Headless}", "", "spec.beSpec.service.type"),
        ("envVars: [{value: a}]", "", "spec.beSpec.envVars[0]"),
        (
            "",
            "cnSpec: {image: cn, autoScalingPolicy: {version: v3, maxReplicas: 2}}",
            "spec.cnSpec.autoScalingPolicy",
        ),
    ] {
        render_with(be, top, "").assert_refused(field);
    }
    assert!(
        !render("requests: {cpu: 2, memory: 4Gi}, limits: {cpu: '2.5'}")
            .objects
            .is_empty()
    );
}

#[test]
fn data_gets_a_claim_unless_its_group_is_ephemeral() {
    let claims = |out: &Rendered, set| {
        let all = out.get("StatefulSet", set)["spec"]["volumeClaimTemplates"].as_array();
        let names = all.into_iter().flatten().map(|it| &it["metadata"]["name"]);
        json!(names.collect::<Vec<_>>())
    };
    let out = render_with(CONF, "", "storage_root_path=/a;/b");
    assert_eq!(claims(&out, "db-fe"), json!(["doris-meta"]));
    assert_eq!(
        claims(&out, "db-be"),
        json!(["doris-data-a", "doris-data-b"])
    );
    let out = render("ephemeral: true");
    assert_eq!((claims(&out, "db-be"), &*out.errors), (json!([]), ""));
    assert_eq!(claims(&disaggregated(""), "db-fe"), json!(["doris-meta"]));
}

/// With `fe_conf` as FE's conf file.
fn disaggregated(fe_conf: &str) -> Rendered {
    let map = json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "conf"}, "data": {"fe.conf": fe_conf}});
    let spec = "{metaService: {image: ms, fdb: {address: 'a:b@192.0.2.1:4500'}}, \
        feSpec: {image: fe, limits: {memory: 4Gi}, configMaps: [{name: conf}]}}";
    run(&format!(
        "{{kind: DorisDisaggregatedCluster, metadata: {{name: db, namespace: ns}}, spec: {spec}}}\n---\n{map}"
    ))
}

#[test]
fn a_conf_whose_last_line_the_scripts_would_run_into_is_refused() {
    disaggregated("enable_fqdn_mode = true").assert_refused("end fe.conf with a newline");
}

#[test]
fn a_heap_above_the_memory_limit_is_refused() {
    let with = |heap| disaggregated(&format!("JAVA_OPTS=\"-Xmx1g -Dx=y -Xmx{heap}\"\n"));
    with("4097m").assert_refused("spec.feSpec.limits.memory: FE's heap may grow to 4097 MiB");
    with("8G").assert_refused("8192 MiB");
    with("3g").get("StatefulSet", "db-fe");
    run("{kind: DorisCluster, metadata: {name: db}, spec: {feSpec: {image: fe, limits: {memory: 4Gi}}}}")
        .assert_refused("8192 MiB");
}

#[test]
fn a_published_service_has_only_the_ports_for_clients_and_those_that_it_names() {
    let ports = |service| {
        let out = render(&format!("service: {{{service}}}"));
        let all = out.get("Service", "db-be-service")["spec"]["ports"].as_array();
        json!(
            all.unwrap()
                .iter()
                .map(|it| &it["port"])
                .collect::<Vec<_>>()
        )
    };
    assert_eq!(ports(""), json!([9060, 8040, 9050, 8060]));
    assert_eq!(ports("type: LoadBalancer"), json!([8040]));
    let named = "type: NodePort, servicePorts: [{targetPort: 9060, nodePort: 30001}]";
    assert_eq!(ports(named), json!([9060, 8040]));
}

#[test]
fn a_pod_has_time_to_start_and_to_stop_and_fits_a_quota() {
    let be = format!("{CONF}, requests: {{cpu: 2}}, limits: {{memory: 4Gi}}");
    let out = render_with(&be, "", "grace_shutdown_wait_seconds=120");
    let pod = &out.get("StatefulSet", "db-be")["spec"]["template"]["spec"];
    assert_eq!(out.be()["startupProbe"]["failureThreshold"], 720);
    assert_eq!(pod["terminationGracePeriodSeconds"], 180);
    assert_eq!(
        pod["initContainers"][0]["resources"],
        json!({"requests": {"cpu": "2"}, "limits": {"memory": "4Gi"}})
    );
}

#[test]
fn a_root_password_secret_is_taken_to_exist() {
    for login in [
        "",
        "authSecret: ops",
        "adminUser: {name: root, password: hunter2}",
    ] {
        let out = render_with("", &format!("rootPasswordSecret: root, {login}"), "");
        assert_eq!((out.objects.len(), &*out.errors), (8, ""));
    }
}

#[test]
fn input_past_a_limit_is_refused() {
    let be = format!(
        "configMapInfo: {{configMapName: conf}}, persistentVolumes: [{{name: data, {CLAIM}}}]"
    );
    let paths = |count| {
        let paths: Vec<_> = (0..count).map(|index| format!("/{index}")).collect();
        render_with(&be, "", &format!("storage_root_path = {}", paths.join(";")))
    };
    assert_eq!(
        paths(128)
            .mounts()
            .iter()
            .filter(|it| it.starts_with("data-"))
            .count(),
        128
    );
    paths(129).assert_says("at most 128 paths");
    paths(70_000).assert_says("be.conf is larger than 256 KiB");
    let secrets = format!("secrets: [{}]", "{secretName: a}, ".repeat(257));
    render(&secrets).assert_says("at most 256 volumes");
}

#[test]
fn control_characters_in_a_message_are_escaped() {
    let errors = render(r#"secrets: [{secretName: "a\e[2J\nerror: b"}]"#).errors;
    assert!(
        errors.contains(r"a\u{1b}[2J\nerror: b") && !errors.contains('\x1b'),
        "{errors}"
    );
}

#[test]
fn a_pool_has_its_own_objects_and_shares_the_backends_budget() {
    let rendered = render_with(
        "",
        "bePools: [{name: cold, location: cold, image: be, replicas: 2}]",
        "",
    );
    let set = &rendered.get("StatefulSet", "db-be-cold")["spec"];
    assert_eq!(
        (&set["replicas"], &set["serviceName"]),
        (&json!(2), &json!("db-be-cold-internal"))
    );
    let service = &rendered.get("Service", "db-be-cold-service")["spec"];
    assert_eq!(service["selector"], set["selector"]["matchLabels"]);
    let budget = &rendered.get("PodDisruptionBudget", "db-be")["spec"]["selector"];
    assert_eq!(
        budget["matchExpressions"][0]["values"],
        json!(["db-be", "db-be-cold"])
    );
    let budgets = rendered
        .objects
        .iter()
        .filter(|it| it["kind"] == "PodDisruptionBudget");
    assert_eq!(budgets.count(), 2);

    for (pool, field) in [
        ("name: Cold", "name"),
        ("name: a, location: zone-a", "location"),
        ("name: a, image: b}, {name: a", "name"),
    ] {
        let pools = format!("bePools: [{{{pool}, image: be}}]");
        render_with("", &pools, "").assert_says(&format!("].{field}: "));
    }
}

#[test]
fn a_frontend_past_a_limit_is_not_called_missing() {
    let secret = |n| json!({"secretName": format!("s{n}"), "mountPath": format!("/{n}")});
    let secrets: Vec<_> = (0..257).map(secret).collect();
    let cluster = json!({
        "apiVersion": "doris.selectdb.com/v1", "kind": "DorisCluster", "metadata": {"name": "db"},
        "spec": {"feSpec": {"image": "fe", "secrets": secrets}, "beSpec": {"image": "be"}},
    });
    let out = run(&cluster.to_string());
    out.assert_refused("spec.feSpec: it may have at most");
    assert!(!out.errors.contains("missing"), "{}", out.errors);
}
