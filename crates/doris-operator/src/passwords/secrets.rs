//! The Secrets that the operator writes for a cluster's passwords.

use common::retry::Failure;
use kube::Client;
use kube::api::ObjectMeta;
use serde_json::json;

use super::model::{
    MANAGER, POD_LOGIN, PasswordRecord, ROOT_HASH_KEY, generated_name, record_name,
};
use crate::doris::Login;
use crate::doris::users::{ADMIN, ROOT, hash};
use crate::own_secret::{OwnSecret, Owner, random_password};

const RECORD_KEY: &str = "record";

/// Creates a new cluster's passwords, and says whether that was still to do. The management user,
/// `manager`, has its password already.
pub async fn generate(
    client: &Client,
    cluster: &ObjectMeta,
    manager: &str,
) -> Result<bool, Failure> {
    let key = common::Key::of(cluster);
    let mut secret =
        OwnSecret::open(client, &key.namespace, generated_name(&key.name), None).await?;
    if secret.exists() {
        return Ok(false);
    }
    let users = [ROOT, ADMIN, MANAGER]
        .into_iter()
        .filter(|user| *user != manager);
    let passwords = users.map(|user| Ok((user, random_password()?)));
    secret
        .write(passwords.collect::<Result<Vec<_>, Failure>>()?)
        .await?;
    Ok(true)
}

pub async fn write_pod_login(client: &Client, owner: &Owner, login: &Login) -> Result<(), Failure> {
    let name = format!("{}{POD_LOGIN}", owner.key().name);
    let mut secret = OwnSecret::of(client, name, owner).await?;
    let data = [
        ("username", login.user.clone()),
        ("password", login.password.clone()),
    ];
    secret.write(data).await
}

/// The Secret that holds a cluster's [`PasswordRecord`].
pub struct RecordSecret {
    pub record: PasswordRecord,
    pub secret: OwnSecret,
}

impl RecordSecret {
    /// Reads the Secret from the API server, or creates it with `first`. An earlier cluster of this
    /// name may have left it, along with the volumes that it describes.
    pub async fn open(
        client: &Client,
        owner: &Owner,
        first: PasswordRecord,
    ) -> Result<Self, Failure> {
        let key = owner.key();
        let secret =
            OwnSecret::open(client, &key.namespace, record_name(&key.name), Some(owner)).await?;
        let stored = secret
            .get(RECORD_KEY)
            .and_then(|text| serde_json::from_str(text).ok());
        if secret.exists() && stored.is_none() {
            return Err(secret.name_taken());
        }
        let mut record: PasswordRecord = stored.unwrap_or(first);
        if record.first_root.is_empty() {
            record.first_root = random_password()?;
        }
        let mut opened = Self {
            record: record.clone(),
            secret,
        };
        opened.store(record).await?;
        Ok(opened)
    }

    /// Fails if the Secret has changed since it was read.
    pub async fn store(&mut self, record: PasswordRecord) -> Result<(), Failure> {
        let data = [
            (RECORD_KEY, json!(record).to_string()),
            (ROOT_HASH_KEY, hash(&record.first_root)),
        ];
        self.record = record;
        self.secret.write(data).await
    }
}
