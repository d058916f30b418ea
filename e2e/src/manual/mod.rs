//! The pages of the manual that are generated (flags from `--help`, fields from the CRDs), and the
//! shell blocks of the others.

mod fields;
mod shell;

use std::path::{Path, PathBuf};
use std::process::Command;

use self::fields::fields;
pub use self::shell::{Block, blocks};
use crate::harness::parse_yaml;
use crate::{CONTROLLERS, chart, root, tools};

const NOTICE: &str = "<!-- Written by `cargo xtask docs`. Edit the doc comments in the crate. -->";

/// Each generated page's path, and what it should hold.
pub fn pages() -> Vec<(PathBuf, String)> {
    let mut pages = Vec::new();
    for controller in CONTROLLERS {
        let folder = root().join("docs").join(controller);
        let flags = help(controller, &tools::binary(controller), &[]);
        pages.push((
            folder.join("flags.md"),
            format!("# {controller}: commands and flags\n\n{NOTICE}\n{flags}"),
        ));
        let crds = chart(controller).join("files/crds.yaml");
        if let Ok(crds) = std::fs::read_to_string(crds) {
            let fields: String = parse_yaml(&crds).iter().map(fields).collect();
            pages.push((
                folder.join("fields.md"),
                format!("# {controller}: fields\n\n{NOTICE}\n{fields}"),
            ));
        }
    }
    let mut reasons = Command::new(tools::binary("doris-operator"));
    let reasons = tools::output(reasons.arg("reasons"));
    pages.push((
        root().join("docs/doris-operator/reasons.md"),
        format!("# doris-operator: reasons\n\n{NOTICE}\n{reasons}"),
    ));
    pages
}

/// The help of a command, and then that of its subcommands.
pub fn help(controller: &str, program: &Path, subcommand: &[&str]) -> String {
    let mut command = Command::new(program);
    let text = tools::output(command.env_clear().args(subcommand).arg("--help"));
    let lines: Vec<&str> = text.lines().map(str::trim_end).collect();
    let title = [&[controller], subcommand].concat().join(" ");
    let mut page = format!("\n## `{title}`\n\n```text\n{}\n```\n", lines.join("\n"));
    let listed = lines
        .iter()
        .skip_while(|line| **line != "Commands:")
        .skip(1);
    let names = listed.map_while(|line| line.split_whitespace().next());
    for name in names.filter(|name| *name != "help") {
        page += &help(controller, program, &[subcommand, &[name]].concat());
    }
    page
}
