//! The Secret that holds a cluster's [`PasswordRecord`].

use common::retry::Failure;
use k8s_openapi::ByteString;
use k8s_openapi::api::core::v1::Secret;
use k8s_openapi::apimachinery::pkg::apis::meta::v1::OwnerReference;
use kube::api::{ObjectMeta, PostParams};
use kube::{Api, Client, Resource, ResourceExt};
use serde_json::json;

use crate::api::DorisCluster;
use crate::doris::users::hash;
use crate::passwords::model::{PasswordRecord, ROOT_HASH_KEY, record_name};

const RECORD_KEY: &str = "record";

pub struct RecordSecret {
    pub record: PasswordRecord,
    api: Api<Secret>,
    secret: Secret,
}

impl RecordSecret {
    /// Reads the Secret of `cluster` from the API server, or creates it with `first`.
    pub async fn open(
        client: &Client,
        cluster: &ObjectMeta,
        first: impl FnOnce() -> PasswordRecord,
    ) -> Result<Self, Failure> {
        let cluster_name = cluster.name.clone().unwrap_or_default();
        let name = record_name(&cluster_name);
        let api = Api::<Secret>::namespaced(
            client.clone(),
            cluster.namespace.as_deref().unwrap_or_default(),
        );
        let found = api
            .get_opt(&name)
            .await
            .map_err(|error| failure("reading", &name, &error))?;
        let mut secret = found.unwrap_or_default();
        let stored = secret
            .data
            .as_ref()
            .and_then(|data| serde_json::from_slice(&data.get(RECORD_KEY)?.0).ok());
        if secret.metadata.uid.is_some() && stored.is_none() {
            let message = format!(
                "spec.rootPasswordSecret: the operator needs the name {name} for a Secret of its own, but another Secret has it"
            );
            return Err(Failure::retry("NameTaken", message));
        }
        let owners = Some(vec![OwnerReference {
            api_version: DorisCluster::api_version(&()).into(),
            kind: DorisCluster::kind(&()).into(),
            name: cluster_name,
            uid: cluster.uid.clone().unwrap_or_default(),
            controller: Some(true),
            block_owner_deletion: None,
        }]);
        // An earlier cluster of this name may have left it, along with the volumes that it describes.
        // Its owners stay: where that is enforced, changing them takes the right to delete Secrets.
        let is_new = secret.metadata.uid.is_none();
        if is_new {
            (secret.metadata.name, secret.metadata.owner_references) = (Some(name), owners);
        }
        let mut opened = Self {
            record: stored.unwrap_or_else(first),
            api,
            secret,
        };
        if is_new {
            opened.write().await?;
        }
        Ok(opened)
    }

    /// Fails if the Secret has changed since it was read.
    pub async fn store(&mut self, record: PasswordRecord) -> Result<(), Failure> {
        if self.record == record {
            return Ok(());
        }
        self.record = record;
        self.write().await
    }

    async fn write(&mut self) -> Result<(), Failure> {
        let oldest = self
            .record
            .root_passwords
            .first()
            .map(|password| hash(password));
        let data = [
            (RECORD_KEY, json!(self.record).to_string()),
            (ROOT_HASH_KEY, oldest.unwrap_or_default()),
        ];
        self.secret.data = Some(
            data.map(|(key, text)| (key.to_owned(), ByteString(text.into())))
                .into(),
        );
        let (name, options) = (self.secret.name_any(), PostParams::default());
        let written = match self.secret.metadata.uid {
            Some(_) => self.api.replace(&name, &options, &self.secret).await,
            None => self.api.create(&options, &self.secret).await,
        };
        self.secret = written.map_err(|error| failure("writing", &name, &error))?;
        Ok(())
    }
}

/// A webhook's refusal can quote the Secret, so only the API server's code is shown.
fn failure(doing: &str, name: &str, error: &kube::Error) -> Failure {
    let doing = format!("spec.rootPasswordSecret: {doing} Secret {name}");
    let mut failure = Failure::api(&doing, error);
    if let kube::Error::Api(status) = error {
        failure.message = format!("{doing}: {} (HTTP {})", failure.reason, status.code);
    }
    failure
}
