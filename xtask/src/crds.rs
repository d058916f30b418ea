//! `cargo xtask crds`.

use anyhow::Result;
use xtask::{CONTROLLERS, binary, chart, output};

/// Rewrites `files/crds.yaml` in each chart that installs CRDs.
pub fn write() -> Result<()> {
    for controller in CONTROLLERS {
        let chart = chart(controller);
        if chart.join("templates/crds.yaml").exists() {
            let crds = output(binary(controller, false)?.arg("crds"))?;
            std::fs::write(chart.join("files/crds.yaml"), crds)?;
            println!("wrote charts/{controller}/files/crds.yaml");
        }
    }
    Ok(())
}
