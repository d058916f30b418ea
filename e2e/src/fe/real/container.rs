//! What a pod gives its main container: a command, variables, mounted files and a disk.

use std::collections::BTreeMap;
use std::path::Path;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde_json::Value;

use crate::harness::{Api, ApiError, each, text};

pub struct Container {
    pub environment: BTreeMap<String, String>,
    /// The uid of the claim that holds its data, or of its pod if there is none.
    pub disk: String,
    /// The version in its image's tag.
    pub version: String,
    /// With its arguments, in which variables are expanded.
    pub command: Vec<String>,
    /// What ConfigMaps and Secrets put there, by path.
    pub files: BTreeMap<String, String>,
}

impl Container {
    /// `data` is the folder whose volume counts as its disk.
    pub fn of(api: &Api, pod: &Value, data: &str) -> Result<Self, ApiError> {
        let spec = &pod["spec"]["containers"][0];
        let mut container = Self {
            environment: BTreeMap::new(),
            disk: text(&pod["metadata"]["uid"]).to_owned(),
            version: text(&spec["image"]).rsplit('-').next().unwrap().to_owned(),
            command: Vec::new(),
            files: BTreeMap::new(),
        };
        for variable in each(&spec["env"]) {
            let secret = &variable["valueFrom"]["secretKeyRef"];
            let value = match secret["name"].as_str() {
                Some(name) => entries(api, "Secret", name)?.remove(text(&secret["key"])),
                None => variable["value"].as_str().map(str::to_owned),
            };
            let name = text(&variable["name"]).to_owned();
            container
                .environment
                .extend(value.map(|value| (name, value)));
        }
        for word in each(&spec["command"]).chain(each(&spec["args"])) {
            let expand = |word: String, (name, value): (&String, &String)| {
                word.replace(&format!("$({name})"), value)
            };
            container.command.push(
                container
                    .environment
                    .iter()
                    .fold(text(word).to_owned(), expand),
            );
        }
        for mount in each(&spec["volumeMounts"]) {
            let mut volumes = each(&pod["spec"]["volumes"]);
            if let Some(volume) = volumes.find(|volume| volume["name"] == mount["name"]) {
                container.mount(api, mount, volume, data)?;
                if volume["downwardAPI"].is_object() {
                    let annotations = pod["metadata"]["annotations"]
                        .as_object()
                        .into_iter()
                        .flatten();
                    let lines = annotations.map(|(key, value)| format!("{key}={value}\n"));
                    container.files.insert(
                        format!("{}/annotations", text(&mount["mountPath"])),
                        lines.collect(),
                    );
                }
            }
        }
        Ok(container)
    }

    fn mount(
        &mut self,
        api: &Api,
        mount: &Value,
        volume: &Value,
        data: &str,
    ) -> Result<(), ApiError> {
        let path = text(&mount["mountPath"]).trim_end_matches('/');
        if let Some(claim) = volume["persistentVolumeClaim"]["claimName"].as_str()
            && Path::new(data).starts_with(path)
        {
            let claim = api.try_get("PersistentVolumeClaim", claim)?;
            self.disk = text(&claim["metadata"]["uid"]).to_owned();
        }
        let sources = [
            ("ConfigMap", &volume["configMap"]["name"]),
            ("Secret", &volume["secret"]["secretName"]),
        ];
        for (kind, name) in sources.into_iter().filter(|(_, name)| name.is_string()) {
            for (key, content) in entries(api, kind, text(name))? {
                let file = match mount["subPath"].as_str() {
                    None => format!("{path}/{key}"),
                    Some(chosen) if chosen == key => path.to_owned(),
                    Some(_) => continue,
                };
                self.files.insert(file, content);
            }
        }
        Ok(())
    }
}

fn entries(api: &Api, kind: &str, name: &str) -> Result<BTreeMap<String, String>, ApiError> {
    let object = api.try_get(kind, name)?;
    let plain = |value: &str| match kind {
        "Secret" => String::from_utf8_lossy(&STANDARD.decode(value).unwrap()).into_owned(),
        _ => value.to_owned(),
    };
    let data = object["data"].as_object().into_iter().flatten();
    Ok(data
        .map(|(key, value)| (key.clone(), plain(text(value))))
        .collect())
}
