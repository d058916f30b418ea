//! Programs to pack, and reading an image with a tool that is not ours: skopeo.

use std::fs;
use std::path::PathBuf;
use std::process::Command;

use e2e::harness::scratch;
use e2e::tools::{output, program};
use serde_json::Value;

pub const VERSION: &str = env!("CARGO_PKG_VERSION");
pub const AMD64: u8 = 62;
pub const ARM64: u8 = 183;

/// The header of a static program for `machine`, and `body`: enough to be packed, not to run.
pub fn fake_program(machine: u8, body: &str) -> PathBuf {
    let mut bytes = vec![0; 64];
    bytes[..7].copy_from_slice(b"\x7fELF\x02\x01\x01");
    bytes[18] = machine;
    bytes.extend(body.bytes());
    let path = scratch("program").join("program");
    fs::write(&path, bytes).unwrap();
    path
}

pub fn skopeo() -> Command {
    let mut skopeo = Command::new(program("skopeo", "skopeo"));
    skopeo
        .arg("--insecure-policy")
        .arg("--tmpdir")
        .arg(scratch("skopeo"));
    skopeo
}

/// `repository:tag@digest` as skopeo wants it, which is without the tag.
pub fn by_digest(image: &str) -> String {
    let (tagged, digest) = image.split_once('@').unwrap();
    format!("docker://{}@{digest}", tagged.rsplit_once(':').unwrap().0)
}

/// One platform's image, with every digest checked on the way.
pub struct Pulled {
    pub config: Value,
    pub layers: Vec<PathBuf>,
}

impl Pulled {
    /// `source` is in skopeo's form. `arch` picks from an index.
    pub fn from(source: &str, arch: Option<&str>) -> Self {
        let (mut skopeo, folder) = (skopeo(), scratch("pulled"));
        skopeo.args(arch.map(|arch| format!("--override-arch={arch}")));
        skopeo.args(["copy", "--src-tls-verify=false", "--src-no-creds", source]);
        output(skopeo.arg(format!("dir:{}", folder.display())));
        let blob = |it: &Value| folder.join(&it["digest"].as_str().unwrap()["sha256:".len()..]);
        let json = |path| serde_json::from_slice::<Value>(&fs::read(path).unwrap()).unwrap();
        let manifest = json(folder.join("manifest.json"));
        Self {
            config: json(blob(&manifest["config"])),
            layers: manifest["layers"]
                .as_array()
                .unwrap()
                .iter()
                .map(blob)
                .collect(),
        }
    }

    pub fn unpack(&self) -> PathBuf {
        let root = scratch("root").join("root");
        fs::create_dir(&root).unwrap();
        for layer in &self.layers {
            output(
                Command::new("tar")
                    .arg("-xpf")
                    .arg(layer)
                    .arg("-C")
                    .arg(&root),
            );
        }
        root
    }

    /// The top layer's entries, each as `mode user/group path`.
    pub fn listing(&self) -> Vec<String> {
        let mut tar = Command::new("tar");
        tar.args(["--numeric-owner", "-tvf"])
            .arg(self.layers.last().unwrap());
        let entry = |line: &str| {
            let words: Vec<&str> = line.split_whitespace().collect();
            format!("{} {} {}", words[0], words[1], words[words.len() - 1])
        };
        output(&mut tar).lines().map(entry).collect()
    }

    /// The top layer's entries that are not folders.
    pub fn files(&self) -> Vec<String> {
        let mut entries = self.listing();
        entries.retain(|entry| !entry.starts_with('d'));
        entries
    }
}
