//! An OCI image layout in a temporary folder, and its archive.

use std::collections::HashMap;
use std::fs;
use std::io::{BufWriter, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use flate2::{Compression, write::GzEncoder};
use oci_spec::image::{
    ANNOTATION_REF_NAME, Descriptor, Digest, HistoryBuilder, ImageConfiguration, ImageIndex,
    ImageIndexBuilder, ImageManifest, ImageManifestBuilder, MediaType, PlatformBuilder,
    SCHEMA_VERSION,
};
use serde::{Serialize, de::DeserializeOwned};
use serde_json::json;
use sha2::{Digest as _, Sha256};
use tempfile::TempDir;

use super::files::{DATA, Files};

/// One platform's image, whose layers are in a [`Layout`].
#[derive(Default)]
pub struct Image {
    pub config: ImageConfiguration,
    pub layers: Vec<Descriptor>,
}

pub struct Layout {
    folder: TempDir,
}

impl Layout {
    /// Works beside the archive, as a Spark base may not fit in a temporary folder held in memory.
    pub fn create_in(parent: &Path) -> Result<Self> {
        let folder = TempDir::new_in(parent)?;
        fs::create_dir_all(folder.path().join("blobs/sha256"))?;
        let marker = json!({"imageLayoutVersion": "1.0.0"});
        fs::write(folder.path().join("oci-layout"), marker.to_string())?;
        Ok(Self { folder })
    }

    pub fn path(&self) -> &Path {
        self.folder.path()
    }

    /// Where `image`'s layers are, from the bottom up.
    pub fn layer_files(&self, image: &Image) -> Vec<PathBuf> {
        let file = |layer| self.path().join(blob_path(layer));
        image.layers.iter().map(file).collect()
    }

    /// Puts `files` on top of `image`.
    pub fn add_layer(&self, image: &mut Image, files: &Files) -> Result<()> {
        let tar = files.write_tar(Vec::new())?;
        let mut gzip = GzEncoder::new(Vec::new(), Compression::default());
        gzip.write_all(&tar)?;
        let layer = self.add_blob(MediaType::ImageLayerGzip, &gzip.finish()?)?;
        let is_first = image.layers.is_empty();
        image.layers.push(layer);
        let config = &mut image.config;
        (config.rootfs_mut().diff_ids_mut()).push(digest_of(&tar)?.to_string());
        // A history must account for every layer, so a base that has none gets none.
        let mut history = config.history().clone().unwrap_or_default();
        if is_first || !history.is_empty() {
            let step = HistoryBuilder::default().created_by("cargo xtask image");
            history.push(step.build()?);
            config.set_history(Some(history));
        }
        Ok(())
    }

    /// Moves the layers of the one image in the layout at `source` into this one.
    /// Returns the image and its digest.
    pub fn import(&self, source: &Path) -> Result<(Image, Digest)> {
        let index = ImageIndex::from_file(source.join("index.json"))?;
        let top = index.manifests().first().context("it holds no image")?;
        let manifest: ImageManifest = read_json(source, top)?;
        let mut layers = manifest.layers().clone();
        for layer in &mut layers {
            // An image may hold one layer twice.
            let destination = self.path().join(blob_path(layer));
            if !destination.exists() {
                fs::rename(source.join(blob_path(layer)), destination)?;
            }
            // Docker's layers are OCI's under another name, and a manifest may not mix the two.
            if layer.media_type().to_string() == DOCKER_LAYER {
                layer.set_media_type(MediaType::ImageLayerGzip);
            }
        }
        let config = read_json(source, manifest.config())?;
        Ok((Image { config, layers }, top.digest().clone()))
    }

    /// Makes `images` the layout's content, under an index if there are several, and returns the
    /// digest that a registry will know it by.
    pub fn finish(&self, images: &[Image], name: &str, tag: &str) -> Result<Digest> {
        let mut manifests = (images.iter())
            .map(|image| self.add_manifest(image))
            .collect::<Result<Vec<_>>>()?;
        let first = manifests.first().context("there is no image to write")?;
        self.write_docker_manifest(first, &format!("{name}:{tag}"))?;

        let mut top = match manifests.len() {
            1 => manifests.remove(0),
            _ => self.add_json(MediaType::ImageIndex, &index_of(manifests)?)?,
        };
        top.set_annotations(Some(HashMap::from([
            (ANNOTATION_REF_NAME.into(), tag.into()),
            ("io.containerd.image.name".into(), format!("{name}:{tag}")),
        ])));
        let digest = top.digest().clone();
        let index = canonical_json(&index_of(vec![top])?)?;
        fs::write(self.path().join("index.json"), index)?;
        Ok(digest)
    }

    /// Writes the layout as a tar file, which replaces `path` only once it is whole.
    pub fn archive(&self, path: &Path) -> Result<()> {
        let mut files = Files::default();
        for name in ["oci-layout", "index.json", "manifest.json"] {
            files.add_copy(name, self.path().join(name), DATA);
        }
        for blob in fs::read_dir(self.path().join("blobs/sha256"))? {
            let blob = blob?;
            let name = format!("blobs/sha256/{}", blob.file_name().display());
            files.add_copy(&name, blob.path(), DATA);
        }
        files.add_parents();
        let partial = self.path().join("archive.tar");
        (files.write_tar(BufWriter::new(fs::File::create(&partial)?))?).flush()?;
        fs::rename(partial, path).with_context(|| format!("cannot write {}", path.display()))
    }

    fn add_manifest(&self, image: &Image) -> Result<Descriptor> {
        let manifest = ImageManifestBuilder::default()
            .schema_version(SCHEMA_VERSION)
            .media_type(MediaType::ImageManifest)
            .config(self.add_json(MediaType::ImageConfig, &image.config)?)
            .layers(image.layers.clone())
            .build()?;
        let platform = PlatformBuilder::default()
            .os(image.config.os().clone())
            .architecture(image.config.architecture().clone())
            .build()?;
        let mut descriptor = self.add_json(MediaType::ImageManifest, &manifest)?;
        descriptor.set_platform(Some(platform));
        Ok(descriptor)
    }

    /// Docker's classic image store reads only `manifest.json`, which holds one platform a name.
    fn write_docker_manifest(&self, manifest: &Descriptor, reference: &str) -> Result<()> {
        let manifest: ImageManifest = read_json(self.path(), manifest)?;
        let listing = json!([{
            "Config": blob_path(manifest.config()),
            "Layers": manifest.layers().iter().map(blob_path).collect::<Vec<_>>(),
            "RepoTags": [reference],
        }]);
        Ok(fs::write(
            self.path().join("manifest.json"),
            listing.to_string(),
        )?)
    }

    fn add_json(&self, kind: MediaType, value: &impl Serialize) -> Result<Descriptor> {
        self.add_blob(kind, &canonical_json(value)?)
    }

    fn add_blob(&self, kind: MediaType, bytes: &[u8]) -> Result<Descriptor> {
        let descriptor = Descriptor::new(kind, bytes.len() as u64, digest_of(bytes)?);
        fs::write(self.path().join(blob_path(&descriptor)), bytes)?;
        Ok(descriptor)
    }
}

const DOCKER_LAYER: &str = "application/vnd.docker.image.rootfs.diff.tar.gzip";

fn index_of(manifests: Vec<Descriptor>) -> Result<ImageIndex> {
    Ok(ImageIndexBuilder::default()
        .schema_version(SCHEMA_VERSION)
        .media_type(MediaType::ImageIndex)
        .manifests(manifests)
        .build()?)
}

/// Sorts keys: labels are hash maps, in another order on every run.
fn canonical_json(value: &impl Serialize) -> Result<Vec<u8>> {
    let mut value = serde_json::to_value(value)?;
    value.sort_all_objects();
    Ok(serde_json::to_vec(&value)?)
}

fn read_json<T: DeserializeOwned>(layout: &Path, blob: &Descriptor) -> Result<T> {
    let bytes = fs::read(layout.join(blob_path(blob)))?;
    serde_json::from_slice(&bytes).with_context(|| format!("cannot read {}", blob.media_type()))
}

fn blob_path(blob: &Descriptor) -> PathBuf {
    let digest = blob.digest();
    format!("blobs/{}/{}", digest.algorithm(), digest.digest()).into()
}

fn digest_of(bytes: &[u8]) -> Result<Digest> {
    Ok(format!("sha256:{}", hex::encode(Sha256::digest(bytes))).parse()?)
}
