//! A stand-in for the Spark operator. It runs an application with the real `spark-submit`, in
//! local mode, so it proves the job and its arguments, but no pod, image or ServiceAccount.

use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::{Value, json};

use crate::harness::{Api, Server, free_address, http_get, name_of, scratch};
use crate::{root, tools};

pub const APPLICATION: &str = "SparkApplication";

/// Installs a CRD that takes any SparkApplication.
pub fn install_crd(cluster: &Api) {
    let name = "sparkapplications.sparkoperator.k8s.io";
    cluster.apply(json!({
        "apiVersion": "apiextensions.k8s.io/v1", "kind": "CustomResourceDefinition",
        "metadata": {"name": name, "annotations": {"api-approved.kubernetes.io": "unapproved, a stand-in"}},
        "spec": {
            "group": "sparkoperator.k8s.io", "scope": "Namespaced",
            "names": {"kind": APPLICATION, "plural": "sparkapplications"},
            "versions": [{
                "name": "v1beta2", "served": true, "storage": true, "subresources": {"status": {}},
                "schema": {"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": true}},
            }],
        },
    }));
    cluster.wait_for_crd(name);
}

/// Reports a state, as the operator would. An application that has gone is no error.
pub fn report(namespace: &Api, name: &str, state: &str, error: &str) {
    let status = json!({"applicationState": {"state": state, "errorMessage": error}});
    let _ = namespace.try_patch(
        APPLICATION,
        &format!("{name}/status"),
        json!({"status": status}),
    );
}

/// An application that `spark-submit` is running.
pub struct Submission {
    namespace: Api,
    name: String,
    driver: Server,
}

impl Submission {
    /// Waits for the application `name`, starts it, and reports it RUNNING once its UI answers.
    ///
    /// `worker` is the shell script that stands at `tad-controller` in the image, with the real
    /// binary in `$REAL`. It is where a test makes a task slow or fail.
    pub fn start(namespace: &Api, name: &str, worker: &str) -> Self {
        let application = namespace.wait(APPLICATION, name, "the application", |_| true);
        let (spec, folder, ui) = (&application["spec"], scratch("spark"), free_address());
        report(namespace, name, "SUBMITTED", "");

        let script = folder.join("tad-controller");
        std::fs::write(&script, format!("#!/bin/sh\n{worker}\n")).unwrap();
        std::fs::set_permissions(&script, PermissionsExt::from_mode(0o755)).unwrap();
        let submit = tools::program("spark", "spark-submit");
        let mut path = vec![folder.clone(), submit.parent().unwrap().to_owned()];
        path.extend(std::env::split_paths(
            &std::env::var_os("PATH").unwrap_or_default(),
        ));
        if !path.iter().any(|folder| folder.join("java").is_file()) {
            path.push(tools::program("java", ""));
        }

        let mut command = Command::new(submit);
        command
            .env_clear()
            .current_dir(&folder)
            .envs(variables(namespace, &spec["driver"]));
        command.env("PATH", std::env::join_paths(path).unwrap());
        command.env("REAL", tools::binary(super::CONTROLLER));
        command.envs([
            ("SPARK_LOCAL_IP", "127.0.0.1"),
            ("SPARK_LOCAL_HOSTNAME", "localhost"),
        ]);
        command.envs(["HOME", "SPARK_LOCAL_DIRS", "TMPDIR"].map(|name| (name, &folder)));
        // Two tasks at a time, and three tries for each.
        command.args(["--master", "local[2,3]", "--name", name_of(&application)]);
        command.args(["--driver-memory", text(&spec["driver"]["memory"])]);
        let java = format!(
            "-XX:TieredStopAtLevel=1 -XX:-UsePerfData -Djava.io.tmpdir={}",
            folder.display()
        );
        command.args(["--driver-java-options", &java]);
        command
            .arg("--conf")
            .arg(format!("spark.ui.port={}", ui.port()));
        command.arg("--conf").arg(format!(
            "spark.executor.instances={}",
            spec["executor"]["instances"]
        ));
        command.arg(in_checkout(text(&spec["mainApplicationFile"])));
        command.args(
            spec["arguments"]
                .as_array()
                .unwrap()
                .iter()
                .map(as_the_kubelet_reads),
        );

        let driver = Server::start("spark-submit", command);
        crate::harness::wait_until("Spark's UI", || {
            driver.exit_status().is_some() || http_get(ui, "/api/v1/applications").is_some()
        });
        let status =
            json!({"applicationState": {"state": "RUNNING"}, "driverInfo": {"webUIAddress": ui}});
        namespace.patch_status(APPLICATION, name, status);
        Self {
            namespace: namespace.clone(),
            name: name.to_owned(),
            driver,
        }
    }

    /// Waits for the driver's end, and reports it.
    pub fn finish(&self) {
        if self.driver.wait_for_exit().success() {
            return report(&self.namespace, &self.name, "COMPLETED", "");
        }
        report(
            &self.namespace,
            &self.name,
            "FAILED",
            "driver container failed with ExitCode: 1",
        );
    }
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap()
}

fn in_checkout(file: &str) -> PathBuf {
    let name = file
        .strip_prefix("local:///opt/spark/work-dir/")
        .expect("a file of the image");
    root()
        .join("crates/tad-controller/spark")
        .join(Path::new(name))
}

/// `$$` is a dollar sign, and `$(NAME)` would be replaced by a variable's value.
fn as_the_kubelet_reads(value: &Value) -> String {
    let pieces: Vec<_> = text(value).split("$$").collect();
    assert!(
        !pieces.iter().any(|piece| piece.contains("$(")),
        "{value} would be expanded"
    );
    pieces.join("$")
}

fn variables(namespace: &Api, pod: &Value) -> Vec<(String, String)> {
    use base64::prelude::{BASE64_STANDARD, Engine};
    let secret = |reference: &Value| {
        let secret = namespace.get("Secret", text(&reference["name"]));
        let bytes = BASE64_STANDARD.decode(text(&secret["data"][text(&reference["key"])]));
        String::from_utf8(bytes.unwrap()).unwrap()
    };
    let each = |field: &str| pod[field].as_object().unwrap().clone().into_iter();
    let plain = each("envVars").map(|(name, value)| (name, as_the_kubelet_reads(&value)));
    plain
        .chain(each("envSecretKeyRefs").map(|(name, at)| (name, secret(&at))))
        .collect()
}
