//! `cargo xtask dist`: each chart as a package, and as a plain manifest for people without Helm.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use xtask::{CONTROLLERS, chart, output, root, tool};

use crate::image::{VERSION, parse_prefix};

#[derive(clap::Args)]
pub struct Args {
    /// Where `cargo xtask image --push` put the images [default: localhost]
    #[arg(long, value_name = "REGISTRY/PREFIX", value_parser = parse_prefix)]
    registry: Option<String>,

    /// The namespace that the manifests install into [default: one named after each controller]
    #[arg(long, short)]
    namespace: Option<String>,

    /// Where to write the files [default: target/dist]
    #[arg(long, value_name = "FOLDER")]
    output: Option<PathBuf>,
}

pub fn run(args: &Args) -> Result<()> {
    let folder = (args.output.clone()).unwrap_or_else(|| root().join("target/dist"));
    fs::create_dir_all(&folder).with_context(|| format!("cannot create {}", folder.display()))?;
    for controller in CONTROLLERS {
        pack(
            controller,
            args.registry.as_deref(),
            args.namespace.as_deref(),
            &folder,
        )?;
    }
    eprintln!("Wrote the charts and manifests to {}", folder.display());
    Ok(())
}

/// Writes a controller's package and manifests, which take its image from `registry`. Gives the package.
pub fn pack(
    controller: &str,
    registry: Option<&str>,
    namespace: Option<&str>,
    folder: &Path,
) -> Result<PathBuf> {
    let scratch = tempfile::tempdir()?;
    output(
        Command::new("cp")
            .arg("-rL")
            .arg(chart(controller))
            .arg(scratch.path()),
    )?;
    let chart = scratch.path().join(controller);
    if let Some(registry) = registry {
        let (file, unset) = (chart.join("values.yaml"), "\n  repository: \"\"\n");
        let values = fs::read_to_string(&file)?;
        ensure!(
            values.contains(unset),
            "{controller}'s values have no empty image.repository"
        );
        write(
            &file,
            &values.replacen(
                unset,
                &format!("\n  repository: \"{registry}/{controller}\"\n"),
                1,
            ),
        )?;
    }
    let mut helm = tool("kubernetes", "helm")?;
    output(
        helm.arg("package")
            .arg(&chart)
            .arg("--destination")
            .arg(folder),
    )?;

    let mut helm = tool("kubernetes", "helm")?;
    helm.args([
        "template",
        controller,
        "--namespace",
        namespace.unwrap_or(controller),
    ]);
    let (crds, manifest) = split(&output(helm.arg(chart))?);
    write(&folder.join(format!("{controller}.yaml")), &manifest)?;
    if !crds.is_empty() {
        write(&folder.join(format!("{controller}.crds.yaml")), &crds)?;
    }
    Ok(folder.join(format!("{controller}-{VERSION}.tgz")))
}

/// Gives the CRDs and the rest apart, so that `kubectl delete -f` of the rest deletes nobody's
/// objects. Helm's own comments, labels and annotations are dropped.
fn split(rendered: &str) -> (String, String) {
    const HELMS: [&str; 3] = [
        "# Source: ",
        "helm.sh/",
        "app.kubernetes.io/managed-by: Helm",
    ];
    let is_helms = |line: &&str| {
        HELMS
            .iter()
            .any(|start| line.trim_start().starts_with(start))
    };
    let (mut crds, mut rest) = (String::new(), String::new());
    for document in rendered.trim_start_matches("---\n").split("\n---\n") {
        let is_crd = (document.lines()).any(|line| line == "kind: CustomResourceDefinition");
        let file = if is_crd { &mut crds } else { &mut rest };
        file.push_str("---\n");
        for line in document.trim_end().lines().filter(|line| !is_helms(line)) {
            file.push_str(line);
            file.push('\n');
        }
    }
    (crds, rest)
}

fn write(path: &Path, text: &str) -> Result<()> {
    fs::write(path, text).with_context(|| format!("cannot write {}", path.display()))
}
