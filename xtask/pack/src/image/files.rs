//! Tar files that depend on nothing but their entries' names and contents.

use std::collections::BTreeMap;
use std::fs;
use std::io::{Read, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use tar::{EntryType, Header};

#[derive(Clone, Copy)]
pub struct Access {
    pub mode: u32,
    pub user: u64,
    pub group: u64,
}

pub const PROGRAM: Access = Access {
    mode: 0o755,
    user: 0,
    group: 0,
};
pub const DATA: Access = Access {
    mode: 0o644,
    ..PROGRAM
};

enum Content {
    Folder,
    Text(String),
    Copy(PathBuf),
}

/// Files by path. All date from the epoch, and are written in order of name.
#[derive(Default)]
pub struct Files(BTreeMap<PathBuf, (Content, Access)>);

impl Files {
    /// The folders above the files added so far.
    pub fn parents(&self) -> Vec<PathBuf> {
        (self.0.keys())
            .flat_map(|path| path.ancestors().skip(1))
            .filter(|path| !path.as_os_str().is_empty())
            .map(Path::to_owned)
            .collect()
    }

    /// Adds each of [`Self::parents`], as root's.
    pub fn add_parents(&mut self) {
        for path in self.parents() {
            self.add_folder(path, PROGRAM);
        }
    }

    pub fn add_folder(&mut self, path: PathBuf, access: Access) {
        self.0.insert(path, (Content::Folder, access));
    }

    pub fn add_text(&mut self, path: &str, text: impl Into<String>) {
        self.add(path, Content::Text(text.into()), DATA);
    }

    /// Adds what `source` holds, following links.
    pub fn add_copy(&mut self, path: &str, source: impl Into<PathBuf>, access: Access) {
        self.add(path, Content::Copy(source.into()), access);
    }

    fn add(&mut self, path: &str, content: Content, access: Access) {
        let path = path.trim_start_matches('/').into();
        self.0.insert(path, (content, access));
    }

    pub fn write_tar<W: Write>(&self, out: W) -> Result<W> {
        let mut tar = tar::Builder::new(out);
        for (path, (content, access)) in &self.0 {
            let (kind, size, bytes): (_, _, Box<dyn Read>) = match content {
                Content::Folder => (EntryType::Directory, 0, Box::new(std::io::empty())),
                Content::Text(text) => (
                    EntryType::Regular,
                    text.len() as u64,
                    Box::new(text.as_bytes()),
                ),
                Content::Copy(source) => {
                    let file = fs::File::open(source)
                        .with_context(|| format!("cannot read {}", source.display()))?;
                    (EntryType::Regular, file.metadata()?.len(), Box::new(file))
                }
            };
            let mut header = Header::new_gnu();
            header.set_entry_type(kind);
            header.set_size(size);
            header.set_mode(access.mode);
            header.set_uid(access.user);
            header.set_gid(access.group);
            header.set_mtime(0);
            tar.append_data(&mut header, path, bytes)?;
        }
        Ok(tar.into_inner()?)
    }
}
