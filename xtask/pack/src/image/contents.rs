//! What goes into a controller's image and the Spark job's.

use std::collections::HashMap;

use anyhow::{Context, Result, ensure};
use base64::prelude::{BASE64_STANDARD, Engine};
use oci_spec::image::{
    ANNOTATION_BASE_IMAGE_DIGEST, ANNOTATION_BASE_IMAGE_NAME, ANNOTATION_CREATED,
    ANNOTATION_DESCRIPTION, ANNOTATION_TITLE, Config, ConfigBuilder, Os,
};
use tempfile::TempDir;

use super::binary::Binary;
use super::files::{DATA, Files, PROGRAM};
use super::layout::{Image, Layout};
use super::{base, registry};

/// The controller whose binary the Spark job runs, and the name of that job's image.
pub const SPARK_CONTROLLER: &str = "tad-controller";
pub const SPARK_IMAGE: &str = "tad-controller-spark";

/// Numeric, so that the kubelet can verify `runAsNonRoot`.
const USER: &str = "65532:65532";
const BIN: &str = "/usr/local/bin";
const CA_ROOTS: &str = "/etc/ssl/certs/ca-certificates.crt";

/// The binary, the libraries that it needs if it is not static, and CA roots.
pub fn controller(
    layout: &Layout,
    name: &str,
    binary: &Binary,
    labels: &HashMap<String, String>,
) -> Result<Image> {
    let program = format!("{BIN}/{name}");
    let mut files = Files::default();
    files.add_copy(&program, &binary.path, PROGRAM);
    for library in binary.libraries()? {
        files.add_copy(&library, &library, PROGRAM);
    }
    files.add_text(CA_ROOTS, ca_roots());
    files.add_text("/etc/nsswitch.conf", "hosts: files dns\n");
    files.add_parents();

    let mut image = Image::default();
    image.config.set_os(Os::Linux);
    image.config.set_architecture(binary.platform.arch());
    layout.add_layer(&mut image, &files)?;
    let process = ConfigBuilder::default()
        .user(USER)
        .entrypoint([program])
        .env([format!("PATH={BIN}"), format!("SSL_CERT_FILE={CA_ROOTS}")])
        .working_dir("/")
        .build()?;
    configure(&mut image, process, labels.clone());
    Ok(image)
}

/// The driver script and the binary, on `base`. The base's user and entry point start Spark, so
/// they stay as they are.
pub fn spark_job(
    layout: &Layout,
    base: &str,
    binary: &Binary,
    labels: &HashMap<String, String>,
) -> Result<Image> {
    let pulled = TempDir::new_in(layout.path())?;
    registry::pull(base, binary.platform, pulled.path())?;
    let (mut image, base_digest) = (layout.import(pulled.path()))
        .with_context(|| format!("cannot use {base} as a base image"))?;
    let (os, arch) = (image.config.os(), image.config.architecture());
    ensure!(
        (os, arch) == (&Os::Linux, &binary.platform.arch()),
        "{base} is for {os}/{arch}, not {}",
        binary.platform
    );
    if binary.dynamic {
        eprintln!(
            "warning: {} is linked dynamically, so {base} must have a C library as new as its own",
            binary.path.display()
        );
    }

    let driver = xtask::root().join("crates/tad-controller/spark/anomaly_detection.py");
    let mut files = Files::default();
    files.add_copy("/opt/spark/work-dir/anomaly_detection.py", driver, DATA);
    files.add_copy(&format!("{BIN}/{SPARK_CONTROLLER}"), &binary.path, PROGRAM);
    let folders = base::folders(&layout.layer_files(&image), &files.parents())
        .with_context(|| format!("cannot use {base} as a base image"))?;
    for (path, access) in folders {
        files.add_folder(path, access);
    }
    layout.add_layer(&mut image, &files)?;

    let mut labels = labels.clone();
    let own = [
        (ANNOTATION_TITLE, SPARK_IMAGE),
        (ANNOTATION_DESCRIPTION, "The Spark job of tad-controller"),
        (ANNOTATION_BASE_IMAGE_NAME, base),
        (ANNOTATION_BASE_IMAGE_DIGEST, base_digest.as_ref()),
    ];
    labels.extend(own.map(|(name, value)| (name.to_owned(), value.to_owned())));
    let process = image.config.config().clone().unwrap_or_default();
    configure(&mut image, process, labels);
    Ok(image)
}

fn configure(image: &mut Image, mut process: Config, labels: HashMap<String, String>) {
    (image.config).set_created(labels.get(ANNOTATION_CREATED).cloned());
    process.labels_mut().get_or_insert_default().extend(labels);
    image.config.set_config(Some(process));
}

/// Mozilla's roots, as PEM. They come from `Cargo.lock`, so the image neither varies with the
/// build machine nor trusts that machine's private CAs.
fn ca_roots() -> String {
    /// The bytes that fill one line of 64 characters.
    const LINE: usize = 48;
    let mut pem = String::new();
    for certificate in webpki_root_certs::TLS_SERVER_ROOT_CERTS {
        pem.push_str("-----BEGIN CERTIFICATE-----\n");
        for line in certificate.chunks(LINE) {
            BASE64_STANDARD.encode_string(line, &mut pem);
            pem.push('\n');
        }
        pem.push_str("-----END CERTIFICATE-----\n");
    }
    pem
}
