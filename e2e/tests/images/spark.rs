//! The Spark job's image, on a small base that is laid out like Apache's.

use std::fs;
use std::process::Command;

use e2e::harness::scratch;
use e2e::images::{Build, Registry};
use e2e::tools::{output, program};
use serde_json::json;

use crate::support::{AMD64, ARM64, Pulled, by_digest, fake_program};

/// Pushes an amd64 image in Docker's format, whose work folder is Spark's user's, and names it.
fn push_base(registry: &Registry) -> String {
    let (folder, base) = (scratch("base"), format!("{}/spark:3", registry.address));
    fs::create_dir_all(folder.join("opt/spark/work-dir")).unwrap();
    fs::write(folder.join("opt/entrypoint.sh"), "").unwrap();
    let run = |mut command: Command, line: String| {
        command.current_dir(&folder).env("DOCKER_CONFIG", &folder);
        output(command.args(line.split(' ')))
    };
    let crane = || Command::new(program("crane", "crane"));
    fs::write(folder.join("config.json"), "{}").unwrap();
    run(
        Command::new("tar"),
        "-cf base.tar --owner=185 --group=185 --mode=775 opt".into(),
    );
    run(
        crane(),
        format!("append --new_layer=base.tar --new_tag={base}"),
    );
    let process = "--user=185 --entrypoint=/opt/entrypoint.sh --env=SPARK_HOME=/opt/spark";
    run(
        crane(),
        format!("mutate {base} --set-platform=linux/amd64 {process}"),
    );
    base
}

#[test]
fn the_spark_image_is_one_layer_on_its_base_which_keeps_its_user_and_folders() {
    let (registry, program) = (Registry::start(), fake_program(AMD64, "tad"));
    let base = push_base(&registry);
    let build = Build::of("tad-controller").arg("--binary", &program);
    let images = build
        .arg("--base", &base)
        .arg("--push", registry.prefix())
        .run();
    assert!(images[1].starts_with(&format!("{}/tad-controller-spark:", registry.prefix())));

    let image = Pulled::from(&by_digest(&images[1]), None);
    assert_eq!(image.layers.len(), 2);
    assert_eq!(
        image.config["rootfs"]["diff_ids"].as_array().unwrap().len(),
        2
    );
    let expected = [
        "drwxrwxr-x 185/185 opt",
        "drwxrwxr-x 185/185 opt/spark",
        "drwxrwxr-x 185/185 opt/spark/work-dir",
        "-rw-r--r-- 0/0 opt/spark/work-dir/anomaly_detection.py",
        "-rwxr-xr-x 0/0 usr/local/bin/tad-controller",
    ];
    assert_eq!(image.listing(), expected);
    let process = &image.config["config"];
    assert_eq!(process["User"], "185");
    assert_eq!(process["Entrypoint"], json!(["/opt/entrypoint.sh"]));
    assert_eq!(process["Env"], json!(["SPARK_HOME=/opt/spark"]));
    assert_eq!(
        process["Labels"]["org.opencontainers.image.base.name"],
        base
    );

    let root = image.unpack();
    let driver = e2e::root().join("crates/tad-controller/spark/anomaly_detection.py");
    for (packed, source) in [
        ("opt/spark/work-dir/anomaly_detection.py", driver),
        ("usr/local/bin/tad-controller", program),
    ] {
        assert_eq!(
            fs::read(root.join(packed)).unwrap(),
            fs::read(source).unwrap()
        );
    }
}

#[test]
fn a_base_for_another_processor_is_refused() {
    let registry = Registry::start();
    let build = Build::of("tad-controller").arg("--binary", fake_program(ARM64, ""));
    let refusal = build
        .arg("--base", push_base(&registry))
        .try_run()
        .unwrap_err();
    assert!(
        refusal.contains("is for linux/amd64, not linux/arm64"),
        "{refusal}"
    );
}
