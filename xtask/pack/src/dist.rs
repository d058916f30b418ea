//! `cargo xtask dist`: each chart as a package, and as a plain manifest for people without Helm.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use xtask::{CONTROLLERS, chart, output, root, tool};

use crate::image::parse_prefix;

#[derive(clap::Args)]
pub struct Args {
    /// Where `cargo xtask image --push` put the images, for the manifests [default: localhost]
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
        let chart = chart(controller);
        let mut helm = tool("kubernetes", "helm")?;
        output(
            helm.arg("package")
                .arg(&chart)
                .arg("--destination")
                .arg(&folder),
        )?;

        let rendered = render(controller, &chart, args)?;
        let (crds, manifest) = split(&rendered);
        write(&folder.join(format!("{controller}.yaml")), &manifest)?;
        if !crds.is_empty() {
            write(&folder.join(format!("{controller}.crds.yaml")), &crds)?;
        }
    }
    eprintln!("Wrote the charts and manifests to {}", folder.display());
    Ok(())
}

fn render(controller: &str, chart: &Path, args: &Args) -> Result<String> {
    let mut helm = tool("kubernetes", "helm")?;
    helm.args(["template", controller]).arg(chart);
    helm.args([
        "--namespace",
        args.namespace.as_deref().unwrap_or(controller),
    ]);
    if let Some(prefix) = &args.registry {
        helm.arg(format!(
            "--set-string=image.repository={prefix}/{controller}"
        ));
    }
    output(&mut helm)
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
